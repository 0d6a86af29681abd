//! The best-first loop, with its OPEN and CLOSED sets and parent pointers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{BuildHasher, Hash};

use bevy::platform::collections::HashTable;
use bevy::platform::collections::hash_table::Entry;
use bevy::platform::hash::FixedHasher;

use super::algorithm::Algorithm;
use super::cost::{Cost, is_valid};
use super::error::SearchError;

/// A node that has been reached.
#[derive(Debug, Clone)]
pub(crate) struct Record<N, C> {
    pub(crate) node: N,
    pub(super) g: C,
    pub(super) h: C,
    /// The start is its own parent.
    parent: usize,
    /// From the parent. A reopened ancestor leaves `g` too high for a while, but these stay true.
    pub(crate) edge: C,
    pub(super) is_open: bool,
}

/// The state of a search. The graph, goal and heuristic are lent to it for each step.
#[derive(Debug, Clone)]
pub(crate) struct Explorer<N, C> {
    pub(super) algorithm: Algorithm,
    /// In the order in which they were first reached.
    pub(super) records: Vec<Record<N, C>>,
    indices: HashTable<(u64, usize)>,
    /// By *f*, then by *h*. A node whose cost drops is pushed again, and its older entry skipped.
    open: BinaryHeap<Queued>,
    pub(crate) expanded: usize,
    pub(super) reopened: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Queued {
    key: [u64; 2],
    index: usize,
}

impl Ord for Queued {
    #[inline]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key =
            |queued: &Self| Reverse(u128::from(queued.key[0]) << 64 | u128::from(queued.key[1]));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Queued {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<N: Clone + Eq + Hash, C: Cost> Explorer<N, C> {
    pub(crate) fn new(algorithm: Algorithm) -> Self {
        let (records, indices, open) = Default::default();
        Self { algorithm, records, indices, open, expanded: 0, reopened: 0 }
    }

    /// Opens the node that the search starts from.
    pub(crate) fn start(
        &mut self,
        node: N,
        estimate: impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        if !self.algorithm.is_valid() {
            return Err(SearchError::InvalidWeight);
        }
        self.reach(0, node, C::NOTHING, C::NOTHING, &estimate)
    }

    /// The index of the open node that is next in order.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<usize> {
        loop {
            let index = self.open.peek()?.index;
            if self.records[index].is_open {
                return Some(index);
            }
            self.open.pop();
        }
    }

    #[inline]
    pub(crate) fn node(&self, index: usize) -> &N {
        &self.records[index].node
    }

    /// Closes the node that [`Self::next`] has just given, and follows its edges.
    #[inline]
    pub(crate) fn expand(
        &mut self,
        index: usize,
        edges: impl IntoIterator<Item = (N, C)>,
        estimate: impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        self.open.pop();
        self.records[index].is_open = false;
        self.expanded += 1;
        let Record { g: so_far, parent, .. } = self.records[index];
        for (node, edge) in edges {
            if !is_valid(edge) {
                return Err(SearchError::InvalidCost { from: self.node(index).clone(), to: node });
            }
            let Some(g) = so_far.plus(edge) else { return Err(SearchError::Overflow { node }) };
            // The way back is never a gain, and comparing is cheaper than hashing.
            if node != *self.node(parent) {
                self.reach(index, node, edge, g, &estimate)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn reach(
        &mut self,
        parent: usize,
        node: N,
        edge: C,
        g: C,
        estimate: &impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        let (records, algorithm) = (&mut self.records, self.algorithm);
        let hash = FixedHasher.hash_one(&node);
        let is_it = |&(known, index): &(u64, usize)| known == hash && records[index].node == node;
        let index = match self.indices.entry(hash, is_it, |&(hash, _)| hash) {
            Entry::Occupied(entry) => {
                let record = &mut records[entry.get().1];
                if !algorithm.prefers(g, record.g, record.is_open) {
                    return Ok(());
                }
                self.reopened += usize::from(!record.is_open);
                (record.g, record.parent, record.edge, record.is_open) = (g, parent, edge, true);
                entry.get().1
            }
            Entry::Vacant(entry) => {
                let h = if algorithm.is_informed() { estimate(&node) } else { C::NOTHING };
                if !is_valid(h) {
                    return Err(SearchError::InvalidEstimate { node });
                }
                records.push(Record { node, g, h, parent, edge, is_open: true });
                entry.insert((hash, records.len() - 1)).get().1
            }
        };
        let Record { node, h, .. } = &records[index];
        let f = algorithm
            .priority(g, *h)
            .ok_or_else(|| SearchError::Overflow { node: node.clone() })?;
        let key = if matches!(algorithm, Algorithm::BreadthFirst) {
            [index as u64, 0]
        } else {
            [f.rank(), h.rank()]
        };
        self.open.push(Queued { key, index });
        Ok(())
    }

    pub(super) fn index_of(&self, node: &N) -> Option<usize> {
        self.indices
            .find(FixedHasher.hash_one(node), |&(_, index)| self.records[index].node == *node)
            .map(|&(_, index)| index)
    }

    /// The records from this one back to the start.
    pub(crate) fn ancestry(&self, index: usize) -> impl Iterator<Item = &Record<N, C>> {
        let indices = std::iter::successors(Some(index), |&index| {
            (index != 0).then(|| self.records[index].parent)
        });
        indices.map(|index| &self.records[index])
    }
}
