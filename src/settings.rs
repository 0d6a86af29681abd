//! Settings that a game can change while it runs.

use std::time::Duration;

use bevy::prelude::*;

/// Whether tasks run beside the frame, and not within it.
pub(crate) const HAS_THREADS: bool = bevy::tasks::cfg::multi_threaded!();

/// Settings that can change while the game runs. [`NavGridPlugin`](crate::NavGridPlugin) has a
/// method for the first value of each.
#[derive(Resource, Debug, Clone, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct NavSettings {
    /// Whether a cell with no tile on any layer is blocked, as on an island map. Defaults to false.
    pub close_empty_cells: bool,
    /// How long each async compute thread searches for each tick. Defaults to 8 ms, or to 2 ms where
    /// tasks run on the main thread. Even at zero, every tick makes some progress.
    pub search_budget: Duration,
}

impl Default for NavSettings {
    fn default() -> Self {
        Self {
            close_empty_cells: false,
            search_budget: Duration::from_millis(if HAS_THREADS { 8 } else { 2 }),
        }
    }
}
