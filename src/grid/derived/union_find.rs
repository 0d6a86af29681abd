//! Union-find (disjoint sets) with path halving.

/// Disjoint sets of numbers. A set's root is its lowest member, so one pass can number the sets.
#[derive(Default)]
pub(super) struct UnionFind {
    parents: Vec<u32>,
}

/// The sets of a [`UnionFind`], numbered from zero.
pub(super) struct Labels {
    /// The number of each member's set.
    pub(super) of_member: Vec<u32>,
    pub(super) count: usize,
}

impl UnionFind {
    /// Adds `count` sets, and returns the first.
    pub(super) fn add(&mut self, count: usize) -> u32 {
        let first = self.parents.len() as u32;
        self.parents.extend(first..first + count as u32);
        first
    }

    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    #[inline]
    pub(super) fn join(&mut self, a: u32, b: u32) {
        if a != b {
            let a = self.root(a);
            let b = self.root(b);
            self.parents[a.max(b) as usize] = a.min(b);
        }
    }

    pub(super) fn into_labels(self) -> Labels {
        let mut labels = self.parents;
        let mut count = 0;
        for member in 0..labels.len() {
            let parent = labels[member] as usize;
            labels[member] = if parent == member { count } else { labels[parent] };
            count += u32::from(parent == member);
        }
        Labels { of_member: labels, count: count as usize }
    }
}
