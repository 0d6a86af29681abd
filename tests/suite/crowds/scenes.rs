//! Large groups in the places where crowds jam.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::{field, scatter};
use crate::support::Seed;
use crate::support::crowd::{Crowd, seeds};

#[test]
fn two_hundred_swap_across_a_circle() {
    for seed in seeds() {
        let (_seed, mut rng, mut crowd) =
            (Seed(seed), Rng::with_seed(seed), Crowd::on(field(80, 80, |_| false)));
        for index in 0..200 {
            // The first seed is exactly symmetric.
            let jitter = if seed == 0 { 0.0 } else { rng.f32() * 0.2 };
            let spoke = Vec2::from_angle((index as f32 + jitter) * TAU / 200.0) * 30.0;
            crowd.add(spoke + 40.0, PathRequest::to(40.0 - spoke));
        }
        crowd.assert_all_arrive_within(60.0);
    }
}

#[test]
fn a_hundred_pass_a_hundred_in_a_door() {
    for seed in seeds() {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        let mut crowd =
            Crowd::on(field(61, 30, |cell| cell.x == 30 && !(14..16).contains(&cell.y)));
        let sides = [IRect::new(4, 5, 24, 25), IRect::new(37, 5, 57, 25)];
        for side in [0, 1] {
            let starts = scatter(rng, sides[side], 100);
            for (start, goal) in starts.into_iter().zip(scatter(rng, sides[1 - side], 100)) {
                crowd.add(start, PathRequest::to(goal));
            }
        }
        crowd.assert_all_arrive_within(240.0);
    }
}

#[test]
fn two_pass_in_a_corridor_wherever_its_bay_is() {
    const LENGTH: i32 = 30;
    for (bay, margin) in (0..LENGTH).flat_map(|bay| [(bay, 0), (bay, 3)]) {
        println!("bay at {bay}, ends {margin} from the walls");
        let side = if bay % 2 == 0 { 0 } else { 2 };
        let mut crowd =
            Crowd::on(field(LENGTH as u32, 3, |cell| cell.y != 1 && cell != IVec2::new(bay, side)));
        let ends = [margin, LENGTH - 1 - margin].map(|x| IVec2::new(x, 1));
        crowd.add(ends[0].as_vec2(), PathRequest::to(ends[1]));
        crowd.add(ends[1].as_vec2(), PathRequest::to(ends[0]));
        crowd.assert_all_arrive_within(40.0);
    }
}

#[test]
fn five_hundred_settle_round_one_goal() {
    for seed in seeds() {
        let (_seed, rng, mut crowd) =
            (Seed(seed), &mut Rng::with_seed(seed), Crowd::on(field(80, 80, |_| false)));
        let (goal, from_all_sides) = (Vec2::splat(40.0), seed % 2 == 0);
        let area =
            if from_all_sides { IRect::new(5, 5, 75, 75) } else { IRect::new(0, 25, 25, 55) };
        for start in scatter(rng, area, 500) {
            crowd.add(start, PathRequest::to(goal));
        }
        crowd.assert_all_arrive_within(29.5);
        crowd.run_for(0.5);
        crowd.assert_still();
        let farthest =
            crowd.positions().iter().map(|position| position.distance(goal)).fold(0.0, f32::max);
        println!("the farthest stands {farthest:.1} from the goal");
        assert!(farthest <= 12.0);
    }
}

#[test]
fn agents_in_the_open_do_not_jitter() {
    for seed in seeds() {
        let (_seed, rng, mut crowd) =
            (Seed(seed), &mut Rng::with_seed(seed), Crowd::on(field(40, 40, |_| false)));
        let area = IRect::new(0, 0, 40, 40);
        for (start, goal) in scatter(rng, area, 200).into_iter().zip(scatter(rng, area, 200)) {
            crowd.add(start, PathRequest::to(goal));
        }
        let mut history = vec![crowd.positions()];
        for _ in 0..300 {
            crowd.tick();
            history.push(crowd.positions());
        }
        // A turn of over ten degrees, and in the next frame one as sharp the other way.
        let is_zigzag = |frames: &[Vec<Vec2>], agent: usize| {
            let [a, b, c] = [0, 1, 2].map(|at| frames[at + 1][agent] - frames[at][agent]);
            let turns = [a.angle_to(b), b.angle_to(c)];
            turns[0] * turns[1] < 0.0 && turns.iter().all(|turn| turn.abs() > 10_f32.to_radians())
        };
        let zigzags = history
            .windows(4)
            .flat_map(|frames| (0..200).filter(move |&agent| is_zigzag(frames, agent)))
            .count();
        println!("{zigzags} zigzags in 60000 strides");
        assert!(zigzags < 120, "{zigzags} zigzags");
        crowd.assert_all_arrive_within(40.0);
    }
}
