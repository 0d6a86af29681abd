//! Agents that give way to friends, and not to foes.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::crowd::Crowd;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

const RED: u32 = 0b01;
const BLUE: u32 = 0b10;

fn side(own: u32) -> Avoidance {
    Avoidance::default().with_groups(own, u32::MAX).hold_ground_against(!own)
}

#[test]
fn a_guard_lets_a_friend_through_its_door_and_sends_a_foe_round() {
    at_each_rate(|rng, rate| {
        for (visitor, has_back_door) in [(RED, false), (BLUE, true), (BLUE, false)] {
            let grid = ground(13, 12, |cell| {
                cell.x == 6 && cell.y != 2 && !(has_back_door && cell.y == 10)
            });
            let mut crowd = Crowd::at_rate(grid, rate);
            let post = Vec2::new(6.0, 2.0);
            let guard = crowd.add(post, (side(RED), NavBody::new(0.4)));
            let start = Vec2::new(2.0, 2.0) + jitter(rng, 1.0);
            let agent =
                crowd.add(start, (side(visitor).with_priority(9), PathRequest::to((11, 2))));
            crowd.finish_within(20.0);
            let gets_in = visitor == RED || has_back_door;
            assert_eq!(
                crowd.outcomes(agent),
                [if gets_in { Ok(()) } else { Err(PathError::Stuck) }]
            );
            assert_eq!(crowd.position(guard) == post, visitor == BLUE);
        }
    });
}

#[test]
fn a_walker_is_not_pushed_back_by_a_foe_of_higher_priority_and_the_two_pass_in_the_open() {
    at_each_rate(|_, rate| {
        for height in [1, 5] {
            let mut crowd = Crowd::at_rate(open_ground(16, height), rate);
            let y = height as i32 / 2;
            let firm = crowd.add(
                Vec2::new(1.0, y as f32),
                (side(RED), NavBody::new(0.4), PathRequest::to((14, y))),
            );
            let foe = Avoidance::default().with_groups(BLUE, u32::MAX).with_priority(9);
            crowd.add(Vec2::new(14.0, y as f32), (foe, NavBody::new(0.4), PathRequest::to((1, y))));
            let mut farthest = 0.0_f32;
            while crowd.outcomes(firm).is_empty() {
                crowd.tick();
                farthest = farthest.max(crowd.position(firm).x);
                assert!(crowd.position(firm).x > farthest - 0.6 && crowd.seconds < 30.0);
            }
            if height > 1 {
                crowd.assert_all_arrive_within(6.0);
            }
        }
    });
}
