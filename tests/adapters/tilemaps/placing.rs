//! Cells lie where bevy_ecs_tilemap draws the tiles, and keep their numbers.

use std::collections::BTreeSet;
use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{Level, TILE, four_way, game, shifted};
use crate::support::game::Game;

const HEXES: [TilemapType; 6] = [
    TilemapType::Hexagon(HexCoordSystem::Row),
    TilemapType::Hexagon(HexCoordSystem::RowEven),
    TilemapType::Hexagon(HexCoordSystem::RowOdd),
    TilemapType::Hexagon(HexCoordSystem::Column),
    TilemapType::Hexagon(HexCoordSystem::ColumnEven),
    TilemapType::Hexagon(HexCoordSystem::ColumnOdd),
];
const STAGGERED: TilemapType = TilemapType::Isometric(IsoCoordSystem::Staggered);
const QUADS: [TilemapType; 3] =
    [TilemapType::Square, TilemapType::Isometric(IsoCoordSystem::Diamond), STAGGERED];
const ANCHORS: [TilemapAnchor; 11] = [
    TilemapAnchor::None,
    TilemapAnchor::Center,
    TilemapAnchor::BottomLeft,
    TilemapAnchor::BottomCenter,
    TilemapAnchor::BottomRight,
    TilemapAnchor::CenterLeft,
    TilemapAnchor::CenterRight,
    TilemapAnchor::TopLeft,
    TilemapAnchor::TopCenter,
    TilemapAnchor::TopRight,
    TilemapAnchor::Custom(Vec2::new(0.2, -0.35)),
];
const OPEN: &str = "...../...../...../...../.....";

/// Where bevy_ecs_tilemap draws a tile, once Bevy has propagated transforms.
fn drawn_at(game: &Game, level: &Level, tile: TilePos) -> Vec3 {
    let map = game.world().entity(level.map);
    let local = tile.center_in_world(
        map.get().unwrap(),
        map.get().unwrap(),
        map.get().unwrap(),
        map.get().unwrap(),
        map.get().unwrap(),
    );
    map.get::<GlobalTransform>().unwrap().transform_point(local.extend(0.0))
}

fn tiles(width: u32, height: u32) -> impl Iterator<Item = TilePos> {
    (0..height).flat_map(move |y| (0..width).map(move |x| TilePos { x, y }))
}

fn neighbors(game: &Game, cell: (i32, i32)) -> BTreeSet<NavCell> {
    let steps: Vec<_> = game.grid().neighbors(cell).collect();
    assert!(steps.iter().all(|&(_, cost)| cost == 1.0), "{steps:?}");
    steps.into_iter().map(|(cell, _)| cell).collect()
}

#[test]
fn anchor_and_transform_place_the_first_tile() {
    let mut game = game();
    let transform = Transform::from_xyz(100.0, 50.0, 0.0).with_scale(Vec3::splat(2.0));
    game.spawn_level("..../..../..../....", (TilemapAnchor::Center, transform));
    game.update();
    assert_eq!(game.grid().position_of(TilePos::new(0, 0)), Vec2::new(52.0, 2.0));
    assert_eq!(game.grid().cell_width(), 32.0);
}

