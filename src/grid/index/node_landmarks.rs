//! Landmarks (ALT) for the nodes of a small graph: the corners, or the borders of clusters.
//!
//! Each node has a *row*, with a column for each landmark. A new row holds the node's cost to each landmark.
//! But searches rely on one invariant only:
//!
//! > For each edge from `a` to `b`, and in each column, `row(a) ≤ cost + row(b)`.
//!
//! Summed along any path from `a` to `z`, that gives `cost ≥ row(a) − row(z)`: a consistent heuristic. An edge
//! that goes or gets more expensive cannot break the invariant. A new or cheaper one is mended by lowering rows
//! until it holds again. So repairs make the bounds less tight, but never wrong.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::support::adjacency::Adjacency;
use super::support::cow_vec::CowVec;
use super::support::lanes::{Cost, FAR, Lanes, Row, relax};
use super::support::sliced::Meter;
use crate::grid::Grid;
use crate::grid::derived::regions::label_in_advance;
use crate::grid::storage::store::Node;

/// A region gets landmarks if the largest has at most this many times as many nodes. A small one needs none.
/// And were a tunnel dug to it, its landmarks would pull down every column of the rest.
const MAX_SIZE_RATIO: usize = 4;
/// The nodes that are handled between two looks at the meter.
const BATCH: usize = 256;

pub(super) type Rows<const N: usize> = CowVec<Row<N>, 32>;

/// The far end of an edge, and its cost.
#[derive(Clone, Copy)]
pub(super) struct Neighbor {
    pub(super) node: u32,
    pub(super) cost: Cost,
}

/// A graph as seen from its landmarks, against the direction of travel.
pub(super) struct ReverseGraph<'a> {
    /// The cell of each node.
    pub(super) cells: &'a [Node],
    /// The edges into each node.
    pub(super) edges: &'a Adjacency<Neighbor>,
    /// The edges by which a path may end on each node. They include `edges`.
    pub(super) last_edges: &'a Adjacency<Neighbor>,
}

/// Chooses landmarks and measures every node's row. Each column has one landmark in each large region.
pub(super) async fn measure<const N: usize>(
    grid: &Grid,
    graph: ReverseGraph<'_>,
    meter: &Meter,
) -> Rows<N> {
    let count = graph.cells.len();
    let (regions, mut landmarks) = large_regions(grid, graph.cells, meter).await;
    let mut rows = Rows::filled(Row::splat(FAR), count);
    let mut remoteness = vec![Remoteness { nearest: FAR, sum: 0.0 }; count];
    let mut flood = Flood::default();
    // The first flood starts anywhere, and only finds a node on the rim.
    for column in std::iter::once(None).chain((0..Row::<N>::COLUMNS).map(Some)) {
        flood.begin(&graph, &landmarks);
        while !flood.open.is_empty() {
            meter.spend(flood.advance(graph.edges)).await;
        }
        let mut best_scores = vec![0.0; landmarks.len()];
        for first in (0..count).step_by(BATCH) {
            for node in first..count.min(first + BATCH) {
                let cost = flood.costs[node];
                if cost == FAR {
                    continue;
                }
                let mut score = f64::from(cost);
                if let Some(column) = column {
                    rows[node].set(column, cost);
                    score = remoteness[node].with_landmark_at(cost);
                }
                if let Some(region) = regions[node]
                    && score > best_scores[region]
                {
                    best_scores[region] = score;
                    landmarks[region] = node as u32;
                }
            }
            meter.spend(12 * BATCH).await;
        }
    }
    rows
}

/// Numbers the regions that get landmarks. Returns the number of each node's region, and a node of each.
async fn large_regions(
    grid: &Grid,
    cells: &[Node],
    meter: &Meter,
) -> (Vec<Option<usize>>, Vec<u32>) {
    for (_, slot) in grid.store.loaded() {
        label_in_advance(&slot.page, grid.lattice());
        meter.spend(30_000).await;
    }
    let mut regions = Vec::with_capacity(cells.len());
    let mut sizes = Vec::new();
    for batch in cells.chunks(BATCH) {
        for &cell in batch {
            let region = grid.region(cell).map_or(0, |region| region.0 as usize);
            sizes.resize(sizes.len().max(region + 1), 0);
            sizes[region] += 1;
            regions.push(region);
        }
        meter.spend(20 * BATCH).await;
    }
    let largest = sizes.iter().copied().max().unwrap_or(0);
    let mut numbers = vec![None; sizes.len()];
    let mut first_nodes = Vec::new();
    for (node, &region) in regions.iter().enumerate() {
        if numbers[region].is_none() && sizes[region] * MAX_SIZE_RATIO >= largest {
            numbers[region] = Some(first_nodes.len());
            first_nodes.push(node as u32);
        }
    }
    (regions.into_iter().map(|region| numbers[region]).collect(), first_nodes)
}

