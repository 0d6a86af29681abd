//! How much a task may do in one tick, by the clock or in units of work.

use std::time::Duration;

use bevy::platform::time::Instant;

use crate::search::work_counter::NANOS_PER_WORK;
use crate::settings::NavSettings;

/// How much a task may do in one tick.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Budget {
    length: Duration,
    /// Whether work is counted and not timed, and results are waited for.
    pub(crate) is_deterministic: bool,
}

impl Budget {
    pub(crate) fn new(settings: &NavSettings) -> Self {
        Self { length: settings.search_budget, is_deterministic: settings.deterministic }
    }

    /// `parts` in `whole` of this budget, and never more than all of it.
    pub(crate) fn share(self, parts: u32, whole: u32) -> Self {
        if parts >= whole { self } else { Self { length: self.length / whole * parts, ..self } }
    }

    /// The units of work that take about this long.
    pub(crate) fn work(self) -> u64 {
        u64::try_from(self.length.as_nanos()).unwrap_or(u64::MAX) / NANOS_PER_WORK
    }

    /// Whether a task that began at `started`, and has done `work` since, must stop.
    pub(crate) fn is_spent(self, started: Instant, work: u64) -> bool {
        if self.is_deterministic { work >= self.work() } else { started.elapsed() >= self.length }
    }
}
