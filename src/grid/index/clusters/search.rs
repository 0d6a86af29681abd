//! The search on cluster tables.
//!
//! It is A* whose open list holds clusters and not nodes. A cluster's key is the lowest total of its border nodes
//! that have got cheaper. A *visit* adds the table's rows for those nodes, four costs to an instruction, and then
//! wakes the neighbours whose nodes have got cheaper in turn. A node may get cheaper after its row has been added,
//! and is then added again. So the order affects only the time, and the search may end when the lowest key
//! reaches the cheapest path so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::{IRect, IVec2};

use super::partition::ClusterId;
use super::table::Table;
use super::tile::{FloodQueue, TileFlood};
use super::{ClusterTables, ROW_LANES};
use crate::grid::index::node_landmarks::{GoalRows, RowHeuristic};
use crate::grid::index::support::lanes::{Cost, FAR, Lanes, lane, relax};
use crate::grid::index::support::runs::{Walk, cost_of_runs, direct_runs};
use crate::grid::storage::store::Store;

/// Each leaf that holds an end takes a flood. With more than this, a search over the cells is likely to be quicker.
const MAX_END_LEAVES: usize = 16;
/// A visit also takes the nodes whose totals are within this many steps of its key. Taking fewer means more visits.
const WINDOW_STEPS: Cost = 12;

/// What the search knows of a node.
#[derive(Clone, Copy)]
struct Label {
    cost: Cost,
    estimate: Cost,
}

impl Label {
    const NO_ESTIMATE: Cost = Cost::MAX;
    const UNREACHED: Self = Self { cost: FAR, estimate: Self::NO_ESTIMATE };
}

/// What the search knows of a cluster.
#[derive(Clone, Copy)]
struct ClusterState {
    key: Cost,
    /// Where its part of [`ClusterSearch::offered`] begins, once it has been visited.
    offered_at: Option<u32>,
    /// Whether the start or an end is in it, so that its children are used in its place.
    holds_terminal: bool,
    /// Its entry in [`ClusterSearch::end_floods`].
    end_flood: Option<u8>,
}

impl ClusterState {
    const UNTOUCHED: Self =
        Self { key: FAR, offered_at: None, holds_terminal: false, end_flood: None };
}

/// Where the cheapest path so far enters the flood of an end.
#[derive(Clone, Copy)]
struct Exit {
    leaf: ClusterId,
    /// `None` if the start itself is in that flood.
    border: Option<usize>,
}

/// The memory of one search after another.
#[derive(Default)]
pub(crate) struct ClusterSearch {
    queue: FloodQueue,
    start_flood: TileFlood,
    end_floods: Vec<TileFlood>,
    end_leaves: Vec<ClusterId>,
    /// By node.
    labels: Vec<Label>,
    /// By node, the cluster whose table gave its cost, or `None` for the start's flood.
    via: Vec<Option<ClusterId>>,
    states: Vec<ClusterState>,
    touched: Vec<ClusterId>,
    /// For each visited cluster, the cheapest costs to its border cells that its own table has given.
    offered: Vec<Lanes>,
    /// A key in the high half, and a cluster in the low.
    open: BinaryHeap<Reverse<u64>>,
    /// The border cells whose rows the present visit adds.
    pending: Vec<u16>,
    /// For each border cell of the present visit, its total if it has got cheaper, and otherwise [`FAR`].
    new_totals: Vec<Cost>,
    best: Option<Exit>,
    best_cost: Cost,
    pub(crate) expansions: u64,
    /// The nominal time of all searches.
    pub(crate) nanos: u64,
}

/// A lower bound on the cost from a border cell to the ends.
struct Heuristic<'a> {
    index: &'a ClusterTables,
    landmarks: RowHeuristic<ROW_LANES>,
    ends: IRect,
}

