//! Which cells of which cost layers differ between two snapshots.

use super::page::{FREE, LayerPage};
use super::{CostLayerId, Layers};
use crate::grid::Grid;
use crate::grid::storage::page::{Bits, PageKey, SIDE};

/// The cells of one page of one layer that differ.
#[derive(Debug)]
pub(crate) struct LayerChange {
    pub(crate) id: CostLayerId,
    pub(crate) key: PageKey,
    /// The cells that cost more, or are newly banned.
    pub(crate) worse: Bits,
    pub(crate) better: Bits,
}

impl LayerChange {
    /// What has changed in every layer since `old`, on the pages of the map.
    pub(crate) fn all_since(old: &Layers, new: &Grid) -> Vec<Self> {
        new.layers.differing(old).flat_map(|id| Self::since(old, new, id)).collect()
    }

    /// The same, for one layer.
    pub(crate) fn since(old: &Layers, new: &Grid, id: CostLayerId) -> impl Iterator<Item = Self> {
        let pages = (!old.has_same_layer(&new.layers, id)).then(|| new.store.loaded());
        pages.into_iter().flatten().filter_map(move |(_, slot)| {
            let [old, new] =
                [old, &new.layers].map(|layers| layers.page(id, slot.key).unwrap_or(&FREE));
            Self::between(old, new, id, slot.key)
        })
    }

    fn between(old: &LayerPage, new: &LayerPage, id: CostLayerId, key: PageKey) -> Option<Self> {
        if std::ptr::eq(old, new) {
            return None;
        }
        let mut change = Self { id, key, worse: Bits::EMPTY, better: Bits::EMPTY };
        let rows = old.extra.chunks_exact(SIDE).zip(new.extra.chunks_exact(SIDE)).enumerate();
        for (y, (old, new)) in rows.filter(|(_, (old, new))| old != new) {
            for (x, (old, new)) in old.iter().zip(new).enumerate() {
                change.worse.0[y] |= u64::from(new > old) << x;
                change.better.0[y] |= u64::from(new < old) << x;
            }
        }
        (!change.worse.is_empty() || !change.better.is_empty()).then_some(change)
    }

    /// The cells that differ either way.
    pub(crate) fn cells(&self) -> Bits {
        Bits(std::array::from_fn(|y| self.worse.0[y] | self.better.0[y]))
    }
}
