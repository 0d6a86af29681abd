//! Notices new requests, map edits and goals that move, and queues the agents that need a search.

use std::sync::Arc;

use bevy::ecs::query::{QueryData, QueryItem};
use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::moving_goals::{check_after_goals_moved, check_other_goals, goal_movement};
use super::queue::SearchQueue;
use super::repath::{adapt_to_inputs, check_after_edits};
use super::state::Repath;
use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::changes::Changes;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::planning::fields::ActiveField;
use crate::planning::goal_tracker::GoalTracker;
use crate::planning::inputs::{AgentInputs, PathSmoothing, PlanInputs};
use crate::planning::path::Path;
use crate::planning::positions::Positions;
use crate::planning::pursuit::Pursuers;
use crate::planning::repath_cause::RepathCause;
use crate::planning::stats::NavStats;
use crate::quick_pass::{Quick, QuickPass};
use crate::request::path_request::{Goal, PathRequest, RequestProgress};
use crate::spawn_order::{Postponed, SpawnOrder};

/// The components from which an agent's [`PlanInputs`] are made.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Requester {
    entity: Entity,
    order: &'static SpawnOrder,
    request: &'static mut PathRequest,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
    smoothing: Option<&'static PathSmoothing>,
    assigned: Option<&'static AssignedGrid>,
}

type Agent = (Requester, &'static mut ActiveRequest, Option<&'static mut Path>);

/// One grid, as intake sees it in a tick.
struct GridIntake<'a> {
    grid: &'a Grid,
    tick: u64,
    is_same_place: bool,
    /// `None` if nothing has changed.
    edits: Option<&'a Changes>,
    snapshot: &'a Snapshot,
    tracker: &'a GoalTracker,
    queue: &'a mut SearchQueue,
    pursuers: &'a mut Pursuers,
}

impl<'a> GridIntake<'a> {
    fn begin(
        snapshot: &'a Snapshot,
        tracker: &'a GoalTracker,
        queue: &'a mut SearchQueue,
        pursuers: &'a mut Pursuers,
    ) -> Self {
        let grid = &**snapshot.grid();
        let changes = snapshot.changes();
        if changes.is_new_map || grid.is_empty() {
            queue.clear();
        }
        Self {
            grid,
            tick: snapshot.tick(),
            is_same_place: !changes.is_new_map && changes.moved.is_none(),
            edits: (!changes.is_empty()).then_some(changes),
            snapshot,
            tracker,
            queue,
            pursuers,
        }
    }
}

