//! Which way agents face, and whether they walk.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

fn heading(crowd: &Crowd, agent: Entity) -> NavHeading {
    *crowd.world().get(agent).unwrap()
}

fn forward(crowd: &Crowd, agent: Entity) -> Vec2 {
    (crowd.world().get::<Transform>(agent).unwrap().rotation * Vec3::X).truncate()
}

#[test]
fn a_crowd_in_a_door_turns_smoothly_and_does_not_flicker() {
    at_each_rate(|rng, rate| {
        let mut crowd =
            Crowd::at_rate(ground(30, 14, |cell| cell.x == 15 && !(6..8).contains(&cell.y)), rate);
        for index in 0..30 {
            let place = Vec2::new((index % 5) as f32, (index / 5) as f32) * 1.5;
            let parts = (Steering::new(3.0).with_facing(Dir2::X), NavHeading::new(Dir2::X));
            crowd.add(
                place + 3.0 + jitter(rng, 0.3),
                (parts, PathRequest::to(place + Vec2::new(21.0, 3.0))),
            );
        }
        let state = |crowd: &Crowd| -> Vec<_> {
            crowd
                .agents
                .iter()
                .map(|&agent| (forward(crowd, agent), heading(crowd, agent)))
                .collect()
        };
        let mut changes = 0;
        while crowd.all_outcomes().len() < 30 {
            let before = state(&crowd);
            crowd.tick();
            for ((from, old), (to, new)) in before.into_iter().zip(state(&crowd)) {
                assert!(from.angle_to(to).abs() < f32::min(FRAC_PI_2, 2.0 * TAU / rate + 0.01));
                assert!(new.direction().distance(to) < 0.01);
                changes += usize::from(old.is_walking() != new.is_walking());
            }
            assert!(crowd.seconds < 40.0);
        }
        println!("{changes} starts and stops in {} s", crowd.seconds);
        assert!((changes as f32) < 0.5 * 30.0 * crowd.seconds);
    });
}

#[test]
fn an_agent_turns_at_its_own_rate_and_walks_exactly_while_it_is_under_way() {
    at_each_rate(|_, rate| {
        let mut crowd = Crowd::at_rate(open_ground(12, 3), rate);
        let steering = Steering::new(4.0).with_facing(Dir2::X).with_turn_rate(PI);
        let agent = crowd.add(
            Vec2::new(10.0, 1.0),
            (steering, NavHeading::new(Dir2::X), PathRequest::to((2, 1))),
        );
        crowd.plan();
        assert!(!heading(&crowd, agent).is_walking());
        while crowd.outcomes(agent).is_empty() {
            crowd.tick();
            let turned = forward(&crowd, agent).angle_to(Vec2::X).abs();
            assert!(
                (turned - PI * crowd.seconds.min(1.0)).abs() < 0.01,
                "{turned} after {} s",
                crowd.seconds
            );
            assert!(
                heading(&crowd, agent).is_walking() || crowd.seconds < 0.1 || crowd.seconds > 1.99
            );
        }
        crowd.tick();
        assert!(!heading(&crowd, agent).is_walking());
        assert!(heading(&crowd, agent).direction().distance(Vec2::NEG_X) < 1e-3);
    });
}

#[test]
fn a_shove_turns_nobody() {
    at_each_rate(|_, rate| {
        let mut crowd = Crowd::at_rate(open_ground(12, 9), rate);
        let start = Vec2::new(4.0, 4.0);
        let idler =
            crowd.add(start, (Steering::new(3.0).with_facing(Dir2::Y), NavHeading::new(Dir2::Y)));
        let player = crowd.spawn_at(Vec2::Y * 4.0, NavBody::new(0.3));
        while crowd.seconds < 4.0 {
            let x = 1.5 * crowd.seconds;
            crowd.agent(player).insert(Transform::from_xyz(x, 4.0, 0.0));
            crowd.tick();
        }
        assert!(crowd.position(idler).distance(start) > 0.5);
        assert_eq!(
            (forward(&crowd, idler), heading(&crowd, idler).direction()),
            (Vec2::X, Dir2::Y)
        );
    });
}

#[test]
fn a_stepper_walks_without_a_break_and_faces_along_its_step() {
    at_each_rate(|_, rate| {
        let mut crowd = Crowd::at_rate(open_ground(3, 9), rate);
        let agent = crowd
            .spawn_on((1, 0), (Stepping::new(4.0), NavHeading::default(), PathRequest::to((1, 8))));
        crowd.plan();
        while crowd.position(agent).y < 7.5 {
            crowd.tick();
            assert_eq!(
                (heading(&crowd, agent).is_walking(), heading(&crowd, agent).direction()),
                (true, Dir2::Y)
            );
        }
        crowd.run_for(0.5);
        assert_eq!(
            (heading(&crowd, agent).is_walking(), heading(&crowd, agent).direction()),
            (false, Dir2::Y)
        );
    });
}
