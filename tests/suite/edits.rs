//! Agents on a map that changes under them.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::walls::{clearance, least_clearance};
use crate::support::{Seed, assert_cost};

/// A game with one agent that has planned its way from S to G, four-way at a cell a frame.
fn journey(sketch: &str) -> (Game, Entity) {
    let sketch = Sketch(sketch);
    let mut game = Game::on(sketch.four_way());
    game.set_frame_length(0.25);
    let agent =
        game.spawn_on(sketch.find('S'), (Steering::new(4.0), PathRequest::to(sketch.find('G'))));
    game.plan();
    (game, agent)
}

fn searches(game: &Game) -> u64 {
    game.world().resource::<NavStats>().searches()
}

#[test]
fn a_new_wall_sends_the_agent_round() {
    let (mut game, agent) = journey("S...G/.###./.....");
    game.update();
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    assert_cost(game.planned_cost(agent), 9.0);
    let positions = game.walk(agent);
    assert!(least_clearance(game.grid(), &positions) >= 0.3);
    assert_eq!(game.outcomes(agent), [Ok(())]);
}

#[test]
fn an_agent_stops_short_of_a_new_wall_while_it_waits_for_a_path() {
    let (mut game, agent) = journey("S...G/.###./.....");
    game.set_frame_length(10.0);
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    game.update();
    assert!(game.position(agent).abs_diff_eq(Vec2::new(1.2, 0.0), 0.01));
    assert!(game.path(agent).unwrap().is_stale());
}

#[test]
fn more_expensive_ground_sends_the_agent_round() {
    let (mut game, agent) = journey("S...G/.###./.....");
    game.grid_mut().set_cost((2, 0), 6.0).unwrap();
    assert_cost(game.planned_cost(agent), 8.0);
}

#[test]
fn a_shortcut_is_taken_up_when_a_door_opens_or_a_road_is_laid() {
    let (mut game, agent) = journey("S.#.G/.###./.....");
    game.grid_mut().set_blocked((2, 0), false).unwrap();
    assert_cost(game.planned_cost(agent), 4.0);
    (0..5).for_each(|x| game.grid_mut().set_cost((x, 2), 0.1).unwrap());
    assert_cost(game.planned_cost(agent), 3.5);
}

#[test]
fn edits_that_miss_a_route_leave_it_alone() {
    let mut game =
        Game::on(Grid::from_fn(CellLayout::Square, UVec2::splat(512), |_| Some(1.0)).unwrap());
    let agent = game.spawn_on((10, 10), (Steering::new(1.0), PathRequest::to((400, 300))));
    game.plan();
    for frame in 0..50 {
        game.grid_mut().set_blocked((390, 20), frame % 2 == 0).unwrap();
        game.update();
        assert!(!game.path(agent).unwrap().is_stale());
    }
    game.plan();
    assert_eq!(searches(&game), 1);
}

#[test]
fn a_wall_behind_the_agent_does_not_matter() {
    let (mut game, agent) = journey("S.....G");
    game.run_frames(3);
    game.grid_mut().set_blocked((1, 0), true).unwrap();
    game.walk(agent);
    assert_eq!((searches(&game), game.outcomes(agent)), (1, vec![Ok(())]));
}

#[test]
fn an_agent_steps_out_of_a_wall_built_on_it() {
    let (mut game, agent) = journey("S..G");
    game.grid_mut().set_blocked((0, 0), true).unwrap();
    assert!(game.walk(agent).contains(&Vec2::X));
    assert_eq!(game.outcomes(agent), [Ok(())]);

    game.grid_mut().set_blocked((3, 0), true).unwrap();
    game.run_frames(3);
    assert_eq!(game.position(agent), Vec2::new(2.0, 0.0), "and so does one with no request");
}

#[test]
fn a_path_to_a_cell_moves_with_the_map() {
    let (mut game, agent) = journey("S.#.G/.....");
    let moved = Grid::clone(game.grid()).with_placement(Vec2::new(0.2, 0.1), Vec2::ONE).unwrap();
    game.insert_resource(NavGrid::from(moved));
    game.walk(agent);
    assert!(game.position(agent).abs_diff_eq(Vec2::new(4.2, 0.1), 1e-5));
}

#[test]
fn once_edits_stop_every_standing_path_is_the_cheapest() {
    for seed in 0..120 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, if seed % 5 == 0 { 80 } else { 16 });
        let mut game = Game::on(model.grid());
        let ends: Vec<_> = (0..6)
            .filter_map(|_| Some([model.random_open_cell(rng)?, model.random_open_cell(rng)?]))
            .collect();
        let agents: Vec<_> =
            ends.iter().map(|&[start, goal]| game.spawn_on(start, PathRequest::to(goal))).collect();
        for _ in 0..4 {
            for _ in 0..rng.usize(1..10) {
                let (cell, cost) = (
                    model.random_cell(rng),
                    rng.choice([None, Some(1.0), Some(0.5), Some(4.0)]).unwrap(),
                );
                if ends.iter().all(|&[start, _]| start != cell) {
                    model.edit(&mut game.grid_mut(), cell, cost);
                }
                game.run_frames(rng.usize(..2));
            }
            game.plan();
            for (&agent, &[start, goal]) in agents.iter().zip(&ends) {
                let Some(path) = game.path(agent) else {
                    assert_eq!(game.outcomes(agent).len(), 1);
                    continue;
                };
                model.assert_route(path.route(), [start, goal], model.distances(start)[&goal]);
            }
        }
    }
}

#[test]
fn under_constant_edits_no_agent_moves_into_a_wall_and_each_request_ends_once() {
    for seed in 0..80 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, 24);
        model.diagonals = rng.choice([Diagonals::Never, Diagonals::NoCornerCutting]).unwrap();
        let mut game = Game::on(model.grid());
        let radius = game.grid().cell_width() * 0.24;
        let ends: Vec<_> = (0..10)
            .filter_map(|_| Some([model.random_open_cell(rng)?, model.random_open_cell(rng)?]))
            .collect();
        let walker = |goal| (Steering::new(12.0), NavBody::new(radius), PathRequest::to(goal));
        let agents: Vec<_> =
            ends.iter().map(|&[start, goal]| game.spawn_on(start, walker(goal))).collect();
        let mut edits = 0..100;
        let mut was_clear = vec![true; agents.len()];
        game.run_until(|game| {
            for (&agent, &was_clear) in agents.iter().zip(&was_clear) {
                let position = game.position(agent);
                assert!(
                    !was_clear || clearance(game.grid(), position) >= radius - 1e-3,
                    "into a wall at {position}"
                );
            }
            if edits.next().is_some() {
                let cell = model.random_cell(rng);
                model.edit(
                    &mut game.grid_mut(),
                    cell,
                    rng.choice([None, Some(1.0), Some(3.0)]).unwrap(),
                );
            }
            was_clear = agents
                .iter()
                .map(|&agent| clearance(game.grid(), game.position(agent)) >= radius)
                .collect();
            game.all_outcomes().len() >= agents.len()
        });
        assert!(agents.iter().all(|&agent| game.outcomes(agent).len() == 1));
    }
}