impl Heuristic<'_> {
    #[inline(always)]
    fn estimate(&self, table: &Table, border: usize) -> Cost {
        let index = self.index;
        let by_landmarks =
            self.landmarks.estimate(index.row(table.nodes[border]), index.is_symmetric);
        if !index.is_symmetric {
            return by_landmarks;
        }
        let length = index.lattice.walk_length_to_box(table.cells[border].as_ivec2(), self.ends);
        by_landmarks.max(index.units.convert(index.cheapest.times(length)))
    }
}

impl ClusterSearch {
    /// Writes a cheapest walk from `start` to any of `ends`. `store` has the cells that the tables are of. Returns
    /// whether it found one.
    pub(in crate::grid::index) fn find(
        &mut self,
        index: &ClusterTables,
        store: &Store,
        start: IVec2,
        ends: &[IVec2],
        walk: &mut Walk,
    ) -> bool {
        let lattice = index.lattice;
        let Some(nearest) = ends.iter().min_by_key(|&end| lattice.walk_length(end - start)) else {
            return false;
        };
        let direct = direct_runs(lattice, nearest - start);
        let direct_cost = cost_of_runs(store, lattice, index.area.node(store, start), &direct);
        self.nanos += 300;
        if direct_cost == Some(index.cheapest.times(lattice.walk_length(nearest - start))) {
            direct.into_iter().for_each(|run| walk.push(run));
            return true;
        }

        self.end_leaves.clear();
        self.end_leaves.extend(ends.iter().map(|&end| index.partition.leaf_at(end)));
        self.end_leaves.sort_unstable();
        self.end_leaves.dedup();
        if self.end_leaves.len() > MAX_END_LEAVES {
            return false;
        }
        self.labels.resize(self.labels.len().max(index.rows.len()), Label::UNREACHED);
        self.via.resize(self.labels.len(), None);
        self.states.resize(self.states.len().max(index.tables.len()), ClusterState::UNTOUCHED);
        self.best = None;
        self.best_cost = FAR;

        let heuristic = self.flood_from_ends(index, ends);
        self.flood_from_start(index, start, &heuristic);
        while let Some(Reverse(entry)) = self.open.pop() {
            let key = (entry >> 32) as Cost;
            let id = entry as ClusterId;
            if key >= self.best_cost {
                break;
            }
            if let Some(table) = index.table(id).filter(|_| self.states[usize::from(id)].key == key)
            {
                self.visit(id, table, &heuristic);
            }
        }
        let is_found = self.best.and_then(|exit| self.trace(index, start, exit, walk)).is_some();
        self.reset(index);
        is_found
    }

    fn mark_terminal(&mut self, index: &ClusterTables, leaf: ClusterId) {
        for id in index.partition.lineage(leaf) {
            self.states[usize::from(id)].holds_terminal = true;
            self.touched.push(id);
        }
    }

