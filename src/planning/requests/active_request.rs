//! The plugin's record of one `PathRequest`: its inputs, its state, and the checkpoints passed.

use std::sync::Arc;

use bevy::prelude::*;

use super::detour::{Blocker, Delay, Detour, TakenCells};
use super::queue_entry::QueueEntry;
use super::state::{Repath, RequestState};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::agents_in_walls::WallState;
use crate::planning::events::grid_of;
use crate::planning::events::{CheckpointReached, announce};
use crate::planning::goal_tracker::TrackedGoals;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::cursor::{Cursor, PathUpdate};
use crate::planning::path::{Path, Purpose, RouteChange};
use crate::planning::pursuit::TrackedTarget;
use crate::planning::repath_cause::RepathCause;
use crate::planning::status::NavStatus;
use crate::request::path_request::PathRequest;
use crate::request::place::Location;

/// Comes and goes with a [`PathRequest`].
#[derive(Component, Debug, Default)]
#[require(PathUpdate, WallState, NavStatus)]
pub(crate) struct ActiveRequest {
    /// `None` until intake has seen the request.
    pub(in crate::planning) inputs: Option<PlanInputs>,
    pub(super) state: RequestState,
    /// The owner of the grid on which intake has seen it.
    pub(super) grid: Option<Entity>,
    pub(super) queued: Option<QueueEntry>,
    pub(super) priority: i32,
    /// Present from the first search of a request that chooses among entities.
    pub(super) tracked_goals: Option<Box<TrackedGoals>>,
    /// How many of the request's points, or of the cells of its route, the agent has passed.
    pub(super) passed: usize,
    /// The checkpoints before this waypoint of the present path have been announced.
    pub(super) announced_to: usize,
    pub(super) detour: Detour,
    /// Why the next path is needed.
    pub(super) route_change: RouteChange,
    /// The same, as a game is told it.
    pub(super) cause: RepathCause,
    /// The [`Path::tick`] of the path that was last delivered. The game may have put another in its place.
    pub(super) path_tick: u64,
    /// Whether that path has come since intake last ran, and so has not been compared with the goals.
    pub(super) is_path_unchecked: bool,
    /// Whether that path was planned on inputs that had changed by the time it came.
    pub(super) was_path_superseded: bool,
    /// Whether the flow field that the request follows has yet to catch up with its goals or the map.
    pub(super) is_field_behind: bool,
    /// Present once a path has led to an entity.
    pub(in crate::planning) tracked_target: Option<Box<TrackedTarget>>,
    /// Present while the agent marches with a group.
    pub(crate) march: Option<Box<March>>,
    /// A follower that has no path waits for this tick, or an edit, before it tries again.
    pub(super) retry_tick: u64,
    /// The last tick in which intake saw the request.
    pub(super) tick: u64,
}

/// How a group wants one of its members to go.
#[derive(Debug, Default)]
pub(crate) struct March {
    /// Where paths lead for now, in place of the goal. It is dropped if there is no way there.
    pub(crate) via: Option<Location>,
    /// In world units a second.
    pub(crate) speed_limit: Option<f32>,
}

impl ActiveRequest {
    pub(crate) fn speed_limit(&self) -> f32 {
        self.march.as_ref().and_then(|march| march.speed_limit).unwrap_or(f32::INFINITY)
    }

    pub(crate) fn via(&self) -> Option<Location> {
        self.march.as_ref()?.via
    }

    pub(crate) fn set_via(&mut self, via: Option<Location>) {
        self.march.get_or_insert_default().via = via;
        self.replan_for_target();
    }

    pub(crate) fn leave_group(&mut self) {
        if self.march.take().is_some_and(|march| march.via.is_some()) {
            self.replan_for_target();
        }
    }

    /// Whether the agent's path is to be replaced, and not merely looked at for a shortcut.
    pub(crate) fn awaits_path(&self) -> bool {
        self.state.purpose() == Repath::Required
    }

    /// Asks for a path, because the present one leads to the wrong place.
    pub(in crate::planning) fn replan_for_target(&mut self) {
        self.detour.forget_ends();
        self.state.restart_search();
        self.reroute(Repath::Required, RepathCause::GoalMoved);
    }

    /// Stops a follower where it is, until its leader moves on.
    pub(crate) fn rest(&mut self) {
        if let Some(tracked_target) = &mut self.tracked_target {
            tracked_target.rest();
        }
    }

    pub(crate) fn inputs(&self) -> Option<&PlanInputs> {
        self.inputs.as_ref()
    }

    /// Whether a search is needed or running.
    pub(crate) fn is_pending(&self) -> bool {
        self.state.is_pending()
    }

    /// Whether `entity` is one of the request's goals.
    pub(crate) fn chases(&self, entity: Entity) -> bool {
        self.inputs().is_some_and(|inputs| inputs.resolved.goals().contains(&entity.into()))
    }

    /// Asks for a search, which the next intake queues.
    pub(crate) fn repath(&mut self, repath: Repath, cause: RepathCause) {
        if repath == Repath::Required {
            self.cause = cause;
        }
        self.state.request(repath);
    }

