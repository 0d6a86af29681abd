//! Brings the grid of a job's class and its index up to date, before the job searches it.

use std::sync::Arc;

use crate::grid::Grid;
use crate::grid::agent::agent_class::ClassRef;
use crate::grid::class::builder::ClassGridBuilder;
use crate::grid::class::cache::Lookup;
use crate::grid::class::class_grid::ClassGrid;
use crate::search::index_builder::{BuildStatus, IndexBuilder};

/// The work between looks at the budget.
const SLICE: u64 = 4_000;

/// A longer repair of a class's index is left to the background, and jobs do not wait for it.
const MAX_REPAIR_WORK: u64 = 20_000;

/// The most unfinished builders that a worker keeps, and the most finished grids from earlier ticks.
const MAX_KEPT: usize = 8;

/// What a job has of its class's grid.
#[derive(Debug, Clone, Default)]
pub(crate) enum JobClass {
    /// The job goes by the step rule.
    #[default]
    Unavailable,
    /// The grid must first be derived for the job's snapshot, from that of another if there is one.
    Outdated(Option<Arc<ClassGrid>>),
    Current(Arc<ClassGrid>),
}

impl JobClass {
    pub(crate) fn new(lookup: Lookup, map: &Grid) -> Self {
        match lookup {
            Lookup::Found(grid) if grid.is_current_for(map) => Self::Current(grid),
            Lookup::Found(grid) => Self::Outdated(Some(grid)),
            Lookup::Missing => Self::Outdated(None),
            Lookup::NoRoom => Self::Unavailable,
        }
    }

    pub(crate) fn grid(&self) -> Option<&ClassGrid> {
        if let Self::Current(grid) = self { Some(grid) } else { None }
    }
}

/// The class grids that one worker is deriving. Its jobs share them, so each is derived once.
///
/// Workers share none: which of two had done the work would depend on timing, and so would their budgets.
#[derive(Default)]
pub(crate) struct ClassBuilders {
    /// The most recently used last.
    under_way: Vec<ClassGridBuilder>,
    finished: Vec<Arc<ClassGrid>>,
    /// How many of `finished` have been handed to the main thread.
    reported: usize,
}

impl ClassBuilders {
    /// Does a slice towards making `state` current. Returns the work, or `None` if none is needed.
    pub(crate) fn advance(
        &mut self,
        state: &mut JobClass,
        class: ClassRef,
        map: &Grid,
    ) -> Option<u64> {
        let JobClass::Outdated(previous) = state else { return None };
        let mut of_class = self.finished.iter().rev().filter(|grid| grid.class() == class);
        if let Some(current) = of_class.clone().find(|grid| grid.is_current_for(map)) {
            *state = JobClass::Current(current.clone());
            return None;
        }
        // A builder for another snapshot is finished first, since nearly all of its work carries over.
        let mut builder = match self.under_way.iter().position(|builder| builder.class() == class) {
            Some(index) => self.under_way.remove(index),
            None => {
                let previous = of_class.next().or(previous.as_ref());
                ClassGridBuilder::new(class, map, previous.map(Arc::as_ref))
            }
        };
        let mut work = 0;
        while work < SLICE && !builder.is_done() {
            work += builder.advance();
        }
        if builder.is_done() {
            let mut grid = builder.finish();
            if let Some(mut repair) =
                IndexBuilder::repair(grid.grid()).filter(|_| grid.wants_index())
            {
                let (status, repair_work) = repair.advance(|work| work >= MAX_REPAIR_WORK);
                work += repair_work;
                if let BuildStatus::Complete(index) = status {
                    grid = grid.with_index(Some(index));
                }
            }
            let grid = Arc::new(grid);
            self.finished.push(grid.clone());
            *state = JobClass::new(Lookup::Found(grid), map);
        } else {
            self.under_way.push(builder);
            self.under_way.drain(..self.under_way.len().saturating_sub(MAX_KEPT));
        }
        Some(work)
    }

    /// The grids finished since the last call. Nothing is kept unless the worker `has_jobs`.
    pub(crate) fn take_finished(&mut self, has_jobs: bool) -> Vec<Arc<ClassGrid>> {
        let new = self.finished[self.reported..].to_vec();
        if has_jobs {
            self.finished.drain(..self.finished.len().saturating_sub(MAX_KEPT));
            self.reported = self.finished.len();
        } else {
            *self = Self::default();
        }
        new
    }
}
