//! Best-first search over any nodes that can be hashed: A*, Dijkstra and the other [`Algorithm`]s.
//!
//! The open list is a binary heap. The tuned loop for grids is in `search::best_first`.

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
pub(crate) struct ReachedNode<N, C> {
    pub(crate) node: N,
    pub(super) g: C,
    pub(super) h: C,
    /// The start is its own parent.
    parent: usize,
    /// The cost of the edge from the parent. A reopened ancestor leaves `g` too high for a while, but
    /// these stay true.
    pub(crate) edge: C,
    pub(super) is_open: bool,
}

/// The state of a best-first search, whose caller owns the loop, the graph, the goal and the heuristic.
///
/// Call [`start`](Self::start) once. Then, while [`peek`](Self::peek) gives an index, test its
/// [`node`](Self::node), and either stop or pass that node's edges to [`expand`](Self::expand). No
/// edges closes a node without going beyond it. [`cost`](Self::cost) and
/// [`ancestry`](Self::ancestry) give the path to any node that has been reached.
///
/// For many small searches keep one explorer, and [`clear`](Self::clear) it before each start. It
/// then allocates only for a search that is larger than all before.
#[derive(Debug, Clone)]
pub(crate) struct Explorer<N, C> {
    pub(super) algorithm: Algorithm,
    /// The nodes in the order in which they were first reached. An index is a position in this list.
    pub(super) reached: Vec<ReachedNode<N, C>>,
    /// The hash and the index of each reached node.
    indices: HashTable<(u64, usize)>,
    /// A node whose cost drops is pushed again, and its older entry skipped.
    open_list: BinaryHeap<OpenEntry>,
    pub(crate) expanded: usize,
    pub(super) reopened: usize,
}

/// An entry of the open list. The lowest priority comes first, then the lowest tie-break.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct OpenEntry {
    priority: u64,
    tie_break: u64,
    index: usize,
}

impl Ord for OpenEntry {
    #[inline]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key =
            |entry: &Self| Reverse(u128::from(entry.priority) << 64 | u128::from(entry.tie_break));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for OpenEntry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<N: Clone + Eq + Hash, C: Cost> Explorer<N, C> {
    pub(crate) fn new(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            reached: Vec::new(),
            indices: HashTable::new(),
            open_list: BinaryHeap::new(),
            expanded: 0,
            reopened: 0,
        }
    }

    /// Forgets the last search, but keeps the algorithm and the memory.
    pub(crate) fn clear(&mut self) {
        self.reached.clear();
        self.indices.clear();
        self.open_list.clear();
        self.expanded = 0;
        self.reopened = 0;
    }

    /// Opens the node that the search starts from. The explorer must be new or cleared.
    pub(crate) fn start(
        &mut self,
        node: N,
        estimate: impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        if !self.algorithm.is_valid() {
            return Err(SearchError::InvalidWeight);
        }
        self.relax(0, node, C::NOTHING, C::NOTHING, &estimate)
    }

    /// The index of the open node that is next in order. It stays open until it is expanded.
    #[inline]
    pub(crate) fn peek(&mut self) -> Option<usize> {
        loop {
            let index = self.open_list.peek()?.index;
            if self.reached[index].is_open {
                return Some(index);
            }
            self.open_list.pop();
        }
    }

    #[inline]
    pub(crate) fn node(&self, index: usize) -> &N {
        &self.reached[index].node
    }

    /// The cost from the start to a node, *g*.
    #[inline]
    pub(crate) fn cost(&self, index: usize) -> C {
        self.reached[index].g
    }

    /// Closes the node that [`Self::peek`] has just given, and follows its edges.
    #[inline]
    pub(crate) fn expand(
        &mut self,
        index: usize,
        edges: impl IntoIterator<Item = (N, C)>,
        estimate: impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        self.open_list.pop();
        self.reached[index].is_open = false;
        self.expanded += 1;
        let ReachedNode { g: so_far, parent, .. } = self.reached[index];
        for (node, edge) in edges {
            if !is_valid(edge) {
                return Err(SearchError::InvalidCost { from: self.node(index).clone(), to: node });
            }
            let Some(g) = so_far.plus(edge) else { return Err(SearchError::Overflow { node }) };
            // The way back is never a gain, and comparing is cheaper than hashing.
            if node != *self.node(parent) {
                self.relax(index, node, edge, g, &estimate)?;
            }
        }
        Ok(())
    }

