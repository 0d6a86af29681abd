//! Two floors, the stairs between them, and fences.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use crate::common::{
    scenery::{Drawing, Scenery, is_prop},
    sprites::{Prop, floor_z},
    tileset::TILE,
};

/// Tags the towers, which are too high to fly over.
pub(crate) const TOWER: NavTerrain = NavTerrain::from_bits(1);

/// `s` is the foot of some stairs.
pub(crate) const GROUND: Drawing = Drawing(&[
    "YTY.Y..T..Y.T...==..T..YTYY",
    "Y..T............==.......TY",
    "T......P..######==######..Y",
    "..........######==######..T",
    "..~~~.....######==######...",
    ".~~~~~...b######==######.O.",
    ".~~~~~....##s###==###s##...",
    "..~~~...........==.........",
    "==================.....%%..",
    "==================....%%%%.",
    "................%%..*..%%..",
    "T..hwwwww.cccc.%%%.........",
    "Y...wwwww.cccc..%.....o...T",
    "YT...................T...TY",
    "YYT.Y.....T...Y..T..Y.T.YYY",
]);

/// The roofs of the towers, and a bridge over the road.
const UPSTAIRS: Drawing = Drawing(&[
    "                           ",
    "                           ",
    "                           ",
    "           ++++nnnn++++    ",
    "           ++++uuuu++++    ",
    "           ++++    ++++    ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
    "                           ",
]);

/// The row of cells that has a fence along its north edge, wherever crops grow.
const FENCED_ROW: i32 = 3;

pub(crate) fn spawn_floors(mut scenery: Scenery) {
    scenery.ground(GROUND, floor_z(0), |symbol, tile| {
        match symbol {
            '#' => tile.insert(TOWER),
            '%' => tile.insert(TileCost::new(3.0)),
            'w' | 'c' => tile.insert(TileCost::new(2.0)),
            _ => tile.insert_if(TileCollider, || symbol == '~' || is_prop(symbol)),
        };
    });
    scenery.walls(GROUND, floor_z(0) + 1.0).insert(TileRules::solid_layer());

    let tint = |symbol, tile: &mut EntityCommands| {
        // The bridge lets whoever is beneath it show through.
        let (roof, bridge) = (Color::srgb(1.0, 0.88, 0.7), Color::WHITE.with_alpha(0.85));
        tile.insert(TileColor(if symbol == '+' { roof } else { bridge }));
    };
    scenery.ground(UPSTAIRS, floor_z(1), tint).insert(NavFloor(1));
}

pub(crate) fn spawn_stairs(mut commands: Commands) {
    for (foot, _) in GROUND.tiles().filter(|&(_, symbol)| symbol == 's') {
        let top = NavCell::from(foot + IVec2::Y).on_floor(1);
        commands.spawn(NavPortal::between(foot, top).with_cost(2.0));

        let mut slab = |color, size, offset: Vec3| {
            let place = GROUND.position(foot).extend(1.5) + offset;
            commands.spawn((Sprite::from_color(color, size), Transform::from_translation(place)));
        };
        slab(Color::srgb_u8(92, 60, 44), Vec2::splat(TILE), Vec3::ZERO);
        for y in [-5.5, -1.5, 2.5, 6.5] {
            slab(Color::srgb_u8(200, 152, 100), Vec2::new(14.0, 3.0), Vec3::new(0.0, y, 0.1));
        }
    }
}

pub(crate) fn spawn_fences(mut scenery: Scenery) {
    let crops = GROUND.tiles().filter(|&(_, symbol)| matches!(symbol, 'w' | 'c'));
    for (at, _) in crops.filter(|(at, _)| at.y == FENCED_ROW) {
        let edge = GROUND.position(at) + Vec2::Y * TILE / 2.0;
        scenery.prop(Prop::Fence, edge).insert(NavFence::between(at, at + IVec2::Y));
    }
}
