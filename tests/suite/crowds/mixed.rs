//! The scenes where crowds jam, with agents of all sizes, speeds and priorities, and at other tick rates.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::{field, scatter};
use crate::support::Seed;
use crate::support::crowd::{Crowd, SLOWEST, SPEED, mixed, seeds};

/// The targets of [`super::scenes`] are for agents of the usual speed.
const TIME_SCALE: f32 = SPEED / SLOWEST;

/// Each seed has one of the tick rates in turn, so half as many again cover them all.
fn for_each_rate(mut scene: impl FnMut(&mut Rng, f32)) {
    for (seed, rate) in (0..seeds().end * 3 / 2).zip([10.0, 30.0, 144.0].into_iter().cycle()) {
        let _seed = Seed(seed);
        print!("{rate} Hz: ");
        scene(&mut Rng::with_seed(seed), rate);
    }
}

#[test]
fn two_hundred_swap_across_a_circle() {
    for_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(field(80, 80, |_| false), rate);
        for index in 0..200 {
            let spoke = Vec2::from_angle(index as f32 * TAU / 200.0) * 30.0;
            crowd.add(spoke + 40.0, (mixed(rng), PathRequest::to(40.0 - spoke)));
        }
        crowd.assert_all_arrive_within(60.0 * TIME_SCALE);
    });
}

/// Sends `count` agents each way between two areas. They start on cell centres, so that the largest fit.
fn send_both_ways(
    crowd: &mut Crowd,
    rng: &mut Rng,
    sides: [IRect; 2],
    count: usize,
    is_mixed: bool,
) {
    for side in [0, 1] {
        let starts = scatter(rng, sides[side], count);
        for (start, goal) in starts.into_iter().zip(scatter(rng, sides[1 - side], count)) {
            if is_mixed {
                crowd.add(start.round(), (mixed(rng), PathRequest::to(goal)));
            } else {
                crowd.add(start, PathRequest::to(goal));
            }
        }
    }
}

#[test]
fn a_hundred_pass_a_hundred_in_a_door() {
    for_each_rate(|rng, rate| {
        let mut crowd =
            Crowd::at_rate(field(61, 30, |cell| cell.x == 30 && !(14..16).contains(&cell.y)), rate);
        send_both_ways(
            &mut crowd,
            rng,
            [IRect::new(4, 5, 24, 25), IRect::new(37, 5, 57, 25)],
            100,
            true,
        );
        crowd.assert_all_arrive_within(240.0 * TIME_SCALE);
    });
}

fn pass_in_an_alley(seed: u64, is_mixed: bool, rate: f32) {
    let _seed = Seed(seed);
    print!("seed {seed}, mixed {is_mixed}, {rate} Hz: ");
    let is_wall = |cell: IVec2| (50..62).contains(&cell.x) && !(24..27).contains(&cell.y);
    let mut crowd = Crowd::at_rate(field(112, 50, is_wall), rate);
    let sides = [IRect::new(5, 5, 40, 45), IRect::new(72, 5, 107, 45)];
    send_both_ways(&mut crowd, &mut Rng::with_seed(seed), sides, 300, is_mixed);
    crowd.assert_all_arrive_within(360.0);
}

#[test]
fn three_hundred_pass_three_hundred_in_an_alley() {
    pass_in_an_alley(0, true, 10.0);
}

#[test]
#[ignore = "takes minutes"]
fn the_alley_flows_alike_and_mixed_at_any_tick_rate() {
    for seed in 0..seeds().end / 2 {
        for (is_mixed, rate) in [(false, 60.0), (true, 60.0), (false, 10.0), (true, 10.0)] {
            pass_in_an_alley(seed + 1, is_mixed, rate);
        }
    }
}

#[test]
fn two_pass_in_a_corridor_wherever_its_bay_is() {
    for_each_rate(|rng, rate| {
        // A bay at an end could not be left again past a large agent that has arrived in front of it.
        for bay in 1..29 {
            print!("bay at {bay}: ");
            let mut crowd = Crowd::at_rate(field(30, 2, |cell| cell.y == 1 && cell.x != bay), rate);
            crowd.add(Vec2::ZERO, (mixed(rng), PathRequest::to((29, 0))));
            crowd.add(Vec2::X * 29.0, (mixed(rng), PathRequest::to((0, 0))));
            crowd.assert_all_arrive_within(40.0 * TIME_SCALE);
        }
    });
}

#[test]
fn five_hundred_settle_round_one_goal() {
    for_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(field(80, 80, |_| false), rate);
        let goal = Vec2::splat(40.0);
        for start in scatter(rng, IRect::new(5, 5, 75, 75), 500) {
            crowd.add(start.round(), (mixed(rng), PathRequest::to(goal)));
        }
        crowd.assert_all_arrive_within(29.5 * TIME_SCALE);
        crowd.run_for(0.5 * TIME_SCALE);
        crowd.assert_still();
        let farthest = crowd.positions().iter().map(|at| at.distance(goal)).fold(0.0, f32::max);
        // These bodies cover a fifth more ground than those whose target is 12.
        assert!(farthest <= 12.0 * 1.2_f32.sqrt(), "{farthest}");
    });
}

#[test]
fn a_body_as_wide_as_its_lane_gets_past_idle_agents() {
    for (width, idlers) in [(1, 3), (2, 1), (2, 8), (3, 12)] {
        for_each_rate(|rng, rate| {
            print!("{idlers} in a lane of {width}: ");
            let is_wall =
                |cell: IVec2| (10..30).contains(&cell.x) && !(5..5 + width).contains(&cell.y);
            let mut crowd = Crowd::at_rate(field(44, 14, is_wall), rate);
            let y = 5.0 + (width - 1) as f32 / 2.0;
            let body = NavBody::new(width as f32 / 2.0 - 0.05);
            crowd.add(Vec2::new(4.0, y), (body, PathRequest::to(Vec2::new(40.0, y))));
            for start in scatter(rng, IRect::new(10, 5, 30, 5 + width), idlers) {
                crowd.add(start, ());
            }
            crowd.assert_all_arrive_within(3.0 * 36.0 / SPEED);
        });
    }
}

#[test]
fn no_push_takes_a_wide_body_through_a_gap_that_its_paths_cannot_take() {
    // The two halves of the wall leave a diagonal gap of 1.41, which holds a disc of 1.1 but no block of 2 × 2.
    let is_wall = |cell: IVec2| (cell.x == 8 && cell.y <= 4) || (cell.x == 10 && cell.y >= 6);
    let mut crowd = Crowd::on(field(20, 12, is_wall));
    let ogre = crowd.add(Vec2::new(8.5, 5.5), NavBody::new(0.55));
    let player = crowd.spawn_at(Vec2::new(7.0, 7.0), NavBody::new(0.5));
    for frame in 0..240 {
        let position = Vec2::new(7.0, 7.0) + Vec2::new(1.0, -1.0) * frame as f32 / 100.0;
        crowd.agent(player).insert(Transform::from_translation(position.extend(0.0)));
        crowd.update();
        let query = crowd.grid().query().with_body(NavBody::new(0.55));
        assert!(query.is_reachable(crowd.position(ogre), (2, 2)), "{}", crowd.position(ogre));
    }
}
