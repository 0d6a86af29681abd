//! The index is repaired where the map is edited, and no answer meanwhile is wrong.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::crowd::seeds;
use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::{Seed, assert_cost};

/// Rooms of 8 × 8 with a door in each wall, at one cost or at two.
fn rooms(diagonals: Diagonals, mud: f32) -> Model {
    Model::new(CellLayout::Square, diagonals, IVec2::splat(120), |cell| {
        let local = cell % 8;
        let is_wall =
            (local.x == 0 && local.y != 1 + cell.x / 8 % 7) || (local.y == 0 && local.x != 5);
        (!is_wall).then_some(if (cell.x / 3 + cell.y / 5) % 2 == 0 { 1.0 } else { mud })
    })
}

fn each_kind_of_index() -> [Model; 3] {
    [
        rooms(Diagonals::NoCornerCutting, 1.0),
        rooms(Diagonals::NoCornerCutting, 3.0),
        rooms(Diagonals::Never, 1.0),
    ]
}

/// The expansions of a trip across the map, which is asked for in this tick.
fn expansions_to_cross(game: &mut Game, model: &Model, body: NavBody) -> u64 {
    let ends = [IVec2::new(3, 100), IVec2::new(115, 20)];
    let before = game.world().resource::<NavStats>().expansions();
    let agent = game.spawn_on(ends[0], (body, PathRequest::to(ends[1])));
    game.plan();
    model.assert_route(game.path(agent).unwrap().route(), ends, model.distances(ends[0])[&ends[1]]);
    game.agent(agent).despawn();
    game.world().resource::<NavStats>().expansions() - before
}

#[test]
fn a_search_in_the_tick_of_a_dig_already_has_the_index() {
    for mut model in each_kind_of_index() {
        let mut game = Game::repeatable(model.grid());
        // One who stays keeps the match going.
        game.spawn_on((3, 3), PathRequest::to((3, 3)));
        game.run_until(|game| game.grid().is_settled());
        let mut after_digs = 0;
        for wall in (1..14).map(|room| IVec2::new(8 * room, 116 - 8 * room)) {
            model.edit(&mut game.grid_mut(), wall, Some(1.0));
            after_digs = after_digs.max(expansions_to_cross(&mut game, &model, NavBody::default()));
            assert!(!game.grid().is_settled());
        }
        game.world_mut().resource_mut::<NavSettings>().index_memory = 0;
        let without_index = expansions_to_cross(&mut game, &model, NavBody::default());
        assert!(2 * after_digs < without_index, "{after_digs} and {without_index}");
    }
}

#[test]
fn a_grid_without_the_plugin_says_whether_a_repair_is_enough() {
    for model in each_kind_of_index() {
        let mut grid = model.grid();
        assert!(!grid.repair_index(), "there is no index yet");
        grid.settle();
        grid.set_blocked((8, 4), false).unwrap();
        assert!(grid.repair_index() && !grid.is_settled());
        grid.set_blocked((8, 4), true).unwrap();
        assert!(grid.is_settled(), "the edit has been undone");

        let mut finer = grid.clone();
        finer.set_cost((3, 3), 1.001).unwrap();
        let mut linked = grid.clone();
        linked.add_portal(NavPortal::between((3, 3), (90, 90))).unwrap();
        let mut cleared = grid.clone();
        model.cells().for_each(|cell| cleared.set_blocked(cell, false).unwrap());
        for mut beyond_repair in [finer, linked, cleared] {
            assert!(!beyond_repair.repair_index());
            beyond_repair.settle();
            assert!(beyond_repair.is_settled());
        }
    }
}

#[test]
fn an_edit_beyond_repair_brings_a_new_index_though_a_door_never_rests() {
    let mut model = rooms(Diagonals::Never, 1.0);
    let mut game = Game::repeatable(model.grid());
    game.spawn_on((3, 3), PathRequest::to((3, 3)));
    game.run_until(|game| game.grid().is_settled());
    model.edit(&mut game.grid_mut(), IVec2::splat(60), Some(0.5));
    for frame in 0..100 {
        game.grid_mut().set_blocked((8, 4), frame % 2 == 0).unwrap();
        game.update();
    }
    assert!(Grid::clone(game.grid()).repair_index());
}