pub(crate) fn queue_searches(
    mut agents: Query<Agent>,
    fields: Query<&ActiveField>,
    positions: Positions,
    mut states: GridStates<(
        &'static Snapshot,
        &'static GoalTracker,
        &'static mut SearchQueue,
        &'static mut Pursuers,
    )>,
    mut stats: ResMut<NavStats>,
    (mut pass, mut newcomers): (Local<QuickPass>, Local<Postponed<Entity>>),
    mut commands: Commands,
) {
    let mut states = states.write().map(|_, (snapshot, tracker, queue, pursuers)| {
        GridIntake::begin(snapshot, tracker, queue.into_inner(), pursuers.into_inner())
    });
    let mut pending = pass.run(
        &mut agents,
        #[inline(always)]
        |agent| match states.get(agent.0.assigned) {
            Some(state) if state.is_same_place => {
                check_quickly(agent, state.grid, state.edits, state.tick)
            }
            Some(_) => Quick::Left(agent.0.entity),
            None => Quick::Done,
        },
    );
    for entity in pass.take_left() {
        let Ok((mut agent, mut active, mut path)) = agents.get_mut(entity) else { continue };
        let Some(&mut GridIntake {
            grid, snapshot, tracker, ref mut queue, ref mut pursuers, ..
        }) = states.get_mut(agent.assigned)
        else {
            continue;
        };
        let changes = snapshot.changes();
        let has_changes = !changes.is_empty();
        let active = active.bypass_change_detection();
        // A request that is new, or was disabled, has missed edits.
        let was_away = std::mem::replace(&mut active.tick, snapshot.tick()) + 1 != snapshot.tick();
        let has_own_path = path.as_ref().is_some_and(|path| is_own(path, active));
        active.is_path_unchecked = false;
        let starts_over = changes.is_new_map || was_away || active.inputs.is_none();
        let has_lost_map = changes.is_new_map && has_own_path;
        if starts_over {
            *active = ActiveRequest { tick: active.tick, grid: grid.owner, ..default() };
        }
        let mut path = path.as_mut().map(Mut::bypass_change_detection);
        if (starts_over || !has_own_path) && path.take().is_some() {
            commands.entity(agent.entity).try_remove::<Path>();
        }
        let may_retry = snapshot.tick() >= active.retry_tick || has_changes;
        if path.is_none() && active.state.purpose() != Repath::Required && may_retry {
            active.reroute(Repath::Required, RepathCause::MapChanged);
        }
        let field = agent.followed_field(active, &fields).filter(|field| field.grid == grid.owner);
        agent.update_inputs(active, path.as_deref_mut(), field, grid, &positions);
        if has_lost_map {
            active.cause = RepathCause::MapChanged;
        }
        if let (Some(path), Some(inputs)) = (path, &active.inputs) {
            let mut repath = Repath::NotNeeded;
            if has_changes {
                repath = check_after_edits(path, inputs, grid, changes, active.state.needed());
            }
            let cause = if repath == Repath::Required {
                RepathCause::MapChanged
            } else {
                RepathCause::GoalMoved
            };
            if inputs.has_moving_goal && path.is_for_current_request {
                if !path.approach.keeps_up {
                    let movement = goal_movement(path, inputs, field, grid, &positions);
                    if check_after_goals_moved(path, inputs, &movement) == Repath::Required {
                        repath = Repath::Required;
                        active.detour.forget_ends();
                    }
                }
                if let Some(tracked) = &mut active.tracked_goals {
                    repath = repath.max(check_other_goals(path, inputs, grid, tracker, tracked));
                }
            }
            active.reroute(repath, cause);
        }
        if active.inputs().is_some_and(|inputs| inputs.has_moving_goal && inputs.field.is_none()) {
            pursuers.push(entity);
        }
        if active.detour.drop_lapsed(grid, &positions) {
            active.plan_again(RepathCause::OtherAgents);
        }
        let is_field_current = field.map(|field| |tick| field.is_current_as_of(tick));
        active.is_field_behind =
            is_field_current.is_some_and(|is_current| !is_current(snapshot.tick()));
        active.state.wait_for_field(snapshot.tick(), is_field_current);
        if active.queued.is_some() {
            queue.push(agent.entity, active);
        } else if active.needs_queueing() {
            newcomers.push(*agent.order, agent.entity);
        }
        pending += usize::from(active.is_pending());
    }
    stats.queued = pending;
    for entity in newcomers.drain() {
        if let Ok((agent, mut active, _)) = agents.get_mut(entity)
            && let Some(state) = states.get_mut(agent.assigned)
        {
            state.queue.push(entity, &mut active);
        }
    }
}

/// Deals with an agent for which nothing calls for a new search. Those that wait for one are counted.
#[inline(always)]
fn check_quickly(
    (agent, mut active, mut path): QueryItem<Agent>,
    grid: &Grid,
    edits: Option<&Changes>,
    tick: u64,
) -> Quick {
    let active = active.bypass_change_detection();
    let has_or_awaits_path =
        path.as_ref().map_or_else(|| active.awaits_path(), |path| is_own(path, active));
    if !has_or_awaits_path || active.tick + 1 != tick || !agent.is_up_to_date(active) {
        return Quick::Left(agent.entity);
    }
    if let Some(changes) = edits
        && let Some(path) = &mut path
        && let Some(inputs) = &active.inputs
    {
        let path = path.bypass_change_detection();
        let repath = check_after_edits(path, inputs, grid, changes, active.state.needed());
        if repath != Repath::NotNeeded {
            active.reroute(repath, RepathCause::MapChanged);
            return Quick::Left(agent.entity);
        }
    }
    active.tick = tick;
    active.is_path_unchecked = false;
    if active.is_pending() { Quick::Counted } else { Quick::Done }
}