    /// Records a path to `node` and opens it, if it is new or the algorithm prefers this path.
    #[inline]
    fn relax(
        &mut self,
        parent: usize,
        node: N,
        edge: C,
        g: C,
        estimate: &impl Fn(&N) -> C,
    ) -> Result<(), SearchError<N>> {
        let reached = &mut self.reached;
        let algorithm = self.algorithm;
        let hash = FixedHasher.hash_one(&node);
        let is_same = |&(other, index): &(u64, usize)| other == hash && reached[index].node == node;
        let index = match self.indices.entry(hash, is_same, |&(hash, _)| hash) {
            Entry::Occupied(entry) => {
                let known = &mut reached[entry.get().1];
                if !algorithm.prefers(g, known.g, known.is_open) {
                    return Ok(());
                }
                self.reopened += usize::from(!known.is_open);
                known.g = g;
                known.parent = parent;
                known.edge = edge;
                known.is_open = true;
                entry.get().1
            }
            Entry::Vacant(entry) => {
                let h = if algorithm.is_informed() { estimate(&node) } else { C::NOTHING };
                if !is_valid(h) {
                    return Err(SearchError::InvalidEstimate { node });
                }
                reached.push(ReachedNode { node, g, h, parent, edge, is_open: true });
                entry.insert((hash, reached.len() - 1)).get().1
            }
        };
        let ReachedNode { node, h, .. } = &reached[index];
        let f = algorithm
            .priority(g, *h)
            .ok_or_else(|| SearchError::Overflow { node: node.clone() })?;
        let entry = if matches!(algorithm, Algorithm::BreadthFirst) {
            OpenEntry { priority: index as u64, tie_break: 0, index }
        } else {
            OpenEntry { priority: f.rank(), tie_break: h.rank(), index }
        };
        self.open_list.push(entry);
        Ok(())
    }

    /// The index of a node, if the search has reached it.
    pub(crate) fn index_of(&self, node: &N) -> Option<usize> {
        self.indices
            .find(FixedHasher.hash_one(node), |&(_, index)| self.reached[index].node == *node)
            .map(|&(_, index)| index)
    }

    /// The nodes of the path from this one back to the start.
    pub(crate) fn ancestry(&self, index: usize) -> impl Iterator<Item = &ReachedNode<N, C>> {
        let indices = std::iter::successors(Some(index), |&index| {
            (index != 0).then(|| self.reached[index].parent)
        });
        indices.map(|index| &self.reached[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cost from `start` up to `goal`, where a step of one costs 2 and a step of two costs 3.
    fn count_up(explorer: &mut Explorer<u32, u32>, start: u32, goal: u32) -> u32 {
        explorer.clear();
        explorer.start(start, |_| 0).unwrap();
        loop {
            let index = explorer.peek().unwrap();
            let node = *explorer.node(index);
            if node == goal {
                return explorer.cost(index);
            }
            explorer.expand(index, [(node + 1, 2), (node + 2, 3)], |_| 0).unwrap();
        }
    }

    #[test]
    fn a_cleared_explorer_forgets_its_search_and_keeps_its_memory() {
        let capacities = |explorer: &Explorer<u32, u32>| {
            [
                explorer.reached.capacity(),
                explorer.indices.capacity(),
                explorer.open_list.capacity(),
            ]
        };
        let mut explorer = Explorer::new(Algorithm::Dijkstra);
        assert_eq!(count_up(&mut explorer, 0, 100), 150);
        let before = capacities(&explorer);
        assert_eq!(count_up(&mut explorer, 50, 55), 8);
        assert_eq!(explorer.expanded, 5);
        assert_eq!(explorer.index_of(&0), None);
        assert_eq!(capacities(&explorer), before);
    }
}
