//! The cache from which jobs get the grids of their classes.

use std::sync::{Arc, MutexGuard};

use bevy::prelude::*;

use super::tasks::class_builders::JobClass;
use crate::grid::Grid;
use crate::grid::agent::step_rule::{InvalidAgent, StepRule};
use crate::grid::class::cache::{ClassCache, SharedClassCache};
use crate::grid::class::class_grid::ClassGrid;
use crate::map::by_grid::GridStates;
use crate::map::grids::Grids;
use crate::map::snapshot::Snapshot;
use crate::settings::NavSettings;

/// A class that nothing has asked about for this many ticks, or twice as many, is forgotten.
const UNUSED_TICKS: u64 = 1800;

/// The class grids of deterministic mode.
///
/// Otherwise jobs share the live grid's own cache with the game's synchronous queries. But a query that only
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

/// The bytes of `index_memory` that one grid may use.
#[derive(Component, Default, PartialEq)]
pub(crate) struct IndexMemory(pub(super) usize);

/// The classes of one grid.
pub(super) struct Classes<'a> {
    pub(super) own: &'a DeterministicClasses,
    pub(super) snapshot: &'a Snapshot,
    pub(super) grid: &'a Grid,
    pub(super) settings: &'a NavSettings,
}

impl Classes<'_> {
    fn lock(&self) -> MutexGuard<'_, ClassCache> {
        self.own.or_shared(self.grid, self.settings)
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

/// Divides `index_memory` among the grids by size, and forgets the classes that are unused or belong to another map.
pub(crate) fn prune_classes(
    mut states: GridStates<(
        &'static DeterministicClasses,
        &'static Snapshot,
        &'static mut IndexMemory,
    )>,
    grids: Grids,
    settings: Res<NavSettings>,
) {
    let mut states = states.write_all();
    let all_pages: usize =
        states.values().map(|(_, snapshot, _)| snapshot.grid().store.page_count()).sum();
    for (owner, (own, snapshot, mut memory)) in states.with_owners() {
        let Some(grid) = grids.get(owner) else { continue };
        let share = share_of(
            settings.index_memory,
            snapshot.grid().store.page_count().max(1),
            all_pages.max(1),
        );
        let is_time_to_forget = (snapshot.tick() - own.first_tick).is_multiple_of(UNUSED_TICKS);
        let is_new = memory.set_if_neq(IndexMemory(share)) || snapshot.tick() <= own.first_tick + 1;
        if !is_new && !is_time_to_forget && !grids.is_changed(owner) {
            continue;
        }
        for (cache, map) in [(&own.cache, &**snapshot.grid()), (&grid.classes, grid)] {
            let mut cache = cache.lock();
            cache.set_memory(memory.0);
            if !snapshot.changes().is_empty() {
                cache.forget_other_maps(map);
            }
            if is_time_to_forget {
                cache.forget_unused();
            }
        }
    }
}

/// A new share starts the builds afresh, so the fraction is rounded down to four bits, and seldom changes.
fn share_of(memory: usize, pages: usize, all_pages: usize) -> usize {
    let shift = (all_pages / pages).ilog2() + 4;
    let numerator = ((pages as u128) << shift) / all_pages as u128;
    ((memory as u128 * numerator) >> shift) as usize
}

#[cfg(test)]
mod tests {
    use super::share_of;

    #[test]
    fn a_share_is_at_most_its_part_and_at_most_an_eighth_less() {
        assert_eq!(share_of(usize::MAX, 7, 7), usize::MAX);
        for (pages, all_pages) in [(4096, 4097), (1, 4097), (3, 10), (1, 2)] {
            let exact = (1 << 28) as f64 * pages as f64 / all_pages as f64;
            assert!(
                (0.875 * exact..=exact).contains(&(share_of(1 << 28, pages, all_pages) as f64))
            );
        }
    }
}
