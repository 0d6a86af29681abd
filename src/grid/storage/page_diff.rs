//! Which cells differ between two stores.
//!
//! Unedited pages are shared, so comparing pointers finds the edited ones. No journal is needed, and
//! an edit that is undone before anyone looks is no change.

use std::sync::Arc;

use super::page::SIGHTS;
use super::page::{Bits, LocalIndex, Page, PageKey, SIDE};
use super::store::{Store, VOID};
use crate::grid::terrain::NavTerrain;

/// The cells of one page that differ.
#[derive(Debug, Clone)]
pub(crate) struct PageChanges {
    /// The cells that differ in any way.
    pub(crate) any: Bits,
    /// The cells that have joined or left the map.
    pub(crate) extent: Bits,
    /// The cells that were open, and are now blocked, more expensive or fenced in for the default agent.
    pub(crate) worse: Bits,
    /// The cells that are open, and were blocked, more expensive or fenced in for the default agent.
    pub(crate) better: Bits,
}

impl PageChanges {
    fn between(old: &Page, new: &Page) -> Self {
        let rows = |row: &dyn Fn(usize) -> u64| Bits(std::array::from_fn(row));
        let extent = rows(&|y| old.inside.0[y] ^ new.inside.0[y]);
        let mut changes = Self {
            any: rows(&|y| {
                (old.open.0[y] ^ new.open.0[y])
                    | (old.sealed_row(y) ^ new.sealed_row(y))
                    | extent.0[y]
            }),
            worse: rows(&|y| old.open.0[y] & !new.open.0[y]),
            better: rows(&|y| new.open.0[y] & !old.open.0[y]),
            extent,
        };
        if !Arc::ptr_eq(&old.costs, &new.costs) {
            let differs = |local: &LocalIndex| old.costs[local.index()] != new.costs[local.index()];
            LocalIndex::all().filter(differs).for_each(|local| changes.compare(old, new, local));
        }
        if old.fences.as_ref().map(Arc::as_ptr) != new.fences.as_ref().map(Arc::as_ptr) {
            let differs = |&local: &LocalIndex| old.closed(local) != new.closed(local);
            LocalIndex::all().filter(differs).for_each(|local| changes.compare(old, new, local));
        }
        if old.sight.as_ref().map(Arc::as_ptr) != new.sight.as_ref().map(Arc::as_ptr) {
            for sight in SIGHTS {
                for y in 0..SIDE {
                    changes.any.0[y] |= old.sight_row(sight, y) ^ new.sight_row(sight, y);
                }
            }
        }
        if old.terrain.as_ref().map(Arc::as_ptr) != new.terrain.as_ref().map(Arc::as_ptr) {
            for tag in (0..NavTerrain::TAGS).map(|tag| NavTerrain::from_bits(1 << tag)) {
                for y in 0..SIDE {
                    changes.any.0[y] |= old.tagged_row(tag, y) ^ new.tagged_row(tag, y);
                }
            }
        }
        changes
    }

    fn compare(&mut self, old: &Page, new: &Page, local: LocalIndex) {
        let old = old.state(local);
        let new = new.state(local);
        self.any.set(local, true);
        self.worse.set(local, old.is_better_than(new));
        self.better.set(local, new.is_better_than(old));
    }
}

/// Compares each page that is not shared between two stores.
pub(crate) fn compare_pages<'a>(
    old: &'a Store,
    new: &'a Store,
) -> impl Iterator<Item = (PageKey, PageChanges)> + 'a {
    let shared = |slot: usize| match (old.slots().get(slot), new.slots().get(slot)) {
        (Some(old), Some(new)) => Arc::ptr_eq(&old.page, &new.page),
        _ => false,
    };
    let edited = new.loaded().filter(move |&(slot, _)| !shared(slot));
    let unloaded = old
        .loaded()
        .filter(move |&(number, slot)| !shared(number) && new.slot_of(slot.key) == VOID);
    edited.chain(unloaded).map(|(_, slot)| {
        (slot.key, PageChanges::between(old.page_at(slot.key), new.page_at(slot.key)))
    })
}
