//! A stepping agent as it begins a tick: where it stands, which cell it wants, and whether it may move.

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::Stepping;
use super::homes::Homes;
use super::pibt::Mobility;
use super::reservations::Reservations;
use super::state::{ActiveStep, StepState};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::changes::Changes;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::movement::doors::DoorState;
use crate::planning::agents_in_walls::WallState;
use crate::planning::path::cursor::{Arrival, PathUpdate};
use crate::planning::path::{Path, RouteChange};
use crate::planning::repath_cause::RepathCause;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::state::Repath;
use crate::spawn_order::SpawnOrder;

/// An agent arrives only within this many cells of the centre of its last cell.
const ARRIVAL_TOLERANCE: f64 = 0.01;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct AgentComponents {
    pub(super) entity: Entity,
    pub(super) order: &'static SpawnOrder,
    wall_state: &'static WallState,
    pub(super) stepping: &'static mut Stepping,
    pub(super) state: &'static mut StepState,
    pub(super) doors: &'static mut DoorState,
    pub(super) request: Option<&'static mut ActiveRequest>,
    pub(super) path: Option<&'static mut Path>,
    pub(super) update: Option<&'static mut PathUpdate>,
}

/// A stepping agent that is on the map.
pub(super) struct StepAgent<'a> {
    pub(super) components: AgentComponentsItem<'a, 'a>,
    pub(super) rule: StepRule<'a>,
    pub(super) feet: DVec2,
    /// The local translation in the plane.
    pub(super) translation: Vec2,
    /// Where the agent stands, or is stepping to.
    pub(super) coord: LatticeCoord,
    pub(super) mobility: Mobility,
    /// The next cell of the agent's route if it is on that, or its own if it is where it wants to be.
    pub(super) preferred: Option<LatticeCoord>,
}

