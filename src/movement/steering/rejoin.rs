//! Gets an agent back onto its path after a shove, a teleport or a swerve, by repairing the legs.

use std::cell::LazyCell;

use bevy::math::DVec2;

use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::planning::path::Path;
use crate::planning::path::corridor::Nearest;
use crate::planning::path::cursor::Cursor;
use crate::planning::requests::state::Repath;
use crate::search::smoothing::SAME_POINT;

/// Farther than this many cells from its path, an agent may well have a cheaper one.
pub(crate) const STRAYED: f64 = 1.5;
/// Within this many cells of a leg, an agent counts as following it.
pub(crate) const FOLLOWING: f64 = 0.25;

/// Whether the feet are where the cursor expects them, give or take rounding.
#[inline]
pub(crate) fn is_on_track(cursor: Cursor, cell_width: f64, feet: DVec2) -> bool {
    feet == cursor.position.as_vec2().as_dvec2()
        || feet.abs_diff_eq(cursor.position, tolerance(cell_width, feet))
}

#[inline]
fn tolerance(cell_width: f64, feet: DVec2) -> f64 {
    SAME_POINT * cell_width + feet.abs().max_element().min(1e9) * f64::from(f32::EPSILON)
}

/// Moves `cursor` to `feet`, and makes the path lead on from there by lines that are clear. If none is,
/// the path is halted.
pub(super) fn rejoin(
    path: &mut Path,
    cursor: &mut Cursor,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    smooth: bool,
) -> Repath {
    let width = rule.grid.placement.width;
    // An agent that has been moved off the entrance of a portal or a door must walk to it again.
    if path.kind(cursor.next).is_crossing() {
        cursor.next -= 1;
    }
    let nearest = path.nearest(*cursor, feet, FOLLOWING * width);
    let is_on_same_floor = floor == path.leg_floor(cursor.next);
    if is_on_same_floor && nearest.distance <= tolerance(width, feet) {
        *cursor = nearest.cursor;
        return Repath::NotNeeded;
    }
    if feet.is_finite() {
        cursor.position = feet;
    }
    if is_on_same_floor && feet.is_finite() {
        cursor.next = nearest.cursor.next;
        if let Some(next) = connect(path, rule, feet, floor, &nearest, smooth) {
            cursor.next = next;
            let has_strayed = nearest.distance > STRAYED * width;
            return if has_strayed { Repath::Required } else { Repath::NotNeeded };
        }
    }
    *cursor = path.halt_at(*cursor, floor);
    Repath::Required
}

/// The waypoint that an agent at `feet` should head for, which is added to the path if need be.
fn connect(
    path: &mut Path,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    nearest: &Nearest,
    smooth: bool,
) -> Option<usize> {
    let width = rule.grid.placement.width;
    let Cursor { next, position: mut on_leg } = nearest.cursor;
    let here = rule.coord_at(feet, floor);
    let end = path.point(next);
    let is_following = nearest.distance <= FOLLOWING * width;
    let is_leg_clear = LazyCell::new(|| rule.is_clear(nearest.cursor.position, end, floor));
    // A step that cuts a corner is never clear. Staying close to it is enough.
    let is_tight = || path.is_tight(next, rule);
    let is_on_tight_leg = || {
        is_following && !*is_leg_clear && is_tight() && !rule.is_fenced_between(feet, on_leg, floor)
    };
    if !rule.fits(here) {
        return is_on_tight_leg().then_some(next);
    }
    if nearest.distance > STRAYED * width && !rule.is_clear(feet, on_leg, floor) {
        return None;
    }
    if smooth || is_following {
        let cost = |from, to| rule.line_cost(from, to, floor).unwrap_or(0.0);
        let to_end = cost(feet, on_leg) + cost(on_leg, end);
        if smooth && path.may_skip(next) {
            let beyond = path.point(next + 1);
            if rule.is_shortcut(feet, beyond, floor, to_end + cost(end, beyond)) {
                return Some(next + 1);
            }
        }
        if rule.is_shortcut(feet, end, floor, to_end) || is_on_tight_leg() {
            return Some(next);
        }
    }
    if !*is_leg_clear && !is_tight() {
        // The line has been cut while the agent was off it. The leg as it was planned may still serve.
        on_leg = nearest_on_line(path.point(next - 1), end, feet);
        if !rule.is_clear(on_leg, end, floor) {
            return None;
        }
    }
    // Merging a cell farther on looks better than walking sideways.
    let ahead = on_leg.move_towards(end, width);
    let centre = rule.centre(here);
    let detour: &[DVec2] = if rule.is_clear(feet, ahead, floor) {
        &[ahead]
    } else if rule.is_clear(feet, on_leg, floor) {
        &[on_leg]
    } else if rule.is_clear(centre, on_leg, floor) {
        &[centre, on_leg]
    } else {
        return None;
    };
    let step = path.step_at(Cursor { next, position: on_leg });
    for &point in detour.iter().rev().filter(|&&point| point != end) {
        path.insert_point(next, point, step);
    }
    Some(next)
}