    /// As [`Self::repath`], when the cause is the map or a goal, and not the agents.
    pub(super) fn reroute(&mut self, repath: Repath, cause: RepathCause) {
        if repath == Repath::Required {
            self.route_change = self.route_change.max(RouteChange::MapOrGoal);
        }
        self.repath(repath, cause);
    }

    /// Asks for a path, and for that cancels a search that began on other terms.
    pub(crate) fn plan_again(&mut self, cause: RepathCause) {
        self.state.restart_search();
        self.repath(Repath::Required, cause);
    }

    pub(crate) fn follows_outdated_field(&self) -> bool {
        self.is_field_behind
    }

    /// Whether the map or a goal may have changed in a way that the path does not allow for.
    pub(crate) fn may_have_outdated(&self, path: &Path) -> bool {
        let has_moving_goal = self.inputs().is_some_and(|inputs| inputs.has_moving_goal);
        path.is_stale()
            || path.goal_has_moved
            || self.is_field_behind
            || (self.is_path_unchecked && has_moving_goal)
    }

    /// Takes on new inputs. Returns whether the checkpoints that have been passed still count.
    pub(super) fn replace_inputs(&mut self, inputs: PlanInputs) -> bool {
        let new = &inputs.request;
        let old = self.inputs.as_ref().map(|old| &old.request);
        let passed = self.passed;
        self.cause = RepathCause::AgentChanged;
        if old.is_none_or(|old| !old.asks_same_as(new)) {
            self.cause = RepathCause::NewRequest;
            let carries_on = old.is_some_and(|old| old.shared_checkpoints(new) >= passed);
            if new.progress.passed > 0 || !carries_on {
                self.passed = new.progress.passed as usize;
            }
        }
        if old.is_none_or(|old| !old.has_same_goals(new)) {
            self.route_change = RouteChange::NewGoal;
            self.detour.forget_ends();
            self.tracked_goals = None;
            self.tracked_target = None;
            self.march = None;
        }
        self.route_change = self.route_change.max(RouteChange::MapOrGoal);
        self.inputs = Some(inputs);
        self.state.change_inputs();
        self.passed == passed
    }

    /// Asks for a path round these bodies too, unless it is much longer than the `delay` has been. Returns
    /// whether that is a new question.
    pub(crate) fn propose_detour(&mut self, blockers: Vec<Blocker>, delay: Delay) -> bool {
        let is_new = self.detour.propose(blockers, delay);
        if is_new {
            self.repath(Repath::Required, RepathCause::OtherAgents);
        }
        is_new
    }

    /// Whether every place in range has proved to be taken.
    pub(crate) fn has_no_free_end(&self) -> bool {
        self.detour.has_no_free_end()
    }

    /// Whether the request's paths already allow for a body that stands on this cell.
    pub(crate) fn knows_of_body_on(&self, coord: LatticeCoord) -> bool {
        self.detour.knows_of_body_on(coord)
    }

    /// Asks for a path that ends on none of these cells. Returns false if there has proved to be none.
    pub(crate) fn avoid_ends(&mut self, cells: TakenCells) -> bool {
        let may_help = self.detour.avoid_ends(cells);
        if may_help {
            self.plan_again(RepathCause::OtherAgents);
        }
        may_help
    }

    /// Whether a search has yet to answer either of those.
    pub(crate) fn awaits_detour(&self) -> bool {
        self.detour.is_undecided()
    }

    /// Announces each checkpoint behind `cursor`, once.
    pub(crate) fn pass_checkpoints(
        &mut self,
        entity: Entity,
        path: &Path,
        cursor: Cursor,
        commands: &mut Commands,
    ) {
        let count = path.checkpoints_in(self.announced_to..cursor.next);
        self.announced_to = self.announced_to.max(cursor.next);
        let Some(inputs) = &self.inputs else { return };
        if count == 0 {
            return;
        }
        for _ in 0..count {
            let index = self.passed % inputs.request.goals().len().max(1);
            if index >= path.shared_checkpoints {
                return;
            }
            self.passed = index + 1;
            commands.queue(announce_checkpoint(entity, inputs.request.clone(), index));
            // A running search would lead back to the checkpoint.
            self.state.restart_search();
        }
        if path.purpose == Purpose::Patrol
            && path.checkpoints_in(cursor.next..path.last_index() + 1) <= 1
        {
            self.reroute(Repath::Required, RepathCause::GoalMoved);
        }
    }
}

/// Records a checkpoint in the request and sends its event, unless the game has replaced the request.
pub(super) fn announce_checkpoint(
    entity: Entity,
    request: Arc<PathRequest>,
    index: usize,
) -> impl Command {
    move |world: &mut World| {
        if let Some(mut current) = world.get_mut::<PathRequest>(entity)
            && current.asks_same_as(&request)
        {
            current.bypass_change_detection().progress.passed = index as u32 + 1;
            let grid = grid_of(world, entity);
            announce(world, CheckpointReached { entity, grid, index });
        }
    }
}
