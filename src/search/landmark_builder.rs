//! Builds the landmark index, a slice at a time.
//!
//! Each round floods every region from one landmark. The cell that is most remote from the
//! landmarks so far becomes the next.

use std::sync::Arc;

use super::best_first::{Everywhere, Frontier};
use super::expanders::astar::{AStarExpander, Step};
use crate::grid::Grid;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::derived::landmarks::{Index, Landmarks};
use crate::grid::storage::page::AREA;
use crate::grid::storage::store::Node;

/// The default limit on the index, in bytes. It gives the largest grid its smallest index.
pub(crate) const INDEX_MEMORY: usize = 256 << 20;

/// An index under construction.
pub(crate) struct LandmarkBuilder {
    grid: Grid,
    /// Shared only once it is complete.
    table: Arc<Landmarks>,
    frontier: Frontier,
    /// Round 0 floods from anywhere, to find the first landmarks and the scale of the map.
    round: usize,
    stage: Stage,
    /// By region: the best cell for the next landmark, and how far out it is.
    candidates: Vec<Option<(PathCost, Node)>>,
    /// Divides every distance.
    divisor: PathCost,
}

#[derive(Clone, Copy)]
enum Stage {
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
        let mut grid = grid.clone();
        grid.index = None;
        let (frontier, candidates) = Default::default();
        let divisor = grid.portals.links().fold(0, |divisor, link| gcd(link.cost, divisor));
        Some(Self {
            grid,
            table: Arc::new(table),
            frontier,
            round: 0,
            stage: Stage::Seed(0),
            candidates,
            divisor,
        })
    }

    /// Does about as much as a page's worth of expansions. Returns whether the table is complete.
    pub(crate) fn advance(&mut self) -> bool {
        let slots = self.grid.store.slots().len();
        self.stage = match self.stage {
            Stage::Seed(slot) if slot < slots => {
                self.seed(slot);
                Stage::Seed(slot + 1)
            }
            Stage::Flood => self.flood(),
            Stage::Record(slot) if slot < slots => {
                self.record(slot);
                Stage::Record(slot + 1)
            }
            Stage::Record(_) if self.round == self.table.landmark_count() => return true,
            Stage::Record(_) => {
                if self.round == 0 {
                    let farthest =
                        self.candidates.iter().flatten().map(|&(distance, _)| distance).max();
                    let most_expensive = self.grid.cost_range.most_expensive.times(STRAIGHT);
                    let longest = most_expensive.max(2 * farthest.unwrap_or(0));
                    Arc::make_mut(&mut self.table).choose_unit(self.divisor, longest);
                }
                self.round += 1;
                self.start_flood()
            }
            Stage::Seed(_) => self.start_flood(),
        };
        false
    }

    /// Gives the complete table to `grid`, which is the surveyed one or has come from it by edits.
    /// Returns the index that it had.
    pub(crate) fn install(&self, grid: &mut Grid) -> Option<Index> {
        let index = Index::new(self.table.clone(), &grid.store, &grid.portals);
        grid.index.replace(index)
    }

    fn seed(&mut self, slot: usize) {
        for node in self.grid.store.open_nodes(slot) {
            self.divisor = gcd(self.grid.store.cost(node).times(1), self.divisor);
            nominate(&mut self.candidates, &self.grid, node, 0);
        }
    }

    fn start_flood(&mut self) -> Stage {
        self.frontier.begin_flood(&self.grid, 2 * self.grid.cost_range.cheapest.times(STRAIGHT));
        for (_, landmark) in self.candidates.iter_mut().filter_map(Option::take) {
            self.frontier.add_start(landmark, 0);
        }
        Stage::Flood
    }

    fn flood(&mut self) -> Stage {
        let (grid, table) = (&self.grid, &*self.table);
        let (store, stepper) = (&grid.store, AStarExpander::new(grid));
        let cost = |step: &Step| table.symmetric_cost(step.left, step.entered, step.length);
        let has_ended = self.frontier.run(
            &Everywhere,
            Self::WORK,
            #[inline(always)]
            |frontier, visit| {
                // Without the potential, a step aside through a cheap cell can pay, so none is pruned.
                if grid.has_fences() || !(grid.portals.is_empty() || grid.cost_range.is_uniform()) {
                    for direction in store.moves_either_way(visit.node) {
                        let (node, length) = (
                            store.step(visit.node, direction),
                            grid.lattice().step_length(direction),
                        );
                        let step = Step {
                            node,
                            direction,
                            length,
                            left: store.cost(visit.node),
                            entered: store.cost(node),
                        };
                        frontier.offer(node, visit.cost + cost(&step), visit.node, direction, || 0);
                    }
                } else {
                    stepper.expand(&Everywhere, frontier, visit, grid.portals.is_empty(), cost);
                }
                if !grid.portals.is_empty() {
                    let coord = store.coord(visit.node);
                    for link in grid.portals.leaving(coord).chain(grid.portals.reaching(coord)) {
                        let end = store.node(link.to);
                        if store.is_open(end) {
                            frontier.offer_by_portal(
                                end,
                                visit.cost + 2 * link.cost,
                                visit.node,
                                0,
                            );
                        }
                    }
                }
            },
        );
        if has_ended { Stage::Record(0) } else { Stage::Flood }
    }

    fn record(&mut self, slot: usize) {
        let table = Arc::make_mut(&mut self.table);
        for node in self.grid.store.open_nodes(slot) {
            let distance = self.frontier.cost(node).unwrap_or(0);
            let remoteness = match self.round.checked_sub(1) {
                Some(landmark) => table.record(node, landmark, distance),
                None => distance,
            };
            nominate(&mut self.candidates, &self.grid, node, remoteness);
        }
    }
}

#[inline]
fn nominate(
    candidates: &mut Vec<Option<(PathCost, Node)>>,
    grid: &Grid,
    node: Node,
    remoteness: PathCost,
) {
    let Some(region) = grid.region(node).map(|region| region.0 as usize) else { return };
    if candidates.len() <= region {
        candidates.resize(region + 1, None);
    }
    if candidates[region].is_none_or(|(best, _)| remoteness > best) {
        candidates[region] = Some((remoteness, node));
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Grid {
    /// Builds the index that speeds up searches now, on this thread, in at most 256 MiB.
    ///
    /// The plugin does this by itself in the background, so it is for a grid that is used without the
    /// plugin, or behind a loading screen.
    pub fn settle(&mut self) {
        if !self.is_settled()
            && let Some(mut builder) = LandmarkBuilder::new(self, INDEX_MEMORY)
        {
            while !builder.advance() {}
            builder.install(self);
        }
    }
}