#[test]
fn cells_lie_on_their_tiles_for_every_type_anchor_and_transform() {
    let moved = Transform::from_xyz(100.0, -50.0, 3.0);
    let scaled = Transform::from_scale(Vec3::new(2.0, 0.7, 1.0));
    let mirrored = Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let turned = moved.with_rotation(Quat::from_rotation_z(0.6));
    let still = Transform::IDENTITY;
    // Of the map and of its parent. The last pair shears.
    let poses =
        [(moved, still), (scaled, still), (mirrored, moved), (turned, still), (turned, scaled)];
    let sizes = (TilemapGridSize::new(20.0, 14.0), TilemapTileSize::new(24.0, 30.0));

    let mut game = game();
    for kind in QUADS.into_iter().chain(HEXES) {
        for anchor in ANCHORS {
            let parent = game.world_mut().spawn((still, Visibility::default())).id();
            let level =
                game.spawn_level("...../...#./...../.....", (kind, anchor, sizes, ChildOf(parent)));
            for (own, parents) in poses {
                game.edit(level.map).insert(own);
                game.edit(parent).insert(parents);
                game.update();
                let (grid, case) = (game.grid(), format!("{kind:?} {anchor:?} {own:?}"));
                assert_eq!(grid.cells().count(), 20, "{case}");
                for tile in tiles(5, 4) {
                    let drawn = drawn_at(&game, &level, tile).truncate();
                    assert!(grid.position_of(tile).distance(drawn) < 1e-3, "{tile:?} {case}");
                    assert_eq!(grid.cell_at(drawn), Some(tile.into()), "{case}");
                    assert_eq!(grid.is_open(tile), tile != TilePos::new(3, 1), "{case}");
                }
            }
            game.edit(parent).despawn();
        }
    }
}

#[test]
fn any_position_falls_in_the_tile_that_is_drawn_there() {
    let mut random = fastrand::Rng::with_seed(1);
    let (size, anchor) = (TilemapSize::new(5, 5), TilemapAnchor::Center);
    let (grid_size, tile_size) = (Vec2::splat(TILE).into(), Vec2::splat(TILE).into());
    for kind in QUADS.into_iter().chain(HEXES) {
        let mut game = game();
        game.spawn_level(OPEN, (kind, anchor));
        game.update();
        for _ in 0..500 {
            let at = (Vec2::new(random.f32(), random.f32()) - 0.5) * 8.0 * TILE;
            let tile = TilePos::from_world_pos(&at, &size, &grid_size, &tile_size, &kind, &anchor);
            assert_eq!(game.grid().cell_at(at), tile.map(NavCell::from), "{kind:?} at {at}");
        }
    }
}

#[test]
fn neighbors_of_a_hex_are_the_six_nearest_tiles() {
    for kind in HEXES {
        let mut game = Game::new(NavGridPlugin::default());
        let level = game.spawn_level(OPEN, kind);
        game.update();
        // Even and odd rows and columns are offset differently.
        for (x, y) in [(2, 2), (1, 1), (1, 2), (2, 3)] {
            let centre = drawn_at(&game, &level, TilePos::new(x as u32, y as u32));
            let mut nearest: Vec<_> = tiles(5, 5).collect();
            nearest
                .sort_by_key(|&tile| drawn_at(&game, &level, tile).distance_squared(centre) as u32);
            let expected = nearest[1..=6].iter().map(|&tile| tile.into()).collect();
            assert_eq!(neighbors(&game, (x, y)), expected, "{kind:?}");
        }
    }
}

#[test]
fn staggered_tiles_neighbor_those_that_share_an_edge() {
    let mut game = game();
    game.spawn_level(OPEN, STAGGERED);
    game.update();
    let expected = [(2, 1), (2, 3), (3, 1), (1, 3)].map(NavCell::from);
    assert_eq!(neighbors(&game, (2, 2)), expected.into());
}

#[test]
fn chunk_of_any_type_blocks_the_cells_under_its_walls() {
    for kind in QUADS.into_iter().chain(HEXES) {
        for (x, y) in [(1, 1), (4, 3), (3, 2)] {
            let mut game = game();
            let ground = game.spawn_level(OPEN, kind);
            game.update();
            // An odd, negative shift swaps which rows are offset.
            let shift = Transform::from_translation(-drawn_at(&game, &ground, TilePos { x, y }));
            let chunk = game.spawn_level("#../.#./#.#", (kind, shift));
            game.update();
            for tile in tiles(3, 3) {
                let drawn = drawn_at(&game, &chunk, tile).truncate();
                let cell = game.grid().cell_at(drawn).unwrap();
                let is_wall = game.world().entity(chunk.tile(tile.x as i32, tile.y as i32));
                assert!(game.grid().position_of(cell).distance(drawn) < 1e-3, "{kind:?}");
                assert_eq!(game.grid().is_open(cell), !is_wall.contains::<TileCollider>());
            }
        }
    }
}

