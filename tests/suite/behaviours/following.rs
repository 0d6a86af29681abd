//! A standing request to stay near an entity.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

fn searches(crowd: &Crowd) -> u64 {
    crowd.world().resource::<NavStats>().searches()
}

fn distance(crowd: &Crowd, a: Entity, b: Entity) -> f32 {
    crowd.position(a).distance(crowd.position(b))
}

#[test]
fn a_follower_matches_its_leaders_pace_with_no_stop_and_no_search() {
    at_each_rate(|rng, rate| {
        for speed in [0.5, 2.0, 4.375] {
            let mut crowd = Crowd::at_rate(open_ground(80, 12), rate);
            let leader =
                crowd.add(Vec2::new(5.0, 5.0), (Steering::new(speed), PathRequest::to((79, 8))));
            let steering = Steering::new(5.625);
            let steering = if rng.bool() { steering.with_acceleration(25.0) } else { steering };
            let pet = crowd.add(
                Vec2::new(2.5, 5.0) + jitter(rng, 0.5),
                (steering, PathRequest::follow(leader, 3.0)),
            );
            crowd.run_for(3.0);
            let before = searches(&crowd);
            while crowd.seconds < 13.0 {
                let from = crowd.position(pet);
                crowd.tick();
                let pace = from.distance(crowd.position(pet)) * rate;
                assert!(
                    (pace / speed - 1.0).abs() < 0.1,
                    "{pace} behind {speed} after {} s",
                    crowd.seconds
                );
                assert!(distance(&crowd, pet, leader) <= 3.0 + speed / rate);
            }
            assert_eq!(searches(&crowd), before);
        }
    });
}

#[test]
fn a_follower_goes_round_corners_without_a_stop_and_then_rests_in_silence() {
    at_each_rate(|rng, rate| {
        let grid =
            ground(40, 9, |cell| cell.x % 6 == 5 && cell.y != [1, 7][cell.x as usize / 6 % 2]);
        let mut crowd = Crowd::at_rate(grid, rate);
        let leader = crowd.add(Vec2::new(3.0, 4.0), (Steering::new(3.0), PathRequest::to((38, 4))));
        let pet = crowd.add(
            Vec2::new(1.0, 6.0) + jitter(rng, 0.5),
            (Steering::new(5.0), PathRequest::follow(leader, 3.0)),
        );
        crowd.run_for(1.5);
        let before = searches(&crowd);
        while crowd.outcomes(leader).is_empty() {
            let from = crowd.position(pet);
            crowd.tick();
            assert!(
                from.distance(crowd.position(pet)) * rate > 1.0,
                "it stops after {} s",
                crowd.seconds
            );
            assert!(distance(&crowd, pet, leader) <= 3.0 && crowd.seconds < 25.0);
        }
        crowd.run_for(2.0);
        crowd.assert_still();
        crowd.run_for(15.0);
        assert_eq!((searches(&crowd), crowd.outcomes(pet)), (before, vec![]));
    });
}

#[test]
fn a_pack_comes_to_rest_round_its_leader_and_sets_out_again() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(50, 20), rate);
        let leader =
            crowd.add(Vec2::new(10.0, 10.0), Avoidance::default().with_priority(1).hold_ground());
        let pet = |index| {
            let start =
                Vec2::new(2.0 + (index % 3) as f32, 8.0 + (index / 3) as f32) + jitter(rng, 0.1);
            crowd.add(start, (Steering::new(4.5), PathRequest::follow(leader, 2.0)))
        };
        let pets: Vec<_> = (0..12).map(pet).collect();
        for goal in [(25, 12), (44, 6)] {
            crowd.agent(leader).insert(PathRequest::to(goal));
            crowd.run_for(22.0);
            crowd.assert_still();
            assert_eq!(crowd.position(leader), IVec2::from(goal).as_vec2());
            assert!(
                pets.iter()
                    .all(|&pet| distance(&crowd, pet, leader) < 3.5
                        && crowd.outcomes(pet).is_empty())
            );
        }
    });
}

