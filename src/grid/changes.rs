//! What differs between two snapshots of a grid.
//!
//! Unedited pages are shared, so comparing pointers finds the edited ones. No journal is needed, and
//! an edit that is undone before anyone looks is no change.

use std::sync::Arc;

use bevy::math::{DAffine2, IRect};
use bevy::platform::collections::HashMap;

use super::Grid;
use super::cell::Site;
use super::page::{Bits, Page, PageKey, SIDE, Spot, ones};
use super::rule::StepRule;
use super::store::{Store, VOID};
use super::terrain::NavTerrain;

/// The cells of one page that differ.
#[derive(Debug, Clone)]
pub(crate) struct PageChanges {
    pub(crate) any: Bits,
    /// Have joined or left the map.
    pub(crate) extent: Bits,
    /// For the default agent: were open, and are now blocked, dearer or fenced in.
    pub(crate) worse: Bits,
    /// For the default agent: are open, and were blocked, dearer or fenced in.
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
            let differs = |spot: &Spot| old.costs[spot.index()] != new.costs[spot.index()];
            Spot::all().filter(differs).for_each(|spot| changes.compare(old, new, spot));
        }
        if old.fences.as_ref().map(Arc::as_ptr) != new.fences.as_ref().map(Arc::as_ptr) {
            let differs = |&spot: &Spot| old.closed(spot) != new.closed(spot);
            Spot::all().filter(differs).for_each(|spot| changes.compare(old, new, spot));
        }
        if old.terrain.as_ref().map(Arc::as_ptr) != new.terrain.as_ref().map(Arc::as_ptr) {
            for tag in (0..NavTerrain::TAGS).map(|tag| NavTerrain::from_bits(1 << tag)) {
                (0..SIDE).for_each(|y| {
                    changes.any.0[y] |= old.tagged_row(tag, y) ^ new.tagged_row(tag, y)
                });
            }
        }
        changes
    }

    fn compare(&mut self, old: &Page, new: &Page, spot: Spot) {
        let (old, new) = (old.state(spot), new.state(spot));
        self.any.set(spot, true);
        self.worse.set(spot, old.is_better_than(new));
        self.better.set(spot, new.is_better_than(old));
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

/// Whether two boxes share a site. The corners of each are inside it.
#[inline]
pub(crate) fn overlap(a: IRect, b: IRect) -> bool {
    a.min.cmple(b.max).all() && a.max.cmpge(b.min).all()
}

impl Patch {
    pub(crate) fn around(key: PageKey, bits: &Bits) -> Option<Self> {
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
    /// Bounds on the cells that changed in any way, one for each page.
    pub(crate) any: Vec<Patch>,
    pub(crate) portal_added: bool,
    pub(crate) portal_removed: bool,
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
        let mut changes = Self {
            portal_added: new.portals.has_any_not_in(&old.portals),
            portal_removed: old.portals.has_any_not_in(&new.portals),
            ..Self::default()
        };
        if old.placement.to_world != new.placement.to_world {
            changes.moved = Some(new.placement.to_world * old.placement.to_lattice);
        }
        if !old.store.is_same(&new.store) {
            for (key, page) in
                compare_pages(&old.store, &new.store).filter(|(_, page)| !page.any.is_empty())
            {
                changes.worse.extend(Patch::around(key, &page.worse));
                changes.better.extend(Patch::around(key, &page.better));
                changes.any.extend(Patch::around(key, &page.any));
                changes.pages.insert(key, page);
            }
        }
        changes
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_new_map
            && self.moved.is_none()
            && self.pages.is_empty()
            && !self.portal_added
            && !self.portal_removed
    }

    /// Whether any way has opened or become cheaper.
    pub(crate) fn opens(&self) -> bool {
        !self.better.is_empty() || self.portal_added
    }

    pub(crate) fn touches(&self, site: Site) -> bool {
        self.pages.get(&PageKey::of(site)).is_some_and(|page| page.any.get(Spot::of(site.xy)))
    }

    /// The same changes as one body sees them.
    pub(crate) fn seen_by(&self, rule: &StepRule) -> SeenChanges<'_> {
        // What is better for the default agent may be worse for one with a profile.
        let is_default = rule.profile.is_none();
        let (worse, better) =
            if is_default { (&self.worse, &self.better) } else { (&self.any, &self.any) };
        SeenChanges { all: self, worse, better, is_default }
    }
}

/// The changes that may be for the worse, and for the better, for one body.
pub(crate) struct SeenChanges<'a> {
    pub(crate) all: &'a Changes,
    pub(crate) worse: &'a [Patch],
    pub(crate) better: &'a [Patch],
    is_default: bool,
}

impl SeenChanges<'_> {
    /// The cells of one row of a page that may have got worse.
    pub(crate) fn worse_row(&self, key: PageKey, y: usize) -> u64 {
        let Some(page) = self.all.pages.get(&key) else { return 0 };
        if self.is_default { page.worse.0[y] } else { page.any.0[y] }
    }

    pub(crate) fn opens(&self) -> bool {
        !self.better.is_empty() || self.all.portal_added
    }
}
