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
    orders: Vec<SpawnOrder>,
    indices: Vec<u32>,
    /// The inverse of `indices`.
    places: Vec<u32>,
}

impl SpawnSorter {
    /// The indices of the items, the earliest spawned first.
    pub(crate) fn indices<T>(&mut self, items: &[(&SpawnOrder, T)]) -> &[u32] {
        self.sort(items.iter().map(|&(order, _)| order));
        &self.indices
    }

    /// For each item, how many of the others were spawned before it.
    pub(crate) fn places<'a>(
        &mut self,
        orders: impl Iterator<Item = &'a SpawnOrder> + Clone,
    ) -> &[u32] {
        self.sort(orders);
        &self.places
    }

    fn sort<'a>(&mut self, orders: impl Iterator<Item = &'a SpawnOrder> + Clone) {
        let mut before = self.orders.iter();
        let is_same =
            orders.clone().fold(true, |is_same, order| is_same & (before.next() == Some(order)));
        if is_same && before.next().is_none() {
            return;
        }
        self.orders.clear();
        self.orders.extend(orders);
        self.indices.clear();
        self.indices.extend(0..self.orders.len() as u32);
        self.indices.sort_by_key(|&index| self.orders[index as usize]);
        self.places.resize(self.indices.len(), 0);
        for (place, &index) in (0..).zip(&self.indices) {
            self.places[index as usize] = place;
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
