//! Builds the table of landmark distances for the ALT heuristic (Goldberg and Harrelson, 2005), a
//! slice at a time.
//!
//! Each round floods every region from one landmark. The next landmark of a region is its cell
//! that is most remote from the landmarks so far.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::best_first::BestFirst;
use super::expanders::landmark_flood::LandmarkFloodExpander;
use super::heuristics::ZeroHeuristic;
use crate::grid::Grid;
use crate::grid::class::builder::ClassGridBuilder;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::derived::landmarks::{LandmarkIndex, Landmarks};
use crate::grid::derived::regions::label_in_advance;
use crate::grid::storage::page::AREA;
use crate::grid::storage::store::Node;

/// An index under construction.
pub(crate) struct LandmarkBuilder {
    grid: Grid,
    /// The table is shared only once it is complete, so writing to it copies nothing.
    table: Arc<Landmarks>,
    search: BestFirst,
    /// Round 0 floods from anywhere, to find the first landmarks and the scale of the map.
    round: usize,
    phase: LandmarkPhase,
    /// By region: the best cell so far for the next landmark.
    candidates: Vec<Option<LandmarkCandidate>>,
    /// A common divisor of all distances.
    divisor: PathCost,
}

#[derive(Clone, Copy)]
struct LandmarkCandidate {
    node: Node,
    remoteness: u64,
}

/// What the builder does next. A number is the slot of the next page.
#[derive(Clone, Copy)]
enum LandmarkPhase {
    /// Fills the table with zeros.
    Clear,
    /// Labels the regions, page by page.
    Label(usize),
    /// Picks a cell in each region, page by page.
    Seed(usize),
    Flood,
    /// Copies the flood into the table, page by page.
    Record(usize),
}

impl LandmarkBuilder {
    /// One [`Self::advance`] takes about as long as this many expansions of a search.
    pub(crate) const WORK: u64 = AREA as u64 / 4;

    /// `None` if no index fits in `memory` bytes.
    pub(crate) fn new(grid: &Grid, memory: usize) -> Option<Self> {
        let table = Landmarks::empty(&grid.store, &grid.portals, grid.cost_range, memory)?;
        let grid = grid.cells_only();
        let divisor = grid.portals.links().fold(0, |divisor, link| gcd(link.cost, divisor));
        Some(Self {
            grid,
            table: Arc::new(table),
            search: BestFirst::default(),
            round: 0,
            phase: LandmarkPhase::Clear,
            candidates: Vec::new(),
            divisor,
        })
    }

    /// Does about as much as a page's worth of expansions. Returns whether the table is complete.
    pub(crate) fn advance(&mut self) -> bool {
        let slots = self.grid.store.slots().len();
        self.phase = match self.phase {
            LandmarkPhase::Clear if Arc::make_mut(&mut self.table).clear_more() => {
                LandmarkPhase::Label(0)
            }
            LandmarkPhase::Clear => LandmarkPhase::Clear,
            LandmarkPhase::Label(slot) if slot < slots => {
                label_in_advance(&self.grid.store.slots()[slot].page, self.grid.lattice());
                LandmarkPhase::Label(slot + 1)
            }
            LandmarkPhase::Label(_) => LandmarkPhase::Seed(0),
            LandmarkPhase::Seed(slot) if slot < slots => {
                self.seed(slot);
                LandmarkPhase::Seed(slot + 1)
            }
            LandmarkPhase::Flood => self.flood(),
            LandmarkPhase::Record(slot) if slot < slots => {
                self.record(slot);
                LandmarkPhase::Record(slot + 1)
            }
            LandmarkPhase::Record(_) if self.round == self.table.landmark_count() => return true,
            LandmarkPhase::Record(_) => {
                if self.round == 0 {
                    self.choose_unit();
                }
                self.round += 1;
                self.start_flood()
            }
            LandmarkPhase::Seed(_) => self.start_flood(),
        };
        false
    }

    /// Gives the complete table to `grid`, which is the measured one or has come from it by edits.
    /// Returns the index that it had.
    pub(crate) fn install(&self, grid: &mut Grid) -> Option<LandmarkIndex> {
        grid.is_settled_by_game = false;
        grid.index.replace(self.index_for(grid))
    }

