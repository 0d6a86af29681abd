//! Builds or repairs a grid's [index](crate::grid::index), a slice at a time or all at once.

use std::sync::Arc;

use super::landmark_builder::build_landmarks;
use super::work_counter::NANOS_PER_WORK;
use crate::grid::Grid;
use crate::grid::class::builder::ClassGridBuilder;
use crate::grid::index::Index;
use crate::grid::index::support::sliced::{Meter, Sliced};

/// Nominal times hold for a build that runs without a break. One that is resumed in each tick finds the caches cold.
const WARM_NANOS_PER_WORK: u64 = NANOS_PER_WORK * 2 / 3;

/// Makes an index of the cells that a grid had when this began.
pub(crate) struct IndexBuilder(Sliced<Option<Index>>);

pub(crate) enum BuildStatus {
    Paused,
    Complete(Arc<Index>),
    /// No index fits the memory, or the edits are beyond repair.
    Failed,
}

impl IndexBuilder {
    /// Repairs the grid's index. `None` if it has none that needs and allows that.
    pub(crate) fn repair(grid: &Grid) -> Option<Self> {
        let old = grid.index_to_repair()?.clone();
        let grid = grid.cells_only();
        Some(Self(Sliced::new(|meter| async move { old.repaired(&grid, &meter).await })))
    }

    /// Makes an index as good as new, of at most `memory` bytes: from the grid's own, if that is quicker. It is
    /// settled unless the map `is_being_edited`.
    pub(crate) fn renew(grid: &Grid, memory: usize, is_being_edited: bool) -> Self {
        let old = grid.closest_index().map(|version| version.index.clone());
        let grid = grid.cells_only();
        Self(Sliced::new(|meter| async move {
            if let Some(old) = old
                && let Some(index) = old.caught_up(&grid, memory, &meter).await
            {
                return Some(index);
            }
            build_new(&grid, memory, is_being_edited, &meter).await
        }))
    }

    /// Runs slices until `is_spent` says so, given the work of this call. It must not be called again once it has
    /// ended. Returns that work too.
    pub(crate) fn advance(&mut self, is_spent: impl Fn(u64) -> bool) -> (BuildStatus, u64) {
        let before = self.0.nanos();
        loop {
            let result = self.0.advance();
            let work = (self.0.nanos() - before) / WARM_NANOS_PER_WORK;
            match result {
                Some(Some(index)) => return (BuildStatus::Complete(Arc::new(index)), work),
                Some(None) => return (BuildStatus::Failed, work),
                None if is_spent(work) => return (BuildStatus::Paused, work),
                None => {}
            }
        }
    }
}

async fn build_new(
    grid: &Grid,
    memory: usize,
    is_being_edited: bool,
    meter: &Meter,
) -> Option<Index> {
    match Index::build(grid, memory, is_being_edited, meter).await {
        Some(index) => Some(index),
        None => Some(Index::from_landmarks(build_landmarks(grid, memory, meter).await?, grid)),
    }
}

fn build_now(grid: &Grid, memory: usize) -> Option<Arc<Index>> {
    let grid = grid.cells_only();
    Sliced::new(|meter| async move { build_new(&grid, memory, false, &meter).await })
        .finish()
        .map(Arc::new)
}

fn repair_now(grid: &Grid) -> Option<Arc<Index>> {
    IndexBuilder::repair(grid)?.0.finish().map(Arc::new)
}

impl Grid {
    /// Builds the index that speeds up searches now, on this thread. Each body size and profile that a
    /// [query](Self::query) has asked about gets one too, the latest first, as far as 256 MiB allow for all.
    ///
    /// The plugin does this by itself in the background, so it is for a grid that is used without the
    /// plugin, or behind a loading screen. After a few edits, [`Self::repair_index`] is far quicker.
    pub fn settle(&mut self) {
        self.update_class_grids();
        let mut classes = self.classes.lock().clone();
        // An index with a history may break ties differently, and machines in lockstep must agree.
        let is_new = self.closest_index().is_some_and(|own| own.index.is_new_for(self));
        if !is_new || self.index_bytes() > classes.memory_for_indexes() {
            self.set_index(None);
            self.set_index(build_now(self, classes.memory_for_indexes()));
        }
        classes.trim_indexes(self.index_bytes());
        for class_grid in classes.wanting_index(0) {
            let memory = classes.free_memory(self.index_bytes()) + class_grid.index_bytes();
            if let Some(index) = build_now(class_grid.grid(), memory) {
                classes.insert(Arc::new(class_grid.with_index(Some(index))));
            }
        }
        *self.classes.lock() = classes;
        self.index_from_game = self.closest_index().map(|version| version.index.clone());
    }

    /// Repairs the index where the map has been edited, on this thread. For a few cells that takes about a
    /// millisecond, and gives searches most of their settled speed. The plugin does it by itself.
    ///
    /// Returns whether the index now holds for every edit. If not, it takes [`Self::settle`]: there was no index,
    /// the edits were too many, or this kind of map has one that cannot be repaired.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// let mut grid = Grid::from_drawing(CellLayout::Square, "
    ///     ..#..
    ///     ..#..
    /// ")?;
    /// grid.settle();
    /// grid.set_blocked((2, 0), false)?;
    /// assert!(grid.repair_index());
    /// # Ok::<(), GridError>(())
    /// ```
    pub fn repair_index(&mut self) -> bool {
        self.index_from_game = None;
        if let Some(index) = repair_now(self) {
            self.set_index(Some(index));
        }
        self.update_class_grids();
        let mut classes = self.classes.lock();
        for class_grid in classes.wanting_index(0) {
            if let Some(index) = repair_now(class_grid.grid()) {
                classes.insert(Arc::new(class_grid.with_index(Some(index))));
            }
        }
        classes.trim_indexes(self.index_bytes());
        self.closest_index().is_some_and(|version| version.is_current())
    }

    fn update_class_grids(&self) {
        let mut classes = self.classes.lock();
        let outdated: Vec<_> =
            classes.grids().filter(|grid| !grid.is_current_for(self)).cloned().collect();
        for old in outdated {
            classes.insert(Arc::new(ClassGridBuilder::new(old.class(), self, Some(&old)).finish()));
        }
    }
}
