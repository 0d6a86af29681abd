//! Works out a cluster's [`Table`]: from its cells if it is a leaf, and otherwise from its children's edges.
//!
//! The costs to 16 border cells are found at once, in vector lanes, by sweeping the graph forwards and backwards
//! until nothing changes (Bellman–Ford). A *label* is twice a cost, plus one if the way passes no other border
//! cell. The minimum then prefers, of two ways as cheap, one that does. So the odd labels that are left are
//! exactly the edges, and finding them takes no pass of its own.

use bevy::math::{IVec2, U16Vec2};

use super::partition::{ClusterId, Partition};
use super::table::{PackedRun, Segment, Table};
use super::tile::Tile;
use super::units::Units;
use crate::grid::index::support::adjacency::Adjacency;
use crate::grid::index::support::lanes::{Cost, FAR, Lanes, Row, relax};
use crate::grid::index::support::sliced::Meter;

type Labels = Row<4>;
const UNREACHED: Labels = Labels::splat(2 * FAR);

/// What a cluster is solved from.
pub(super) struct ClusterGraph<'a> {
    /// Row by row, so that a sweep follows the map.
    cells: Vec<U16Vec2>,
    edges: Adjacency<Edge>,
    /// For each of the items of `edges`.
    walks: Vec<&'a [PackedRun]>,
}

#[derive(Clone, Copy, Default)]
struct Edge {
    to: u32,
    doubled_cost: Cost,
}

impl<'a> ClusterGraph<'a> {
    pub(super) fn of_leaf(tile: &Tile, units: &Units) -> Self {
        let open = || (0..tile.cells.len()).filter(|&index| tile.cells[index].cost != 0);
        let mut numbers = vec![0; tile.cells.len()];
        open().zip(0..).for_each(|(index, number)| numbers[index] = number);
        let cells = open().map(|index| tile.position(index).as_u16vec2()).collect();
        let mut graph = Self { cells, edges: Adjacency::default(), walks: Vec::new() };
        let strides = tile.strides();
        for index in open() {
            graph.edges.push(tile.cells[index].exits.map(|step| {
                let to = index.wrapping_add_signed(strides[step.index()]);
                graph.walks.push(std::slice::from_ref(&PackedRun::STEPS[step.index()]));
                Edge { to: numbers[to], doubled_cost: 2 * units.step(step, tile.cells[to].cost) }
            }));
        }
        graph
    }

