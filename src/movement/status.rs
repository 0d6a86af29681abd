//! Works out what each agent is doing, from what planning, steering, avoidance and stepping remember.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::avoidance::crowd::Crowd;
use super::avoidance::state::AvoidanceState;
use super::doors::DoorState;
use super::steering::components::Steering;
use super::steering::state::Motion;
use super::stepping::components::Stepping;
use super::stepping::state::{StepState, TurnOutcome};
use super::sub_ticks::SubTicks;
use crate::grid::Grid;
use crate::map::by_grid::{AssignedGrid, ByGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::planning::agents_in_walls::WallState;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::status::{NavActivity, NavStatus};
use crate::quick_pass::{Quick, QuickPass};

#[derive(QueryData)]
pub(crate) struct Observed {
    entity: Entity,
    request: Option<&'static ActiveRequest>,
    path: Option<Ref<'static, Path>>,
    update: Option<&'static PathUpdate>,
    wall_state: &'static WallState,
    assigned: Option<&'static AssignedGrid>,
    doors: Option<&'static DoorState>,
    steered: Option<(&'static Steering, &'static Motion)>,
    avoidance: Option<&'static AvoidanceState>,
    stepping: Option<(&'static Stepping, &'static StepState)>,
}

type MayWalkOn = (With<Path>, With<Steering>, Without<Stepping>);
type NeverWalksOn = Or<(Without<Path>, Without<PathUpdate>, Without<Steering>, With<Stepping>)>;
type Agents<'w, 's> = (
    Query<'w, 's, (Entity, &'static NavStatus, &'static PathUpdate), MayWalkOn>,
    Query<'w, 's, (&'static mut NavStatus, Observed)>,
    Query<'w, 's, (&'static mut NavStatus, Observed), NeverWalksOn>,
);

pub(crate) fn update_statuses(
    mut agents: ParamSet<Agents>,
    states: GridStates<(&'static Snapshot, &'static Crowd)>,
    ticks: Single<&SubTicks>,
    mut pass: Local<QuickPass>,
) {
    let states = states.read();
    let has_time_passed = ticks.whole_seconds() != 0.0;
    pass.run(&mut agents.p0(), |(entity, status, update)| {
        if update.walks_on && matches!(status.activity, NavActivity::Walking) {
            Quick::Done
        } else {
            Quick::Left(entity)
        }
    });
    let mut any = agents.p1();
    for entity in pass.take_left() {
        if let Ok((status, agent)) = any.get_mut(entity) {
            update_status(status, &agent, &states, has_time_passed);
        }
    }
    for (status, agent) in &mut agents.p2() {
        update_status(status, &agent, &states, has_time_passed);
    }
}

#[inline(always)]
fn update_status(
    mut status: Mut<NavStatus>,
    agent: &ObservedItem,
    states: &ByGrid<(&Snapshot, &Crowd)>,
    has_time_passed: bool,
) {
    if let Some(path) = agent.path.as_ref().filter(|path| path.is_changed())
        && status.last_repath != Some(path.cause)
    {
        status.last_repath = Some(path.cause);
    }
    // Giving up has reset what the status is worked out from, and the failure has yet to read the blocker.
    if agent.update.is_some_and(|update| update.is_stuck) {
        return;
    }
    let activity = match states.get(agent.assigned) {
        None if agent.request.is_some() => NavActivity::WaitingForMap,
        None => NavActivity::Idle,
        Some(&(snapshot, crowd)) => match agent.interruption(snapshot.grid()) {
            Some(interruption) => interruption,
            None if has_time_passed => agent.progress(crowd),
            None => while_time_stands(status.activity),
        },
    };
    if status.activity != activity {
        status.activity = activity;
    }
    let is_held_up =
        agent.steered.is_some_and(|(_, motion)| motion.stuck_timer.seconds_trying() > 0.0);
    let status = status.bypass_change_detection();
    match activity {
        NavActivity::Queueing(Some(other))
        | NavActivity::Blocked(Some(other))
        | NavActivity::GivingWay(other) => {
            status.last_blocker = Some(other);
        }
        _ if agent.request.is_none() || (activity == NavActivity::Walking && !is_held_up) => {
            status.last_blocker = None
        }
        _ => {}
    }
}

/// While no time passes nobody tries to move, so an agent that was held up still is.
fn while_time_stands(old: NavActivity) -> NavActivity {
    match old {
        NavActivity::Standing
        | NavActivity::Queueing(_)
        | NavActivity::Blocked(_)
        | NavActivity::GivingWay(_) => old,
        _ => NavActivity::Walking,
    }
}

impl ObservedItem<'_, '_> {
    /// What keeps the agent from following a path at all, if anything does.
    fn interruption(&self, grid: &Grid) -> Option<NavActivity> {
        let is_paused = match (self.stepping, self.steered) {
            (Some((stepping, _)), _) => {
                stepping.is_paused() || stepping.rate().is_nan() || stepping.rate() <= 0.0
            }
            (None, Some((steering, motion))) => {
                let is_physics_paused = motion.physics_step.is_some_and(|step| step.rate == 0.0);
                steering.paused
                    || !steering.is_valid()
                    || steering.speed == 0.0
                    || is_physics_paused
            }
            (None, None) => false,
        };
        let has_mover = self.steered.is_some() || self.stepping.is_some();
        let motion = self.steered.map(|(_, motion)| motion);
        Some(if self.wall_state.is_trapped() {
            NavActivity::Trapped
        } else if is_paused {
            NavActivity::Paused
        } else if let Some(door) = self.doors.and_then(DoorState::awaited_door) {
            NavActivity::AtDoor(grid.layout.cell(door))
        } else if has_mover
            && (self.wall_state.is_in_wall() || motion.is_some_and(|motion| motion.is_leaving_wall))
        {
            NavActivity::LeavingWall
        } else if self.request.is_none() {
            self.gives_way_to().map_or(NavActivity::Idle, NavActivity::GivingWay)
        } else if grid.is_empty() {
            NavActivity::WaitingForMap
        } else if self.path.is_none() {
            NavActivity::WaitingForSearch
        } else if !has_mover {
            NavActivity::NotSteered
        } else if motion.is_some_and(Motion::is_at_portal) {
            NavActivity::AtPortal
        } else if let Some(doors) = self.doors.filter(|doors| doors.awaited_step.is_some()) {
            NavActivity::Queueing(doors.agent_ahead)
        } else {
            return None;
        })
    }

    fn gives_way_to(&self) -> Option<Entity> {
        match self.stepping {
            Some((_, state)) => match state.last_turn {
                TurnOutcome::PushedBy(other) if state.is_stepping() => Some(other),
                _ => None,
            },
            None => self.avoidance.and_then(|state| state.retreats_for().or(state.yields_to())),
        }
    }

    /// How an agent that follows a path gets on.
    fn progress(&self, crowd: &Crowd) -> NavActivity {
        let is_waiting = self.request.is_some_and(ActiveRequest::awaits_path);
        let at_rest =
            if is_waiting { NavActivity::WaitingForSearch } else { NavActivity::Standing };
        if let Some((stepping, state)) = self.stepping {
            return match state.last_turn {
                TurnOutcome::PushedBy(other) if state.is_stepping() => {
                    NavActivity::GivingWay(other)
                }
                _ if state.is_stepping() => NavActivity::Walking,
                TurnOutcome::HeldUp { by, is_deadlocked: true } => NavActivity::Blocked(by),
                TurnOutcome::HeldUp { by, .. } => NavActivity::Queueing(by),
                _ if self.is_at_end()
                    && self.path.as_ref().is_some_and(|path| path.ends_in_arrival()) =>
                {
                    NavActivity::Walking
                }
                _ if is_waiting || stepping.is_on_command() || self.is_at_end() => at_rest,
                // Another is still stepping into the cell that it wants.
                _ => NavActivity::Queueing(None),
            };
        }
        let Some((_, motion)) = self.steered else { return NavActivity::NotSteered };
        let timer = &motion.stuck_timer;
        let ahead = || crowd.body_ahead(self.entity, self.avoidance?, motion.intended);
        if self.avoidance.is_some_and(AvoidanceState::waits_at_signal) {
            NavActivity::Queueing(ahead())
        } else if motion.intended == Vec2::ZERO
            && self.avoidance.and_then(AvoidanceState::retreats_for).is_none()
        {
            at_rest
        } else if !timer.is_held_up {
            NavActivity::Walking
        } else if let Some(other) = self.gives_way_to() {
            NavActivity::GivingWay(other)
        } else if timer.is_queueing {
            NavActivity::Queueing(ahead())
        } else {
            NavActivity::Blocked(ahead())
        }
    }

    fn is_at_end(&self) -> bool {
        let proposed = self.update.and_then(|update| update.cursor);
        self.path.as_ref().is_some_and(|path| {
            path.step_at(proposed.unwrap_or(path.cursor())) == path.route.last().step
        })
    }
}
