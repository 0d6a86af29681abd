//! Decides whether a path must be planned again because its goals have moved, as in a chase or a flight.

use std::cell::LazyCell;
use std::sync::Arc;

use bevy::math::IRect;

use super::state::Repath;
use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::lattice::HEX_AXIS_STRETCH;
use crate::planning::fields::ActiveField;
use crate::planning::goal_tracker::{GoalTracker, TrackedGoals};
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::positions::{GoalMovement, Positions};
use crate::request::place::{Location, NavPlace};

/// A moving goal gets a new path once it has moved this share of the distance that the agent has left.
const CHASE_SLACK: f32 = 1.0 / 8.0;
/// A goal that moves within its cell must also have moved this many cells.
const CHASE_PRECISION: f32 = 0.1;

/// Decides whether goals that have moved call for a new path yet.
pub(super) fn check_after_goals_moved(
    path: &mut Path,
    inputs: &PlanInputs,
    movement: &GoalMovement,
) -> Repath {
    let is_exact = inputs.ends_on_goal;
    path.goal_has_moved = movement.has_left_cell && (!is_exact || movement.distance > 0.5);
    let matters = movement.has_left_cell || (is_exact && movement.distance > CHASE_PRECISION);
    if matters && movement.distance > path.steps_left() as f32 * CHASE_SLACK {
        Repath::Required
    } else {
        Repath::NotNeeded
    }
}

/// Decides whether one of the goals that a path does not lead to has moved so near that it may be cheaper.
pub(super) fn check_other_goals(
    path: &Path,
    inputs: &PlanInputs,
    grid: &Grid,
    tracker: &GoalTracker,
    tracked: &mut TrackedGoals,
) -> Repath {
    let Ok(rule) = inputs.rule(grid) else { return Repath::Required };
    let here = path.route.at(path.step());
    let cost_left = path.route.last().cost - here.cost;
    // The cost on open ground is a lower bound, unless a portal is near enough to help.
    let cheapest = rule.cost_range().cheapest;
    let is_near = |coord: LatticeCoord, reach: i32| {
        let area = IRect::from_corners(coord.xy, coord.xy).inflate(reach);
        coord.floor == here.coord.floor
            && cheapest.times(grid.lattice().walk_length_to_box(here.coord.xy, area)) < cost_left
    };
    let is_portal_near = LazyCell::new(|| grid.portals.links().any(|link| is_near(link.from, 0)));
    let range = inputs.range(grid).unwrap_or(0.0);
    let reach = (range * HEX_AXIS_STRETCH as f32).min(2.0 * LatticeCoord::LIMIT as f32) as i32
        + rule.footprint.span().1;
    let may_be_cheaper = |location| {
        let Location::Position(position, floor) = location else { return false };
        let Some(coord) = grid.coord_at(position, floor) else { return false };
        path.is_partial() || is_near(coord, reach) || *is_portal_near
    };
    let chosen = inputs.request.goals().get(path.route.goal_index);
    if !tracker.any_moved(tracked, chosen, may_be_cheaper) {
        Repath::NotNeeded
    } else if path.is_partial() {
        Repath::Required
    } else {
        Repath::IfCheaper
    }
}

/// How far the goals have moved since `path` was planned. The goals of a field move only with the field.
/// Of several entities to choose from, only the one that the path leads to counts.
pub(super) fn goal_movement(
    path: &mut Path,
    inputs: &PlanInputs,
    field: Option<&ActiveField>,
    grid: &Grid,
    positions: &Positions,
) -> GoalMovement {
    match field.and_then(|field| field.answer.as_ref()) {
        Some(answer) if Arc::ptr_eq(&answer.job.goals, &path.goals) => GoalMovement::default(),
        Some(answer) => {
            let goals = &answer.job.goals;
            let movement = GoalMovement::between(grid, &path.goals, goals.iter().copied());
            if movement.distance == 0.0 && goals.len() == path.goals.len() {
                // Spares the comparison in later ticks.
                path.goals = goals.clone();
            }
            movement
        }
        None if inputs.chooses_among_entities() => {
            let index = path.route.goal_index;
            match (inputs.request.goals().get(index), path.goals.get(index)) {
                (Some(&NavPlace::Entity(entity)), Some(&planned)) => {
                    let now = positions.location(grid, entity);
                    GoalMovement::between(grid, &[planned], std::iter::once(now))
                }
                _ => GoalMovement::default(),
            }
        }
        None => {
            let goals = positions.goals(grid, &inputs.resolved, inputs.floor);
            GoalMovement::between(grid, &path.goals, goals)
        }
    }
}
