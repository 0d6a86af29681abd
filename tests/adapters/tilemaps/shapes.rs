//! Obstacles over tiles.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, four_way, game, shifted};
use crate::support::game::Game;

const ROCK: NavObstacle = NavObstacle::rectangle(Vec2::splat(TILE));

#[test]
fn twenty_thousand_solid_tiles_equal_the_same_walls_as_merged_shapes() {
    // A hundred runs of 200 cells, each starting farther along its row.
    let start = |y: i32| (y < 200 && y % 2 == 0).then_some(y / 4);
    let is_wall = |x: i32, y| start(y).is_some_and(|start| (start..start + 200).contains(&x));
    let row = |y| (0..256).map(|x| if is_wall(x, y) { '#' } else { ' ' }).collect::<String>();
    let sketch = (0..256).map(row).collect::<Vec<_>>().join("/");
    let expected = sketch.replace(' ', ".");
    assert_eq!(sketch.matches('#').count(), 20_000);

    let mut tiles = game();
    tiles.spawn_level(&sketch, ());
    assert_eq!(tiles.next_frame(), expected);

    let mut shapes = game();
    shapes.spawn_level(&sketch.replace('#', " "), ());
    for (y, x) in (0..256).filter_map(|y| Some((y, start(y)?))) {
        let run = NavObstacle::rectangle(Vec2::new(200.0, 1.0) * TILE);
        shapes.add((run, shifted(x as f32 + 99.5, y as f32)));
    }
    assert_eq!(shapes.next_frame(), expected);
}

#[test]
fn tiles_change_beneath_an_obstacle() {
    let mut game = game();
    let level = game.spawn_level("#.", ());
    let rock = game.add((ROCK, shifted(0.5, 0.0)));
    game.update();
    game.edit(level.tile(0, 0)).remove::<TileCollider>();
    game.edit(level.tile(1, 0)).insert(TileCost::new(3.0));
    assert_eq!(game.next_frame(), "##");
    game.edit(rock).despawn();
    assert_eq!(game.next_frame(), ".3");
}

#[test]
fn obstacle_takes_the_cells_of_chunks_as_they_come_back() {
    let mut game = game();
    game.add((ROCK, shifted(1.5, 0.0)));
    game.spawn_level("..", ());
    for _ in 0..2 {
        assert_eq!(game.next_frame(), ".#");
        let chunk = game.spawn_level("..", shifted(2.0, 0.0));
        assert_eq!(game.next_frame(), ".##.");
        game.edit(chunk.map).despawn();
    }
}

#[test]
fn moving_map_carries_its_own_obstacles_and_slides_under_others() {
    let mut game = game();
    let ship = game.spawn_level("....", ());
    game.add((ROCK, ChildOf(ship.map)));
    game.add((ROCK, shifted(3.0, 0.0)));
    assert_eq!(game.next_frame(), "#..#");
    game.edit(ship.map).insert(shifted(1.0, 0.0));
    assert_eq!(game.next_frame(), "#.#.");
}

#[test]
fn child_of_a_tilemap_that_is_laid_flat_lies_flat_with_it() {
    let mut game = Game::new(four_way().with_plane(NavPlane::XZ));
    let flat = Transform::from_rotation(Quat::from_rotation_x(-FRAC_PI_2));
    let level = game.spawn_level(".../.../...", flat);
    let corner = [Vec2::ZERO, Vec2::Y, Vec2::ONE].map(|point| point * 2.0 * TILE);
    game.add((NavObstacle::polyline(corner), ChildOf(level.map)));
    assert_eq!(game.next_frame(), "#../#../###");
}
