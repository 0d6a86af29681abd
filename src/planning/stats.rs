//! Running totals of the planner's work.

use std::time::Duration;

use bevy::prelude::*;

/// The work done for `PathRequest`s since the app started. Synchronous queries are not counted.
#[derive(Resource, Debug, Clone, Default)]
pub struct NavStats {
    pub(super) queued: usize,
    pub(super) searches: u64,
    pub(super) expansions: u64,
    pub(super) search_time: Duration,
}

impl NavStats {
    /// The agents that were waiting for a search, or for its answer, at the start of the last tick.
    pub fn queued(&self) -> usize {
        self.queued
    }

    /// The searches that have ended, with or without a path.
    pub fn searches(&self) -> u64 {
        self.searches
    }

    /// The nodes that searches have expanded.
    pub fn expansions(&self) -> u64 {
        self.expansions
    }

    /// The time spent in search tasks, smoothing included, summed over threads.
    pub fn search_time(&self) -> Duration {
        self.search_time
    }
}
