//! The queues of agents that need a search, and the workers that serve them.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::{ActiveRequest, Repath};
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::{GridWatch, NavGrid};
use crate::planning::tasks::background::Background;
use crate::planning::tasks::path_worker::Worker;

/// Bounds the main thread's work of sending jobs out and taking paths in, for each tick.
pub(crate) const MAX_JOBS_A_TICK: usize = 1024;
pub(crate) const MIN_BATCH: usize = 64;

/// The two queues, in the order of [`ActiveRequest::is_queued`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum QueueKind {
    Paths,
    Shortcuts,
}

/// First come, first served. An entry may be out of date: the order decides when its turn comes.
#[derive(Default)]
pub(crate) struct Queues(pub(crate) [VecDeque<Entity>; 2]);

impl Queues {
    /// The line that an order should stand in and does not, which it is then marked as standing in.
    fn claim(&mut self, order: &mut ActiveRequest) -> Option<&mut VecDeque<Entity>> {
        let line = match order.need {
            Repath::Nothing => return None,
            Repath::Shortcut => QueueKind::Shortcuts,
            Repath::Path => QueueKind::Paths,
        } as usize;
        (order.is_ready() && !std::mem::replace(&mut order.is_queued[line], true))
            .then(|| &mut self.0[line])
    }

    pub(crate) fn join(&mut self, entity: Entity, order: &mut ActiveRequest) {
        if let Some(line) = self.claim(order) {
            line.push_back(entity);
        }
    }

    /// For an order whose turn had come, but was not served.
    pub(crate) fn rejoin(&mut self, entity: Entity, order: &mut ActiveRequest) {
        if let Some(line) = self.claim(order) {
            line.push_front(entity);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(VecDeque::len).sum()
    }

    pub(crate) fn clear(&mut self) {
        self.0.iter_mut().for_each(VecDeque::clear);
    }
}

#[derive(Resource)]
pub(crate) struct Planner {
    pub(crate) watch: GridWatch,
    /// Since the last tick.
    pub(crate) changes: Changes,
    pub(crate) tick: u64,
    pub(crate) queues: Queues,
    pub(crate) workers: Vec<Background<Worker>>,
    /// Follows what a worker gets through in its budget, so that few jobs come back undone.
    pub(crate) batch_size: usize,
}

impl Default for Planner {
    fn default() -> Self {
        Self {
            watch: default(),
            changes: default(),
            tick: 0,
            queues: default(),
            workers: Vec::new(),
            batch_size: MAX_JOBS_A_TICK,
        }
    }
}

impl Planner {
    /// Whether agents are waiting for whom this tick had no room.
    pub(crate) fn is_behind(&self) -> bool {
        !self.queues.0[QueueKind::Paths as usize].is_empty()
    }

    pub(crate) fn has_news(&self) -> bool {
        !self.changes.is_empty()
    }

    pub(crate) fn is_on_new_map(&self) -> bool {
        self.changes.is_new_map
    }

    /// The grid as of this tick's planning, which every path has been checked against.
    pub(crate) fn grid(&self) -> &Arc<Grid> {
        &self.watch.snapshot
    }
}

/// Begins a tick's planning with a snapshot of the grid.
pub(crate) fn take_snapshot(grid: Res<NavGrid>, mut planner: ResMut<Planner>) {
    planner.tick += 1;
    planner.changes = planner.watch.catch_up(&grid, grid.is_changed());
    if planner.changes.is_new_map || grid.is_empty() {
        planner.queues.clear();
    }
}