#[test]
fn layer_may_be_turned_or_mirrored_onto_the_same_cells() {
    let mut game = game();
    game.spawn_level(".../...", ());
    game.spawn_level(" #", Transform::from_rotation(Quat::from_rotation_z(FRAC_PI_2)));
    game.spawn_level("23", shifted(2.0, 0.0).with_scale(Vec3::new(-1.0, 1.0, 1.0)));
    assert_eq!(game.next_frame(), ".32/#..");
}

#[test]
fn tilemap_laid_flat_makes_a_grid_on_xz() {
    let mut game = Game::new(four_way().with_plane(NavPlane::XZ));
    let flat =
        |y| Transform::from_xyz(5.0, y, 9.0).with_rotation(Quat::from_rotation_x(-FRAC_PI_2));
    let level = game.spawn_level("2./.#", flat(1.0));
    game.spawn_level("55", flat(0.0));
    assert_eq!(game.next_frame(), "25/.#");
    for tile in tiles(2, 2) {
        assert!(game.grid().position_of(tile).distance(drawn_at(&game, &level, tile).xz()) < 1e-3);
    }
}

#[test]
fn first_tilemap_numbers_the_cells_unless_another_is_named() {
    for is_named in [false, true] {
        let mut game = game();
        game.spawn_level("..", ());
        let second = game.spawn_level("..", shifted(2.0, 0.0));
        if is_named {
            game.edit(second.map).insert(NavOrigin);
        }
        game.update();
        let expected = NavCell::new(if is_named { -2 } else { 0 }, 0);
        assert_eq!(game.grid().cell_at(Vec2::ZERO), Some(expected));
    }
}

#[test]
fn late_origin_starts_afresh_only_if_it_does_not_line_up() {
    let mut game = game();
    game.spawn_level("2", ());
    game.update();
    let aligned = game.spawn_level("3", (NavOrigin, shifted(1.0, 0.0)));
    assert_eq!(game.next_frame(), "23");
    game.edit(aligned.map).despawn();
    game.spawn_level("4", (NavOrigin, shifted(1.5, 0.0)));
    assert_eq!(game.next_frame(), "4");
}

#[test]
fn cells_keep_their_numbers_while_any_map_remains() {
    let mut game = game();
    let first = game.spawn_level("23", ());
    let second = game.spawn_level("45", shifted(2.0, 0.0));
    assert_eq!(game.next_frame(), "2345");
    game.edit(first.map).despawn();
    assert_eq!(game.next_frame(), "  45");

    game.edit(second.map).insert(shifted(2.5, 0.0));
    assert_eq!(game.next_frame(), "  45");
    assert_eq!(game.grid().position_of((2, 0)), Vec2::new(2.5 * TILE, 0.0));
}

#[test]
fn chunk_that_moves_alone_takes_other_cells() {
    let mut game = game();
    let first = game.spawn_level("23", ());
    game.spawn_level("45", shifted(2.0, 0.0));
    game.update();
    game.edit(first.map).insert(shifted(4.0, 0.0));
    assert_eq!(game.next_frame(), "  4523");
}

#[test]
fn layers_that_move_together_carry_the_grid() {
    let mut game = game();
    let ship = game.world_mut().spawn((Transform::IDENTITY, Visibility::default())).id();
    game.spawn_level("2.", ChildOf(ship));
    game.spawn_level("#3", (ChildOf(ship), shifted(1.0, 0.0)));
    for frame in (0..50).map(|frame| frame as f32) {
        let pose = shifted(frame * 7.3, 0.0).with_rotation(Quat::from_rotation_z(frame * 0.1));
        game.edit(ship).insert(pose);
        assert_eq!(game.next_frame(), "2#3");
        assert!(game.grid().position_of((0, 0)).distance(pose.translation.truncate()) < 1e-2);
    }
}
