//! The scratch memory of a search, and the one loop that every tuned search runs.

use bevy::math::IVec2;

use super::bucket_queue::BucketQueue;
use super::work_counter::WorkCounter;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::Direction;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::storage::page::{AREA, Bits, SIDE};
use crate::grid::storage::store::Node;
use crate::route::{Route, RouteBuilder};

/// Where a search is heading.
pub(crate) trait Target {
    /// A lower bound on the cost from a node, which is at `xy`, to the nearest goal.
    fn estimate(&self, node: Node, xy: IVec2) -> PathCost;

    fn is_goal(&self, node: Node) -> bool;

    /// One goal on a map without portals, which lets a search pass over nodes unseen.
    const IS_SINGLE_GOAL: bool = false;
    const READS_INDEX: bool = false;
}

/// The target of a flood, which has no goal.
pub(crate) struct Everywhere;

impl Target for Everywhere {
    #[inline(always)]
    fn estimate(&self, _: Node, _: IVec2) -> PathCost {
        0
    }

    #[inline(always)]
    fn is_goal(&self, _: Node) -> bool {
        false
    }
}

/// A node that is being expanded.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub(crate) node: Node,
    pub(crate) cost: PathCost,
    /// The direction of the last step here. The start has none, nor does the exit of a portal.
    pub(crate) arrival: Option<Direction>,
}

/// A node's cost, then its parent, the flags below and the stamp of the search that wrote it.
/// Plain words, so that the system hands out zeroed memory only as it is touched.
type Record = [u64; 2];

/// Finer buckets keep better order, and reach less far.
const BUCKETS_PER_STEP: u64 = 4;

const ARRIVAL_SHIFT: u32 = 32;
const IS_START: u64 = 1 << 35;
const IS_OPEN: u64 = 1 << 36;
const BY_PORTAL: u64 = 1 << 37;
const STAMP: u64 = 1 << 38;

/// How a search came to a node.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ParentLink {
    Start,
    Step(Direction),
    Portal(Node),
}

/// A way to a node that has yet to be estimated.
#[derive(Clone, Copy)]
struct Relaxation {
    node: Node,
    xy: IVec2,
    cost: PathCost,
    links: u64,
    /// The top bit is set if a way as good is known.
    key: PathCost,
}

/// What a flood has found in one page.
pub(crate) struct FloodedPage {
    /// The cells of the field. Routes may also cross others, which are occupied.
    pub(crate) listed: Bits,
    pub(crate) tag_costs: [PathCost; AREA],
    /// The index of the direction in which the flood came, or [`NO_STEP`].
    pub(crate) steps: [u8; AREA],
}

pub(crate) const NO_STEP: u8 = 8;

/// Everything that a search writes. It is reused, so a search allocates only its result.
#[derive(Default)]
pub(crate) struct Frontier {
    records: Vec<Record>,
    /// Records below this are left over from earlier searches.
    stamp: u64,
    queue: BucketQueue,
    /// The cheapest goal so far.
    pub(crate) found: Option<Node>,
    /// Only paths cheaper than this are still of interest.
    pub(crate) limit: PathCost,
    retrace: RouteBuilder,
    offers: Vec<Relaxation>,
    /// Over all searches.
    pub(crate) counter: WorkCounter,
}

impl Frontier {
    pub(crate) fn begin(&mut self, rule: &StepRule, start: Node, estimate: PathCost) {
        self.clear(rule.grid);
        self.queue.reset(rule.cost_range().cheapest.times(STRAIGHT) / BUCKETS_PER_STEP, estimate);
        self.add_start(start, estimate);
    }

    /// Prepares a search without estimates. Nodes less than a step apart cannot improve each other, so
    /// they need no order.
    pub(crate) fn begin_flood(&mut self, grid: &Grid, cheapest_step: PathCost) {
        self.clear(grid);
        self.queue.reset(cheapest_step, 0);
    }

    fn clear(&mut self, grid: &Grid) {
        let nodes = grid.store.node_count();
        self.stamp = self.stamp.wrapping_add(STAMP);
        if self.records.len() < nodes || self.stamp == 0 {
            self.records = vec![[0; 2]; nodes];
            self.stamp = STAMP;
        }
        (self.found, self.limit) = (None, PathCost::MAX);
    }

    pub(crate) fn add_start(&mut self, start: Node, estimate: PathCost) {
        self.records[start.index()] = [0, self.stamp | IS_OPEN | IS_START];
        self.queue.push(estimate, start);
    }

    /// The cost of the cheapest way found to a node.
    #[inline]
    pub(crate) fn cost(&self, node: Node) -> Option<PathCost> {
        let [cost, links] = self.records[node.index()];
        (links >= self.stamp).then_some(cost)
    }

    pub(crate) fn copy_page(&self, slot: usize, page: &mut FloodedPage) {
        for (y, row) in self.records[slot * AREA..][..AREA].chunks_exact(SIDE).enumerate() {
            let mut listed = 0;
            for (x, &[cost, links]) in row.iter().enumerate() {
                listed |= u64::from((links >= self.stamp) & (cost < self.limit)) << x;
                let has_step = links & (IS_START | BY_PORTAL) == 0;
                page.steps[y * SIDE + x] =
                    if has_step { (links >> ARRIVAL_SHIFT) as u8 & 7 } else { NO_STEP };
                page.tag_costs[y * SIDE + x] = cost;
            }
            page.listed.0[y] = listed;
        }
    }

    /// The last step of the cheapest way found to a node that the search has reached.
    #[inline]
    pub(crate) fn arrival(&self, node: Node) -> ParentLink {
        match self.records[node.index()][1] {
            links if links & IS_START != 0 => ParentLink::Start,
            links if links & BY_PORTAL != 0 => ParentLink::Portal(Node(links as u32)),
            links => ParentLink::Step(Direction::from_index((links >> ARRIVAL_SHIFT) as usize)),
        }
    }

