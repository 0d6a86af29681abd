//! A velocity of the game's own.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

#[test]
fn wind_adds_to_an_agents_speed_and_it_still_stops_on_its_goal() {
    at_each_rate(|rng, rate| {
        for wind in [Vec2::X * 2.0, Vec2::NEG_X, Vec2::Y * 1.5] {
            let mut crowd = Crowd::at_rate(open_ground(30, 30), rate);
            let goal = Vec2::new(22.0, 10.0);
            let agent = crowd.add(Vec2::new(2.0, 10.0), PathRequest::to(goal));
            if rng.bool() {
                crowd.agent(agent).remove::<Avoidance>();
            }
            crowd.plan();
            crowd.agent(agent).insert(AddedVelocity(wind));
            while crowd.outcomes(agent).is_empty() && crowd.seconds < 20.0 {
                crowd.tick();
            }
            // The time of a pursuit curve, for one that always heads for its goal.
            let expected = 20.0 * (3.0 - wind.x) / (9.0 - wind.length_squared());
            assert!(
                (crowd.seconds - expected).abs() < 0.3,
                "{} s, not {expected}, in {wind}",
                crowd.seconds
            );
            assert!(crowd.position(agent).distance(goal) <= wind.length() / rate + 1e-3);
        }
    });
}

#[test]
fn no_wind_blows_agents_into_walls_or_each_other() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(ground(20, 12, |cell| cell.x == 12 && cell.y != 5), rate);
        let wind = AddedVelocity(Vec2::new(3.0, 0.0) + jitter(rng, 1.0));
        for index in 0..12 {
            crowd.add(
                Vec2::new(2.0 + (index % 3) as f32 * 2.0, 2.0 + (index / 3) as f32 * 2.0),
                wind,
            );
        }
        // A cart is too wide for the door, although its disc is not.
        let cart = crowd.add(Vec2::new(9.5, 5.0), (wind, NavBody::new(0.51)));
        let paused = crowd.add(Vec2::ONE, wind);
        crowd.agent(paused).get_mut::<Steering>().unwrap().set_paused(true);
        crowd.run_for(8.0);
        assert!(crowd.worst_overlap < 0.05, "{}", crowd.worst_overlap);
        assert!(crowd.positions()[..12].iter().all(|position| position.x > 7.0));
        assert!(crowd.position(cart).x < 12.0);
        assert_eq!(crowd.position(paused), Vec2::ONE);
    });
}

#[test]
fn a_gale_ends_in_being_stuck_and_a_velocity_that_is_not_finite_does_nothing() {
    for (wind, outcome) in [
        (-3.0, Err(PathError::Stuck)),
        (-5.0, Err(PathError::Stuck)),
        (-1e30, Err(PathError::Stuck)),
        (f32::NAN, Ok(())),
        (f32::INFINITY, Ok(())),
    ] {
        let mut crowd = Crowd::on(open_ground(20, 3));
        let agent = crowd
            .add(Vec2::new(8.0, 1.0), (AddedVelocity(Vec2::X * wind), PathRequest::to((18, 1))));
        crowd.finish_within(20.0);
        assert_eq!(crowd.outcomes(agent), [outcome]);
    }
}

#[test]
fn one_that_brakes_or_that_the_game_moves_arrives_in_a_wind() {
    at_each_rate(|rng, rate| {
        for steering in
            [Steering::new(4.0).with_acceleration(8.0), Steering::new(4.0).moved_by_game()]
        {
            let mut crowd = Crowd::at_rate(open_ground(20, 20), rate);
            let is_moved_by_game = steering == Steering::new(4.0).moved_by_game();
            let wind = AddedVelocity(Vec2::NEG_X + jitter(rng, 1.0));
            let agent = crowd.add(
                Vec2::new(5.0, 10.0),
                (steering, wind, PathRequest::through([(10, 12), (15, 10)])),
            );
            while crowd.outcomes(agent).is_empty() {
                crowd.tick();
                let stride =
                    crowd.world().get::<DesiredVelocity>(agent).unwrap().extend(0.0) / rate;
                if is_moved_by_game {
                    crowd.agent(agent).get_mut::<Transform>().unwrap().translation += stride;
                }
                assert!(crowd.seconds < 8.0);
            }
            assert_eq!(crowd.outcomes(agent), [Ok(())]);
        }
    });
}
