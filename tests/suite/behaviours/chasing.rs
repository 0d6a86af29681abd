//! A faster agent catches a slower one.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

/// Returns the seconds that the chase took, and the distance between the two at its end.
#[track_caller]
fn catch(crowd: &mut Crowd, chaser: Entity, prey: Entity, limit: f32) -> (f32, f32) {
    while crowd.outcomes(chaser).is_empty() {
        assert!(
            crowd.seconds < limit,
            "still {} apart",
            crowd.position(chaser).distance(crowd.position(prey))
        );
        crowd.tick();
    }
    assert_eq!(crowd.outcomes(chaser), [Ok(())]);
    (crowd.seconds, crowd.position(chaser).distance(crowd.position(prey)))
}

#[test]
fn a_chaser_does_not_brake_for_where_its_prey_was() {
    at_each_rate(|rng, rate| {
        for avoids in [false, true] {
            let mut crowd = Crowd::at_rate(open_ground(200, 9), rate);
            let prey = crowd.add(
                Vec2::new(8.0, 4.0) + jitter(rng, 0.4),
                (Steering::new(3.0), PathRequest::to((199, 4))),
            );
            let steering = Steering::new(5.625).with_acceleration(25.0);
            let chaser =
                crowd.add(Vec2::new(2.0, 4.0), (steering, PathRequest::to(prey).within(1.5)));
            if !avoids {
                crowd.agent(chaser).remove::<Avoidance>();
            }
            // It gains 2.625 a second on a lead of at most 4.9, after a quarter of a second of speeding up.
            let (_, distance) = catch(&mut crowd, chaser, prey, 2.6);
            assert!(distance <= 1.5 + 3.0 / rate + 0.01, "{distance}");
        }
    });
}

#[test]
fn anything_slower_is_caught_in_about_the_time_that_its_lead_takes() {
    at_each_rate(|rng, rate| {
        for (speed, prey_speed) in [(8.0, 1.0), (4.0, 3.5), (20.0, 15.0)] {
            for kind in 0..4 {
                let mut crowd = Crowd::at_rate(open_ground(420, 30), rate);
                let start = Vec2::new(3.0, 15.0) + jitter(rng, 2.0);
                let prey = crowd.add(
                    Vec2::new(14.0, 15.0),
                    (
                        Steering::new(prey_speed),
                        NavBody::new(0.3),
                        PathRequest::to((419, rng.i32(0..30))),
                    ),
                );
                let request = PathRequest::to(prey);
                let request = [
                    request.clone(),
                    request.clone().within(1.0),
                    request.clone().within_sight(4.0),
                    request.within_reach(0.1),
                ][kind]
                    .clone();
                let steering = Steering::new(speed);
                let steering =
                    if rng.bool() { steering.with_acceleration(4.0 * speed) } else { steering };
                let chaser = crowd.add(start, (steering, request));
                let (_, distance) =
                    catch(&mut crowd, chaser, prey, (14.0 + 0.5 * speed) / (speed - prey_speed));
                assert!(
                    distance <= [0.7, 1.0, 4.0, 0.7][kind] + (speed + prey_speed) / rate,
                    "{distance}"
                );
            }
        }
    });
}

#[test]
fn two_that_chase_each_other_meet() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(open_ground(30, 30), rate);
        let [a, b] = [5.0, 24.0].map(|x| {
            crowd.add(Vec2::new(x, 15.0) + jitter(rng, 3.0), Steering::new(2.0 + 4.0 * rng.f32()))
        });
        crowd.agent(a).insert(PathRequest::to(b));
        crowd.agent(b).insert(PathRequest::to(a));
        crowd.assert_all_arrive_within(7.0);
        assert!(crowd.position(a).distance(crowd.position(b)) < 1.0);
    });
}

#[test]
fn prey_that_runs_round_walls_is_caught_without_crossing_one() {
    at_each_rate(|rng, rate| {
        let grid =
            ground(90, 9, |cell| cell.x % 6 == 5 && cell.y != [1, 7][cell.x as usize / 6 % 2]);
        let mut crowd = Crowd::at_rate(grid, rate);
        let prey = crowd.add(Vec2::new(8.0, 4.0), (Steering::new(4.0), PathRequest::to((87, 4))));
        let steering = Steering::new(5.0).with_acceleration(30.0);
        let chaser =
            crowd.add(Vec2::new(2.0, 4.0) + jitter(rng, 1.0), (steering, PathRequest::to(prey)));
        catch(&mut crowd, chaser, prey, 14.0);
    });
}

#[test]
fn a_chaser_keeps_to_the_road_beside_a_swamp() {
    let cost =
        |cell: NavCell| Some(if (2..=6).contains(&cell.x) && cell.y < 6 { 20.0 } else { 1.0 });
    let mut crowd = Crowd::on(Grid::from_fn(CellLayout::Square, UVec2::new(10, 9), cost).unwrap());
    let prey = crowd.add(Vec2::new(8.0, 0.0), (Steering::new(0.3), PathRequest::to((8, 4))));
    let chaser = crowd.add(Vec2::new(1.0, 1.0), PathRequest::to(prey));
    while crowd.outcomes(chaser).is_empty() {
        crowd.tick();
        assert_eq!(
            crowd.grid().cost(crowd.grid().cell_at(crowd.position(chaser)).unwrap()),
            Some(1.0)
        );
        assert!(crowd.seconds < 8.0);
    }
}

#[test]
fn prey_that_vanishes_in_the_last_moment_is_not_caught() {
    for ticks_early in 1..4 {
        let chase = |vanishes_at: u32| {
            let mut crowd = Crowd::at_rate(open_ground(40, 3), 30.0);
            let prey =
                crowd.add(Vec2::new(8.0, 1.0), (Steering::new(1.0), PathRequest::to((39, 1))));
            let wolf = crowd.add(Vec2::ONE, PathRequest::to(prey).within(1.5));
            for tick in 0.. {
                if tick == vanishes_at {
                    crowd.agent(prey).despawn();
                }
                crowd.update();
                if let [outcome] = &crowd.outcomes(wolf)[..] {
                    return (tick, outcome.clone());
                }
            }
            unreachable!()
        };
        let (caught_at, _) = chase(u32::MAX);
        assert_eq!(chase(caught_at + 1 - ticks_early).1, Err(PathError::TargetGone));
    }
}

#[test]
fn prey_is_not_caught_through_a_fence() {
    let mut grid = open_ground(20, 2);
    (0..19).for_each(|x| grid.set_fence(NavFence::between((x, 0), (x, 1)), true).unwrap());
    let mut crowd = Crowd::on(grid);
    let prey = crowd.spawn_at(Vec2::new(8.0, 0.8), NavBody::new(0.6));
    let wolf = crowd.add(Vec2::new(1.0, 0.1), PathRequest::to(prey));
    catch(&mut crowd, wolf, prey, 30.0);
    assert!(crowd.position(wolf).y > 0.5);
}
