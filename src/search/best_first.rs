//! The best-first loop that every tuned search runs: A* (Hart, Nilsson and Raphael, 1968) or, with
//! a heuristic of zero, Dijkstra's algorithm.
//!
//! The loop takes a node from the open list and hands it to an [`Expander`], which *relaxes* each
//! successor: if the new path to it is the cheapest so far, that is recorded and the successor goes
//! on the open list. The heuristic must never overestimate.
//!
//! The open list is only roughly in order. So a node may be reopened, and the loop goes on after
//! the first goal until no open node could lead to a cheaper one.

use bevy::math::IVec2;

use super::bucket_queue::BucketQueue;
use super::heuristics::SearchHeuristic;
use super::work_counter::WorkCounter;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::Direction;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::storage::page::{AREA, Bits, SIDE};
use crate::grid::storage::store::Node;
use crate::route::{Route, RouteBuilder};

/// Generates the successors of a node. The implementations are in [`super::expanders`].
pub(super) trait Expander {
    /// Relaxes each successor of `current`. Mark it `#[inline(always)]`: it is the body of the loop.
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    );
}

/// The node that is being expanded.
#[derive(Clone, Copy)]
pub(super) struct ExpandedNode {
    pub(super) node: Node,
    /// The cost from the start, *g*.
    pub(super) cost: PathCost,
    /// The direction of the last step here. The start has none, nor does the exit of a portal.
    pub(super) arrival: Option<Direction>,
}

/// How a search came to a node.
#[derive(Debug, Clone, Copy)]
pub(super) enum ParentLink {
    Start,
    Step(Direction),
    /// Through a portal, from this node.
    Portal(Node),
}

/// A node's cost, then its *links*: the parent in the low 32 bits, and above it the fields below.
/// This is not a struct, so that the system hands out zeroed memory only as it is touched.
type NodeRecord = [u64; 2];

/// The position of three bits that hold the direction of the last step.
const ARRIVAL_SHIFT: u32 = 32;
const IS_START: u64 = 1 << 35;
const IS_OPEN: u64 = 1 << 36;
const BY_PORTAL: u64 = 1 << 37;
/// The lowest bit of the generation: the number of the search that wrote the record.
const GENERATION: u64 = 1 << 38;

/// Records for up to this many nodes are kept whatever the map, for a game that queries several small ones.
const KEPT_NODES: usize = 1 << 19;

/// An estimate that misses the cache takes about as long as this many scans.
const SCANS_PER_DEFERRAL: u64 = 3;

/// Buckets of the open list for the cheapest step. Finer ones keep better order, but span less.
const BUCKETS_PER_STEP: u64 = 4;

/// A relaxation that waits for the end of the expansion. See [`BestFirst::relax_deferred`].
#[derive(Clone, Copy)]
struct Relaxation {
    node: Node,
    xy: IVec2,
    cost: PathCost,
    links: u64,
    /// The cost plus the estimate, *f*. The top bit is set if a path as cheap is known.
    key: PathCost,
}

/// What a flood has found in one page.
pub(super) struct FloodedPage {
    /// The cells of the field. Routes may also cross others, which are occupied.
    pub(super) listed: Bits,
    pub(super) costs: [PathCost; AREA],
    /// The index of the direction in which the flood came, or [`NO_STEP`].
    pub(super) steps: [u8; AREA],
}

/// Marks a start, or the exit of a portal, in [`FloodedPage::steps`].
pub(super) const NO_STEP: u8 = 8;

/// The open list and the node records of a search. It is reused, so a search allocates only its result.
#[derive(Default)]
pub(super) struct BestFirst {
    records: Vec<NodeRecord>,
    /// Records whose links are below this are left over from earlier searches.
    generation: u64,
    open_list: BucketQueue,
    /// The cheapest goal so far.
    found: Option<Node>,
    /// Only paths cheaper than this are still of interest.
    pub(super) limit: PathCost,
    route_builder: RouteBuilder,
    deferred: Vec<Relaxation>,
    /// The work of all searches so far.
    pub(super) counter: WorkCounter,
}

impl BestFirst {
    /// Prepares an A* search. `estimate` is the heuristic's value at `start`.
    pub(super) fn begin(&mut self, rule: &StepRule, start: Node, estimate: PathCost) {
        self.clear(rule.grid);
        let cheapest_step = rule.cost_range().cheapest.times(STRAIGHT);
        self.open_list.reset(cheapest_step / BUCKETS_PER_STEP, estimate);
        self.add_start(start, estimate);
    }

    /// Prepares a search with no heuristic and no start yet. Nodes less than a step apart cannot
    /// improve each other, so they can share a bucket.
    pub(super) fn begin_flood(&mut self, grid: &Grid, cheapest_step: PathCost) {
        self.clear(grid);
        self.open_list.reset(cheapest_step, 0);
    }

