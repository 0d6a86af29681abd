//! Moves a cursor along a path for one tick, with acceleration, braking and the arrival distance.

use bevy::math::DVec2;

use super::components::Steering;
use crate::planning::path::approach::Braking;
use crate::planning::path::cursor::Cursor;
use crate::planning::path::{CurrentLeg, Path};
use crate::search::smoothing::PointKind;

/// How near the goal, in cells, an agent that the game moves must come.
pub(super) const NEAR_ENOUGH: f64 = 0.01;
/// A gap of this many cells is put down to rounding, so that it cannot stop an agent short of a waypoint.
const ROUNDING: f64 = 1e-6;

/// Where a stride at full speed ends, if that is well short of the end of the leg.
#[inline(always)]
pub(super) fn stride_within(
    leg: &CurrentLeg,
    position: DVec2,
    steering: &Steering,
    cell_width: f64,
    seconds: f64,
) -> Option<DVec2> {
    let line = leg.point.as_dvec2() - position;
    let length = line.length();
    let stride = steering.top_speed() * seconds;
    let is_short =
        length > stride + NEAR_ENOUGH * cell_width + f64::from(steering.arrival_distance);
    (is_short && !leg.kind.is_crossing()).then(|| position + line * (stride / length))
}

/// Moves `cursor` on by one tick, and updates `speed`. Returns whether it has reached the end of the path.
pub(super) fn walk(
    path: &Path,
    cursor: &mut Cursor,
    steering: &Steering,
    speed: &mut f64,
    cell_width: f64,
    seconds: f64,
) -> bool {
    let top_speed = steering.top_speed();
    let acceleration = steering.acceleration.map(f64::from).filter(|limit| limit.is_finite());
    *speed = acceleration.map_or(top_speed, |limit| {
        top_speed.clamp(*speed - limit * seconds, *speed + limit * seconds)
    });
    let deceleration = match path.approach.braking {
        Braking::ToStop => acceleration,
        Braking::Never => None,
        Braking::Over(distance) => {
            let gentle = top_speed * top_speed / (2.0 * f64::from(distance));
            Some(acceleration.map_or(gentle, |limit| limit.min(gentle)))
                .filter(|limit| limit.is_normal())
        }
    };
    if acceleration.or(deceleration).is_none()
        && let Some(end) =
            stride_within(&path.leg(cursor.next), cursor.position, steering, cell_width, seconds)
    {
        cursor.position = end;
        return false;
    }

    let stride_at = |speed: f64| if seconds > 0.0 { speed * seconds } else { 0.0 };
    let braking_distance = deceleration.map_or(0.0, |limit| *speed * *speed / (2.0 * limit));
    let margin = NEAR_ENOUGH * cell_width;
    let left =
        length_to_stop(path, *cursor, steering, braking_distance + stride_at(*speed) + margin);
    if let Some(limit) = deceleration {
        // The speed from which losing `limit * seconds` in each tick ends on the goal.
        let half_tick = limit * seconds / 2.0;
        *speed = speed.min((half_tick * half_tick + 2.0 * limit * left).sqrt() - half_tick);
    }
    let stride = stride_at(*speed);
    if steering.moved_by_game {
        // The game moves the agent in one straight line a tick, which must not cut a corner.
        while cursor.next < path.last_index()
            && !is_at_crossing(path, *cursor)
            && cursor.position.distance(path.point(cursor.next)) <= margin
        {
            cursor.next += 1;
        }
        if left > margin && !is_at_crossing(path, *cursor) {
            cursor.position =
                cursor.position.move_towards(path.point(cursor.next), stride.min(left));
        }
        return left <= margin && path.is_on_last_stretch(*cursor);
    }
    let stops = left <= stride + ROUNDING * cell_width;
    let stops_on_last_point = stops && steering.arrival_distance == 0.0;
    let distance = if stops_on_last_point { f64::INFINITY } else { stride.min(left) };
    move_along(path, cursor, distance, ROUNDING * cell_width);
    stops && path.is_on_last_stretch(*cursor)
}

fn is_at_crossing(path: &Path, cursor: Cursor) -> bool {
    path.kind(cursor.next).is_crossing()
}

/// How far the agent has to walk before it must stand. Beyond `horizon`, the sum is left unfinished.
fn length_to_stop(path: &Path, cursor: Cursor, steering: &Steering, horizon: f64) -> f64 {
    let arrival_distance = f64::from(steering.arrival_distance);
    let mut length = 0.0;
    let mut to_checkpoint = 0.0;
    for leg in path.legs_from(cursor) {
        let kind = path.kind(leg.index);
        if kind.is_crossing() {
            return if kind == PointKind::Door || steering.waits_at_portals {
                length
            } else {
                f64::INFINITY
            };
        }
        length += leg.start.distance(leg.end);
        if kind == PointKind::Checkpoint {
            to_checkpoint = length;
        }
        if length > horizon + arrival_distance {
            break;
        }
    }
    f64::max(length - arrival_distance, to_checkpoint)
}

/// Moves `cursor` by `distance`, round corners, as far as a portal, a shut door or the end.
fn move_along(path: &Path, cursor: &mut Cursor, mut distance: f64, rounding: f64) {
    while !is_at_crossing(path, *cursor) {
        let target = path.point(cursor.next);
        let gap = cursor.position.distance(target);
        if distance < gap - rounding {
            cursor.position = cursor.position.lerp(target, distance / gap);
            return;
        }
        cursor.position = target;
        distance = (distance - gap).max(0.0);
        if cursor.next == path.last_index() {
            return;
        }
        cursor.next += 1;
    }
}
