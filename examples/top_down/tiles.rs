//! The ground, where each tile states its own cost or collider, and the scenery on it.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::{
    common::{
        sprites::Sprites,
        tileset::{Ground, TILE, ground_frame, ripples},
    },
    level::Level,
};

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
        let frame = ground_frame(at, |next| level.plot(next).ground);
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
            tile.insert(ripples(frame));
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