/// Whether a path is the one that the plugin has delivered, and not one that the game has put in its place.
#[inline(always)]
fn is_own(path: &Mut<Path>, active: &ActiveRequest) -> bool {
    !path.is_changed() || (active.is_path_unchecked && path.tick == active.path_tick)
}

impl RequesterItem<'_, '_> {
    #[inline(always)]
    fn agent_inputs(&self) -> AgentInputs<'_> {
        AgentInputs {
            body: self.body.copied().unwrap_or_default(),
            profile: self.profile.filter(|profile| !profile.is_default()),
            smoothing: self.smoothing.map_or_else(default, |smoothing| smoothing.0),
        }
    }

    /// Whether nothing but an edit could call for a search that is not queued yet.
    #[inline(always)]
    fn is_up_to_date(&self, active: &ActiveRequest) -> bool {
        let Some(inputs) = active.inputs() else { return false };
        !active.needs_queueing()
            && !active.detour.has_blockers()
            && !self.request.is_changed()
            && !inputs.has_moving_goal
            && inputs.is_for(self.agent_inputs())
    }

    /// The flow field that the request follows. A movement range is none.
    #[inline]
    fn followed_field<'a>(
        &self,
        active: &ActiveRequest,
        fields: &'a Query<&ActiveField>,
    ) -> Option<&'a ActiveField> {
        // Most requests need not be read, which saves a cache miss for each agent.
        if !self.request.is_changed() && active.inputs().is_some_and(|old| !old.has_moving_goal) {
            return None;
        }
        let Goal::Field(holder) = self.request.goal else { return None };
        let field = fields.get(holder).ok()?;
        (!field.inputs.as_ref()?.request.is_range).then_some(field)
    }

    /// Notices a new request, body, profile or field, and asks for a path that suits it.
    #[inline]
    fn update_inputs(
        &mut self,
        active: &mut ActiveRequest,
        path: Option<&mut Path>,
        field: Option<&ActiveField>,
        grid: &Grid,
        positions: &Positions,
    ) {
        let field = field.and_then(|field| field.inputs.as_ref());
        let is_changed = self.request.is_changed();
        if is_changed || active.inputs.is_none() {
            active.priority = self.request.priority;
        }
        let same_request =
            active.inputs().filter(|old| !is_changed || old.request.asks_same_as(&self.request));
        // The same has been asked again, which takes over the progress of the request before.
        if let Some(old) = same_request
            && is_changed
        {
            self.request.bypass_change_detection().progress =
                RequestProgress { passed: active.passed as u32, ..old.request.progress.clone() };
        }
        if let Some(old) = same_request
            && old.is_for(self.agent_inputs())
            && old.field.as_ref().map(Arc::as_ptr) == field.map(Arc::as_ptr)
        {
            if is_changed {
                self.request.bypass_change_detection().progress.asked_on = Some(old.floor);
            }
            return;
        }
        let floor = same_request
            .map(|old| old.floor)
            .or(self.request.progress.asked_on)
            .or(self.floor.map(|floor| floor.0))
            .unwrap_or(0);
        self.request.bypass_change_detection().progress.asked_on = Some(floor);
        positions.pin(grid, self.request.bypass_change_detection());
        let inputs = PlanInputs::new(&self.request, field, self.agent_inputs(), floor);
        let mut path = path.zip(active.inputs()).map(|(path, old)| {
            adapt_to_inputs(path, old, &inputs, grid);
            path
        });
        if !active.replace_inputs(inputs)
            && let Some(path) = &mut path
        {
            path.shared_checkpoints = 0;
            path.mark_stale();
        }
        self.request.bypass_change_detection().progress.passed = active.passed as u32;
    }
}
