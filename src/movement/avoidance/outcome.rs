//! What an agent's solved stride means for its path and its request.

use bevy::prelude::*;

use super::arrival::{Approach, ArrivalClusters};
use super::body::CrowdBody;
use super::contact_constraints::Separation;
use super::jam_policy::{JamAction, JamTick};
use super::stride::{AgentSolve, AvoidedStride};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::movement::steering::agent::SteeredAgentItem;
use crate::movement::steering::state::Deviation;
use crate::planning::path::cursor::{Arrival, Cursor, PathUpdate};
use crate::request::error::PathError;

/// Seconds between checks that a deviated agent's line to its next waypoint is clear.
const LINE_CHECK_INTERVAL: f32 = 0.4;
/// The line is checked this many times as often at a wall or near the waypoint.
const URGENT_CHECK_RATE: f32 = 8.0;
/// An agent is near a waypoint within its own width and this many cells.
const NEAR_WAYPOINT_CELLS: f64 = 0.5;
/// An agent accelerates again from at most this many times the speed that others have left it.
const MAX_SPEED_KEPT: f32 = 2.0;
/// A detour avoids the cells whose centres are within this many cells of a body in the way.
const DETOUR_MARGIN_CELLS: f64 = 0.45;

impl AgentSolve<'_> {
    /// Replaces the progress that path following has proposed, if the agent goes elsewhere.
    #[inline]
    pub(super) fn propose_progress(&self, agent: &mut SteeredAgentItem, solution: &AvoidedStride) {
        let motion = agent.motion.bypass_change_detection();
        let (Some(update), Some(progress)) = (&mut agent.update, self.intent.progress) else {
            motion.deviation = None;
            return;
        };
        let next = progress.next as usize;
        if solution.stride == self.intent.stride {
            if let Some(deviation) = &mut motion.deviation {
                deviation.seconds_to_check = 0.0;
                let is_on_new_leg = update.cursor.is_some_and(|cursor| cursor.next != next);
                if is_on_new_leg {
                    motion.deviation = None;
                }
            }
            return;
        }
        let position = (self.intent.feet + solution.stride).as_dvec2();
        *update.bypass_change_detection() =
            PathUpdate { cursor: Some(Cursor { position, next }), arrival: None };
        let max_speed = MAX_SPEED_KEPT * solution.stride.length() / self.seconds;
        motion.speed = motion.speed.min(f64::from(max_speed));
        let near = 2.0 * self.rule.radius + NEAR_WAYPOINT_CELLS * self.rule.grid.placement.width;
        let to_next = (progress.to_next - solution.stride).as_dvec2();
        let is_urgent = solution.has_met_wall | (to_next.length_squared() < near * near);
        let deviation = motion.deviation.get_or_insert(Deviation {
            anchor: self.intent.feet,
            seconds_to_check: LINE_CHECK_INTERVAL,
        });
        deviation.seconds_to_check -=
            self.seconds * if is_urgent { URGENT_CHECK_RATE } else { 1.0 };
    }

    /// Arrives beside a goal that is taken, asks for a detour round a jam, or gives up.
    #[inline]
    pub(super) fn update_request(
        &mut self,
        agent: &mut SteeredAgentItem,
        solution: &AvoidedStride,
        clusters: &mut ArrivalClusters,
        commands: &mut Commands,
    ) {
        let (Some(path), Some(request), Some(progress)) =
            (&agent.path, &mut agent.request, self.intent.progress)
        else {
            return;
        };
        let held_up = self.state.jam.seconds_held_up();
        let approach = clusters.approach(self.crowd, self.index, &self.rule, progress.end, held_up);
        if let Approach::GoRound(direction) = approach {
            self.state.round_cluster = direction;
            self.state.needs_solve = true;
        }
        if approach == Approach::NearEnough
            && progress.ends_in_arrival
            && let Some(update) = &mut agent.update
            && path.is_on_last_stretch(update.cursor.unwrap_or(path.cursor()))
        {
            update.arrival.get_or_insert(Arrival::BesideOthers);
            self.state.arrived_at = Some(progress.end);
            return;
        }
        let tick = JamTick {
            cause: solution.block_cause,
            is_at_impasse: self.body().rank.is_cornered && self.state.is_at_impasse,
            seconds: self.seconds,
            now: self.crowd.now,
            last_progress_time: self.state.push.last_progress_time,
            index: self.index,
        };
        match self.state.jam.decide(tick) {
            JamAction::Continue => {}
            JamAction::Detour => {
                request.detour_round(self.coords_in_the_way(), |_| true);
            }
            JamAction::GiveUp => request.end(self.body().entity, Err(PathError::Stuck), commands),
        }
    }

    /// The cells in which the agent would brush against the bodies in front of it.
    fn coords_in_the_way(&self) -> impl Iterator<Item = LatticeCoord> {
        let own = self.body();
        let point_rule = StepRule::point(self.rule.grid);
        let contacts = self.crowd.contacts(self.index).map(move |(other_index, other)| {
            (other, Separation::between((self.index, own), (other_index, other)).towards)
        });
        contacts
            .filter(|(_, towards)| towards.dot(own.preferred_velocity) > 0.0)
            .flat_map(move |(other, towards)| coords_blocked_by(other, own, towards, point_rule))
    }
}

/// The cells that a detour round `other` must avoid. `towards` points from `own` to `other`.
fn coords_blocked_by<'a>(
    other: &CrowdBody,
    own: &CrowdBody,
    towards: Vec2,
    rule: StepRule<'a>,
) -> impl Iterator<Item = LatticeCoord> + use<'a> {
    let width = rule.grid.placement.width;
    let feet = other.feet.as_dvec2();
    let reach = f64::from(other.radius) + DETOUR_MARGIN_CELLS * width;
    let middle = rule.coord_at(feet, own.floor);
    let side = 2 * (reach / width).ceil() as i32 + 1;
    // From a cell that the two share, the agent must not set out on the far side.
    let beyond = if middle == rule.coord_at(own.feet.as_dvec2(), own.floor) {
        Some(rule.coord_at(feet + towards.as_dvec2() * width, own.floor))
    } else {
        None
    };
    Footprint::Block(side)
        .offsets()
        .map(move |offset| middle.offset(offset))
        .filter(move |&coord| coord == middle || rule.centre(coord).distance(feet) < reach)
        .chain(beyond)
}
