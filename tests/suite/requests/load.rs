//! Many requests, long searches and small budgets.

use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;

use super::{
    FAR, FAR_COST, deliveries, game_on, record_deliveries, slow_game, start_long_search, stats,
};
use crate::support::assert_cost;
use crate::support::game::Game;

#[test]
fn burst_of_requests_is_served_in_order_of_arrival() {
    const WAVE: usize = 2_500;
    // Workers race one another with the requests that they have in hand.
    const IN_HAND: usize = 1_024;
    let open = Grid::from_fn(CellLayout::Square, UVec2::splat(32), |_| Some(1.0)).unwrap();
    let mut game = Game::on(open.with_diagonals(Diagonals::Never));
    record_deliveries(&mut game);
    let mut random = fastrand::Rng::with_seed(2);
    let mut asked = EntityHashMap::new();
    for wave in 0..4 {
        for _ in 0..WAVE {
            let [start, goal] = [(); 2].map(|()| IVec2::new(random.i32(0..32), random.i32(0..32)));
            let agent = game.spawn_on(start, PathRequest::to(goal));
            asked.insert(agent, (wave, start.manhattan_distance(goal)));
        }
        game.update();
    }
    game.plan();

    assert_eq!((deliveries(&game).len(), stats(&game).searches()), (10_000, 10_000));
    let overtaken = if AsyncComputeTaskPool::get().thread_num() > 1 { IN_HAND } else { 0 };
    let mut waiting = [WAVE; 4];
    for (agent, path) in deliveries(&game) {
        let (wave, cost) = asked.remove(agent).unwrap();
        assert_cost(path.cost(), cost.into());
        assert!(waiting[..wave].iter().sum::<usize>() <= overtaken, "{wave} before {waiting:?}");
        waiting[wave] -= 1;
    }
}

#[test]
fn budget_of_zero_or_without_end_serves_everyone() {
    for budget in [Duration::ZERO, Duration::MAX] {
        let mut game = game_on("S..G");
        game.world_mut().resource_mut::<NavSettings>().search_budget = budget;
        let agents = [(); 100].map(|()| game.spawn_on((0, 0), PathRequest::to((3, 0))));
        game.plan();
        assert!(agents.iter().all(|&agent| game.path(agent).map(Path::cost) == Some(3.0)));
    }
}

#[test]
fn counted_budget_allows_fewer_of_the_slower_generic_expansions() {
    let most_in_a_tick = |request: PathRequest| {
        let mut game = slow_game();
        let mut settings = game.world_mut().resource_mut::<NavSettings>();
        (settings.deterministic, settings.search_budget) = (true, Duration::from_millis(1));
        game.spawn_on((0, 0), request);
        let tick = |_| {
            let before = stats(&game).expansions();
            game.update();
            stats(&game).expansions() - before
        };
        (0..4).map(tick).max().unwrap()
    };
    let tuned = most_in_a_tick(PathRequest::to(FAR));
    let generic = most_in_a_tick(PathRequest::to(FAR).with_algorithm(Algorithm::Dijkstra));
    assert!(0 < generic && 4 * generic < tuned, "{generic} against {tuned}");
}

#[test]
fn long_search_does_not_hold_up_short_ones() {
    for is_deterministic in [true, false] {
        let mut game = slow_game();
        game.world_mut().resource_mut::<NavSettings>().deterministic = is_deterministic;
        let long = start_long_search(&mut game);
        let short = [(); 5].map(|()| game.spawn_on((5, 5), PathRequest::to((7, 5))));
        game.run_until(|game| short.iter().all(|&agent| game.path(agent).is_some()));
        // Deterministic mode fixes the order on any machine. Otherwise several threads would race.
        if is_deterministic || AsyncComputeTaskPool::get().thread_num() == 1 {
            assert!(game.path(long).is_none(), "deterministic: {is_deterministic}");
        }
        assert_cost(game.planned_cost(long), FAR_COST.into());
    }
}

#[test]
fn stream_of_short_searches_does_not_starve_a_long_one() {
    let mut game = slow_game();
    let long = start_long_search(&mut game);
    let short = [(); 20].map(|()| game.spawn_on((5, 5), ()));
    let mut x = 0;
    game.run_until(|game| {
        x = (x + 1) % 7;
        short.iter().for_each(|&agent| _ = game.agent(agent).insert(PathRequest::to((x, 5))));
        game.path(long).is_some()
    });
}

#[test]
fn edits_in_every_frame_do_not_starve_a_long_search() {
    let mut game = slow_game();
    let long = start_long_search(&mut game);
    game.run_until(|game| {
        let is_open = game.grid().is_open((200, 100));
        game.grid_mut().set_blocked((200, 100), is_open).unwrap();
        game.path(long).is_some()
    });
    assert_cost(game.path(long).unwrap().cost(), FAR_COST.into());
}

#[test]
fn more_long_searches_than_a_worker_holds_are_all_served() {
    let mut game = slow_game();
    let goal = (FAR.0 / 3, FAR.1 / 3);
    let agents = [(); 40].map(|()| game.spawn_on((0, 0), PathRequest::to(goal)));
    game.plan();
    assert!(agents.iter().all(|&agent| game.path(agent).map(Path::cost) == Some(254.0)));
}
