//! One stepping agent's part of a tick: where it stands, and what it makes of the round's decision.

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::{Step, StepState, Stepping};
use super::pibt::{Mobility, ReservationTable};
use super::reservations::Reservations;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::snapshot::Snapshot;
use crate::planning::path::Path;
use crate::planning::path::cursor::{Arrival, PathUpdate};
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::state::Repath;
use crate::request::error::PathError;

/// The turns in a row without a move by an agent or the one in its way, after which it gives up.
const MAX_DEADLOCKED: u32 = 40;
/// After this many turns of delay, an agent loses some of its urgency in one turn out of this many.
const RESHUFFLE: (u32, u32) = (32, 16);
/// The turns for which others may keep an agent from getting nearer than it has been.
const MAX_DELAY: u32 = 500;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct StepperData {
    pub(super) entity: Entity,
    pub(super) stepping: &'static mut Stepping,
    pub(super) footing: &'static mut StepState,
    pub(super) request: Option<&'static mut ActiveRequest>,
    pub(super) path: Option<&'static mut Path>,
    update: Option<&'static mut PathUpdate>,
}

/// An agent that is on the map, as it begins the tick.
pub(super) struct StepAgent<'a> {
    pub(super) agent: StepperDataItem<'a, 'a>,
    pub(super) rule: StepRule<'a>,
    pub(super) feet: DVec2,
    pub(super) translation: Vec2,
    pub(super) coord: LatticeCoord,
    pub(super) state: Mobility,
    pub(super) onward: Option<LatticeCoord>,
}

/// What a round has decided for one agent.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub(super) next: Option<LatticeCoord>,
    /// The cell that it wanted and did not get, and whether whoever is there has stayed there.
    pub(super) thwarted: Option<(LatticeCoord, bool)>,
    /// Whoever is there will not make way for it.
    pub(super) is_barred: bool,
}