    fn flood_from_ends<'a>(&mut self, index: &'a ClusterTables, ends: &[IVec2]) -> Heuristic<'a> {
        self.end_floods
            .resize_with(self.end_floods.len().max(self.end_leaves.len()), TileFlood::default);
        let mut goal = GoalRows::new();
        for number in 0..self.end_leaves.len() {
            let leaf = self.end_leaves[number];
            let table = index.leaf(leaf);
            let flood = &mut self.end_floods[number];
            let sources = ends.iter().copied().filter(|&end| index.partition.leaf_at(end) == leaf);
            let expansions = flood.run::<true>(
                &table.tile,
                &index.units,
                table.positions(),
                sources,
                &mut self.queue,
            );
            for (xy, &node) in table.positions().zip(&table.nodes) {
                let rest = flood.cost(&table.tile, xy);
                if rest < FAR {
                    goal.add_exit(index.row(node), rest);
                }
            }
            self.nanos += 500 + 25 * expansions as u64;
            self.states[usize::from(leaf)].end_flood = Some(number as u8);
            self.mark_terminal(index, leaf);
        }
        let ends = ends.iter().fold(IRect::EMPTY, |bounds, &end| bounds.union_point(end));
        Heuristic { index, landmarks: goal.into_heuristic(), ends }
    }

    fn flood_from_start(&mut self, index: &ClusterTables, start: IVec2, heuristic: &Heuristic) {
        let leaf = index.partition.leaf_at(start);
        let table = index.leaf(leaf);
        self.mark_terminal(index, leaf);
        if let Some(number) = self.states[usize::from(leaf)].end_flood {
            self.consider(
                self.end_floods[usize::from(number)].cost(&table.tile, start),
                Exit { leaf, border: None },
            );
        }
        let sources = std::iter::once(start);
        let expansions = self.start_flood.run::<false>(
            &table.tile,
            &index.units,
            table.positions(),
            sources,
            &mut self.queue,
        );
        self.nanos += 500 + 25 * expansions as u64;

        self.new_totals.clear();
        for (border, (xy, &node)) in table.positions().zip(&table.nodes).enumerate() {
            let cost = self.start_flood.cost(&table.tile, xy);
            let mut total = FAR;
            if cost < FAR {
                let estimate = heuristic.estimate(table, border);
                self.labels[node as usize] = Label { cost, estimate };
                self.via[node as usize] = None;
                total = cost + estimate;
            }
            self.new_totals.push(total);
        }
        self.wake(leaf, self.new_totals.iter().copied().min().unwrap_or(FAR), 0);
        self.wake_neighbors(index, table);
    }

    fn consider(&mut self, cost: Cost, exit: Exit) {
        if cost < self.best_cost {
            self.best_cost = cost;
            self.best = Some(exit);
        }
    }

    /// Lowers a cluster's key. Of equal keys, the one with the lowest `tie_break` comes first.
    #[inline(always)]
    fn wake(&mut self, id: ClusterId, key: Cost, tie_break: u16) {
        let state = &mut self.states[usize::from(id)];
        if key < state.key.min(self.best_cost) {
            if state.key == FAR && state.offered_at.is_none() {
                self.touched.push(id);
            }
            state.key = key;
            self.open
                .push(Reverse(u64::from(key) << 32 | u64::from(tie_break) << 16 | u64::from(id)));
        }
    }

    /// Wakes the clusters that share the border cells of `table` that have new totals.
    #[inline]
    fn wake_neighbors(&mut self, index: &ClusterTables, table: &Table) {
        for segment in &table.segments {
            let key = self.new_totals[segment.range()]
                .iter()
                .fold(FAR, |lowest, &total| lowest.min(total));
            if key >= self.best_cost {
                continue;
            }
            let is_usable = |&id: &ClusterId| {
                !self.states[usize::from(id)].holds_terminal && index.table(id).is_some()
            };
            let largest = index.partition.lineage(segment.leaf).take_while(is_usable).last();
            // A tie goes to the cluster that is nearer to the ends.
            let estimate = self.labels[table.nodes[segment.range().start] as usize].estimate;
            let steps_left = (estimate >> index.units.mean_step.ilog2()).min(u16::MAX.into());
            self.wake(largest.unwrap_or(segment.leaf), key, steps_left as u16);
        }
    }

    fn visit(&mut self, id: ClusterId, table: &Table, heuristic: &Heuristic) {
        let index = heuristic.index;
        let count = table.nodes.len();
        let state = &mut self.states[usize::from(id)];
        let limit = (state.key + WINDOW_STEPS.saturating_mul(index.units.mean_step).min(FAR))
            .min(self.best_cost - 1);
        let first = *state.offered_at.get_or_insert_with(|| {
            self.offered.resize(self.offered.len() + table.lanes_a_row(), Lanes::splat(FAR));
            (self.offered.len() - table.lanes_a_row()) as u32
        });
        state.key = FAR;
        let end_flood = state.end_flood;
        let offered = &mut self.offered[first as usize..][..table.lanes_a_row()];

        // Collected without a branch, which would be mispredicted half of the time.
        self.pending.resize(self.pending.len().max(count), 0);
        let mut pending_count = 0;
        let mut next_key = FAR;
        for (border, &node) in table.nodes.iter().enumerate() {
            let label = self.labels[node as usize];
            let is_cheaper = label.cost < lane(offered, border);
            let total = std::hint::select_unpredictable(
                is_cheaper,
                label.cost.wrapping_add(label.estimate),
                FAR,
            );
            self.pending[pending_count] = border as u16;
            pending_count += usize::from(total <= limit);
            next_key = next_key.min(std::hint::select_unpredictable(total <= limit, FAR, total));
        }
        let mut rows_added = 0;
        for border in self.pending[..pending_count].iter().map(|&border| usize::from(border)) {
            let cost = self.labels[table.nodes[border] as usize].cost;
            if cost < lane(offered, border) {
                relax(offered, table.row(border), cost);
                rows_added += 1;
            }
        }
        self.expansions += 1;
        self.nanos += (100 + 6 * count + rows_added * (20 + count / 4)) as u64;

        self.new_totals.clear();
        self.new_totals.resize(count, FAR);
        for (border, (&node, total)) in table.nodes.iter().zip(&mut self.new_totals).enumerate() {
            let label = &mut self.labels[node as usize];
            let cost = lane(offered, border);
            if cost < label.cost {
                if label.estimate == Label::NO_ESTIMATE {
                    label.estimate = heuristic.estimate(table, border);
                }
                label.cost = cost;
                self.via[node as usize] = Some(id);
                *total = cost + label.estimate;
            }
        }
        if let Some(number) = end_flood {
            for (border, (xy, &node)) in table.positions().zip(&table.nodes).enumerate() {
                let rest = self.end_floods[usize::from(number)].cost(&table.tile, xy);
                self.consider(
                    self.labels[node as usize].cost + rest,
                    Exit { leaf: id, border: Some(border) },
                );
            }
        }
        self.wake(id, next_key, u16::MAX);
        self.wake_neighbors(index, table);
    }

    /// Writes the walk of the cheapest path, from the tables' walks and the two floods.
    fn trace(
        &mut self,
        index: &ClusterTables,
        start: IVec2,
        exit: Exit,
        walk: &mut Walk,
    ) -> Option<()> {
        let end_table = index.leaf(exit.leaf);
        let mut exit_cell = start;
        if let Some(border) = exit.border {
            exit_cell = end_table.cells[border].as_ivec2();
            let mut node = end_table.nodes[border];
            let mut cell = exit_cell;
            while let Some(id) = self.via[node as usize] {
                let table = index.table(id)?;
                let to = table.nodes.iter().position(|&other| other == node)?;
                let cost = self.labels[node as usize].cost;
                // The cheap tests come first, since the last reads a row of the table that may not be cached.
                let from = table.nodes.iter().enumerate().position(|(from, &other)| {
                    let label = self.labels[other as usize];
                    label.cost < cost
                        && label.cost + label.estimate <= self.best_cost
                        && self.via[other as usize] != Some(id)
                        && label.cost + table.cost(from, to) == cost
                })?;
                table.trace(from, to, walk)?;
                node = table.nodes[from];
                cell = table.cells[from].as_ivec2();
                self.nanos += 300;
            }
            self.start_flood.trace::<false>(
                &index.leaf(index.partition.leaf_at(start)).tile,
                cell,
                walk,
            );
            walk.0.reverse();
        }
        let flood = &self.end_floods[usize::from(self.states[usize::from(exit.leaf)].end_flood?)];
        flood.trace::<true>(&end_table.tile, exit_cell, walk);
        Some(())
    }

    fn reset(&mut self, index: &ClusterTables) {
        for id in self.touched.drain(..) {
            let state =
                std::mem::replace(&mut self.states[usize::from(id)], ClusterState::UNTOUCHED);
            let is_terminal_leaf =
                state.holds_terminal && index.partition.clusters[usize::from(id)].level == 0;
            if let Some(table) =
                index.table(id).filter(|_| state.offered_at.is_some() || is_terminal_leaf)
            {
                table.nodes.iter().for_each(|&node| self.labels[node as usize] = Label::UNREACHED);
            }
        }
        self.offered.clear();
        self.open.clear();
    }
}