#[test]
fn a_follower_outlives_a_shut_door_and_a_level_change_but_not_its_leader() {
    at_each_rate(|_, rate| {
        for kind in 0..3 {
            let mut crowd = Crowd::at_rate(ground(20, 5, |cell| cell.x == 8 && cell.y != 2), rate);
            let game = &mut crowd.game;
            let leader = game.spawn_on((16, 1), ());
            let pet = game.spawn_on((1, 4), PathRequest::follow(leader, 2.0));
            match kind {
                0 => game.agent(pet).insert((Steering::new(6.0), Avoidance::default())),
                1 => game.agent(pet).insert(Steering::new(6.0).without_smoothing()),
                _ => game.agent(pet).insert(Stepping::new(6.0)),
            };
            let move_to = |crowd: &mut Crowd, x, y| {
                _ = crowd.agent(leader).insert(Transform::from_xyz(x, y, 0.0))
            };
            crowd.grid_mut().set_blocked((8, 2), true).unwrap();
            crowd.run_for(15.0);
            assert!((5.5..7.5).contains(&crowd.position(pet).x), "{}", crowd.position(pet));
            let waiting = searches(&crowd);
            crowd.run_for(1.0);
            assert_eq!(searches(&crowd), waiting);

            crowd.grid_mut().set_blocked((8, 2), false).unwrap();
            crowd.run_for(3.0);
            assert!(distance(&crowd, pet, leader) <= 2.0);

            // The leader is in the next level before that has loaded.
            move_to(&mut crowd, 30.0, 12.0);
            crowd.run_for(2.0);
            crowd.insert_resource(NavGrid::from(Grid::default()));
            crowd.run_for(1.0);
            crowd.insert_resource(NavGrid::from(open_ground(40, 20)));
            crowd.run_for(5.0);
            assert!(distance(&crowd, pet, leader) <= 2.0);

            move_to(&mut crowd, -30.0, 12.0);
            crowd.run_for(2.0);
            move_to(&mut crowd, 20.0, 3.0);
            crowd.run_for(6.0);
            assert!(distance(&crowd, pet, leader) <= 2.0);
            assert_eq!(crowd.outcomes(pet), []);

            crowd.agent(leader).despawn();
            crowd.run_for(1.0);
            assert_eq!(crowd.outcomes(pet), [Err(PathError::TargetGone)]);
        }
    });
}

#[test]
fn a_range_that_is_out_of_bounds_fails_and_an_infinite_one_does_not() {
    for (range, fails) in [(-1.0, true), (f32::NAN, true), (0.0, false), (f32::INFINITY, false)] {
        let mut crowd = Crowd::on(open_ground(9, 9));
        let leader = crowd.add(Vec2::splat(6.0), PathRequest::to((1, 7)));
        let pet = crowd.add(Vec2::ONE, PathRequest::follow(leader, range));
        crowd.run_for(5.0);
        assert_eq!(
            matches!(crowd.outcomes(pet)[..], [Err(PathError::Invalid { .. })]),
            fails,
            "{range}"
        );
    }
}

#[test]
fn a_pack_that_rests_at_a_shut_door_goes_on_when_it_opens() {
    at_each_rate(|_, rate| {
        let mut crowd = Crowd::at_rate(ground(30, 9, |cell| cell.x == 10), rate);
        let leader = crowd.spawn_on((25, 4), NavBody::new(0.3));
        let pets = [2.0, 3.0, 4.0, 5.0]
            .map(|x| crowd.add(Vec2::new(x, 4.0), PathRequest::follow(leader, 3.0)));
        crowd.run_for(8.0);
        crowd.grid_mut().set_blocked((10, 4), false).unwrap();
        crowd.run_for(12.0);
        assert!(
            pets.iter().all(|&pet| distance(&crowd, pet, leader) <= 3.0),
            "{:?}",
            crowd.positions()
        );
    });
}
