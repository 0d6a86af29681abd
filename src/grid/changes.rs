//! What differs between two snapshots of a grid.
//!
//! Unedited pages are shared, so comparing pointers finds the edited ones. No journal is needed, and
//! an edit that is undone before anyone looks is no change.

use std::sync::Arc;

use bevy::math::{DAffine2, IRect};
use bevy::platform::collections::HashMap;

use super::Grid;
use super::cell::Site;
use super::page::{AREA, Bits, Page, PageKey, SIDE, Spot, ones};
use super::store::{Store, VOID};

/// The cells of one page that differ.
#[derive(Debug, Clone)]
pub(crate) struct PageChanges {
    pub(crate) any: Bits,
    /// Were open, and are now blocked or dearer.
    pub(crate) worse: Bits,
    /// Are open, and were blocked or dearer.
    pub(crate) better: Bits,
}

impl PageChanges {
    fn between(old: &Page, new: &Page) -> Self {
        let mut changes = Self { any: Bits::EMPTY, worse: Bits::EMPTY, better: Bits::EMPTY };
        for y in 0..SIDE {
            let (was_open, is_open) = (old.open.0[y], new.open.0[y]);
            changes.any.0[y] = (was_open ^ is_open) | (old.inside.0[y] ^ new.inside.0[y]);
            changes.worse.0[y] = was_open & !is_open;
            changes.better.0[y] = is_open & !was_open;
        }
        if !Arc::ptr_eq(&old.costs, &new.costs) {
            for index in (0..AREA).filter(|&index| old.costs[index] != new.costs[index]) {
                let spot = Spot::from_index(index);
                changes.any.set(spot, true);
                if old.open.get(spot) && new.open.get(spot) {
                    let dearer = new.costs[index] > old.costs[index];
                    changes.worse.set(spot, dearer);
                    changes.better.set(spot, !dearer);
                }
            }
        }
        changes
    }
}

/// Compares each page that is not shared between two stores.
pub(super) fn compare_pages<'a>(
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

/// A box of sites on one floor. Both corners are inside it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Patch {
    pub(crate) area: IRect,
    pub(crate) floor: i32,
}

impl Patch {
    fn around(key: PageKey, bits: &Bits) -> Option<Self> {
        let rows = (0..SIDE).filter(|&y| bits.0[y] != 0);
        let columns = bits.0.iter().fold(0, |all, row| all | row);
        let (left, right) = (ones(columns).next()?, ones(columns).last()?);
        let (bottom, top) = (rows.clone().min()?, rows.max()?);
        let corner = |x, y| key.site(Spot::from_index(y * SIDE + x)).xy;
        Some(Self {
            area: IRect { min: corner(left, bottom), max: corner(right, top) },
            floor: key.0.floor,
        })
    }
}

/// What differs between two snapshots of a grid.
#[derive(Debug, Clone, Default)]
pub(crate) struct Changes {
    /// The numbering or the step rule differs, or one grid is empty, so no path carries over.
    pub(crate) is_new_map: bool,
    /// Carries old world positions along with the map, if it has moved.
    pub(crate) moved: Option<DAffine2>,
    pub(crate) pages: HashMap<PageKey, PageChanges>,
    /// Bounds on the cells that got worse, one for each page.
    pub(crate) worse: Vec<Patch>,
    /// Bounds on the cells that got better, one for each page.
    pub(crate) better: Vec<Patch>,
}

impl Changes {
    pub(crate) fn between(old: &Grid, new: &Grid) -> Self {
        let rules =
            |grid: &Grid| (grid.is_empty(), grid.layout, grid.lattice(), grid.plane, grid.epoch);
        if old.is_empty() && new.is_empty() {
            return Self::default();
        }
        if rules(old) != rules(new) {
            return Self { is_new_map: true, ..Self::default() };
        }
        let mut changes = Self::default();
        if old.placement.to_world != new.placement.to_world {
            changes.moved = Some(new.placement.to_world * old.placement.to_lattice);
        }
        if !old.store.is_same(&new.store) {
            for (key, page) in
                compare_pages(&old.store, &new.store).filter(|(_, page)| !page.any.is_empty())
            {
                changes.worse.extend(Patch::around(key, &page.worse));
                changes.better.extend(Patch::around(key, &page.better));
                changes.pages.insert(key, page);
            }
        }
        changes
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_new_map && self.moved.is_none() && self.pages.is_empty()
    }

    /// Whether any way has opened or become cheaper.
    pub(crate) fn opens(&self) -> bool {
        !self.better.is_empty()
    }

    pub(crate) fn touches(&self, site: Site) -> bool {
        self.pages.get(&PageKey::of(site)).is_some_and(|page| page.any.get(Spot::of(site.xy)))
    }

    /// The cells of one row of a page that got worse.
    pub(crate) fn worse_row(&self, key: PageKey, y: usize) -> u64 {
        self.pages.get(&key).map_or(0, |page| page.worse.0[y])
    }
}
