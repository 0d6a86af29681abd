//! Worlds whose chunks come and go.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::chunks::{chunk, chunk_game};
use super::level::{TILE, game, shifted};
use crate::support::game::Game;

/// Crossing it from left to right takes 5 steps along and 2 aside.
const CHICANE: &str = "..#../.....";

#[test]
fn paths_cross_seams_at_any_offset() {
    // The seams fall before, on and after the edges of the grid's own pages of 64 cells.
    for (x, y) in [(1, 0), (-9, -1), (-70, 63), (59, -65), (100_000, -100_000)] {
        let mut game = game();
        game.spawn_level(".", ());
        let chunks = [0, 5, 10].map(|along| {
            game.update();
            game.spawn_level(CHICANE, shifted((x + along) as f32, y as f32))
        });
        let agent = game.spawn_on((x, y), PathRequest::to((x + 9, y)));
        assert_eq!(game.planned_cost(agent), 11.0, "at {x}, {y}");

        game.agent(agent).insert(PathRequest::to((x + 14, y)));
        assert_eq!(game.planned_cost(agent), 16.0, "at {x}, {y}");
        game.edit(chunks[1].map).despawn();
        game.plan();
        assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]);
    }
}

#[test]
fn chunk_that_appears_gives_a_cheaper_path_and_takes_it_when_it_goes() {
    let mut game = game();
    game.spawn_level(".9.", ());
    let agent = game.spawn_at(Vec2::ZERO, PathRequest::to((2, 0)));
    assert_eq!(game.planned_cost(agent), 10.0);
    let bypass = game.spawn_level("...", shifted(0.0, -1.0));
    assert_eq!(game.planned_cost(agent), 4.0);
    game.edit(bypass.map).despawn();
    assert_eq!(game.planned_cost(agent), 10.0);
}

#[test]
fn goal_whose_chunk_has_gone_is_outside_the_map() {
    let mut game = game();
    game.spawn_level("..", ());
    let far = game.spawn_level("..", shifted(2.0, 0.0));
    let agent = game.spawn_at(Vec2::ZERO, PathRequest::to((3, 0)));
    assert_eq!(game.planned_cost(agent), 3.0);
    game.edit(far.map).despawn();
    game.plan();
    assert_eq!(game.outcomes(agent), [Err(PathError::OutsideMap)]);
}

/// Walks across 1,000 chunks, with five loaded and the goal always two ahead. `spawn` is given the
/// column of a chunk's first cell.
fn walk_far(mut game: Game, way: i32, spawn: impl Fn(&mut Game, f32) -> Entity) {
    let agent = game.spawn_at(Vec2::ZERO, Steering::new(90.0 * TILE));
    let (mut loaded, mut most_entities) = (BTreeMap::new(), None);
    game.run_until(|game| {
        let cell = (game.position(agent) / TILE).round().as_ivec2();
        assert_ne!((cell.x.rem_euclid(5), cell.y), (2, 0), "in a wall at {cell}");
        assert!(game.grid().cells().count() <= 5 * 10);
        assert!(game.outcomes(agent).iter().all(Result::is_ok), "{:?}", game.outcomes(agent));
        let here = cell.x.div_euclid(5);
        for (_, gone) in loaded.extract_if(.., |index: &i32, _| (index - here).abs() > 2) {
            game.edit(gone).despawn();
        }
        for index in here - 2..=here + 2 {
            loaded.entry(index).or_insert_with(|| spawn(game, 5.0 * index as f32));
        }
        let entities = game.world().entity_count();
        assert!(entities <= *most_entities.get_or_insert(entities + 10));
        let goal = Vec2::X * (here + 2 * way) as f32 * 5.0 * TILE;
        game.agent(agent).insert(PathRequest::to(goal));
        here * way >= 1000
    });
    // The first chunk began at column -10, and cells are still numbered from there.
    game.update();
    let column = way * 5000;
    assert_eq!(game.grid().cell_at(Vec2::X * column as f32 * TILE), Some((column + 10, 0).into()));
}

#[test]
fn agent_walks_across_a_thousand_tilemaps() {
    walk_far(game(), 1, |game, x| game.spawn_level(CHICANE, shifted(x, 0.0)).map);
}

#[test]
fn agent_walks_across_a_thousand_of_bevy_s_chunks() {
    walk_far(chunk_game(), -1, |game, x| game.add((chunk(CHICANE), shifted(x + 2.0, 0.5))));
}