    fn clear(&mut self, grid: &Grid) {
        let nodes = grid.store.node_count();
        self.generation = self.generation.wrapping_add(GENERATION);
        // The memory of a large map is given back once searches have moved on to a much smaller one.
        let is_too_large = self.records.len() > KEPT_NODES.max(4 * nodes);
        if is_too_large {
            self.open_list = BucketQueue::default();
        }
        if self.records.len() < nodes || is_too_large || self.generation == 0 {
            self.records = vec![[0; 2]; nodes];
            self.generation = GENERATION;
        }
        self.found = None;
        self.limit = PathCost::MAX;
    }

    pub(super) fn add_start(&mut self, start: Node, estimate: PathCost) {
        self.records[start.index()] = [0, self.generation | IS_OPEN | IS_START];
        self.open_list.push(estimate, start);
    }

    /// Expands nodes until `work` runs out, and shows each to `on_expand`. Returns whether the
    /// search has ended.
    #[inline]
    pub(super) fn run<H: SearchHeuristic>(
        &mut self,
        expander: &impl Expander,
        heuristic: &H,
        work: u64,
        mut on_expand: impl FnMut(Node),
    ) -> bool {
        let pause_at = self.counter.work().saturating_add(work);
        while self.counter.work() < pause_at {
            let Some(node) = self.open_list.pop_below(self.limit) else { return true };
            let record = &mut self.records[node.index()];
            let [cost, links] = *record;
            if links & IS_OPEN == 0 {
                continue;
            }
            record[1] &= !IS_OPEN;
            if heuristic.is_goal(node) {
                self.found = Some(node);
                self.limit = cost;
                continue;
            }
            self.counter.expansions += 1;
            let arrival = (links & (IS_START | BY_PORTAL) == 0)
                .then(|| Direction::from_index((links >> ARRIVAL_SHIFT) as usize));
            on_expand(node);
            expander.expand(self, heuristic, ExpandedNode { node, cost, arrival });
            if H::DEFERS_RELAXATION {
                self.relax_deferred(heuristic);
            }
        }
        false
    }

    /// Relaxes `node`, which is at `xy`, by a path whose last step is `arrival`.
    ///
    /// From `parent` the path must go diagonally, then straight, over cells of one cost: that is how
    /// [`Self::route`] fills in the cells between the two.
    #[inline(always)]
    pub(super) fn relax<H: SearchHeuristic>(
        &mut self,
        heuristic: &H,
        node: Node,
        xy: IVec2,
        cost: PathCost,
        parent: Node,
        arrival: Direction,
    ) {
        let links = step_links(parent, arrival);
        if H::DEFERS_RELAXATION {
            self.deferred.push(Relaxation { node, xy, cost, links, key: 0 });
        } else if self.record_if_cheaper(node, cost, self.generation | IS_OPEN | links) {
            self.open_list.push(cost + heuristic.estimate(node, xy), node);
        }
    }

    /// As [`Self::relax`], but never deferred, and with the caller's own estimate.
    #[inline(always)]
    pub(super) fn relax_with(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        arrival: Direction,
        estimate: impl FnOnce() -> PathCost,
    ) {
        self.relax_linked(node, cost, step_links(parent, arrival), estimate);
    }

    /// Relaxes the exit of a portal whose entrance is `parent`.
    pub(super) fn relax_portal_exit(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        estimate: PathCost,
    ) {
        self.relax_linked(node, cost, BY_PORTAL | u64::from(parent.0), || estimate);
    }

    /// Relaxes a node that stays off the open list, because the caller goes on from it at once.
    /// Returns whether the path is the cheapest so far.
    #[inline(always)]
    pub(super) fn relax_without_opening(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        arrival: Direction,
    ) -> bool {
        self.counter.scans += 1;
        self.record_if_cheaper(node, cost, self.generation | step_links(parent, arrival))
    }

    #[inline(always)]
    fn relax_linked(
        &mut self,
        node: Node,
        cost: PathCost,
        links: u64,
        estimate: impl FnOnce() -> PathCost,
    ) {
        if self.record_if_cheaper(node, cost, self.generation | IS_OPEN | links) {
            self.open_list.push(cost + estimate(), node);
        }
    }

