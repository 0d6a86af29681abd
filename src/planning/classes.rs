//! The cache from which jobs get the grids of their classes.

use std::sync::{Arc, MutexGuard};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::tasks::class_builders::JobClass;
use crate::grid::Grid;
use crate::grid::agent::step_rule::{InvalidAgent, StepRule};
use crate::grid::class::cache::{ClassCache, SharedClassCache};
use crate::grid::class::class_grid::ClassGrid;
use crate::map::NavGrid;
use crate::map::snapshot::Snapshot;
use crate::settings::NavSettings;

/// A class that nothing has asked about for this many ticks, or twice as many, is forgotten.
const UNUSED_TICKS: u64 = 1800;

/// The class grids of deterministic mode.
///
/// Otherwise jobs share the [`NavGrid`]'s own cache with the game's synchronous queries. But a query that only
/// one machine makes must not change when its agents get their paths.
#[derive(Component, Default)]
pub(crate) struct DeterministicClasses {
    cache: SharedClassCache,
    /// The tick from which unused classes are timed.
    first_tick: u64,
}

impl DeterministicClasses {
    pub(super) fn starting_on(first_tick: u64) -> Self {
        Self { cache: default(), first_tick }
    }

    /// The cache that jobs use with these settings.
    pub(super) fn or_shared<'a>(
        &'a self,
        grid: &'a Grid,
        settings: &NavSettings,
    ) -> MutexGuard<'a, ClassCache> {
        if settings.deterministic { &self.cache } else { &grid.classes }.lock()
    }
}

#[derive(SystemParam)]
pub(crate) struct Classes<'w, 's> {
    own: Single<'w, 's, &'static DeterministicClasses>,
    snapshot: Single<'w, 's, &'static Snapshot>,
    grid: Res<'w, NavGrid>,
    settings: Res<'w, NavSettings>,
}

impl Classes<'_, '_> {
    fn lock(&self) -> MutexGuard<'_, ClassCache> {
        self.own.or_shared(&self.grid, &self.settings)
    }

    /// What there is of the class of `rule`, for a job on this tick's snapshot.
    pub(super) fn for_job(&self, rule: Result<StepRule, InvalidAgent>) -> JobClass {
        let Ok(rule) = rule else { return JobClass::Unavailable };
        JobClass::new(self.lock().look_up(rule.class()), self.snapshot.grid())
    }

    /// Keeps the grids that a worker has finished.
    pub(super) fn keep(&self, finished: Vec<Arc<ClassGrid>>) {
        let map = self.snapshot.grid();
        for grid in finished.into_iter().filter(|grid| grid.can_catch_up_with(map)) {
            let mut cache = self.lock();
            if !cache.get(grid.class()).is_some_and(|known| known.is_current_for(map)) {
                cache.insert_keeping_index(grid);
                cache.trim_indexes(map.index_bytes());
            }
        }
    }
}

/// Applies `index_memory`, and forgets the classes that are unused or belong to another map.
pub(crate) fn prune_classes(classes: Classes) {
    let Classes { own, snapshot, grid, settings } = classes;
    for (cache, map) in [(&own.cache, &**snapshot.grid()), (&grid.classes, &**grid)] {
        let mut cache = cache.lock();
        cache.set_memory(settings.index_memory);
        if !snapshot.changes().is_empty() {
            cache.forget_other_maps(map);
        }
        if (snapshot.tick() - own.first_tick).is_multiple_of(UNUSED_TICKS) {
            cache.forget_unused();
        }
    }
}