impl StepAgent<'_> {
    /// Notices a teleport, or a wall built where it is heading.
    pub(super) fn find_footing(&mut self, snapshot: &Snapshot) {
        let footing = &mut *self.agent.footing;
        if snapshot.changes().is_new_map {
            *footing = default();
        } else if !snapshot.changes().is_empty() {
            footing.guide.forget_surroundings();
        }
        footing.step.take_if(|step| step.translation != self.translation);
        if let Some(step) = &mut footing.step {
            if self.coord != step.to
                && !step.is_portal
                && self.rule.fits(step.from)
                && step.from != step.to
                && self.rule.cost_between(step.from, step.to, false).is_none()
            {
                let start = self.rule.lattice_point(self.feet);
                *step = Step {
                    to: step.from,
                    start,
                    via: start,
                    seconds: step.elapsed,
                    elapsed: 0.0,
                    ..*step
                };
            }
            self.coord = step.to;
        } else if footing.coord != Some(self.coord) {
            footing.guide.set_home(None);
            footing.has_replanned = false;
        }
        footing.coord = Some(self.coord);
    }

    /// Finds the agent on its route, and ends its request if it stands at the end.
    pub(super) fn follow_path(&mut self, reservations: &Reservations, commands: &mut Commands) {
        let (agent, rule, coord) = (&mut self.agent, &self.rule, self.coord);
        let footing = &mut *agent.footing;
        if let (Some(path), Some(request), Some(update)) =
            (&agent.path, &mut agent.request, &mut agent.update)
        {
            footing.guide.set_home(None);
            footing.arrived_on = None;
            if path.is_changed() {
                footing.guide.forget();
            }
            let step = footing.guide.locate(path, coord);
            if let Some(step) = step.filter(|_| footing.step.is_none()) {
                let cursor = path.cursor_at_step(step, self.feet);
                update.cursor = Some(cursor);
                // Now, while the agent still stands on the checkpoint.
                request.pass_checkpoints(agent.entity, path, cursor, commands);
                if footing.guide.catch_up(path.end_of_stretch(cursor), step) {
                    footing.nearest = None;
                }
                let is_centred =
                    rule.centre(coord).distance(self.feet) < 0.01 * rule.grid.placement.width;
                let end = path.route.last();
                let is_beside_quarry = step + 1 == end.step
                    && !end.is_portal
                    && reservations
                        .holders
                        .get(&end.coord)
                        .is_some_and(|&holder| request.chases(holder));
                if (step == end.step || is_beside_quarry)
                    && path.ends_in_arrival()
                    && is_centred
                    && !agent.stepping.paused
                {
                    (footing.urgency, footing.nearest, footing.arrived_on) = (0, None, Some(coord));
                    let arrival =
                        if is_beside_quarry { Arrival::BesideOthers } else { Arrival::AtEnd };
                    request.end(agent.entity, Ok(arrival), commands);
                    self.onward = Some(coord);
                    return;
                }
            }
            let onward = step.map(|step| path.route.at(step + 1));
            let is_legal = |to: LatticeCoord, by_portal| {
                to == coord || rule.cost_between(coord, to, by_portal).is_some()
            };
            self.onward =
                onward.filter(|next| is_legal(next.coord, next.is_portal)).map(|next| next.coord);
        }
        if !rule.fits(coord) {
            self.onward = rule.exits_from_wall(self.feet, coord.floor).first().copied();
        }
    }

    pub(super) fn state(&mut self, seconds: f32) -> Mobility {
        let (agent, stepping) = (&mut self.agent.footing, &*self.agent.stepping);
        if (stepping.rate.is_nan() || stepping.rate < 0.0)
            && !std::mem::replace(&mut agent.has_warned, true)
        {
            warn!(
                "agent {} stands still: its rate of steps must be at least 0, not {}",
                self.agent.entity, stepping.rate
            );
        }
        agent.rest -= seconds;
        let is_idle = self.agent.request.is_none() && self.rule.fits(self.coord);
        let may_move = stepping.rate > 0.0
            && seconds > 0.0
            && !stepping.paused
            && (stepping.is_commanded || !stepping.on_command);
        match agent.step {
            Some(_) => Mobility::Moving,
            None if may_move && !(is_idle && stepping.holds_ground) => Mobility::Free,
            None => Mobility::Fixed,
        }
    }

    /// Whether it chooses a cell in this round without being asked to.
    pub(super) fn takes_turn(&self) -> bool {
        let is_usable = |path: &Path| !(path.is_stale() && self.agent.stepping.on_command);
        let awaits_path =
            self.agent.request.is_some() && !self.agent.path.as_deref().is_some_and(is_usable);
        self.state == Mobility::Free && !awaits_path && self.agent.footing.rest <= 0.0
    }

    pub(super) fn act_on(
        &mut self,
        decision: &Decision,
        board: &mut ReservationTable,
        commands: &mut Commands,
    ) {
        let (agent, rule) = (&mut self.agent, &self.rule);
        let Some(next) = decision.next else {
            // A turn is lost on one that cannot take it, but kept by one that waits for a path or a neighbour.
            agent.stepping.bypass_change_detection().is_commanded &= self.state != Mobility::Fixed;
            return;
        };
        let (footing, stepping) = (&mut *agent.footing, agent.stepping.bypass_change_detection());
        let (start, seconds) = (rule.lattice_point(self.feet), stepping.rate.recip());
        let is_off_centre =
            agent.request.is_some() && start.distance(self.coord.xy.as_dvec2()) > 0.005;
        if next != self.coord || is_off_centre {
            let is_portal = next != self.coord
                && rule.fits(self.coord)
                && rule.cost_between(self.coord, next, false).is_none();
            footing.step = Some(Step {
                from: self.coord,
                to: next,
                start,
                via: if rule.fits(self.coord) { self.coord.xy.as_dvec2() } else { start },
                is_portal,
                seconds,
                elapsed: 0.0,
                translation: self.translation,
            });
            footing.coord = Some(next);
        } else if self.onward != Some(next) && !stepping.on_command {
            footing.rest = seconds * 0.95;
        }
        // A turn on which it finds its way barred is given back once, to take on a path round that.
        let is_refunded = decision.is_barred
            && next == self.coord
            && agent.path.is_some()
            && !footing.was_refunded;
        (stepping.is_commanded, footing.was_refunded) =
            (stepping.on_command && is_refunded, is_refunded);
        let is_content =
            agent.path.is_none() && footing.guide.home().is_some_and(|home| home == next);
        footing.urgency = if is_content { 0 } else { footing.urgency.saturating_add(1) };
        // A few agents can swap round a junction for ever, unless their order of choosing is upset.
        let delay = footing.nearest.map_or(footing.astray, |(_, turns)| turns);
        if delay >= RESHUFFLE.0 && board.rng.u32(..RESHUFFLE.1) == 0 {
            footing.urgency = board.rng.u32(..=footing.urgency);
        }
        let is_deadlocked =
            decision.thwarted.is_some_and(|(_, has_stayed)| has_stayed && next == self.coord);
        footing.deadlocked = if is_deadlocked { footing.deadlocked + 1 } else { 0 };

        let Some(request) = &mut agent.request else {
            footing.nearest = None;
            footing.astray = if is_content { 0 } else { footing.astray.saturating_add(1) };
            if footing.deadlocked > MAX_DEADLOCKED || footing.astray > MAX_DELAY {
                footing.astray = 0;
                footing.guide.set_home(None);
            }
            return;
        };
        let Some(path) = &mut agent.path else { return };
        // A new route starts where the agent was. Asking at every step, it could pace between two for ever.
        let is_off_route = self.onward.is_none();
        if is_off_route && !footing.has_replanned {
            request.repath(Repath::Required);
        }
        footing.has_replanned = is_off_route && next != self.coord;
        let cursor =
            agent.update.as_ref().and_then(|update| update.cursor).unwrap_or(path.cursor());
        let left = path.route.last().step - path.step_at(cursor);
        let (fewest, turns) = footing.nearest.get_or_insert((left, 0));
        (*fewest, *turns) = if left < *fewest {
            (left, 0)
        } else {
            (*fewest, *turns + u32::from(decision.thwarted.is_some() || is_off_route))
        };
        if footing.deadlocked > MAX_DEADLOCKED || *turns > MAX_DELAY {
            (footing.deadlocked, footing.nearest) = (0, None);
            request.end(agent.entity, Err(PathError::Stuck), commands);
        } else if let Some((coord, _)) = decision.thwarted.filter(|_| decision.is_barred) {
            let is_taken = |coord: LatticeCoord| {
                board.standing.contains_key(&coord)
                    && !rule.footprint.covers(coord.xy - self.coord.xy)
            };
            let taken = rule
                .footprint
                .offsets()
                .map(|offset| coord.offset(offset))
                .filter(|&coord| is_taken(coord));
            if request.detour_round(taken, is_taken) {
                path.bypass_change_detection().mark_stale();
            }
        }
    }
}
