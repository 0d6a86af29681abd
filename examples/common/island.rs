//! An island of hexes. What its tiles mean for pathfinding is left to the example.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

/// The frames of `hex.png`.
pub(crate) const GRASS: u32 = 0;
pub(crate) const FOREST: u32 = 1;
pub(crate) const SAND: u32 = 2;
pub(crate) const WATER: u32 = 3;
pub(crate) const MOUNTAIN: u32 = 4;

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

pub(crate) const SEA: ClearColor = ClearColor(Color::srgb_u8(71, 149, 207));

/// Returns the tilemap.
pub(crate) fn spawn(commands: &mut Commands, assets: &AssetServer) -> Entity {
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
    commands.entity(map).insert(TilemapBundle {
        // The plugin reads the layout from here; any of the six would do.
        map_type: TilemapType::Hexagon(HexCoordSystem::RowOdd),
        size,
        storage,
        texture: TilemapTexture::Single(assets.load("hex.png")),
        tile_size: TilemapTileSize::new(28.0, 32.0),
        grid_size: TilemapGridSize::new(28.0, 32.0),
        anchor: TilemapAnchor::Center,
        ..default()
    });
    map
}