/// A node's costs to the landmarks so far.
#[derive(Clone, Copy)]
struct Remoteness {
    nearest: Cost,
    sum: f64,
}

impl Remoteness {
    /// Counts one more landmark, and returns the node's score as the next. The score favours nodes that are
    /// far from the nearest landmark and from all of them, which keeps landmarks to the rim.
    fn with_landmark_at(&mut self, cost: Cost) -> f64 {
        self.nearest = self.nearest.min(cost);
        self.sum += f64::from(cost);
        f64::from(self.nearest) * self.sum * self.sum * self.sum
    }
}

/// Dijkstra's algorithm.
#[derive(Default)]
struct Flood {
    costs: Vec<Cost>,
    /// A cost in the high half, and a node in the low.
    open: BinaryHeap<Reverse<u64>>,
}

impl Flood {
    fn begin(&mut self, graph: &ReverseGraph, landmarks: &[u32]) {
        self.costs.clear();
        self.costs.resize(graph.cells.len(), FAR);
        for &landmark in landmarks {
            self.costs[landmark as usize] = 0;
            self.relax(0, graph.last_edges.of(landmark as usize));
        }
    }

    /// Expands a batch of nodes, and returns the nominal time.
    fn advance(&mut self, edges: &Adjacency<Neighbor>) -> usize {
        let mut nanos = 0;
        for _ in 0..BATCH {
            let Some(Reverse(entry)) = self.open.pop() else { break };
            let cost = (entry >> 32) as Cost;
            let node = entry as u32 as usize;
            nanos += 45;
            if cost == self.costs[node] {
                self.relax(cost, edges.of(node));
                nanos += 3 * edges.of(node).len();
            }
        }
        nanos
    }

    #[inline(always)]
    fn relax(&mut self, cost: Cost, edges: &[Neighbor]) {
        for edge in edges {
            let cost = cost + edge.cost;
            if cost < self.costs[edge.node as usize] {
                self.costs[edge.node as usize] = cost;
                self.open.push(Reverse(u64::from(cost) << 32 | u64::from(edge.node)));
            }
        }
    }
}

/// Bounds the cost from any node to a goal that is no node, by the first `4 × N` columns.
///
/// A path leaves the graph at one of the goal's *exits* `z`, and pays `rest(z)` from there. So it costs at least
/// `row(a) − max(row(z) − rest(z))`. Where every edge costs the same both ways, it also costs at least
/// `min(row(z) + rest(z)) − row(a)`. With fresh rows, that maximum and that minimum are the goal's own row. After
/// repairs they differ, and both are needed.
pub(super) struct GoalRows<const N: usize> {
    /// The maximum, plus [`FAR`] to keep it from being negative.
    high: [Lanes; N],
    /// The minimum.
    low: [Lanes; N],
}

impl<const N: usize> GoalRows<N> {
    #[inline]
    pub(super) fn new() -> Self {
        Self { high: [Lanes::splat(0); N], low: [Lanes::splat(FAR); N] }
    }

    #[inline(always)]
    pub(super) fn add_exit(&mut self, row: &[Lanes], rest: Cost) {
        relax(&mut self.low, &row[..N], rest);
        for (high, own) in self.high.iter_mut().zip(&row[..N]) {
            *high = high.max(own.plus(Lanes::splat(FAR - rest)));
        }
    }

    /// Prepares the bound, once every exit has been added.
    #[inline]
    pub(super) fn into_heuristic(self) -> RowHeuristic<N> {
        RowHeuristic {
            addends: self.high.map(|high| Lanes::splat(2 * FAR).minus(high)),
            minuends: self.low.map(|low| low.plus(Lanes::splat(FAR))),
        }
    }
}

/// The two bounds of [`GoalRows`], each as one operation on a row that gives [`FAR`] more than the bound.
pub(super) struct RowHeuristic<const N: usize> {
    addends: [Lanes; N],
    minuends: [Lanes; N],
}

impl<const N: usize> RowHeuristic<N> {
    /// `is_symmetric` says that every edge costs the same both ways.
    #[inline(always)]
    pub(super) fn estimate(&self, row: &[Lanes], is_symmetric: bool) -> Cost {
        let row = &row[..N];
        let mut highest = Lanes::splat(FAR);
        for (own, addend) in row.iter().zip(self.addends) {
            highest = highest.max(own.plus(addend));
        }
        if is_symmetric {
            let mut reverse = Lanes::splat(FAR);
            for (&own, minuend) in row.iter().zip(self.minuends) {
                reverse = reverse.max(minuend.minus(own));
            }
            highest = highest.max(reverse);
        }
        highest.max_element() - FAR
    }
}
