//! The order in which agents take turns. Bevy's query order will not do, since any component that comes or
//! goes changes it.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;

/// When an entity first got a component of an agent, a body or a field. Only comparisons have a meaning.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[component(clone_behavior = Ignore)]
pub(crate) struct SpawnOrder(u64);

impl Default for SpawnOrder {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Puts the items of a query in spawn order, which is much quicker than looking each up.
#[derive(Default)]
pub(crate) struct SpawnSorter {
    /// As the query last gave them. While that stays the same, they need not be sorted again.
    keys: Vec<(usize, SpawnOrder)>,
    indices: Vec<u32>,
    /// For each item, how many of its group were spawned before it.
    places: Vec<u32>,
    counts: Vec<usize>,
}

impl SpawnSorter {
    /// The indices of the items, the earliest spawned first.
    pub(crate) fn indices<T>(&mut self, items: &[(&SpawnOrder, T)]) -> &[u32] {
        self.sort(items.iter().map(|&(&order, _)| (0, order)));
        &self.indices
    }

    /// For items in numbered groups: how many of its own group were spawned before each, and the size of each group.
    pub(crate) fn places(
        &mut self,
        keys: impl Iterator<Item = (usize, SpawnOrder)> + Clone,
    ) -> (&[u32], &[usize]) {
        self.sort(keys);
        (&self.places, &self.counts)
    }

    fn sort(&mut self, keys: impl Iterator<Item = (usize, SpawnOrder)> + Clone) {
        let mut before = self.keys.iter();
        let is_same =
            keys.clone().fold(true, |is_same, key| is_same & (before.next() == Some(&key)));
        if is_same && before.next().is_none() {
            return;
        }
        self.keys.clear();
        self.keys.extend(keys);
        self.indices.clear();
        self.indices.extend(0..self.keys.len() as u32);
        self.indices.sort_by_key(|&index| self.keys[index as usize]);
        self.places.resize(self.indices.len(), 0);
        self.counts.clear();
        for &index in &self.indices {
            let group = self.keys[index as usize].0;
            self.counts.resize(group + 1, 0);
            self.places[index as usize] = self.counts[group] as u32;
            self.counts[group] += 1;
        }
    }
}

/// What a pass in query order has put off, because its order matters.
pub(crate) struct Postponed<T>(Vec<(SpawnOrder, T)>);

impl<T> Default for Postponed<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Postponed<T> {
    /// At most once for each agent.
    pub(crate) fn push(&mut self, order: SpawnOrder, item: T) {
        self.0.push((order, item));
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = T> {
        self.0.sort_unstable_by_key(|&(order, _)| order);
        self.0.drain(..).map(|(_, item)| item)
    }
}
