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

/// Puts the items of a query in spawn order. Collecting them and visiting them by index is much quicker than
/// looking each up.
#[derive(Default)]
pub(crate) struct SpawnSorter {
    /// As the query last gave them. While that stays the same, they need not be sorted again.
    orders: Vec<SpawnOrder>,
    indices: Vec<u32>,
}

impl SpawnSorter {
    /// The indices of the items, the earliest spawned first.
    pub(crate) fn indices<T>(&mut self, items: &[(&SpawnOrder, T)]) -> &[u32] {
        let orders = || items.iter().map(|&(&order, _)| order);
        if !orders().eq(self.orders.iter().copied()) {
            self.orders.clear();
            self.orders.extend(orders());
            self.indices.clear();
            self.indices.extend(0..items.len() as u32);
            self.indices.sort_by_key(|&index| self.orders[index as usize]);
        }
        &self.indices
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
