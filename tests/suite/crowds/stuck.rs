//! Agents that others bar: when they wait, when they go round, and when they give up.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::field;
use crate::support::crowd::{Crowd, SPEED};
use crate::support::game::{FRAME, Game};
use crate::support::sketch::Sketch;

const STUCK: [Result<(), PathError>; 1] = [Err(PathError::Stuck)];

fn wall_with_doors(height: u32, doors: [i32; 2]) -> Grid {
    field(21, height, |cell| cell.x == 10 && !doors.contains(&cell.y))
}

#[test]
fn with_a_body_in_each_of_two_doors_it_is_stuck_in_about_the_stuck_time() {
    for (doors, rate) in [([3, 9], 60.0), ([5, 7], 10.0), ([1, 11], 144.0)] {
        let mut crowd = Crowd::at_rate(wall_with_doors(13, doors), rate);
        doors.into_iter().for_each(|y| _ = crowd.spawn_on((10, y), NavBody::new(0.4)));
        let walker = crowd.add(Vec2::new(7.0, 5.0), PathRequest::to((18, 5)));
        crowd.finish_within(17.0);
        assert_eq!(crowd.outcomes(walker), STUCK);
        assert!(crowd.seconds > 12.0);
    }
}

#[test]
fn a_line_of_guards_is_planned_round_as_a_whole() {
    for (guards, height) in [(5, 5), (40, 40), (40, 41)] {
        let mut crowd = Crowd::on(field(21, height, |_| false));
        (0..guards).for_each(|y| {
            _ = crowd.add(Vec2::new(10.0, y as f32), Avoidance::default().hold_ground())
        });
        let walker = crowd.add(Vec2::new(8.0, 2.0), PathRequest::to((12, 2)));
        if guards == height {
            crowd.finish_within(14.0);
            assert_eq!(crowd.outcomes(walker), STUCK);
        } else {
            // It waits a third of the stuck time, and then walks 2 × 39 cells.
            crowd.assert_all_arrive_within(6.0 + 80.0 / SPEED);
        }
    }
}

#[test]
fn a_long_detour_is_taken_only_after_a_wait_and_dropped_when_the_door_is_free() {
    for (blocked_for, farthest) in [(1.5, 3.0), (6.0, 12.0)] {
        let mut crowd = Crowd::on(wall_with_doors(63, [2, 60]));
        let body = crowd.spawn_on((10, 2), NavBody::new(0.4));
        let guard = crowd.add(Vec2::new(9.0, 2.0), PathRequest::patrol([(15, 2), (5, 2)]));
        crowd.run_for(blocked_for);
        crowd.agent(body).despawn();
        let mut crossings = 0;
        while crowd.seconds < 40.0 {
            let before = crowd.position(guard);
            crowd.tick();
            crossings += usize::from((before.x < 10.0) != (crowd.position(guard).x < 10.0));
            assert!(crowd.position(guard).y < farthest);
        }
        assert!(crossings >= 9, "{crossings}");
    }
}

#[test]
fn a_body_in_a_corridor_makes_no_path_partial() {
    let mut crowd = Crowd::on(Sketch("..........").four_way());
    let player = crowd.spawn_on((4, 0), NavBody::new(0.4));
    let walker = crowd.add(Vec2::X * 2.0, PathRequest::to((9, 0)).allow_partial());
    crowd.run_for(2.5);
    crowd.agent(player).despawn();
    crowd.assert_all_arrive_within(6.0);
    assert_eq!(crowd.position(walker), Vec2::X * 9.0);
}

#[test]
fn a_neighbours_progress_is_no_excuse() {
    let mut crowd = Crowd::on(field(21, 21, |cell| cell.x == 10 && cell.y != 10));
    crowd.spawn_on((10, 10), NavBody::new(0.45));
    let walker = crowd.add(Vec2::new(8.0, 10.0), PathRequest::to((15, 10)));
    for y in [7.0, 10.0, 13.0] {
        crowd.add(
            Vec2::new(7.0, y),
            PathRequest::patrol([Vec2::new(8.6, 7.0), Vec2::new(8.6, 13.0)]),
        );
    }
    crowd.run_for(25.0);
    assert_eq!(crowd.outcomes(walker), STUCK);
}

#[test]
fn every_kind_of_mover_gives_up_after_the_time_that_the_game_sets() {
    for (seconds, kind) in
        [3, 20].into_iter().flat_map(|seconds| (0..3).map(move |kind| (seconds, kind)))
    {
        let mut game = Game::repeatable(Sketch("......").four_way());
        game.world_mut().resource_mut::<NavSettings>().stuck_time = Duration::from_secs(seconds);
        game.spawn_on((1, 0), (Stepping::new(8.0).hold_ground(), NavBody::new(0.45)));
        let agent = game.spawn_on((0, 0), PathRequest::to((5, 0)));
        match kind {
            // The game never moves this one.
            0 => game.agent(agent).insert(Steering::new(SPEED).moved_by_game()),
            1 => game.agent(agent).insert((Steering::new(SPEED), Avoidance::default())),
            _ => game.agent(agent).insert(Stepping::new(8.0)),
        };
        let taken = game.walk(agent).len() as f32 * FRAME;
        assert_eq!(game.outcomes(agent), STUCK);
        assert!((0.0..1.0).contains(&(taken - seconds as f32)), "kind {kind}: {taken}");
    }
}
