//! Gets an agent out of a wall that it was spawned in, pushed into or built into.

use bevy::math::DVec2;

use crate::grid::agent::step_rule::StepRule;
use crate::planning::agents_in_walls::WallState;

/// An agent is at the centre of its cell within this many cells.
const AT_CENTRE: f64 = 0.01;
/// An agent is clear of walls if it overlaps none by this many cells.
const CLEAR: f64 = 1e-4;

/// How far an agent goes before it does anything else.
#[derive(Clone, Copy)]
pub(super) enum LeavingEnds {
    InOpenCell,
    ClearOfWalls,
    AtCentre,
}

/// Where an agent that is in a wall, or has just left one, goes next. That is `feet` if it has no way out.
/// `None` once it is out.
pub(super) fn next_point(
    wall_state: &WallState,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    end: LeavingEnds,
) -> Option<DVec2> {
    if wall_state.is_in_wall() {
        let next = wall_state.way_out().and_then(|way| way.points_from(rule, feet, floor)?.next());
        return Some(next.unwrap_or(feet));
    }
    let here = rule.coord_at(feet, floor);
    let centre = rule.centre(here);
    let is_within =
        |point: DVec2, cells: f64| point.distance(feet) <= cells * rule.grid.placement.width;
    let is_out = match end {
        _ if !rule.fits(here) || is_within(centre, AT_CENTRE) => true,
        LeavingEnds::InOpenCell => true,
        LeavingEnds::ClearOfWalls => is_within(rule.nearest_clear_point(here, feet), CLEAR),
        LeavingEnds::AtCentre => false,
    };
    (!is_out).then_some(centre)
}
