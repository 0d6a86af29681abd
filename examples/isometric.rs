//! Click to walk through isometric ruins, whose walls and costs are components on the tiles.

mod common;

use bevy::{prelude::*, sprite::Anchor};
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    panels::help,
    player::{self, Player},
    sprites::{Prop, Sprites, Upright},
    window,
};

/// The frames of `isometric.png`.
const GRASS: u32 = 0;
const PAVING: u32 = 1;
const MUD: u32 = 2;
const WATER: u32 = 3;
const SAND: u32 = 4;

const RUINS: [&str; 19] = [
    "~~:::::::~~~::::::~",
    "~::.Y...:::::..T.::",
    "::Y...............:",
    ":....####+####..Y.:",
    ":.T..#+++++++#....:",
    ":....#+++++++#..o.:",
    ":....#++###++++++.:",
    "::...#++++#++#..+.:",
    "~:...#++++#++#..+::",
    "~:.++++++++++#..+:~",
    "::.+.###++####..+:~",
    ":..+....++..%%..+::",
    ":..+++++++.%%%%.+.:",
    ":..+..o.+..%%%..+.:",
    ":..+.~~.+++++++++.:",
    ":...~~~~..%%......:",
    ":.T..~~..%%%%..T..:",
    "::......::::.....::",
    "~::::::::~~:::::::~",
];

const SIZE: TilemapSize = TilemapSize::new(RUINS[0].len() as u32, RUINS.len() as u32);
const GRID: TilemapGridSize = TilemapGridSize::new(32.0, 16.0);
const TILE: TilemapTileSize = TilemapTileSize::new(32.0, 16.0);
const LAYOUT: TilemapType = TilemapType::Isometric(IsoCoordSystem::Diamond);
const ANCHOR: TilemapAnchor = TilemapAnchor::Center;

fn main() -> AppExit {
    window::run("isometric", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), player::plugin))
            .insert_resource(ClearColor(Color::srgb_u8(71, 149, 207)))
            .add_systems(Startup, (spawn_ruins, spawn_player));
    })
}

fn standing_on(tile: TilePos) -> Transform {
    let center = tile.center_in_world(&SIZE, &GRID, &TILE, &LAYOUT, &ANCHOR);
    Transform::from_translation(center.extend(0.0))
}

fn spawn_ruins(mut commands: Commands, assets: Res<AssetServer>, sprites: Res<Sprites>) {
    let wall = Sprite::from_image(assets.load("isometric_wall.png"));
    let wall_base = Anchor(Vec2::new(0.0, -6.0 / 28.0));
    let map = commands.spawn_empty().id();
    let mut storage = TileStorage::empty(SIZE);
    for (row, y) in RUINS.iter().rev().zip(0..) {
        for (symbol, x) in row.chars().zip(0..) {
            let position = TilePos::new(x, y);
            let (texture, cost) = match symbol {
                '+' | '#' => (PAVING, 1.0),
                '%' => (MUD, 6.0),
                '~' => (WATER, 1.0),
                ':' => (SAND, 2.0),
                _ => (GRASS, 2.0),
            };
            let mut tile = commands.spawn(TileBundle {
                position,
                tilemap_id: TilemapId(map),
                texture_index: TileTextureIndex(texture),
                ..default()
            });
            if "~#TYo".contains(symbol) {
                tile.insert(TileCollider);
            } else {
                tile.insert(TileCost::new(cost));
            }
            storage.set(&position, tile.id());

            // Tall things are sprites, so that the player can pass behind them.
            let place = standing_on(position);
            match symbol {
                '#' => commands.spawn((place, wall.clone(), wall_base, Upright)),
                'T' => commands.spawn((place, sprites.prop(Prop::Oak))),
                'Y' => commands.spawn((place, sprites.prop(Prop::Pine))),
                'o' => commands.spawn((place, sprites.prop(Prop::Rock))),
                _ => continue,
            };
        }
    }
    commands.entity(map).insert(TilemapBundle {
        map_type: LAYOUT,
        size: SIZE,
        storage,
        texture: TilemapTexture::Single(assets.load("isometric.png")),
        tile_size: TILE,
        grid_size: GRID,
        anchor: ANCHOR,
        ..default()
    });
}

fn spawn_player(mut commands: Commands, sprites: Res<Sprites>) {
    commands.spawn(window::camera(2.0));
    commands.spawn(help("Left click: walk there\nPaving costs 1, grass and sand 2, mud 6."));
    commands.spawn((
        Player,
        sprites.player(),
        standing_on(TilePos::new(3, 4)),
        Steering::new(70.0),
        PathRequest::to(TilePos::new(16, 12)),
    ));
}
