//! A request of higher priority is served first, and none starves.

use std::time::Duration;

use bevy_navgrid::prelude::*;

use crate::budget::{open_game, slow_request, ticks_to_path};
use crate::support::game::Game;

const BUDGET: Duration = Duration::from_millis(2);
/// Distances whose searches end in a worker's short lane, and that do not.
const SHORT: i32 = 40;
const LONG: i32 = 150;

fn ticks_alone(distance: i32) -> u32 {
    let mut game = open_game(160, BUDGET);
    let agent = game.spawn_on((0, 0), slow_request(distance));
    ticks_to_path(&mut game, agent)
}

fn game_with_haulers(distance: i32) -> Game {
    let mut game = open_game(160, BUDGET);
    for _ in 0..300 {
        game.spawn_on((0, 0), slow_request(distance));
    }
    game.run_frames(5);
    game
}

#[test]
fn an_order_does_not_wait_behind_haulers() {
    for (haul, order) in [(SHORT, SHORT), (SHORT, LONG), (LONG, SHORT), (LONG, LONG)] {
        let mut game = game_with_haulers(haul);
        let player = game.spawn_on((0, 0), slow_request(order).with_priority(1));
        // Its worker has half the budget, and leaves a share of that to the haulers.
        let ticks = ticks_to_path(&mut game, player);
        assert!(ticks <= 3 * ticks_alone(order), "{ticks} ticks for {order} behind {haul}");
        assert!(game.world().resource::<NavStats>().queued() > 200);
    }
}

#[test]
fn raising_the_priority_of_a_waiting_request_moves_it_forward() {
    let mut game = game_with_haulers(SHORT);
    let agent = game.spawn_on((0, 0), slow_request(SHORT));
    game.run_frames(3);
    game.agent(agent).insert(slow_request(SHORT).with_priority(i32::MAX));
    assert!(ticks_to_path(&mut game, agent) <= 3);
}

#[test]
fn a_low_priority_is_served_under_a_stream_of_higher_ones() {
    // The second is only just long, since a long search may get an eighth of an eighth of the work.
    for distance in [SHORT, 75] {
        let mut game = open_game(160, BUDGET);
        let low = game.spawn_on((0, 0), slow_request(distance).with_priority(i32::MIN));
        for tick in 0.. {
            for _ in 0..10 {
                game.spawn_on((0, 0), slow_request(distance).with_priority(tick));
            }
            game.update();
            if game.path(low).is_some() {
                break;
            }
            assert!(tick < 200, "{distance}");
        }
    }
}

#[test]
fn a_new_priority_keeps_the_search_the_path_and_the_checkpoints() {
    let mut game = open_game(160, BUDGET);
    let agent = game.spawn_on((0, 0), slow_request(LONG));
    for priority in 0..ticks_alone(LONG) {
        game.agent(agent).insert(slow_request(LONG).with_priority(priority as i32));
        game.update();
    }
    assert!(game.path(agent).is_some());

    let tour = PathRequest::through([(3, 0), (0, 0), (0, 3)]);
    game.agent(agent).insert((Steering::new(6.0), tour.clone()));
    game.plan();
    let searches = game.world().resource::<NavStats>().searches();
    let mut priority = 0;
    game.run_until(|game| {
        priority += 1;
        game.agent(agent).insert(tour.clone().with_priority(priority));
        !game.outcomes(agent).is_empty()
    });
    assert_eq!(game.outcomes(agent), [Ok(())]);
    assert_eq!(game.world().resource::<NavStats>().searches(), searches);
}
