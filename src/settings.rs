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
    /// indexes. An index takes about 64 a cell, and 32 or 16 where that does not fit. Zero turns both
    /// off. Defaults to 256 MiB.
    pub index_memory: usize,
    /// Whether the same inputs give the same paths, events and positions on the same ticks, whatever
    /// the threads and their timing. The budget is then counted in work, and a tick waits for the
    /// searches of the one before. Machines that are to agree need the same `search_budget`. Defaults to
    /// false.
    pub deterministic: bool,
}

impl Default for NavSettings {
    fn default() -> Self {
        Self {
            close_empty_cells: false,
            index_memory: INDEX_MEMORY,
            deterministic: false,
            search_budget: Duration::from_millis(if HAS_THREADS { 8 } else { 2 }),
        }
    }
}