impl StepAgent<'_> {
    /// Notices a teleport, or a wall built where the agent is heading. Only the first part of a tick has `changes`.
    pub(super) fn notice_changes(&mut self, changes: Option<&Changes>) {
        let state = &mut *self.components.state;
        if changes.is_some_and(|changes| changes.is_new_map) {
            *state = default();
        } else if changes.is_some_and(|changes| !changes.is_empty()) {
            state.distances.clear_off_route();
        }
        state.cancel_step_if_teleported(self.translation);
        if let Some(step) = &mut state.step {
            let must_turn_back = self.coord != step.to
                && !step.is_portal
                && self.rule.fits(step.from)
                && step.from != step.to
                && self.rule.cost_between(step.from, step.to, false).is_none();
            if must_turn_back {
                let start = self.rule.lattice_point(self.feet);
                *step = ActiveStep {
                    to: step.from,
                    start,
                    via: start,
                    seconds: step.elapsed,
                    elapsed: 0.0,
                    ..*step
                };
            }
            self.coord = step.to;
        } else if state.coord != Some(self.coord) {
            state.distances.set_home(None);
            state.has_asked_for_repath = false;
        }
        state.coord = Some(self.coord);
    }

    /// Finds the agent on its route and sets its preferred cell. Ends its request if it stands at the end.
    pub(super) fn follow_path(
        &mut self,
        reservations: &Reservations,
        homes: &Homes,
        commands: &mut Commands,
    ) {
        let Self { components, rule, .. } = self;
        let coord = self.coord;
        let state = &mut *components.state;
        let doors = &mut *components.doors;
        doors.awaited_step = None;
        doors.agent_ahead = None;
        *rule = doors.apply(*rule);
        if let (Some(path), Some(request), Some(update)) =
            (&components.path, &mut components.request, &mut components.update)
        {
            state.distances.set_home(None);
            state.arrived_on = None;
            if std::mem::replace(&mut state.path_tick, path.tick) != path.tick {
                state.distances.clear();
                state.deadlock.change_path(path.fresh.unwrap_or_default());
                if path.fresh == Some(RouteChange::NewGoal) {
                    state.turns = 0;
                }
            }
            let route_step = state.distances.locate(path, coord);
            if state.step.is_none()
                && let Some(route_step) = route_step
            {
                let cursor = path.cursor_at_step(route_step, self.feet);
                update.cursor = Some(cursor);
                // Announce a checkpoint now, while the agent still stands on it.
                request.pass_checkpoints(components.entity, path, cursor, commands);
                if state.distances.set_stretch(route_step, path.end_of_stretch(cursor)) {
                    state.deadlock.restart_path();
                }
                let is_centred = rule.centre(coord).distance(self.feet)
                    < ARRIVAL_TOLERANCE * rule.grid.placement.width;
                let seeks_free_end = route_step + 1 >= path.route.last().step
                    && homes.send_to_free_end(rule, path, request);
                if let Some(arrival) = arrival_at(route_step, path, request, reservations)
                    && !seeks_free_end
                    && is_centred
                    && !components.stepping.paused
                {
                    state.priority = 0;
                    state.deadlock.restart_path();
                    state.arrived_on = Some(coord);
                    request.end(components.entity, Ok(arrival), commands);
                    self.preferred = Some(coord);
                    return;
                }
            }
            if let Some(route_step) = route_step {
                let next = path.route.at(route_step + 1);
                // A path that waits to be replaced may lead through cells that the request now blocks.
                let rule = rule.blocking(path.blocked.as_deref().filter(|_| path.is_stale()));
                if next.coord == coord
                    || rule.cost_between(coord, next.coord, next.is_portal).is_some()
                {
                    self.preferred = Some(next.coord);
                }
            }
            if let (Some(route_step), Some(next)) = (route_step, self.preferred)
                && !path.route.at(route_step + 1).is_portal
                && (StepRule { let_into: None, ..*rule }).is_shut(coord, next)
            {
                let may_go =
                    state.step.is_none() && doors.request_step(rule, path.step_to(route_step + 1));
                *rule = doors.apply(*rule);
                self.preferred = Some(if may_go { next } else { coord });
            }
        }
        if !rule.fits(coord) {
            self.preferred = components.wall_state.way_out().and_then(|way| way.step_from(coord));
            if state.step.is_none() && !doors.may_leave(rule, components.wall_state, coord) {
                self.preferred = Some(coord);
            }
        }
    }

    /// Counts down the agent's wait, and works out whether it may move in a tick of this many seconds.
    pub(super) fn update_mobility(&mut self, seconds: f32) {
        let state = &mut *self.components.state;
        let stepping = &*self.components.stepping;
        if stepping.rate.is_nan() || stepping.rate < 0.0 {
            state.bad_rate.warn(format_args!(
                "agent {} stands still: its rate of steps must be at least 0, not {}",
                self.components.entity, stepping.rate
            ));
        }
        state.seconds_to_wait -= seconds;
        state.seconds_since_turn += seconds;
        let is_idle = self.components.request.is_none() && self.rule.fits(self.coord);
        let may_move = stepping.rate > 0.0
            && seconds > 0.0
            && !stepping.paused
            && (stepping.is_commanded || !stepping.on_command);
        self.mobility = match state.step {
            Some(_) => Mobility::Moving,
            None if may_move && !(is_idle && stepping.holds_ground) => Mobility::Free,
            None => Mobility::Fixed,
        };
    }

    /// Notes a command to take a turn, and sees to it that the path will be up to date for that.
    pub(super) fn notice_command(&mut self, tick: u64) {
        let AgentComponentsItem { stepping, state, request, path, .. } = &mut self.components;
        state.commanded_tick =
            state.commanded_tick.or(Some(tick)).filter(|_| stepping.is_commanded);
        if let (Some(request), Some(path)) = (request, path)
            && path.goal_has_moved | request.follows_outdated_field()
            && predates_command(state, path, request)
            && !request.is_pending()
        {
            request.repath(Repath::Required, RepathCause::GoalMoved);
        }
    }

    /// Whether the agent chooses a cell in this round without being pushed.
    pub(super) fn is_ready(&self) -> bool {
        let AgentComponentsItem { state, request, path, .. } = &self.components;
        let awaits_path = request.as_ref().is_some_and(|request| {
            request.awaits_detour()
                || path.as_deref().is_none_or(|path| predates_command(state, path, request))
        });
        self.mobility == Mobility::Free && !awaits_path && state.seconds_to_wait <= 0.0
    }
}

/// Whether a path may be out of date for the turn that the agent has been given.
fn predates_command(state: &StepState, path: &Path, request: &ActiveRequest) -> bool {
    state.commanded_tick.is_some_and(|tick| path.goals_tick < tick)
        && request.may_have_outdated(path)
}

/// The arrival that standing on this step of the route is, if any.
fn arrival_at(
    route_step: u32,
    path: &Path,
    request: &ActiveRequest,
    reservations: &Reservations,
) -> Option<Arrival> {
    if !path.ends_in_arrival() {
        return None;
    }
    let end = path.route.last();
    let is_beside_target = route_step + 1 == end.step
        && !end.is_portal
        && reservations.holders.get(&end.coord).is_some_and(|&holder| request.chases(holder));
    if is_beside_target {
        Some(Arrival::BesideOthers)
    } else if route_step == end.step {
        Some(Arrival::AtEnd)
    } else {
        None
    }
}
