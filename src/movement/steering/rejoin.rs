//! Gets an agent back onto its path from wherever it now stands.

use std::cell::LazyCell;

use bevy::math::DVec2;

use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::planning::path::{Nearest, Path};
use crate::planning::requests::active_request::Repath;
use crate::search::smoothing::{PointKind, SAME_POINT};

/// Farther than this many cells from its path, an agent may well have a cheaper one.
const STRAYED: f64 = 1.5;
/// Within this many cells of a leg, an agent counts as following it.
const FOLLOWING: f64 = 0.25;

/// Whether the feet are where the path expects them, give or take rounding.
#[inline]
pub(crate) fn is_on_track(path: &Path, cell_width: f64, feet: DVec2) -> bool {
    feet == path.position.as_vec2().as_dvec2()
        || feet.abs_diff_eq(path.position, tolerance(cell_width, feet))
}

#[inline]
fn tolerance(cell_width: f64, feet: DVec2) -> f64 {
    SAME_POINT * cell_width + feet.abs().max_element().min(1e9) * f64::from(f32::EPSILON)
}

/// Follows the progress of an agent that the game moves along the path in its own way.
pub(crate) fn track(path: &mut Path, rule: &StepRule, feet: DVec2, floor: i32) -> Repath {
    let width = rule.grid.placement.width;
    let mut nearest = path.nearest(feet, FOLLOWING * width);
    // The legs beyond a checkpoint count once it is reached, and those beyond a portal once it is taken.
    while let Some(end) = (path.next..path.last_point()).find(|&index| !path.may_skip(index)) {
        let is_portal =
            path.kind(end + 1) == PointKind::PortalExit && path.kind(end) == PointKind::Corner;
        let gate = end + usize::from(is_portal);
        let distance = path.point(gate).distance(feet);
        let is_off_these_legs = floor != path.floor() || distance < nearest.distance;
        let is_through = if is_portal {
            is_off_these_legs && distance <= STRAYED * width
        } else {
            distance <= 0.5 * width
        };
        if !is_through || floor != path.floor_before(gate + 1) {
            break;
        }
        (path.next, path.position) = (gate + 1, path.point(gate));
        nearest = path.nearest(feet, FOLLOWING * width);
    }
    if nearest.distance > STRAYED * width || floor != path.floor() {
        path.is_stale = true;
        return Repath::Path;
    }
    (path.next, path.position) = (nearest.next, nearest.position);
    Repath::Nothing
}

/// Makes the path lead on from `feet`, by lines that are clear. If none is, the path is halted.
pub(crate) fn rejoin(
    path: &mut Path,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    smooth: bool,
) -> Repath {
    let width = rule.grid.placement.width;
    if path.portal_ahead().is_some() {
        path.next -= 1;
    }
    let (nearest, is_level) = (path.nearest(feet, FOLLOWING * width), floor == path.floor());
    if is_level && nearest.distance <= tolerance(width, feet) {
        (path.next, path.position) = (nearest.next, nearest.position);
        return Repath::Nothing;
    }
    if is_level && feet.is_finite() && lead_from(path, rule, feet, &nearest, smooth) {
        path.position = feet;
        return if nearest.distance > STRAYED * width { Repath::Path } else { Repath::Nothing };
    }
    if feet.is_finite() {
        path.position = feet;
    }
    path.halt_on(floor);
    Repath::Path
}

/// Makes an agent that was leaving a wall heed the others, as soon as it stands on open ground.
pub(crate) fn heed_walls(path: &mut Path, rule: &StepRule, feet: DVec2, floor: i32) -> Repath {
    let (here, first) = (rule.coord_at(feet, floor), path.route.corners[0].coord);
    if !rule.fits(here) {
        return Repath::Nothing;
    }
    path.is_leaving_wall = false;
    let end = path.point(path.next);
    if here == first || path.next > 1 || rule.is_clear(feet, end, floor) {
        return Repath::Nothing;
    }
    if !rule.moves(here).any(|step| here.step(step) == first) {
        path.cut(path.next, rule.centre(here));
        return Repath::Path;
    }
    let centres = [first, here].map(|coord| rule.centre(coord));
    centres.into_iter().filter(|&centre| centre != end).for_each(|at| path.insert_point(at, 0));
    Repath::Nothing
}

/// Chooses the next point for an agent at `feet`, adding a detour if need be.
fn lead_from(
    path: &mut Path,
    rule: &StepRule,
    feet: DVec2,
    nearest: &Nearest,
    smooth: bool,
) -> bool {
    let (floor, width) = (path.floor(), rule.grid.placement.width);
    let (here, end) = (rule.coord_at(feet, floor), path.point(nearest.next));
    path.next = nearest.next;
    // A step that cuts a corner, or leaves a wall, is never clear. Staying close to it is enough.
    let is_following = nearest.distance <= FOLLOWING * width;
    let is_leg_clear = LazyCell::new(|| rule.is_clear(nearest.position, end, floor));
    let is_tight = |path: &Path| path.is_leaving_wall || path.is_tight(rule);
    let is_squeezing = |path: &Path| {
        is_following
            && !*is_leg_clear
            && is_tight(path)
            && !rule.is_fenced_between(feet, nearest.position, floor)
    };
    if !rule.fits(here) {
        return is_squeezing(path);
    }
    if nearest.distance > STRAYED * width && !rule.is_clear(feet, nearest.position, floor) {
        return false;
    }
    let cost = |from, to| rule.line_cost(from, to, floor).unwrap_or(0.0);
    if smooth || is_following {
        let to_end = cost(feet, nearest.position) + cost(nearest.position, end);
        if smooth && path.may_skip(nearest.next) {
            let beyond = path.point(nearest.next + 1);
            if rule.is_shortcut(feet, beyond, floor, to_end + cost(end, beyond)) {
                path.next += 1;
                return true;
            }
        }
        if rule.is_shortcut(feet, end, floor, to_end) || is_squeezing(path) {
            return true;
        }
    }
    let mut on_leg = nearest.position;
    if !*is_leg_clear && !is_tight(path) {
        // The line has been cut while the agent was off it. The leg as it was planned may still serve.
        on_leg = nearest_on_line(path.point(path.next - 1), end, feet);
        if !rule.is_clear(on_leg, end, floor) {
            return false;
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
        return false;
    };
    let step = path.step_beneath(nearest.next, on_leg);
    for point in detour.iter().rev().filter(|&&point| point != end) {
        path.insert_point(*point, step);
    }
    true
}
