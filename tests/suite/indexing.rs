//! The index builds itself, and never changes an answer.

use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::Game;
use crate::support::model::Model;

/// Walls across the map, open at alternate ends.
fn switchbacks() -> Grid {
    let cost = |cell: NavCell| {
        let gap = if cell.y % 16 == 3 { 0 } else { 99 };
        (cell.y % 8 != 3 || cell.x == gap).then_some(1.0)
    };
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(100), cost).unwrap();
    grid.with_diagonals(Diagonals::Never)
}

fn expansions_to_cross(game: &mut Game) -> u64 {
    let before = game.world().resource::<NavStats>().expansions();
    let agent = game.spawn_on((50, 0), PathRequest::to((50, 98)));
    game.planned_cost(agent);
    game.agent(agent).despawn();
    game.world().resource::<NavStats>().expansions() - before
}

#[test]
fn the_index_builds_itself_again_after_edits_and_a_setting_turns_it_off() {
    let mut game = Game::on(switchbacks());
    game.run_until(|game| game.grid().is_settled());
    for (cell, blocked) in [((5, 3), false), ((7, 7), true)] {
        game.grid_mut().set_blocked(cell, blocked).unwrap();
        assert!(!game.grid().is_settled());
        game.run_until(|game| game.grid().is_settled());
    }
    let settled = expansions_to_cross(&mut game);

    game.world_mut().resource_mut::<NavSettings>().index_memory = 0;
    game.run_frames(100);
    assert!(!game.grid().is_settled());
    assert!(expansions_to_cross(&mut game) > 3 * settled);
}

#[test]
fn the_plugin_sets_the_memory_of_the_index() {
    let game = Game::new(NavGridPlugin::default().with_index_memory(1234));
    assert_eq!(game.world().resource::<NavSettings>().index_memory, 1234);
}

#[test]
fn a_door_that_swings_for_ever_leaves_the_index_in_use() {
    let mut game = Game::on(switchbacks());
    game.world_mut().resource_mut::<NavSettings>().deterministic = true;
    let mut settled_frames = 0;
    for frame in 0..400 {
        game.grid_mut().set_blocked((5, 3), frame / 10 % 2 == 0).unwrap();
        game.update();
        settled_frames += usize::from(frame >= 200 && game.grid().is_settled());
    }
    assert_eq!(settled_frames, 100, "the index is of the open door, and outlasts its closing");
}

#[test]
fn answers_equal_dijkstras_among_edits_and_half_built_indexes() {
    let mut settled_queries = 0;
    for seed in 0..24 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, 80);
        let mut game = Game::on(model.grid());
        let mut settings = game.world_mut().resource_mut::<NavSettings>();
        // A build then takes several ticks, and the same ones in every run.
        (settings.deterministic, settings.search_budget) = (true, Duration::from_millis(1));
        settings.index_memory = rng.choice([30_000, 100_000, 1 << 20]).unwrap();
        for _ in 0..25 {
            let costs: &[_] =
                if rng.bool() { &[None] } else { &[None, Some(0.5), Some(1.0), Some(4.0)] };
            for _ in 0..rng.usize(..3) {
                let (cell, cost) = (model.random_cell(rng), *rng.choice(costs).unwrap());
                model.edit(&mut game.grid_mut(), cell, cost);
            }
            game.run_frames(rng.choice([1, 3, 12, 60]).unwrap());
            let Some(start) = model.random_open_cell(rng) else { continue };
            let distances = model.distances(start);
            for goal in (0..5).filter_map(|_| model.random_open_cell(rng)) {
                settled_queries += usize::from(game.grid().is_settled());
                let agent = game.spawn_on(start, PathRequest::to(goal));
                game.plan();
                match distances.get(&goal) {
                    Some(&cost) => {
                        model.assert_route(game.path(agent).unwrap().route(), [start, goal], cost)
                    }
                    None => assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]),
                }
                game.agent(agent).despawn();
            }
        }
    }
    assert!((300..2700).contains(&settled_queries), "{settled_queries} of 3000 were settled");
}

#[test]
fn diagnostics_add_up_to_the_totals() {
    let mut game = Game::on(switchbacks());
    game.world_mut().resource_mut::<NavSettings>().deterministic = true;
    let expansions = expansions_to_cross(&mut game);
    let store = game.world().resource::<DiagnosticsStore>();
    let sum = |path| store.get(&path).unwrap().values().sum::<f64>();
    assert_eq!([sum(NavStats::SEARCHES), sum(NavStats::EXPANSIONS)], [1.0, expansions as f64]);
    assert!(sum(NavStats::QUEUED) >= 1.0 && sum(NavStats::SEARCH_TIME) > 0.0);
    assert!(game.world().resource::<NavStats>().search_time() > Duration::ZERO);
}
