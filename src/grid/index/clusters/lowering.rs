//! Lowers the [landmarks' rows](crate::grid::index::node_landmarks) after a repair, leaf by leaf, until their
//! invariant holds on every edge again.

use std::collections::{BTreeSet, VecDeque};

use super::partition::ClusterId;
use super::table::Table;
use crate::grid::index::node_landmarks::Rows;
use crate::grid::index::support::lanes::{Row, relax};
use crate::grid::index::support::sliced::Meter;

/// The invariant may be broken only on the edges of the `repaired` leaves.
pub(super) async fn lower_rows<'a, const N: usize>(
    rows: &mut Rows<N>,
    table_of: impl Fn(ClusterId) -> &'a Table,
    repaired: &BTreeSet<ClusterId>,
    cluster_count: usize,
    meter: &Meter,
) {
    let mut lowering = Lowering {
        lowered_in: vec![0; rows.len()],
        last_visit: vec![0; cluster_count],
        visit: 0,
        rows: Vec::new(),
        is_pending: Vec::new(),
    };
    let mut is_queued = vec![false; cluster_count];
    repaired.iter().for_each(|&leaf| is_queued[usize::from(leaf)] = true);
    let mut queue: VecDeque<_> = repaired.iter().copied().collect();
    while let Some(leaf) = queue.pop_front() {
        is_queued[usize::from(leaf)] = false;
        let table = table_of(leaf);
        let is_new = lowering.last_visit[usize::from(leaf)] == 0 && repaired.contains(&leaf);
        let nanos = lowering.visit_leaf(rows, leaf, table, is_new);
        for segment in &table.segments {
            let is_lowered = |&node: &u32| lowering.lowered_in[node as usize] == lowering.visit;
            if table.nodes[segment.range()].iter().any(is_lowered)
                && !std::mem::replace(&mut is_queued[usize::from(segment.leaf)], true)
            {
                queue.push_back(segment.leaf);
            }
        }
        meter.spend(nanos).await;
    }
}

struct Lowering<const N: usize> {
    /// By node, the visit that last lowered its row.
    lowered_in: Vec<u32>,
    /// By leaf.
    last_visit: Vec<u32>,
    visit: u32,
    /// The rows of the leaf that is being visited, and which of them have yet to be passed along their edges.
    rows: Vec<Row<N>>,
    is_pending: Vec<bool>,
}

impl<const N: usize> Lowering<N> {
    /// Makes the invariant hold within one leaf. Returns the nominal time.
    fn visit_leaf(
        &mut self,
        rows: &mut Rows<N>,
        leaf: ClusterId,
        table: &Table,
        is_new: bool,
    ) -> usize {
        self.visit += 1;
        let since = std::mem::replace(&mut self.last_visit[usize::from(leaf)], self.visit);
        let nodes = || table.nodes.iter().map(|&node| node as usize);
        self.rows.clear();
        self.rows.extend(nodes().map(|node| rows[node]));
        self.is_pending.clear();
        self.is_pending.extend(nodes().map(|node| is_new || self.lowered_in[node] > since));

        // A table's entries are whole ways, so what one pass lowers needs no pass of its own.
        let mut relaxed = 0;
        for to in (0..self.rows.len()).filter(|&to| self.is_pending[to]) {
            let via = self.rows[to];
            for (from, row) in self.rows.iter_mut().enumerate() {
                relax(&mut row.0, &via.0, table.cost(from, to));
            }
            relaxed += self.rows.len();
        }
        for (node, row) in nodes().zip(&self.rows) {
            if row.differs_from(&rows[node]) {
                rows[node] = *row;
                self.lowered_in[node] = self.visit;
            }
        }
        200 + 15 * self.rows.len() + 2 * relaxed
    }
}