    /// As [`Self::offer`], with the target's estimate for a node that is at `xy`.
    #[inline(always)]
    pub(crate) fn offer_to<T: Target>(
        &mut self,
        target: &T,
        (node, xy): (Node, IVec2),
        cost: PathCost,
        parent: Node,
        arrival: Direction,
    ) {
        let links = (arrival.index() as u64) << ARRIVAL_SHIFT | u64::from(parent.0);
        if T::READS_INDEX {
            self.offers.push(Relaxation { node, xy, cost, links, key: 0 });
        } else if self.improve(node, cost, self.stamp | IS_OPEN | links) {
            self.queue.push(cost + target.estimate(node, xy), node);
        }
    }

    /// Records a way to a node that the caller goes on from at once. Returns whether it is the best so far.
    #[inline(always)]
    pub(crate) fn pass(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        arrival: Direction,
    ) -> bool {
        self.counter.glances += 1;
        self.improve(
            node,
            cost,
            self.stamp | (arrival.index() as u64) << ARRIVAL_SHIFT | u64::from(parent.0),
        )
    }

    #[inline(always)]
    fn improve(&mut self, node: Node, cost: PathCost, links: u64) -> bool {
        let record = &mut self.records[node.index()];
        let is_better = record[1] < self.stamp || cost < record[0];
        if is_better {
            *record = [cost, links];
        }
        is_better
    }

    /// Reads the index for all of an expansion's offers before it acts on any, so that the misses in the
    /// cache overlap.
    #[inline(always)]
    fn weigh_offers(&mut self, target: &impl Target) {
        for offer in &mut self.offers {
            let [cost, links] = self.records[offer.node.index()];
            let is_useless = (links >= self.stamp) & (offer.cost >= cost);
            offer.key =
                (offer.cost + target.estimate(offer.node, offer.xy)) | u64::from(is_useless) << 63;
        }
        for index in 0..self.offers.len() {
            let Relaxation { node, cost, links, key, .. } = self.offers[index];
            if key >> 63 == 0 && self.improve(node, cost, self.stamp | IS_OPEN | links) {
                self.queue.push(key, node);
            }
        }
        self.offers.clear();
    }

    pub(crate) fn offer_by_portal(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        estimate: PathCost,
    ) {
        self.offer_linked(node, cost, BY_PORTAL | u64::from(parent.0), || estimate);
    }

    /// Offers a way to `node`, whose last step is `arrival`. From `parent` it goes diagonally, then
    /// straight, and each cell that it enters has the same cost.
    #[inline(always)]
    pub(crate) fn offer(
        &mut self,
        node: Node,
        cost: PathCost,
        parent: Node,
        arrival: Direction,
        estimate: impl FnOnce() -> PathCost,
    ) {
        let links = (arrival.index() as u64) << ARRIVAL_SHIFT | u64::from(parent.0);
        self.offer_linked(node, cost, links, estimate);
    }

    #[inline(always)]
    fn offer_linked(
        &mut self,
        node: Node,
        cost: PathCost,
        links: u64,
        estimate: impl FnOnce() -> PathCost,
    ) {
        if self.improve(node, cost, self.stamp | IS_OPEN | links) {
            self.queue.push(cost + estimate(), node);
        }
    }

    /// Expands nodes until `work` runs out. Returns whether the search has ended.
    #[inline]
    pub(crate) fn run<T: Target>(
        &mut self,
        target: &T,
        work: u64,
        mut expand: impl FnMut(&mut Self, Visit),
    ) -> bool {
        let pause_at = self.counter.work().saturating_add(work);
        while self.counter.work() < pause_at {
            let Some(node) = self.queue.pop_below(self.limit) else { return true };
            let record = &mut self.records[node.index()];
            let [cost, links] = *record;
            if links & IS_OPEN == 0 {
                continue;
            }
            record[1] &= !IS_OPEN;
            if target.is_goal(node) {
                (self.found, self.limit) = (Some(node), cost);
                continue;
            }
            self.counter.expansions += 1;
            let arrival = (links & (IS_START | BY_PORTAL) == 0)
                .then(|| Direction::from_index((links >> ARRIVAL_SHIFT) as usize));
            expand(self, Visit { node, cost, arrival });
            if T::READS_INDEX {
                self.weigh_offers(target);
            }
        }
        false
    }

    /// The route to the cheapest goal, once the search has ended.
    pub(crate) fn route(&mut self, rule: &StepRule) -> Option<Route> {
        let (store, lattice) = (&rule.grid.store, rule.grid.lattice());
        let mut node = self.found?;
        let mut coord = store.coord(node);
        self.retrace.begin(coord);
        let diagonal = lattice.diagonal_length();
        while self.records[node.index()][1] & IS_START == 0 {
            let parent = Node(self.records[node.index()][1] as u32);
            let from = store.coord(parent);
            if let ParentLink::Portal(_) = self.arrival(node) {
                let cost = rule.cost_between(from, coord, true)?;
                self.retrace.back_through_portal(from, cost);
                (node, coord) = (parent, from);
                continue;
            }
            let (hop, cost) = (coord.xy - from.xy, rule.cost(coord));
            let diagonals = hop.abs().min_element();
            let rest = hop - hop.signum() * diagonals;
            self.retrace.back(rest.signum(), rest.abs().max_element() as u32, cost.times(STRAIGHT));
            self.retrace.back(hop.signum(), diagonals as u32, cost.times(diagonal));
            (node, coord) = (parent, from);
        }
        Some(self.retrace.finish(rule.grid.layout))
    }
}
