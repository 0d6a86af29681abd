//! Idle agents that fit nowhere, until the map changes.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

const WATER: NavTerrain = NavTerrain::from_bits(1);

fn land() -> Grid {
    Grid::from_fn(CellLayout::Square, UVec2::new(80, 8), |_| Some(1.0)).unwrap()
}

/// A boat of 2 × 2 cells that has waited for water a while.
fn stranded_boat(steps: bool) -> (Game, Entity) {
    let mut game = Game::repeatable(land());
    let boat = game.spawn_at(Vec2::splat(2.5), (NavProfile::only(WATER), NavBody::new(0.9)));
    if steps {
        game.agent(boat).insert(Stepping::new(20.0));
    } else {
        game.agent(boat).insert(Steering::new(200.0));
    }
    game.run_frames(3);
    (game, boat)
}

/// The pond lies across two pages.
const POND: [(i32, i32); 4] = [(63, 4), (64, 4), (63, 5), (64, 5)];

fn is_in_pond(game: &Game, boat: Entity) -> bool {
    game.position(boat).distance(Vec2::new(63.5, 4.5)) < 0.05
}

#[test]
fn a_boat_sets_out_once_a_pond_is_large_enough() {
    for steps in [false, true] {
        let (mut game, boat) = stranded_boat(steps);
        for cell in POND {
            game.run_frames(3);
            assert_eq!(game.position(boat), Vec2::splat(2.5));
            game.grid_mut().set_terrain(cell, WATER).unwrap();
        }
        game.run_until(|game| is_in_pond(game, boat));
    }
}

#[derive(Resource)]
struct Menu;

#[test]
fn a_boat_finds_a_pond_that_was_dug_while_steering_did_not_run() {
    for steps in [false, true] {
        let (mut game, boat) = stranded_boat(steps);
        game.configure_sets(Update, NavSystems::Steer.run_if(not(resource_exists::<Menu>)));
        game.insert_resource(Menu);
        for cell in POND {
            game.grid_mut().set_terrain(cell, WATER).unwrap();
        }
        game.run_frames(3);
        game.world_mut().remove_resource::<Menu>();
        game.run_until(|game| is_in_pond(game, boat));
    }
}

#[test]
fn a_boat_finds_the_pond_of_a_new_map() {
    for steps in [false, true] {
        let (mut game, boat) = stranded_boat(steps);
        let mut grid = land().with_diagonals(Diagonals::Never);
        for cell in POND {
            grid.set_terrain(cell, WATER).unwrap();
        }
        game.insert_resource(NavGrid::from(grid));
        game.run_until(|game| is_in_pond(game, boat));
    }
}
