//! Settings that a game can change while it runs.

use std::time::Duration;

use bevy::prelude::*;

use crate::grid::class::cache::INDEX_MEMORY;

/// Whether tasks run beside the frame, and not within it.
pub(crate) const HAS_THREADS: bool = bevy::tasks::cfg::multi_threaded!();

/// Settings that can change while the game runs. [`NavGridPlugin`](crate::NavGridPlugin) has a
/// method for the first value of each.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Resource, Debug, Clone, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub struct NavSettings {
    /// Whether a cell with no tile on any layer is blocked, as on an island map. Defaults to false.
    pub close_empty_cells: bool,
    /// How long each async compute thread works for each tick, on searches, fields and the index
    /// together. In deterministic mode it is for all threads together. Defaults to 8 ms, or to 2 ms where
    /// tasks run on the main thread. Even at zero, every tick makes some progress.
    pub search_budget: Duration,
    /// The most bytes for what speeds up searches: a grid for each size and profile of agent, and the
    /// indexes. An index mostly takes 6 to 85 a cell, and a slower one is built where that does not fit.
    /// Zero turns both off. Defaults to 256 MiB.
    pub index_memory: usize,
    /// Whether the same inputs give the same paths, events and positions on the same ticks, whatever
    /// the threads and their timing. The budget is then counted in work, and a tick waits for the
    /// searches of the one before. Machines that are to agree need the same settings. Defaults to
    /// false.
    pub deterministic: bool,
    /// How long an agent may be held up without getting nearer than it has been, before its request fails with
    /// `PathError::Stuck`. In a queue that moves it waits up to 25 times as long. Defaults to 12 s.
    #[reflect(default = "default_stuck_time")]
    pub stuck_time: Duration,
}

fn default_stuck_time() -> Duration {
    Duration::from_secs(12)
}

impl NavSettings {
    /// These settings, with the value from `other` wherever they have the default.
    pub(crate) fn or(&self, other: &Self) -> Self {
        fn pick<T: PartialEq>(own: T, default: T, other: T) -> T {
            if own == default { other } else { own }
        }
        let default = Self::default();
        Self {
            close_empty_cells: self.close_empty_cells || other.close_empty_cells,
            search_budget: pick(self.search_budget, default.search_budget, other.search_budget),
            index_memory: pick(self.index_memory, default.index_memory, other.index_memory),
            deterministic: self.deterministic || other.deterministic,
            stuck_time: pick(self.stuck_time, default.stuck_time, other.stuck_time),
        }
    }
}

impl Default for NavSettings {
    fn default() -> Self {
        Self {
            close_empty_cells: false,
            index_memory: INDEX_MEMORY,
            deterministic: false,
            stuck_time: default_stuck_time(),
            search_budget: Duration::from_millis(if HAS_THREADS { 8 } else { 2 }),
        }
    }
}
