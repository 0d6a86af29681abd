//! The regions of one class of agent, numbered and sized for a game.

use std::fmt;

use super::Grid;
use super::coordinates::cell::NavCell;
use super::storage::store::Node;

/// The regions of one kind of agent: the sets of cells that its steps join, in one direction or both. With a profile that
/// forbids doors, they are the rooms.
///
/// Regions are numbered from zero. This is a snapshot, so ask [`NavQuery::regions`](crate::NavQuery::regions) again after an
/// edit, and compare no numbers from two snapshots.
#[derive(Clone)]
pub struct NavRegions {
    /// The cells on which the agent fits are its open ones.
    grid: Grid,
    /// By the label that the grid has for it. Labels depend on the order of past edits and queries, and numbers do not.
    numbers: Vec<Option<usize>>,
    regions: Vec<RegionSummary>,
}

#[derive(Clone, Default)]
struct RegionSummary {
    size: usize,
    /// The pages that it has cells on.
    slots: Vec<usize>,
}

impl NavRegions {
    pub(crate) fn new(grid: Grid) -> Self {
        let mut numbers = Vec::new();
        let mut regions = Vec::new();
        for (slot, _) in grid.store.loaded() {
            for label in grid.store.open_nodes(slot).filter_map(|node| grid.region(node)) {
                let label = label.0 as usize;
                numbers.resize(numbers.len().max(label + 1), None);
                let number = *numbers[label].get_or_insert_with(|| {
                    regions.push(RegionSummary::default());
                    regions.len() - 1
                });
                let region = &mut regions[number];
                region.size += 1;
                if region.slots.last() != Some(&slot) {
                    region.slots.push(slot);
                }
            }
        }
        Self { grid, numbers, regions }
    }

    /// How many regions there are.
    pub fn count(&self) -> usize {
        self.regions.len()
    }

    /// The region of a cell. `None` where the agent cannot stand.
    pub fn at(&self, cell: impl Into<NavCell>) -> Option<usize> {
        self.number_of(self.grid.node(cell.into()))
    }

    /// How many cells a region has. One that does not exist has none.
    pub fn size(&self, region: usize) -> usize {
        self.regions.get(region).map_or(0, |region| region.size)
    }

    /// The cells of a region, in no stated order.
    pub fn cells(&self, region: usize) -> impl Iterator<Item = NavCell> {
        let Grid { store, layout, .. } = &self.grid;
        let slots = self.regions.get(region).into_iter().flat_map(|region| &region.slots);
        slots
            .flat_map(|&slot| store.open_nodes(slot))
            .filter(move |&node| self.number_of(node) == Some(region))
            .map(|node| layout.cell(store.coord(node)))
    }

    fn number_of(&self, node: Node) -> Option<usize> {
        self.numbers[self.grid.region(node)?.0 as usize]
    }
}

impl fmt::Debug for NavRegions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NavRegions").field("count", &self.count()).finish_non_exhaustive()
    }
}
