//! The ground, where each tile states its own cost or collider, and the scenery on it.

use std::sync::LazyLock;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::sprites::Sprites,
    level::{Ground, Level, TILE},
};

/// North, east, south and west: the order of the bits that pick a tile to suit its neighbours.
pub(crate) const SIDES: [IVec2; 4] = [IVec2::Y, IVec2::X, IVec2::NEG_Y, IVec2::NEG_X];

/// Where each run of 47 shapes starts in `ground.png`.
const ROADS: u32 = 13;
const MUD: u32 = 60;
const WATER: u32 = 107;
const WATER_FRAMES: u32 = 3;

/// The 47 shapes, as bits for the four sides and then for the corner clockwise of each.
static SHAPES: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..=u8::MAX).filter(|&bits| without_loose_corners(bits) == bits).collect());

pub(crate) fn spawn_ground(
    mut commands: Commands,
    level: Res<Level>,
    assets: Option<Res<AssetServer>>,
) {
    let texture = assets.map(|assets| assets.load("ground.png"));
    let mut layer = level.layer(texture.unwrap_or_default(), 0.0);
    let map = commands.spawn_empty().id();
    for (at, plot) in level.plots() {
        let position = TilePos::from(at.as_uvec2());
        let frame = ground_frame(&level, at);
        let tile = TileBundle {
            position,
            tilemap_id: TilemapId(map),
            texture_index: TileTextureIndex(frame),
            ..default()
        };
        let mut tile = match plot.cost {
            Some(cost) => commands.spawn((tile, TileCost::new(cost))),
            None => commands.spawn((tile, TileCollider)),
        };
        if plot.ground == Ground::Water {
            tile.insert(AnimatedTile { start: frame, end: frame + WATER_FRAMES, speed: 0.7 });
        }
        layer.storage.set(&position, tile.id());
    }
    commands.entity(map).insert(layer);
}

/// Props are only pictures: the tiles beneath them do the blocking.
pub(crate) fn spawn_props(mut commands: Commands, level: Res<Level>, sprites: Res<Sprites>) {
    for (at, plot) in level.plots() {
        if let Some((prop, width)) = plot.prop {
            let middle = at.as_vec2() + Vec2::new(f32::from(width), 1.0) / 2.0;
            let position = middle * TILE - level.extent() / 2.0;
            commands.spawn((sprites.prop(prop), Transform::from_translation(position.extend(0.0))));
        }
    }
}

fn ground_frame(level: &Level, at: IVec2) -> u32 {
    use Ground::*;
    match level.plot(at).ground {
        Grass => {
            // Six plain frames, and now and then one of two with flowers.
            let mut rng = fastrand::Rng::with_seed(((at.x as u64) << 32) | at.y as u64);
            let frames = if rng.u8(..4) == 0 { 8 } else { 6 };
            rng.u32(..frames)
        }
        Paving => 8,
        BridgeNorth => 9,
        BridgeSouth => 10,
        Wheat => 11,
        Cabbages => 12,
        Road => ROADS + shape(level, at, &[Road, Paving, BridgeNorth, BridgeSouth]),
        Mud => MUD + shape(level, at, &[Mud]),
        Water => WATER + WATER_FRAMES * shape(level, at, &[Water, BridgeNorth, BridgeSouth]),
    }
}

/// The shape that has an edge towards every neighbour whose ground is not among `joins`.
fn shape(level: &Level, at: IVec2, joins: &[Ground]) -> u32 {
    let joined = |step| u8::from(joins.contains(&level.plot(at + step).ground));
    let bits = (0..4).fold(0, |bits, side| {
        let corner = SIDES[side] + SIDES[(side + 1) % 4];
        bits | (joined(SIDES[side]) << side) | (joined(corner) << (side + 4))
    });
    let bits = without_loose_corners(bits);
    SHAPES.partition_point(|&shape| shape < bits) as u32
}

/// A corner shows only between two joined sides.
fn without_loose_corners(bits: u8) -> u8 {
    let sides = bits & 0xf;
    let next_sides = (sides >> 1) | (sides << 3);
    bits & (((sides & next_sides) << 4) | 0xf)
}
