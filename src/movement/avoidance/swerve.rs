//! Predicts which bodies are on course to collide, and turns them aside early.
//!
//! A prediction uses the preferred velocities, not the swerves so far. So nothing feeds back, and nobody
//! oscillates.

use bevy::prelude::*;

use super::body::{CrowdBody, Role};
use super::tuning::{
    HEAD_ON_KEEP_RIGHT_BIAS, KEEP_RIGHT_BIAS, MIN_SWERVE_SECONDS, PASSING_DISTANCE, TIME_HORIZON,
};

/// The velocity that each of two bodies must add to pass the other, if they are on course to collide.
#[inline(always)]
pub(super) fn swerves(a: &CrowdBody, b: &CrowdBody) -> Option<[Vec2; 2]> {
    let offset = b.feet - a.feet;
    let closing = a.preferred_velocity - b.preferred_velocity;
    let radii = a.radius + b.radius;
    let clearance = radii * PASSING_DISTANCE;
    // The next two are distances times the closing speed, which saves most pairs a square root.
    let ahead = offset.dot(closing);
    let aside = closing.perp_dot(offset);
    let speed_squared = closing.length_squared();
    let will_collide = (ahead > 0.0)
        & (ahead < TIME_HORIZON * speed_squared)
        & (aside * aside < clearance * clearance * speed_squared);
    if !will_collide {
        return None;
    }
    let speed = speed_squared.sqrt();
    let seconds_to_closest = ahead / speed_squared;
    let to_left = aside / speed;
    let is_head_on = a.preferred_velocity.dot(b.preferred_velocity) < 0.0;
    let bias = if is_head_on { HEAD_ON_KEEP_RIGHT_BIAS } else { KEEP_RIGHT_BIAS };
    let side = if to_left > -bias * radii { -1.0 } else { 1.0 };
    let seconds = seconds_to_closest.max(MIN_SWERVE_SECONDS);
    let apart = closing.perp() * (side * (clearance + side * to_left) / (speed * seconds));
    // A body that stops before the collision would only be led in circles round its goal.
    let will_swerve = |body: &CrowdBody| {
        let way = body.preferred_velocity.length() * seconds_to_closest + radii;
        (body.role == Role::Walking) & (way < body.distance_to_required_point)
    };
    let share_of_a = match (will_swerve(a), will_swerve(b)) {
        (false, false) => return None,
        // Equals take half each. Otherwise the lower priority takes all.
        (true, true) => {
            0.5 - 0.5 * f32::from(a.avoidance.priority.cmp(&b.avoidance.priority) as i8)
        }
        (only_a, _) => f32::from(only_a),
    };
    Some([apart * share_of_a, apart * (share_of_a - 1.0)])
}