    /// The complete table as an index of `grid`, which is the measured one or has come from it by edits.
    pub(crate) fn index_for(&self, grid: &Grid) -> LandmarkIndex {
        LandmarkIndex::new(self.table.clone(), &grid.store, &grid.portals)
    }

    /// Scales the table to the map, after the flood of round 0.
    fn choose_unit(&mut self) {
        let farthest = self.candidates.iter().flatten().map(|candidate| candidate.remoteness).max();
        let most_expensive = self.grid.cost_range.most_expensive.times(STRAIGHT);
        // By the triangle inequality, no two cells are more than twice the farthest distance apart.
        let longest = most_expensive.max(2 * farthest.unwrap_or(0));
        Arc::make_mut(&mut self.table).choose_unit(self.divisor, longest);
    }

    fn seed(&mut self, slot: usize) {
        for node in self.grid.store.open_nodes(slot) {
            self.divisor = gcd(self.grid.store.cost(node).times(1), self.divisor);
            consider_candidate(&mut self.candidates, &self.grid, node, 0);
        }
    }

    fn start_flood(&mut self) -> LandmarkPhase {
        self.search.begin_flood(&self.grid, 2 * self.grid.cost_range.cheapest.times(STRAIGHT));
        for landmark in self.candidates.iter_mut().filter_map(Option::take) {
            self.search.add_start(landmark.node, 0);
        }
        LandmarkPhase::Flood
    }

    fn flood(&mut self) -> LandmarkPhase {
        let expander = LandmarkFloodExpander::new(&self.grid, &self.table);
        let has_ended = self.search.run(&expander, &ZeroHeuristic, Self::WORK, |_| {});
        if has_ended { LandmarkPhase::Record(0) } else { LandmarkPhase::Flood }
    }

    fn record(&mut self, slot: usize) {
        let table = Arc::make_mut(&mut self.table);
        for node in self.grid.store.open_nodes(slot) {
            let distance = self.search.cost(node).unwrap_or(0);
            let remoteness = match self.round.checked_sub(1) {
                Some(landmark) => table.record(node, landmark, distance),
                None => distance,
            };
            consider_candidate(&mut self.candidates, &self.grid, node, remoteness);
        }
    }
}

/// Makes `node` the candidate of its region, if it is the most remote so far.
#[inline]
fn consider_candidate(
    candidates: &mut Vec<Option<LandmarkCandidate>>,
    grid: &Grid,
    node: Node,
    remoteness: u64,
) {
    let Some(region) = grid.region(node).map(|region| region.0 as usize) else { return };
    if candidates.len() <= region {
        candidates.resize(region + 1, None);
    }
    if candidates[region].is_none_or(|best| remoteness > best.remoteness) {
        candidates[region] = Some(LandmarkCandidate { node, remoteness });
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Grid {
    /// Builds the index that speeds up searches now, on this thread. Each body size and profile that a
    /// [query](Self::query) has asked about gets one too, the latest first, as far as 256 MiB allow for all.
    ///
    /// The plugin does this by itself in the background, so it is for a grid that is used without the
    /// plugin, or behind a loading screen.
    pub fn settle(&mut self) {
        let mut classes = self.classes.lock().clone();
        let outdated: Vec<_> =
            classes.grids().filter(|grid| !grid.is_current_for(self)).cloned().collect();
        for old in outdated {
            classes.insert(Arc::new(ClassGridBuilder::new(old.class(), self, Some(&old)).finish()));
        }
        if !self.is_settled() || self.index_bytes() > classes.memory_for_indexes() {
            self.index = None;
            self.index = build_index(self, classes.memory_for_indexes());
        }
        classes.trim_indexes(self.index_bytes());
        for class_grid in classes.wanting_index(0) {
            let memory = classes.free_memory(self.index_bytes()) + class_grid.index_bytes();
            if let Some(index) = build_index(class_grid.grid(), memory) {
                classes.insert(Arc::new(class_grid.with_index(Some(index))));
            }
        }
        *self.classes.lock() = classes;
        self.is_settled_by_game = true;
    }
}

fn build_index(grid: &Grid, memory: usize) -> Option<LandmarkIndex> {
    let mut builder = LandmarkBuilder::new(grid, memory)?;
    while !builder.advance() {}
    Some(builder.index_for(grid))
}
