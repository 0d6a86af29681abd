//! Bevy's own `TilemapChunk` as a source.

use bevy::prelude::*;
use bevy::sprite_render::{
    TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkMeshCache, TilemapChunkTileData,
};
use bevy_navgrid::prelude::*;

use super::level::{TILE, game, shifted};
use crate::support::game::Game;
use crate::support::sketch::Sketch;

const WATER: NavTerrain = NavTerrain::from_bits(1);

/// A game with what a chunk's hook needs.
pub(super) fn chunk_game() -> Game {
    let mut game = game();
    game.init_resource::<TilemapChunkMeshCache>()
        .init_resource::<Assets<Mesh>>()
        .init_resource::<Assets<Image>>()
        .init_resource::<Assets<TilemapChunkMaterial>>();
    game
}

fn shape(width: u32, height: u32) -> TilemapChunk {
    let (chunk_size, tile_display_size) = (UVec2::new(width, height), UVec2::splat(TILE as u32));
    TilemapChunk { chunk_size, tile_display_size, ..default() }
}

/// A symbol's index is its code. `#` is solid, `%` costs 3, `~` is water, and a space has no tile.
pub(super) fn chunk(sketch: &str) -> impl Bundle + use<> {
    let size = Sketch(sketch).symbols().last().unwrap().0.as_uvec2() + 1;
    let tiles = Sketch(sketch).symbols().map(|(_, symbol)| tile(symbol));
    let rules = TileRules::default()
        .with_solid(['#'.into()])
        .with_cost(['%'.into()], 3.0)
        .with_terrain(['~'.into()], WATER);
    (shape(size.x, size.y), TilemapChunkTileData(tiles.collect()), rules)
}

fn tile(symbol: char) -> Option<TileData> {
    (symbol != ' ').then(|| TileData::from_tileset_index(symbol as u16))
}

#[test]
fn rules_apply_by_index_to_cells_that_lie_where_bevy_puts_the_tiles() {
    let mut game = chunk_game();
    let transform = Transform::from_xyz(-70.0, 9.0, 0.0).with_scale(Vec3::new(2.0, 3.0, 1.0));
    game.add((chunk("#.%/ ~#"), transform));
    assert_eq!(game.next_frame(), "#.3/..#");
    assert_eq!(game.grid().terrain((1, 1)), WATER);
    for cell in game.grid().cells() {
        let drawn = transform * shape(3, 2).calculate_tile_transform(cell.xy().as_uvec2());
        assert_eq!(game.grid().position_of(cell), drawn.translation.xy());
    }
    game.world_mut().resource_mut::<NavSettings>().close_empty_cells = true;
    assert_eq!(game.next_frame(), "#.3/#.#");
}

#[test]
fn edited_tiles_change_their_cells_and_no_others() {
    let mut game = chunk_game();
    let map = game.add(chunk("...../....."));
    game.update();
    assert_eq!(game.cost_to((4, 0)), Ok(4.0));
    game.grid_mut().set_cost((0, 0), 7.0).unwrap();
    for (symbol, row, cost) in [('#', "7.#..", 6.0), (' ', "7....", 4.0), ('%', "7.3..", 6.0)] {
        game.edit(map).get_mut::<TilemapChunkTileData>().unwrap()[2] = tile(symbol);
        assert_eq!(game.next_frame(), format!("{row}/....."));
        assert_eq!(game.cost_to((4, 0)), Ok(cost));
    }
}

#[test]
fn grid_follows_a_chunk_s_other_components() {
    let mut game = chunk_game();
    let map = game.add(chunk("#.%/..#"));
    game.update();
    game.edit(map).insert(shape(2, 3));
    assert_eq!(game.next_frame(), "#./3./.#");
    game.edit(map).insert(TileRules::default().with_solid(['%'.into()]));
    assert_eq!(game.next_frame(), "../#./..");
    game.edit(map).remove::<TilemapChunkTileData>();
    assert_eq!(game.next_frame(), "../../..");
    game.edit(map).insert(NavIgnore);
    assert_eq!(game.next_frame(), "");
    game.edit(map).insert(chunk("%#")).remove::<NavIgnore>();
    assert_eq!(game.next_frame(), "3#");
    game.edit(map).despawn();
    assert_eq!(game.next_frame(), "");
}

#[test]
fn tile_data_of_the_wrong_length_stays_within_the_chunk() {
    for (length, expected) in [(0, "../.."), (3, "##/#."), (9, "##/##")] {
        let mut game = chunk_game();
        let tiles = TilemapChunkTileData(vec![tile('.'); length]);
        game.add((shape(2, 2), tiles, TileRules::solid_layer()));
        assert_eq!(game.next_frame(), expected);
    }
}

#[test]
fn chunks_join_each_other_and_tilemaps() {
    let mut game = chunk_game();
    game.spawn_level("2.", ());
    game.add((chunk("%#"), shifted(2.5, 0.0)));
    game.add((chunk("#  "), shifted(2.0, 0.0)));
    assert_eq!(game.next_frame(), "2#3#");
}