    /// Estimates all the successors of an expansion before it opens any, so that the cache misses
    /// in the landmark table overlap. The first loop has no branch for the same reason.
    #[inline(always)]
    fn relax_deferred(&mut self, heuristic: &impl SearchHeuristic) {
        for successor in &mut self.deferred {
            let [cost, links] = self.records[successor.node.index()];
            let is_useless = (links >= self.generation) & (successor.cost >= cost);
            let key = successor.cost + heuristic.estimate(successor.node, successor.xy);
            successor.key = key | u64::from(is_useless) << 63;
        }
        for index in 0..self.deferred.len() {
            let Relaxation { node, cost, links, key, .. } = self.deferred[index];
            if key >> 63 == 0
                && self.record_if_cheaper(node, cost, self.generation | IS_OPEN | links)
            {
                self.open_list.push(key, node);
            }
        }
        self.counter.scans += SCANS_PER_DEFERRAL * self.deferred.len() as u64;
        self.deferred.clear();
    }

    #[inline(always)]
    fn record_if_cheaper(&mut self, node: Node, cost: PathCost, links: u64) -> bool {
        let record = &mut self.records[node.index()];
        let is_cheaper = record[1] < self.generation || cost < record[0];
        if is_cheaper {
            *record = [cost, links];
        }
        is_cheaper
    }

    /// The cost of the cheapest path found to a node.
    #[inline]
    pub(super) fn cost(&self, node: Node) -> Option<PathCost> {
        let [cost, links] = self.records[node.index()];
        (links >= self.generation).then_some(cost)
    }

    /// The last step of the cheapest path found to a node that the search has reached.
    #[inline]
    pub(super) fn parent_link(&self, node: Node) -> ParentLink {
        match self.records[node.index()][1] {
            links if links & IS_START != 0 => ParentLink::Start,
            links if links & BY_PORTAL != 0 => ParentLink::Portal(Node(links as u32)),
            links => ParentLink::Step(Direction::from_index((links >> ARRIVAL_SHIFT) as usize)),
        }
    }

    /// Copies out the costs and steps of the page in `slot`, once a flood has ended.
    pub(super) fn copy_page(&self, slot: usize, page: &mut FloodedPage) {
        for (y, row) in self.records[slot * AREA..][..AREA].chunks_exact(SIDE).enumerate() {
            let mut listed = 0;
            for (x, &[cost, links]) in row.iter().enumerate() {
                listed |= u64::from((links >= self.generation) & (cost < self.limit)) << x;
                let has_step = links & (IS_START | BY_PORTAL) == 0;
                page.steps[y * SIDE + x] =
                    if has_step { (links >> ARRIVAL_SHIFT) as u8 & 7 } else { NO_STEP };
                page.costs[y * SIDE + x] = cost;
            }
            page.listed.0[y] = listed;
        }
    }

    /// The route to the cheapest goal, once the search has ended.
    pub(super) fn route(&mut self, rule: &StepRule) -> Option<Route> {
        let store = &rule.grid.store;
        let diagonal_length = rule.grid.lattice().diagonal_length();
        let mut node = self.found?;
        let mut coord = store.coord(node);
        self.route_builder.begin(coord);
        while self.records[node.index()][1] & IS_START == 0 {
            let parent = Node(self.records[node.index()][1] as u32);
            let from = store.coord(parent);
            if let ParentLink::Portal(_) = self.parent_link(node) {
                let cost = rule.cost_between(from, coord, true)?;
                self.route_builder.prepend_portal(from, cost);
            } else {
                let offset = coord.xy - from.xy;
                let cost = rule.cost(coord);
                let diagonals = offset.abs().min_element();
                let rest = offset - offset.signum() * diagonals;
                let straights = rest.abs().max_element();
                let builder = &mut self.route_builder;
                builder.prepend_run(rest.signum(), straights as u32, cost.times(STRAIGHT));
                builder.prepend_run(offset.signum(), diagonals as u32, cost.times(diagonal_length));
            }
            node = parent;
            coord = from;
        }
        Some(self.route_builder.finish(rule.grid.layout))
    }
}

/// The links of a node that is reached on foot, without the flags and the generation.
#[inline(always)]
fn step_links(parent: Node, arrival: Direction) -> u64 {
    (arrival.index() as u64) << ARRIVAL_SHIFT | u64::from(parent.0)
}

#[cfg(test)]
mod tests {
    use bevy::math::UVec2;

    use super::*;
    use crate::CellLayout;

    #[test]
    fn the_records_of_a_large_map_are_freed_by_a_search_on_a_small_one() {
        let mut search = BestFirst::default();
        for (side, most_records) in [(1024, 2 * 1024 * 1024), (64, 4 * 64 * 64)] {
            let grid =
                Grid::from_fn(CellLayout::Square, UVec2::splat(side), |_| Some(1.0)).unwrap();
            search.begin_flood(&grid, 1);
            assert!((side.pow(2) as usize..most_records).contains(&search.records.capacity()));
        }
    }
}
