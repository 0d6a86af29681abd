//! What differs between two snapshots of a grid.

use bevy::math::{DAffine2, IRect};
use bevy::platform::collections::HashMap;

use super::Grid;
use super::agent::step_rule::StepRule;
use super::coordinates::cell::LatticeCoord;
use super::storage::page::{Bits, LocalIndex, PageKey, SIDE, ones};
use super::storage::page_diff::{PageChanges, compare_pages};

/// A box of cells on one floor. Both corners are inside it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DirtyRect {
    pub(crate) area: IRect,
    pub(crate) floor: i32,
}

/// Whether two boxes share a cell. The corners of each are inside it.
#[inline]
pub(crate) fn overlap(a: IRect, b: IRect) -> bool {
    a.min.cmple(b.max).all() && a.max.cmpge(b.min).all()
}

impl DirtyRect {
    /// The bounding box of a page's set bits, or `None` if there are none.
    pub(crate) fn around(key: PageKey, bits: &Bits) -> Option<Self> {
        let rows = (0..SIDE).filter(|&y| bits.0[y] != 0);
        let columns = bits.0.iter().fold(0, |all, row| all | row);
        let left = ones(columns).next()?;
        let right = ones(columns).last()?;
        let bottom = rows.clone().min()?;
        let top = rows.max()?;
        let corner = |x, y| key.coord(LocalIndex::from_index(y * SIDE + x)).xy;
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
    pub(crate) worse: Vec<DirtyRect>,
    /// Bounds on the cells that got better, one for each page.
    pub(crate) better: Vec<DirtyRect>,
    /// Bounds on the cells that changed in any way, one for each page.
    pub(crate) any: Vec<DirtyRect>,
    pub(crate) portal_added: bool,
    pub(crate) portal_removed: bool,
}

impl Changes {
    pub(crate) fn between(old: &Grid, new: &Grid) -> Self {
        if old.is_empty() && new.is_empty() {
            return Self::default();
        }
        let is_same_map = old.is_empty() == new.is_empty()
            && old.layout == new.layout
            && old.lattice() == new.lattice()
            && old.plane == new.plane
            && old.epoch == new.epoch;
        if !is_same_map {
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
                changes.worse.extend(DirtyRect::around(key, &page.worse));
                changes.better.extend(DirtyRect::around(key, &page.better));
                changes.any.extend(DirtyRect::around(key, &page.any));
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

    pub(crate) fn touches(&self, coord: LatticeCoord) -> bool {
        self.pages
            .get(&PageKey::of(coord))
            .is_some_and(|page| page.any.get(LocalIndex::of(coord.xy)))
    }

    /// The same changes as one body sees them.
    pub(crate) fn seen_by(&self, rule: &StepRule) -> SeenChanges<'_> {
        // What is better for the default agent may be worse for one with a profile.
        let is_default = rule.profile.is_none();
        let worse = if is_default { &self.worse } else { &self.any };
        let better = if is_default { &self.better } else { &self.any };
        SeenChanges { all: self, worse, better, is_default }
    }
}

/// The changes that may be for the worse, and for the better, for one body.
pub(crate) struct SeenChanges<'a> {
    pub(crate) all: &'a Changes,
    pub(crate) worse: &'a [DirtyRect],
    pub(crate) better: &'a [DirtyRect],
    /// The body has no profile.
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
