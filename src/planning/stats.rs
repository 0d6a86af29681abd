//! Running totals of the planner's work.

use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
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
    /// The Bevy diagnostic for [`Self::queued`].
    pub const QUEUED: DiagnosticPath = DiagnosticPath::const_new("navgrid/queued");
    /// The Bevy diagnostic for the searches that end in each tick.
    pub const SEARCHES: DiagnosticPath = DiagnosticPath::const_new("navgrid/searches");
    /// The Bevy diagnostic for the nodes expanded in each tick.
    pub const EXPANSIONS: DiagnosticPath = DiagnosticPath::const_new("navgrid/expansions");
    /// The Bevy diagnostic for the milliseconds spent searching in each tick, summed over threads.
    pub const SEARCH_TIME: DiagnosticPath = DiagnosticPath::const_new("navgrid/search_time");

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

pub(crate) fn register_diagnostics(app: &mut App) {
    app.register_diagnostic(Diagnostic::new(NavStats::QUEUED))
        .register_diagnostic(Diagnostic::new(NavStats::SEARCHES))
        .register_diagnostic(Diagnostic::new(NavStats::EXPANSIONS))
        .register_diagnostic(Diagnostic::new(NavStats::SEARCH_TIME).with_suffix("ms"));
}

pub(crate) fn measure(now: Res<NavStats>, mut last: Local<NavStats>, mut diagnostics: Diagnostics) {
    let before = std::mem::replace(&mut *last, now.clone());
    let mut add = |path, value: f64| diagnostics.add_measurement(&path, || value);
    add(NavStats::QUEUED, now.queued as f64);
    add(NavStats::SEARCHES, now.searches.saturating_sub(before.searches) as f64);
    add(NavStats::EXPANSIONS, now.expansions.saturating_sub(before.expansions) as f64);
    add(
        NavStats::SEARCH_TIME,
        now.search_time.saturating_sub(before.search_time).as_secs_f64() * 1e3,
    );
}