    pub(super) async fn of_children(children: &[&'a Table], meter: &Meter) -> Self {
        let row_by_row = |cell: &U16Vec2| (cell.y, cell.x);
        let mut cells: Vec<_> = children.iter().flat_map(|child| &child.cells).copied().collect();
        cells.sort_unstable_by_key(row_by_row);
        cells.dedup();
        let mut lists = vec![Vec::new(); cells.len()];
        for child in children {
            let number = |cell| cells.partition_point(|other| row_by_row(other) < row_by_row(cell));
            let numbers: Vec<_> = child.cells.iter().map(number).collect();
            for (to, &number) in numbers.iter().enumerate() {
                for index in child.edges.range(to) {
                    let from = usize::from(child.edges.items()[index]);
                    let edge = Edge { to: number as u32, doubled_cost: 2 * child.cost(from, to) };
                    lists[numbers[from]].push((edge, child.walks.of(index)));
                }
                meter.spend(100 + 20 * child.edges.of(to).len()).await;
            }
        }
        let mut graph = Self { cells, edges: Adjacency::default(), walks: Vec::new() };
        for list in lists {
            graph.edges.push(list.iter().map(|&(edge, _)| edge));
            graph.walks.extend(list.iter().map(|&(_, walk)| walk));
        }
        graph
    }
}

/// A table without its `nodes` and `tile`.
pub(super) async fn solve(
    graph: &ClusterGraph<'_>,
    partition: &Partition,
    id: ClusterId,
    meter: &Meter,
) -> Table {
    let outside = |node: usize| partition.leaves_outside(id, graph.cells[node].as_ivec2());
    let mut borders: Vec<_> =
        (0..graph.cells.len()).filter(|&node| outside(node).next().is_some()).collect();
    borders.sort_by_cached_key(|&node| outside(node).min());
    let mut table = Table {
        cells: borders.iter().map(|&node| graph.cells[node]).collect(),
        ..Table::default()
    };
    table.segments = segments(table.positions(), |xy| partition.leaves_outside(id, xy));
    table.costs = vec![Lanes::splat(FAR); borders.len() * table.lanes_a_row()];
    meter.spend(30 * graph.cells.len() + 6 * graph.walks.len()).await;

    let mut solver = Solver::new(graph, &borders);
    for first in (0..borders.len()).step_by(Labels::COLUMNS) {
        let targets = &borders[first..borders.len().min(first + Labels::COLUMNS)];
        solver.begin(targets);
        let mut is_forwards = 2 * targets[0] < graph.cells.len();
        loop {
            let has_changed = solver.sweep(is_forwards);
            meter.spend(std::mem::take(&mut solver.nanos)).await;
            if !has_changed {
                break;
            }
            is_forwards = !is_forwards;
        }
        solver.write_costs(first, &mut table);
        for (column, &target) in targets.iter().enumerate() {
            solver.write_edges(column, target, &mut table);
            meter.spend(std::mem::take(&mut solver.nanos)).await;
        }
    }
    table.edges.shrink_to_fit();
    table.walks.shrink_to_fit();
    table
}

fn segments<I: Iterator<Item = ClusterId>>(
    borders: impl Iterator<Item = IVec2>,
    leaves_outside: impl Fn(IVec2) -> I,
) -> Vec<Segment> {
    let touches = borders
        .zip(0..)
        .flat_map(|(xy, border)| leaves_outside(xy).map(move |leaf| (leaf, border)));
    let mut touches: Vec<(ClusterId, u16)> = touches.collect();
    touches.sort_unstable();
    touches.dedup();
    let mut segments: Vec<Segment> = Vec::new();
    for (leaf, border) in touches {
        match segments.last_mut() {
            Some(last) if last.leaf == leaf && last.borders.end == border => last.borders.end += 1,
            _ => segments.push(Segment { borders: border..border + 1, leaf }),
        }
    }
    segments.shrink_to_fit();
    segments
}

struct Solver<'a> {
    graph: &'a ClusterGraph<'a>,
    borders: &'a [usize],
    is_border: Vec<bool>,
    /// From each node to the present targets.
    labels: Vec<Labels>,
    /// Counts changes of labels, so that a sweep can pass over the edges whose far ends have not changed.
    clock: u32,
    changed_at: Vec<u32>,
    visited_at: Vec<u32>,
    changed_edges: Vec<Edge>,
    /// For each border cell, its labels before their lowest bits were cleared.
    border_labels: Vec<Labels>,
    /// The first edge from each node towards the present target, once it has been looked for.
    next_edges: Vec<u32>,
    walk: Vec<PackedRun>,
    nanos: usize,
}

impl<'a> Solver<'a> {
    const NOT_LOOKED_FOR: u32 = u32::MAX;

    fn new(graph: &'a ClusterGraph<'a>, borders: &'a [usize]) -> Self {
        let count = graph.cells.len();
        let mut is_border = vec![false; count];
        borders.iter().for_each(|&node| is_border[node] = true);
        let highest_degree = (0..count).map(|node| graph.edges.of(node).len()).max().unwrap_or(0);
        Self {
            graph,
            borders,
            is_border,
            labels: vec![UNREACHED; count],
            clock: 0,
            changed_at: vec![0; count],
            visited_at: vec![0; count],
            changed_edges: vec![Edge::default(); highest_degree],
            border_labels: Vec::new(),
            next_edges: vec![Self::NOT_LOOKED_FOR; count],
            walk: Vec::new(),
            nanos: 0,
        }
    }

    fn begin(&mut self, targets: &[usize]) {
        self.labels.fill(UNREACHED);
        self.visited_at.fill(self.clock);
        self.clock += 1;
        for (column, &target) in targets.iter().enumerate() {
            self.labels[target].set(column, 1);
            self.changed_at[target] = self.clock;
        }
    }

