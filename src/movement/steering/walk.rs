//! One tick's progress along a path.

use bevy::math::DVec2;

use super::components::Steering;
use crate::planning::path::{Leg, Path};
use crate::search::smoothing::PointKind;

/// How near the goal, in cells, an agent that the game moves must come.
const NEAR_ENOUGH: f64 = 0.01;

/// Where a stride at full speed ends, if that is well short of the end of the leg.
#[inline(always)]
pub(crate) fn stride_within(
    leg: &Leg,
    position: DVec2,
    steering: &Steering,
    cell_width: f64,
    seconds: f64,
) -> Option<DVec2> {
    let (line, stride) = (leg.point.as_dvec2() - position, steering.top_speed() * seconds);
    let length = line.length();
    let is_short =
        length > stride + NEAR_ENOUGH * cell_width + f64::from(steering.arrival_distance);
    (is_short && leg.kind != PointKind::PortalExit).then(|| position + line * (stride / length))
}

/// Advances `path.position` by one tick, and updates `speed`. Returns whether the agent has arrived.
pub(crate) fn walk(
    path: &mut Path,
    steering: &Steering,
    speed: &mut f64,
    cell_width: f64,
    seconds: f64,
) -> bool {
    let (top_speed, stop_short) = (steering.top_speed(), f64::from(steering.arrival_distance));
    let acceleration = steering.acceleration.map(f64::from).filter(|limit| limit.is_finite());
    *speed = acceleration.map_or(top_speed, |limit| {
        top_speed.clamp(*speed - limit * seconds, *speed + limit * seconds)
    });
    let braking = acceleration.map_or(0.0, |limit| *speed * *speed / (2.0 * limit));
    let stride = |speed: f64| if seconds > 0.0 { speed * seconds } else { 0.0 };

    let margin = NEAR_ENOUGH * cell_width;
    let position = path.position;
    if acceleration.is_none()
        && let Some(next) = stride_within(path.leg(), position, steering, cell_width, seconds)
    {
        path.position = next;
        return false;
    }
    let left = length_left(path, steering, braking + stride(*speed) + margin);
    if let Some(limit) = acceleration {
        // The speed from which losing `limit * seconds` in each tick ends on the goal.
        let half_tick = limit * seconds / 2.0;
        *speed = speed.min((half_tick * half_tick + 2.0 * limit * left).sqrt() - half_tick);
    }
    if steering.moved_by_game {
        // The game moves the agent in one straight line a tick, which must not cut a corner.
        while path.next < path.last_point()
            && path.portal_ahead().is_none()
            && path.position.distance(path.point(path.next)) <= margin
        {
            path.next += 1;
        }
        if left > margin && path.portal_ahead().is_none() {
            path.position =
                path.position.move_towards(path.point(path.next), stride(*speed).min(left));
        }
        return left <= margin && path.is_on_last_stretch();
    }
    // A hair more than what is left, so that rounding cannot stop the agent short of the end.
    let arrives = left <= stride(*speed) + 1e-6 * cell_width;
    advance(
        path,
        if arrives && stop_short == 0.0 { f64::INFINITY } else { stride(*speed).min(left) },
        1e-6 * cell_width,
    );
    arrives && path.is_on_last_stretch()
}

/// How far the agent has to walk before it must stand, or something over `horizon`.
fn length_left(path: &Path, steering: &Steering, horizon: f64) -> f64 {
    let stop_short = f64::from(steering.arrival_distance);
    let (mut length, mut to_checkpoint) = (0.0, 0.0);
    for (start, end, next) in path.remaining_legs() {
        if path.kind(next) == PointKind::PortalExit {
            return if steering.waits_at_portals { length } else { f64::INFINITY };
        }
        length += start.distance(end);
        if path.kind(next) == PointKind::Checkpoint {
            to_checkpoint = length;
        }
        if length > horizon + stop_short {
            break;
        }
    }
    f64::max(length - stop_short, to_checkpoint)
}

/// What is left over at one waypoint carries on round the corner.
fn advance(path: &mut Path, mut distance: f64, rounding: f64) {
    while path.portal_ahead().is_none() {
        let target = path.point(path.next);
        let gap = path.position.distance(target);
        if distance < gap - rounding {
            path.position = path.position.lerp(target, distance / gap);
            return;
        }
        (path.position, distance) = (target, (distance - gap).max(0.0));
        if path.next == path.last_point() {
            return;
        }
        path.next += 1;
    }
}
