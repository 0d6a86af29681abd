//! The repair of the map's index, which runs at the head of a tick's searches so that they can use it.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::log::info_span;
use bevy::platform::time::Instant;

use super::budget::Budget;
use crate::grid::Grid;
use crate::search::index_builder::{BuildStatus, IndexBuilder};

/// One tick's part of a repair. Whichever task comes to it first does the work, and the others wait for that. So
/// all see the same outcome, whatever their timing.
#[derive(Clone)]
pub(crate) struct RepairTurn {
    pub(crate) repair: Arc<Repair>,
    pub(crate) tick: u64,
    pub(crate) budget: Budget,
}

pub(crate) struct Repair {
    /// The snapshot whose index it repairs.
    pub(crate) grid: Arc<Grid>,
    progress: Mutex<Progress>,
}

struct Progress {
    builder: IndexBuilder,
    last_tick: Option<u64>,
    status: RepairStatus,
}

#[derive(Clone, Default)]
pub(crate) enum RepairStatus {
    #[default]
    UnderWay,
    /// The same snapshot, with its index repaired.
    Complete(Arc<Grid>),
    Failed,
}

impl Repair {
    /// `None` if the grid has no index that needs and allows a repair.
    pub(crate) fn of(grid: &Arc<Grid>) -> Option<Self> {
        let progress = Progress {
            builder: IndexBuilder::repair(grid)?,
            last_tick: None,
            status: RepairStatus::UnderWay,
        };
        Some(Self { grid: grid.clone(), progress: Mutex::new(progress) })
    }
}

impl RepairTurn {
    pub(crate) fn run(&self) -> RepairStatus {
        let mut progress = self.repair.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(progress.status, RepairStatus::UnderWay) && progress.last_tick < Some(self.tick)
        {
            let _span = info_span!("repair_index").entered();
            let started = Instant::now();
            progress.last_tick = Some(self.tick);
            progress.status =
                match progress.builder.advance(|work| self.budget.is_spent(started, work)).0 {
                    BuildStatus::Paused => RepairStatus::UnderWay,
                    BuildStatus::Failed => RepairStatus::Failed,
                    BuildStatus::Complete(index) => {
                        let mut grid = Grid::clone(&self.repair.grid);
                        grid.set_index(Some(index));
                        RepairStatus::Complete(Arc::new(grid))
                    }
                };
        }
        progress.status.clone()
    }
}