    /// Returns whether any label has changed.
    fn sweep(&mut self, is_forwards: bool) -> bool {
        let count = self.labels.len();
        let clock_before = self.clock;
        let mut relaxed = 0;
        for turn in 0..count {
            let node = if is_forwards { turn } else { count - 1 - turn };
            let since = std::mem::replace(&mut self.visited_at[node], self.clock);
            // Collected without a branch, which would be mispredicted half of the time.
            let mut changed = 0;
            for edge in self.graph.edges.of(node) {
                self.changed_edges[changed] = *edge;
                changed += usize::from(self.changed_at[edge.to as usize] > since);
            }
            if changed == 0 {
                continue;
            }
            relaxed += changed;
            let mask = Lanes::splat(!Cost::from(self.is_border[node]));
            let via_edges = best_labels(&self.labels, &self.changed_edges[..changed]);
            let old = self.labels[node];
            let new =
                Row(std::array::from_fn(|lanes| via_edges.0[lanes].and(mask).min(old.0[lanes])));
            self.labels[node] = new;
            if new.differs_from(&old) {
                self.clock += 1;
                self.changed_at[node] = self.clock;
            }
        }
        self.nanos += 8 * count + self.graph.walks.len() + 2 * relaxed;
        self.clock != clock_before
    }

    /// Writes the columns of the present targets, the first of which is border cell `first`.
    fn write_costs(&mut self, first: usize, table: &mut Table) {
        let lanes_a_row = table.lanes_a_row();
        self.border_labels.clear();
        for (row, &node) in table.costs.chunks_mut(lanes_a_row).zip(self.borders) {
            for (costs, labels) in row[first / 4..].iter_mut().zip(self.labels[node].0) {
                *costs = Lanes(labels.0.map(|label| label / 2));
            }
            self.border_labels.push(best_labels(&self.labels, self.graph.edges.of(node)));
            self.nanos += 10 + 2 * self.graph.edges.of(node).len();
        }
    }

    /// Writes the edges to one target, with their walks.
    fn write_edges(&mut self, column: usize, target: usize, table: &mut Table) {
        self.next_edges.fill(Self::NOT_LOOKED_FOR);
        let borders = self.borders;
        table.edges.push((0..borders.len()).filter_map(|border| {
            let label = self.border_labels[border].get(column);
            (label % 2 == 1 && borders[border] != target).then(|| {
                self.follow(borders[border], label, column, target);
                table.walks.push(self.walk.drain(..));
                border as u16
            })
        }));
        self.nanos += 2 * borders.len();
    }

    /// Collects the walk from a node that has this label.
    fn follow(&mut self, mut node: usize, mut label: Cost, column: usize, target: usize) {
        let edges = &self.graph.edges;
        while node != target {
            if self.next_edges[node] == Self::NOT_LOOKED_FOR {
                let gives_label = |edge: &Edge| {
                    edge.doubled_cost + self.labels[edge.to as usize].get(column) == label
                };
                let found = edges.of(node).iter().position(gives_label);
                let found = found.expect("a label is the least that the node's edges give");
                self.next_edges[node] = (edges.range(node).start + found) as u32;
                self.nanos += 10 + found;
            }
            let edge = self.next_edges[node] as usize;
            let mut runs = self.graph.walks[edge];
            if let Some(last) = self.walk.last_mut()
                && let Some(both) = last.joined(runs[0])
            {
                *last = both;
                runs = &runs[1..];
            }
            self.walk.extend_from_slice(runs);
            node = edges.items()[edge].to as usize;
            label = self.labels[node].get(column);
            self.nanos += 8;
        }
    }
}

/// The labels that a node gets by the best of some of its edges.
#[inline(always)]
fn best_labels(labels: &[Labels], edges: &[Edge]) -> Labels {
    let mut best = UNREACHED;
    for edge in edges {
        relax(&mut best.0, &labels[edge.to as usize].0, edge.doubled_cost);
    }
    best
}
