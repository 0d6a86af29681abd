//! Many agents that are sent within range of one target.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

const TARGET: Vec2 = Vec2::new(25.0, 15.0);

/// Sends agents from one side, and returns how far each ends from the target.
fn send(
    crowd: &mut Crowd,
    rng: &mut Rng,
    count: usize,
    request: &PathRequest,
    limit: f32,
) -> Vec<f32> {
    let agent = |index| {
        let start =
            Vec2::new(3.0 + (index % 4) as f32, 13.0 + (index / 4) as f32) + jitter(rng, 0.15);
        crowd.add(start, (Steering::new(2.5 + rng.f32()), request.clone()))
    };
    let agents: Vec<_> = (0..count).map(agent).collect();
    crowd.assert_all_arrive_within(limit);
    crowd.run_for(2.5);
    crowd.assert_still();
    agents.iter().map(|&agent| crowd.position(agent).distance(TARGET)).collect()
}

#[test]
fn twenty_archers_all_get_in_range() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(40, 30), rate);
        let distances = send(&mut crowd, rng, 20, &PathRequest::to(TARGET).within(6.0), 18.0);
        assert!(distances.iter().all(|&distance| distance <= 6.0), "{distances:?}");
    });
}

#[test]
fn a_dozen_fill_the_places_round_a_target_and_the_rest_wait_beside_them() {
    at_each_rate(|rng, rate| {
        for is_solid in [true, false] {
            let mut crowd =
                Crowd::at_rate(ground(40, 30, |cell| is_solid && cell == TARGET.as_ivec2()), rate);
            let target = crowd.spawn_at(TARGET, NavBody::new(0.5));
            let distances = send(&mut crowd, rng, 12, &PathRequest::to(target).within(1.5), 18.0);
            assert!(
                distances.iter().filter(|&&distance| distance <= 1.5).count() >= 7,
                "{distances:?}"
            );
            assert!(distances.iter().all(|&distance| distance < 3.5), "{distances:?}");
        }
    });
}

#[test]
fn builders_line_the_walls_of_a_house() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(40, 30), rate);
        let house = crowd.spawn_at(TARGET, NavObstacle::rectangle(Vec2::splat(3.0)));
        send(&mut crowd, rng, 14, &PathRequest::to(house).within_reach(0.25), 18.0);
        for position in crowd.positions() {
            let gap = ((position - TARGET).abs() - 1.5).max(Vec2::ZERO).length() - 0.3;
            assert!(gap <= 0.255, "{gap} at {position}");
        }
    });
}

#[test]
fn in_a_dead_end_those_without_a_place_queue_and_do_not_fail() {
    at_each_rate(|rng, rate| {
        let grid = ground(26, 30, |cell| cell.x > 18 && cell.y != 15);
        let mut crowd = Crowd::at_rate(grid, rate);
        let distances = send(&mut crowd, rng, 8, &PathRequest::to(TARGET).within(2.0), 25.0);
        assert!(
            distances.iter().filter(|&&distance| distance <= 2.0).count() >= 2,
            "{distances:?}"
        );
    });
}

#[test]
fn those_who_find_two_goals_taken_wait_beside_one() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(40, 30), rate);
        let request = PathRequest::to_nearest([(25, 12), (25, 18)]).within(1.0);
        send(&mut crowd, rng, 14, &request, 25.0);
    });
}

#[test]
fn a_target_that_moves_is_surrounded_once_it_stands() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(40, 30), rate);
        let target = crowd.spawn_on(
            (13, 15),
            (NavBody::new(0.5), Steering::new(6.0), Avoidance::default().hold_ground()),
        );
        crowd.agent(target).insert(PathRequest::to(TARGET));
        let distances = send(&mut crowd, rng, 12, &PathRequest::to(target).within(1.5), 20.0);
        assert!(
            distances.iter().filter(|&&distance| distance <= 1.5).count() >= 7,
            "{distances:?}"
        );
    });
}
