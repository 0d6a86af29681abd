//! The bodies that an agent which is held up proposes to go round.

use bevy::prelude::*;

use super::body::CrowdBody;
use super::contact_constraints::Separation;
use super::crowd::Crowd;
use super::tuning::{DETOUR_MARGIN_CELLS, MAX_LINE_CELLS};
use crate::grid::Grid;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::planning::requests::detour::{Blocker, MAX_BLOCKERS};

/// The bodies in front of the one at `index`, and the whole of any line of fixed bodies that those are in.
pub(super) fn blockers(crowd: &Crowd, index: usize, grid: &Grid) -> Vec<Blocker> {
    let own = &crowd.bodies[index];
    let towards =
        |other: usize| Separation::between((index, own), (other, &crowd.bodies[other])).towards;
    let contacts = crowd.contacts(index).map(|(other, _)| other);
    let mut found: Vec<_> =
        contacts.filter(|&other| towards(other).dot(own.preferred_velocity) > 0.0).collect();
    if found.iter().any(|&other| crowd.bodies[other].stands_fast_against(own)) {
        let is_near = |body: &CrowdBody| {
            body.floor == own.floor
                && body.feet.distance(own.feet) < MAX_LINE_CELLS * grid.cell_width()
        };
        let mut others: Vec<_> = crowd
            .standing_fast(index)
            .filter(|&other| is_near(&crowd.bodies[other]) && !found.contains(&other))
            .collect();
        let mut next = 0;
        while found.len() < MAX_BLOCKERS
            && let Some(body) = found.get(next).map(|&body| &crowd.bodies[body])
        {
            next += 1;
            found.extend(others.extract_if(.., |other| {
                let other = &crowd.bodies[*other];
                body.stands_fast_against(own)
                    && other.feet.distance(body.feet)
                        < body.radius + other.radius + 2.0 * own.radius
            }));
        }
    }
    let rule = StepRule::point(grid);
    found
        .into_iter()
        .map(|other| blocker(&crowd.bodies[other], own, towards(other), &rule))
        .collect()
}

/// `other`, with the cells in which `own` would brush against it. `towards` points from `own` to `other`.
fn blocker(other: &CrowdBody, own: &CrowdBody, towards: Vec2, rule: &StepRule) -> Blocker {
    let width = rule.grid.placement.width;
    let feet = other.feet.as_dvec2();
    let reach = f64::from(other.radius) + DETOUR_MARGIN_CELLS * width;
    let middle = rule.coord_at(feet, own.floor);
    let side = 2 * (reach / width).ceil() as i32 + 1;
    // From a cell that the two share, the agent must not set out on the far side.
    let shares_cell = middle == rule.coord_at(own.feet.as_dvec2(), own.floor);
    let beyond = shares_cell.then(|| rule.coord_at(feet + towards.as_dvec2() * width, own.floor));
    let cells = Footprint::Block(side)
        .offsets()
        .map(|offset| middle.offset(offset))
        .filter(|&coord| coord == middle || rule.centre(coord).distance(feet) < reach)
        .chain(beyond);
    Blocker { entity: other.entity, feet: other.feet, floor: other.floor, cells: cells.collect() }
}
