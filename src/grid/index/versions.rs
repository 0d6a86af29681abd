//! The indexes that one grid holds, and how its cells differ from those that each was made for.

use std::sync::Arc;

use super::{Condition, Index};
use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::page::Bits;
use crate::grid::storage::page_diff::compare_pages;
use crate::grid::storage::store::Node;

/// The last settled index is kept while at most this many cells differ from it. A door or two may swing back.
const MAX_CELLS_TO_UNDO: isize = 64;

impl Grid {
    /// Whether the index that speeds up searches has fully caught up with the last edit.
    ///
    /// Paths are equally cheap either way. The plugin repairs the index at once, which gives most of the speed, and
    /// settles it when edits pause. This stays false on an empty grid, and where the settings leave no memory for
    /// an index.
    pub fn is_settled(&self) -> bool {
        self.closest_index()
            .is_some_and(|version| version.is_current() && version.is_of_settled_index())
    }

    /// The version of the index whose cells are the most like the grid's.
    #[inline]
    pub(crate) fn closest_index(&self) -> Option<&Version> {
        let IndexVersions { latest, settled } = self.index.as_ref()?;
        let distance = |version: &Version| (version.better > 0, version.better + version.worse);
        settled.as_ref().filter(|settled| distance(settled) <= distance(latest)).or(Some(latest))
    }

    /// The index, if it is behind the cells and a repair may bring it up to date.
    pub(crate) fn index_to_repair(&self) -> Option<&Arc<Index>> {
        let version = self.closest_index().filter(|version| !version.is_current())?;
        version.index.may_be_repaired_for(self).then_some(&version.index)
    }

    /// The versions share nearly all of their memory, so the larger one counts.
    pub(crate) fn index_bytes(&self) -> usize {
        self.index_versions().map(|version| version.index.bytes()).max().unwrap_or(0)
    }

    /// Takes an index that was made for this grid, or for one that it has come from by edits.
    pub(crate) fn set_index(&mut self, index: Option<Arc<Index>>) {
        self.index = index.map(|index| {
            let is_worth_keeping = |old: &&Version| {
                index.condition() == Condition::Repaired
                    && old.is_of_settled_index()
                    && old.index.is_from_same_build(&index)
                    && old.better + old.worse <= MAX_CELLS_TO_UNDO
            };
            let settled = self.index_versions().find(is_worth_keeping).cloned();
            IndexVersions { latest: Version::new(index, self), settled }
        });
    }

    /// Compares the index with the grid afresh, after portals have gone.
    pub(crate) fn recount_index(&mut self) {
        self.set_index(self.closest_index().map(|version| version.index.clone()));
    }

    pub(crate) fn index_versions(&self) -> impl Iterator<Item = &Version> {
        self.index.iter().flat_map(|versions| versions.settled.iter().chain([&versions.latest]))
    }
}

/// The latest index of a grid, and the settled one that it was repaired from.
#[derive(Clone)]
pub(crate) struct IndexVersions {
    latest: Version,
    settled: Option<Version>,
}

/// An index, and counts of the grid's cells that differ from its own.
#[derive(Clone)]
pub(crate) struct Version {
    pub(crate) index: Arc<Index>,
    /// The cells that are newly open or cheaper, or have moved to another slot. New portals count as one.
    better: isize,
    /// The cells that are blocked or more expensive. Lost portals count as one.
    worse: isize,
}

impl IndexVersions {
    /// Takes note of an edit to one cell.
    pub(crate) fn note_edit(
        &mut self,
        coord: LatticeCoord,
        node: Node,
        old: CellState,
        new: CellState,
    ) {
        for version in self.settled.iter_mut().chain([&mut self.latest]) {
            version.count(-1, coord, node, old);
            version.count(1, coord, node, new);
        }
    }
}

impl Version {
    fn new(index: Arc<Index>, grid: &Grid) -> Self {
        let better = isize::from(grid.portals.has_any_not_in(&index.portals));
        let worse = isize::from(index.portals.has_any_not_in(&grid.portals));
        let mut version = Self { index: index.clone(), better, worse };
        for (key, changes) in compare_pages(&index.basis, &grid.store) {
            let has_moved = index.basis.slot_of(key) != grid.store.slot_of(key);
            let cells = if has_moved { Bits::FULL } else { changes.any };
            for coord in cells.local_indices().map(|local| key.coord(local)) {
                let node = grid.store.node(coord);
                version.count(1, coord, node, grid.store.state(node));
            }
        }
        version
    }

    /// Adds a cell that is at `node` and in `state` to the counts, or with a `sign` of -1 takes it away.
    fn count(&mut self, sign: isize, coord: LatticeCoord, node: Node, state: CellState) {
        let basis = &self.index.basis;
        let node_before = basis.node(coord);
        let before = basis.state(node_before);
        // Cell landmarks find a cell's row by its node.
        let has_moved = state.is_open() && node != node_before;
        self.better += sign * isize::from(state.is_better_than(before) || has_moved);
        self.worse += sign * isize::from(before.is_better_than(state));
    }

    fn is_of_settled_index(&self) -> bool {
        self.index.condition() != Condition::Repaired
    }

    /// Whether the index is of exactly the grid's cells.
    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        self.better == 0 && self.worse == 0
    }

    /// Whether no trip is cheaper on the grid than by the index.
    #[inline]
    pub(crate) fn is_lower_bound(&self) -> bool {
        self.better == 0
    }
}
