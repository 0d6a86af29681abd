//! Click to walk across a hex map, whose walls and costs are given by texture index.

mod common;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    panels::help,
    player::{self, Player},
    sprites::Sprites,
    window,
};

/// The frames of `hex.png`.
const GRASS: u32 = 0;
const FOREST: u32 = 1;
const SAND: u32 = 2;
const WATER: u32 = 3;
const MOUNTAIN: u32 = 4;

const ISLAND: [&str; 17] = [
    "~~~~~~~~~~~~~~~~~~~~~~~~~",
    "~~~~~~~~~~~~~~~~~~~~~~~~~",
    "~~~~~~~:::~~~~:::~~~~~~~~",
    "~~~~::.ff.:::....::~~~~~~",
    "~~~~:.ffff......ff.::~~~~",
    "~~~:..fff..^^..ffff.:~~~~",
    "~~~:.......^^^..ff...:~~~",
    "~~~:..~~..f^^......^.:~~~",
    "~~~:..~~~.ff^^..ff^^..:~~",
    "~~~:...~..fff..fff^..:~~~",
    "~~~~:...~..f^^..f....:~~~",
    "~~~~:ff.....^^.....::~~~~",
    "~~~~~:ff.~...^.ff.:~~~~~~",
    "~~~~~::::~:....:::~~~~~~~",
    "~~~~~~~~~~~::::~~~~~~~~~~",
    "~~~~~~~~~~~~~~~~~~~~~~~~~",
    "~~~~~~~~~~~~~~~~~~~~~~~~~",
];

fn main() -> AppExit {
    window::run("hex", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), player::plugin))
            .insert_resource(ClearColor(Color::srgb_u8(71, 149, 207)))
            .add_systems(Startup, (spawn_island, spawn_player));
    })
}

fn spawn_island(mut commands: Commands, assets: Res<AssetServer>) {
    let size = TilemapSize::new(ISLAND[0].len() as u32, ISLAND.len() as u32);
    let map = commands.spawn_empty().id();
    let mut storage = TileStorage::empty(size);
    for (row, y) in ISLAND.iter().rev().zip(0..) {
        for (symbol, x) in row.chars().zip(0..) {
            let position = TilePos::new(x, y);
            let tile = commands.spawn(TileBundle {
                position,
                tilemap_id: TilemapId(map),
                texture_index: TileTextureIndex(match symbol {
                    'f' => FOREST,
                    ':' => SAND,
                    '~' => WATER,
                    '^' => MOUNTAIN,
                    _ => GRASS,
                }),
                ..default()
            });
            storage.set(&position, tile.id());
        }
    }
    commands.entity(map).insert((
        TilemapBundle {
            // The plugin reads the layout from here; any of the six would do.
            map_type: TilemapType::Hexagon(HexCoordSystem::RowOdd),
            size,
            storage,
            texture: TilemapTexture::Single(assets.load("hex.png")),
            tile_size: TilemapTileSize::new(28.0, 32.0),
            grid_size: TilemapGridSize::new(28.0, 32.0),
            anchor: TilemapAnchor::Center,
            ..default()
        },
        TileRules::default()
            .with_solid([WATER, MOUNTAIN])
            .with_cost([SAND], 2.0)
            .with_cost([FOREST], 4.0),
    ));
}

fn spawn_player(mut commands: Commands, sprites: Res<Sprites>) {
    commands.spawn(window::camera(2.0));
    commands.spawn(help(
        "Left click: walk there\nGrass costs 1, sand 2 and forest 4. Water and mountains block.",
    ));
    commands.spawn((
        Player,
        sprites.player(),
        Transform::from_xyz(-203.0, 0.0, 0.0),
        Steering::new(80.0),
        PathRequest::to(TilePos::new(20, 8)),
    ));
}
