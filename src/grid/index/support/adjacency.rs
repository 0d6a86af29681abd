//! A list for each node of a graph, all in one array (compressed sparse rows).

use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Adjacency<T> {
    /// Where each list starts in `items`, and where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Adjacency<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Adjacency<T> {
    /// Adds the list of the next node.
    #[inline]
    pub(crate) fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    /// All lists, one after another.
    #[inline(always)]
    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }

    /// Where a node's list is in [`Self::items`].
    #[inline(always)]
    pub(crate) fn range(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn of(&self, node: usize) -> &[T] {
        &self.items[self.range(node)]
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.starts.shrink_to_fit();
        self.items.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.items[..])
    }
}
