//! Gets an agent out of a wall that it was spawned in, pushed into or built into.

use bevy::math::{DVec2, Vec2};

use crate::grid::agent::step_rule::StepRule;
use crate::movement::wall_exits::WallExits;
use crate::planning::path::Path;
use crate::planning::path::cursor::Cursor;
use crate::planning::requests::state::Repath;

/// Where an agent without a request should step, if it is in a wall or on its way out to `old_exit`.
pub(super) fn wall_exit(
    old_exit: Option<Vec2>,
    exits: &mut WallExits,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
) -> Option<DVec2> {
    let here = rule.coord_at(feet, floor);
    let is_in_wall = !rule.fits(here);
    let width = rule.grid.placement.width;
    // The agent goes on to the centre of the open cell, unless it has been moved elsewhere meanwhile.
    let is_under_way = |exit: &DVec2| {
        let distance = exit.distance(feet);
        rule.fits(rule.coord_at(*exit, floor))
            && distance > 0.01 * width
            && (distance < 2.0 * width || is_in_wall)
    };
    match old_exit.map(|exit| exit.as_dvec2()).filter(is_under_way) {
        Some(exit) if is_in_wall => Some(exit),
        // The first open cell will do, and the line to any other may pass a wall.
        Some(_) => Some(rule.centre(here)),
        None if is_in_wall && rule.grid.coord_at(feet.as_vec2(), floor).is_some() => {
            exits.nearest(rule, feet, floor).map(|coord| rule.centre(coord))
        }
        None => None,
    }
}

/// The first leg of a path that starts in a wall ignores all walls. As soon as the agent stands on open
/// ground, this makes the rest of that leg clear. `next` is the waypoint ahead.
pub(super) fn finish_leaving_wall(
    path: &mut Path,
    next: usize,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
) -> Repath {
    let here = rule.coord_at(feet, floor);
    if !rule.fits(here) {
        return Repath::NotNeeded;
    }
    path.is_leaving_wall = false;
    let first = path.route.corners[0].coord;
    let end = path.point(next);
    if here == first || next > 1 || rule.is_clear(feet, end, floor) {
        return Repath::NotNeeded;
    }
    if !rule.moves(here).any(|step| here.step(step) == first) {
        path.cut(Cursor { next, position: rule.centre(here) });
        return Repath::Required;
    }
    for centre in [rule.centre(first), rule.centre(here)] {
        if centre != end {
            path.insert_point(next, centre, 0);
        }
    }
    Repath::NotNeeded
}
