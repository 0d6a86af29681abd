//! The plugin's record of one `PathRequest`: its inputs, its state, and the checkpoints passed.

use std::sync::Arc;

use bevy::prelude::*;

use super::queue_entry::QueueEntry;
use super::state::{Repath, RequestState};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::events::{CheckpointReached, announce};
use crate::planning::goal_tracker::TrackedGoals;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::path::cursor::{Cursor, PathUpdate};
use crate::request::path_request::PathRequest;

/// The most cells that a path goes round on account of other agents. The oldest are forgotten.
const MAX_DETOUR: usize = 256;

/// Comes and goes with a [`PathRequest`].
#[derive(Component, Debug, Default)]
#[require(PathUpdate)]
pub(crate) struct ActiveRequest {
    /// `None` until intake has seen the request.
    pub(super) inputs: Option<PlanInputs>,
    pub(super) state: RequestState,
    pub(super) queued: Option<QueueEntry>,
    pub(super) priority: i32,
    /// Present from the first search of a request that chooses among entities.
    pub(super) tracked_goals: Option<Box<TrackedGoals>>,
    /// How many of the request's points, or of the cells of its route, the agent has passed.
    pub(super) passed: usize,
    /// The checkpoints before this waypoint of the present path have been announced.
    pub(super) announced_to: usize,
    /// Cells where other agents are in the way, which its paths go round.
    pub(super) detour: Vec<LatticeCoord>,
}

impl ActiveRequest {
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
    pub(crate) fn repath(&mut self, repath: Repath) {
        self.state.request(repath);
    }

    pub(super) fn replace_inputs(&mut self, inputs: PlanInputs) {
        let old = self.inputs.as_ref();
        // A path for other checkpoints would announce the wrong ones.
        let is_old_path_safe =
            old.is_some_and(|old| old.has_same_walls(&inputs)) && !inputs.request.has_checkpoints();
        if old.is_none_or(|old| !old.request.asks_same_as(&inputs.request)) {
            self.passed = inputs.request.progress.passed as usize;
            self.detour = Vec::new();
            self.tracked_goals = None;
        }
        self.inputs = Some(inputs);
        self.state.change_inputs(is_old_path_safe);
    }

    /// Asks for a path round cells where other agents stand, and round those named before that are
    /// still taken. Returns whether any is new.
    pub(crate) fn detour_round(
        &mut self,
        cells: impl Iterator<Item = LatticeCoord>,
        is_taken: impl Fn(LatticeCoord) -> bool,
    ) -> bool {
        self.detour.retain(|&coord| is_taken(coord));
        let known = self.detour.len();
        for coord in cells {
            if !self.detour.contains(&coord) {
                self.detour.push(coord);
            }
        }
        let has_new_cells = self.detour.len() > known;
        if has_new_cells {
            self.repath(Repath::Required);
        }
        self.detour.drain(..self.detour.len().saturating_sub(MAX_DETOUR));
        has_new_cells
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
        if count == 0 || !path.is_for_current_request {
            return;
        }
        for _ in 0..count {
            let index = self.passed % inputs.request.goals().len().max(1);
            self.passed = index + 1;
            commands.queue(announce_checkpoint(entity, inputs.request.clone(), index));
        }
        // A running search would lead back to the checkpoint.
        self.state.restart_search();
        if path.is_patrol && path.checkpoints_in(cursor.next..path.last_index() + 1) <= 1 {
            self.repath(Repath::Required);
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
            announce(world, CheckpointReached { entity, index });
        }
    }
}