#[test]
fn a_wall_that_takes_the_place_of_a_ledge_can_open_a_diagonal() {
    let mut grid = Grid::from_fn(CellLayout::Square, UVec2::splat(30), |_| Some(1.0))
        .unwrap()
        .with_diagonals(Diagonals::Always);
    let ledge = NavFence::ledge((1, 1), (1, 0));
    grid.set_fence(ledge, true).unwrap();
    grid.settle();
    grid.set_fence(ledge, false).unwrap();
    grid.set_blocked((1, 0), true).unwrap();
    assert_cost(grid.find_path((0, 0), (25, 25)).unwrap().cost(), 25.0 * 2f64.sqrt());
}

#[test]
fn the_last_portal_takes_its_index_with_it() {
    let mut grid = rooms(Diagonals::NoCornerCutting, 1.0).grid();
    let portal = NavPortal::between((3, 3), (90, 90));
    grid.add_portal(portal).unwrap();
    grid.settle();
    grid.remove_portal(portal);
    assert!(!grid.is_settled());
    grid.settle();
    grid.set_blocked((8, 4), false).unwrap();
    assert!(grid.repair_index());
}

#[test]
fn a_match_begins_with_the_games_index_whatever_happened_in_the_lobby() {
    let expansions = [0, 3, 200].map(|lobby| {
        let mut model = rooms(Diagonals::NoCornerCutting, 3.0);
        let mut game = Game::repeatable(model.grid());
        game.grid_mut().settle();
        for wall in [IVec2::new(40, 76), IVec2::new(64, 60)] {
            model.edit(&mut game.grid_mut(), wall, Some(1.0));
            game.run_frames(lobby);
        }
        expansions_to_cross(&mut game, &model, NavBody::default())
    });
    assert!(expansions[0] < 500 && expansions == [expansions[0]; 3], "{expansions:?}");
}

/// Builds a wall or digs a tunnel. What it digs mostly has a cost that the map has already.
fn edit_line(rng: &mut Rng, model: &mut Model, grid: &mut Grid) {
    let known_cost = model.random_open_cell(rng).and_then(|cell| model.cost(cell));
    let cost = if rng.u8(..40) == 0 { Some(0.5) } else { known_cost.filter(|_| rng.bool()) };
    let first = model.random_cell(rng);
    let stride = rng.choice([IVec2::X, IVec2::Y]).unwrap();
    for step in 0..rng.i32(1..=6) {
        model.edit(grid, (first + stride * step).min(model.size - 1), cost);
    }
}

/// Budgets are so small that a repair often takes several ticks, while further edits and requests come.
#[test]
fn answers_equal_dijkstras_among_edits_half_done_repairs_and_classes() {
    let mut answers = 0;
    for seed in 0..20 * seeds().end {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, 70);
        let mut game = Game::repeatable(model.grid());
        let budget = Duration::from_micros(rng.choice([300, 1000, 8000]).unwrap());
        game.world_mut().resource_mut::<NavSettings>().search_budget = budget;
        let standing = model.random_open_cell(rng).unwrap_or_default();
        game.spawn_on(standing, PathRequest::to(standing));
        game.run_frames(rng.choice([1, 150]).unwrap());
        for _ in 0..12 {
            for _ in 0..rng.u8(..4) {
                edit_line(rng, &mut model, &mut game.grid_mut());
                game.run_frames(rng.choice([0, 0, 1, 2, 40]).unwrap());
            }
            let side = rng.choice([1, 1, 3]).unwrap();
            let body = NavBody::new(game.grid().cell_width() * (side as f32 / 2.0 - 0.4));
            let seen = model.widened(side);
            let Some(start) = seen.random_open_cell(rng) else { continue };
            let distances = seen.distances(start);
            let goals = (0..40).filter_map(|_| seen.random_open_cell(rng));
            let goals: Vec<_> = goals.filter(|goal| distances.contains_key(goal)).collect();
            let agents: Vec<_> = goals
                .iter()
                .take(6)
                .map(|&goal| game.spawn_on(start, (body, PathRequest::to(goal))))
                .collect();
            game.plan();
            for (&agent, &goal) in agents.iter().zip(&goals) {
                seen.assert_route(
                    game.path(agent).unwrap().route(),
                    [start, goal],
                    distances[&goal],
                );
                game.agent(agent).despawn();
            }
            let mut grid = Grid::clone(game.grid());
            if rng.bool() {
                grid.repair_index();
            }
            for &goal in &goals {
                let route = grid.query().with_body(body).find_path(start, &PathRequest::to(goal));
                seen.assert_route(&route.unwrap(), [start, goal], distances[&goal]);
            }
            answers += agents.len() + goals.len();
        }
    }
    println!("{answers} answers were checked");
    assert!(answers as u64 > 4000 * seeds().end, "only {answers} answers");
}
