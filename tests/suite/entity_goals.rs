//! Requests for the nearest of many entities, which move and go.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::budget::open_game;
use crate::support::game::Game;
use crate::support::{Seed, assert_cost};

fn searches(game: &Game) -> u64 {
    game.world().resource::<NavStats>().searches()
}

fn place(game: &mut Game, entity: Entity, cell: IVec2) {
    game.agent(entity).insert(Transform::from_translation(cell.as_vec2().extend(0.0)));
}

#[test]
fn a_goal_that_goes_or_moves_disturbs_only_the_agents_that_it_concerns() {
    let mut game = open_game(100, Duration::from_millis(8));
    let shelf = game.spawn_on((0, 0), ());
    let items: Vec<_> = (0..10).map(|x| game.spawn_on((10 * x, 3), ChildOf(shelf))).collect();
    let request = PathRequest::to_nearest(items.clone());
    let agents: Vec<_> = (0..10).map(|x| game.spawn_on((10 * x, 0), request.clone())).collect();
    game.plan();
    assert_eq!(searches(&game), 10);

    game.agent(items[0]).despawn();
    assert_cost(game.planned_cost(agents[0]), 13.0);
    assert_eq!(searches(&game), 11);

    place(&mut game, items[9], ivec2(50, 99));
    assert_cost(game.planned_cost(agents[9]), 13.0);
    assert_eq!(searches(&game), 12);

    // One search finds that there is a shortcut, and the next plans it.
    place(&mut game, items[9], ivec2(50, 1));
    assert_cost(game.planned_cost(agents[5]), 1.0);
    assert_eq!(searches(&game), 14);

    place(&mut game, shelf, ivec2(0, 20));
    assert_cost(game.planned_cost(agents[2]), 23.0);
}

#[test]
fn paths_lead_to_the_nearest_after_goals_move_at_any_time() {
    for seed in 0..30 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut game = open_game(40, Duration::from_micros(rng.u64(..200)));
        let random_cell = |rng: &mut Rng| ivec2(rng.i32(0..40), rng.i32(0..40));
        let items: Vec<_> =
            (0..rng.usize(4..30)).map(|_| game.spawn_on(random_cell(rng), ())).collect();
        let mut agents = Vec::new();
        for _ in 0..5 {
            let goals = rng.choose_multiple(items.iter().copied(), 2 + items.len() / 3);
            let agent = game.spawn_on(random_cell(rng), PathRequest::to_nearest(goals.clone()));
            agents.push((agent, goals));
        }
        let cell = |game: &Game, entity| game.position(entity).as_ivec2();
        for _ in 0..10 {
            for _ in 0..rng.usize(1..20) {
                let item = items[rng.usize(..items.len())];
                let to = random_cell(rng);
                // A chaser puts up with a small move of its own goal, so each move is far from
                // every place that a path leads to.
                let is_far = |&(agent, _): &(Entity, _)| {
                    let end = game.path(agent).map(|path| path.route().end().xy());
                    end.is_none_or(|end| end.manhattan_distance(to) > 14)
                };
                if cell(&game, item).manhattan_distance(to) > 14 && agents.iter().all(is_far) {
                    place(&mut game, item, to);
                }
                game.run_frames(rng.usize(..2));
            }
            game.plan();
            game.plan();
            for (agent, goals) in &agents {
                let distance = |&goal| cell(&game, goal).manhattan_distance(cell(&game, *agent));
                let nearest = goals.iter().map(distance).min().unwrap();
                assert_cost(game.path(*agent).unwrap().cost(), nearest.into());
            }
        }
    }
}
