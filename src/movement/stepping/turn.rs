//! An agent's turn: it begins the step that PIBT has chosen, or waits, and may ask for a new path.

use bevy::prelude::*;

use super::agent::StepAgent;
use super::pibt::{Mobility, PibtState, ReservationTable};
use super::state::ActiveStep;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::requests::state::Repath;
use crate::request::error::PathError;

/// An agent with a request that is more than this many cells off centre steps to the centre, not waits.
const CENTRE_TOLERANCE: f64 = 0.005;
/// A wait lasts this share of a step, so that it is over by the time that the neighbours' steps are.
const WAIT_SHARE: f32 = 0.95;

/// What a round of PIBT has decided for one agent.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    /// The cell to step to or stay on. `None` if the agent has no turn in this round.
    pub(super) next: Option<LatticeCoord>,
    pub(super) denied: Option<DeniedCell>,
}

/// The cell that an agent preferred and did not get.
#[derive(Clone, Copy)]
pub(super) struct DeniedCell {
    pub(super) coord: LatticeCoord,
    /// Whether another agent stands there and has not moved.
    pub(super) has_occupant_stayed: bool,
    /// Whether that agent will never make way, so that this one must go round.
    pub(super) needs_detour: bool,
}

impl StepAgent<'_> {
    pub(super) fn take_turn(
        &mut self,
        decision: &Decision,
        pibt: &mut PibtState,
        commands: &mut Commands,
    ) {
        let Some(next) = decision.next else {
            // A command is lost on an agent that cannot move, but kept by one that waits for a path or a
            // neighbour.
            if self.mobility == Mobility::Fixed {
                self.components.stepping.bypass_change_detection().is_commanded = false;
            }
            return;
        };
        self.step_or_wait(next);
        let state = &mut *self.components.state;
        let has_path = self.components.path.is_some();
        let stays = next == self.coord;

        // A turn that is lost to a blocked way is given back once, to be taken on the detour.
        let needs_detour = decision.denied.is_some_and(|denied| denied.needs_detour);
        let is_given_back = needs_detour && stays && has_path && !state.was_turn_given_back;
        let stepping = self.components.stepping.bypass_change_detection();
        stepping.is_commanded = stepping.on_command && is_given_back;
        state.was_turn_given_back = is_given_back;

        let is_home = !has_path && state.distances.home() == Some(next);
        state.priority = if is_home { 0 } else { state.priority.saturating_add(1) };
        state.deadlock.shuffle_priority(&mut state.priority, &mut pibt.rng);
        let has_occupant_stayed = decision.denied.is_some_and(|denied| denied.has_occupant_stayed);
        state.deadlock.count_deadlock(stays && has_occupant_stayed);
        if self.components.request.is_some() {
            self.update_request(stays, decision.denied, &pibt.table, commands);
        } else if state.deadlock.count_idle_turn(is_home) {
            state.distances.set_home(None);
        }
    }

    fn step_or_wait(&mut self, next: LatticeCoord) {
        let state = &mut *self.components.state;
        let rule = &self.rule;
        let start = rule.lattice_point(self.feet);
        let centre = self.coord.xy.as_dvec2();
        let seconds = self.components.stepping.rate.recip();
        let is_off_centre =
            self.components.request.is_some() && start.distance(centre) > CENTRE_TOLERANCE;
        if next != self.coord || is_off_centre {
            let is_portal = next != self.coord
                && rule.fits(self.coord)
                && rule.cost_between(self.coord, next, false).is_none();
            state.step = Some(ActiveStep {
                from: self.coord,
                to: next,
                start,
                via: if rule.fits(self.coord) { centre } else { start },
                is_portal,
                seconds,
                elapsed: 0.0,
                translation: self.translation,
            });
            state.coord = Some(next);
        } else if self.preferred != Some(next) && !self.components.stepping.on_command {
            state.seconds_to_wait = seconds * WAIT_SHARE;
        }
    }

    /// Asks for a new path if the agent is off its route or blocked for good, or gives up.
    fn update_request(
        &mut self,
        stays: bool,
        denied: Option<DeniedCell>,
        table: &ReservationTable,
        commands: &mut Commands,
    ) {
        let components = &mut self.components;
        let (Some(request), Some(path)) = (&mut components.request, &mut components.path) else {
            return;
        };
        let state = &mut *components.state;
        // A new route starts where the agent was. Asking at every step, it could pace between two for ever.
        let is_off_route = self.preferred.is_none();
        if is_off_route && !state.has_asked_for_repath {
            request.repath(Repath::Required);
        }
        state.has_asked_for_repath = is_off_route && !stays;

        let proposed = components.update.as_ref().and_then(|update| update.cursor);
        let steps_left = path.route.last().step - path.step_at(proposed.unwrap_or(path.cursor()));
        if state.deadlock.count_path_turn(steps_left, denied.is_some() || is_off_route) {
            request.end(components.entity, Err(PathError::Stuck), commands);
        } else if let Some(denied) = denied
            && denied.needs_detour
        {
            let footprint = self.rule.footprint;
            let is_taken = |coord: LatticeCoord| {
                table.occupied.contains_key(&coord) && !footprint.covers(coord.xy - self.coord.xy)
            };
            let wanted = footprint.offsets().map(|offset| denied.coord.offset(offset));
            if request.detour_round(wanted.filter(|&coord| is_taken(coord)), is_taken) {
                path.bypass_change_detection().mark_stale();
            }
        }
    }
}
