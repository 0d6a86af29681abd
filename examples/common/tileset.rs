//! Which frame of `ground.png` or `walls.png` suits a tile and its neighbours.

use std::sync::LazyLock;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

/// The side of a tile, in pixels of art and in world units.
pub(crate) const TILE: f32 = 16.0;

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ground {
    Grass,
    Road,
    Paving,
    Mud,
    Water,
    BridgeNorth,
    BridgeSouth,
    Wheat,
    Cabbages,
}

/// The frame of `walls.png` that joins up with the neighbouring walls.
pub(crate) fn wall_frame(at: IVec2, is_wall: impl Fn(IVec2) -> bool) -> TileTextureIndex {
    let joined = (0..4).filter(|&side| is_wall(at + SIDES[side]));
    TileTextureIndex(joined.map(|side| 1 << side).sum())
}

/// The ripples of the water that starts at `frame`.
pub(crate) fn ripples(frame: u32) -> AnimatedTile {
    AnimatedTile { start: frame, end: frame + WATER_FRAMES, speed: 0.7 }
}

/// The frame of `ground.png` that blends with the neighbouring ground.
pub(crate) fn ground_frame(at: IVec2, ground: impl Fn(IVec2) -> Ground) -> u32 {
    use Ground::*;
    match ground(at) {
        Grass => {
            // Six plain frames, and now and then one of two with flowers.
            let mut rng = fastrand::Rng::with_seed(((at.x as u64) << 32) | u64::from(at.y as u32));
            let frames = if rng.u8(..4) == 0 { 8 } else { 6 };
            rng.u32(..frames)
        }
        Paving => 8,
        BridgeNorth => 9,
        BridgeSouth => 10,
        Wheat => 11,
        Cabbages => 12,
        Road => ROADS + shape(at, ground, &[Road, Paving, BridgeNorth, BridgeSouth]),
        Mud => MUD + shape(at, ground, &[Mud]),
        Water => WATER + WATER_FRAMES * shape(at, ground, &[Water, BridgeNorth, BridgeSouth]),
    }
}

/// The shape that has an edge towards every neighbour whose ground is not among `joins`.
fn shape(at: IVec2, ground: impl Fn(IVec2) -> Ground, joins: &[Ground]) -> u32 {
    let joined = |step| u8::from(joins.contains(&ground(at + step)));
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
