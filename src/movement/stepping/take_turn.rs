//! An agent's turn: it begins the step that PIBT has chosen, or waits, and may ask for a new path.

use bevy::prelude::*;

use super::agent::StepAgent;
use super::blocked_step::BlockedStep;
use super::deadlock::TURN_SECONDS;
use super::pibt::Mobility;
use super::state::ActiveStep;
use super::state::TurnOutcome;
use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::repath_cause::RepathCause;
use crate::planning::requests::detour::Delay;
use crate::planning::requests::ending::Failure;
use crate::planning::requests::state::Repath;
use crate::rng::Rng;

/// An agent with a request that is more than this many cells off centre steps to the centre, not waits.
const CENTRE_TOLERANCE: f64 = 0.005;
/// A wait lasts this share of a step, so that it is over by the time that the neighbours' steps are.
const WAIT_SHARE: f32 = 0.95;

/// What a round of PIBT has decided for one agent.
pub(super) struct Decision {
    /// The cell to step to or stay on. `None` if the agent has no turn in this round.
    pub(super) next: Option<LatticeCoord>,
    pub(super) blocked: Option<BlockedStep>,
    pub(super) pushed_by: Option<Entity>,
    pub(super) rng: Rng,
}

impl StepAgent<'_> {
    pub(super) fn take_turn(
        &mut self,
        Decision { next, blocked, pushed_by, mut rng }: Decision,
        stuck_time: f32,
        commands: &mut Commands,
    ) {
        let Some(next) = next else {
            self.miss_turn(stuck_time, commands);
            return;
        };
        self.step_or_wait(next);
        let seconds = self.end_turn();
        let state = &mut *self.components.state;
        let has_path = self.components.path.is_some();
        let stays = next == self.coord;

        // A turn that is lost to a blocked way is given back once, to be taken on the detour.
        let needs_detour = blocked.as_ref().is_some_and(|blocked| !blocked.blockers.is_empty());
        let is_given_back = needs_detour && stays && has_path && !state.was_turn_given_back;
        let stepping = self.components.stepping.bypass_change_detection();
        stepping.is_commanded = stepping.on_command && is_given_back;
        state.was_turn_given_back = is_given_back;
        state.commanded_tick = None;

        let is_home = !has_path && state.distances.home() == Some(next);
        state.priority = if is_home { 0 } else { state.priority.saturating_add(1) };
        state.turns = state.turns.wrapping_add(u32::from(!is_home));
        state.deadlock.shuffle_priority(&mut state.priority, &mut rng);
        let ahead = blocked.as_ref().and_then(|blocked| blocked.deadlock_ahead).filter(|_| stays);
        state.deadlock.count_deadlock(ahead, seconds);
        state.last_turn = match (pushed_by, &blocked) {
            (Some(pusher), _) => TurnOutcome::PushedBy(pusher),
            (None, Some(blocked)) if stays => TurnOutcome::HeldUp {
                by: blocked.by,
                is_deadlocked: ahead.is_some_and(|ahead| ahead > TURN_SECONDS),
            },
            _ => TurnOutcome::Unhindered,
        };
        if self.components.request.is_none() {
            if state.deadlock.count_idle_turn(is_home, stuck_time) {
                state.distances.set_home(None);
            }
            return;
        }
        // A new route starts where the agent was. Asking at every step, it could pace between two for ever.
        let is_off_route = self.preferred.is_none();
        let may_ask = !std::mem::replace(&mut state.has_asked_for_repath, is_off_route && !stays);
        let delay = Delay {
            steps_lost: state.deadlock.turns_held_up() as f32,
            share_of_stuck_time: state.deadlock.seconds_deadlocked() / stuck_time,
        };
        if let Some(request) = self.components.request.as_mut().filter(|_| has_path) {
            if is_off_route && may_ask {
                request.repath(Repath::Required, RepathCause::Strayed);
            }
            let is_held_up = blocked.is_some() || is_off_route;
            if let Some(blocked) = blocked {
                request.propose_detour(blocked.blockers, delay);
            }
            self.count_progress(if is_held_up { seconds } else { 0.0 }, stuck_time, commands);
        }
    }

    fn miss_turn(&mut self, stuck_time: f32, commands: &mut Commands) {
        // A command is lost on an agent that cannot move, but kept by one that waits for a path or a neighbour.
        if self.mobility == Mobility::Fixed {
            self.components.stepping.bypass_change_detection().is_commanded = false;
        } else if self.is_ready() && self.components.state.seconds_since_turn >= TURN_SECONDS {
            // Others may stream through the cell that it wants for ever.
            let seconds = self.end_turn();
            self.count_progress(seconds, stuck_time, commands);
        }
    }

    /// Returns the seconds that the turn counts for.
    fn end_turn(&mut self) -> f32 {
        let seconds = std::mem::take(&mut self.components.state.seconds_since_turn);
        if self.components.stepping.on_command { TURN_SECONDS } else { seconds.min(TURN_SECONDS) }
    }

    /// Ends the request of an agent that has lost too much time.
    fn count_progress(&mut self, seconds_lost: f32, stuck_time: f32, commands: &mut Commands) {
        let components = &mut self.components;
        let (Some(request), Some(path)) = (&components.request, &components.path) else { return };
        let proposed = components.update.as_ref().and_then(|update| update.cursor);
        let steps_left = path.route.last().step - path.step_at(proposed.unwrap_or(path.cursor()));
        if components.state.deadlock.count_path_turn(steps_left, seconds_lost, stuck_time) {
            let blocker = match components.state.last_turn {
                TurnOutcome::PushedBy(other) => Some(other),
                TurnOutcome::HeldUp { by, .. } => by,
                TurnOutcome::Unhindered => None,
            };
            request.end(components.entity, Err(Failure::stuck(blocker)), commands);
        }
    }

    fn step_or_wait(&mut self, next: LatticeCoord) {
        let state = &mut *self.components.state;
        let rule = &self.rule;
        let start = rule.lattice_point(self.feet);
        let centre = self.coord.xy.as_dvec2();
        let speed_limit =
            self.components.request.as_ref().map_or(f32::INFINITY, |request| request.speed_limit());
        let seconds =
            self.components.stepping.rate.min(speed_limit / rule.grid.cell_width()).recip();
        let is_off_centre = self.components.request.is_some()
            && rule.fits(self.coord)
            && start.distance(centre) > CENTRE_TOLERANCE;
        if next != self.coord || is_off_centre {
            let is_portal = next != self.coord
                && rule.fits(self.coord)
                && rule.cost_between(self.coord, next, false).is_none();
            let on_line = nearest_on_line(rule.centre(self.coord), rule.centre(next), self.feet);
            let via = if !rule.fits(self.coord) {
                start
            } else if is_off_centre && !is_portal && rule.is_clear(self.feet, on_line, next.floor) {
                rule.lattice_point(on_line)
            } else {
                centre
            };
            state.step = Some(ActiveStep {
                from: self.coord,
                to: next,
                start,
                via,
                is_portal,
                seconds: (seconds - state.overrun).max(0.0),
                elapsed: 0.0,
                translation: self.translation,
            });
            state.coord = Some(next);
        } else if self.preferred != Some(next) && !self.components.stepping.on_command {
            state.seconds_to_wait = WAIT_SHARE / self.components.stepping.rate;
        }
    }
}
