//! Clearance: the cells that a body may enter, and those on which all of it fits.

use std::cell::Cell;

use bevy::math::IVec2;

use super::body::Footprint;
use super::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::page::{Page, PageKey, row_spans};
use crate::grid::storage::store::Node;

impl StepRule<'_> {
    /// The cells of one row of a page that the body must not touch.
    #[inline]
    pub(crate) fn solid_row(&self, key: PageKey, y: usize) -> u64 {
        self.solid_in(self.grid.store.page_at(key), key, y)
    }

    /// As [`Self::solid_row`], for many rows that mostly lie on the same page as the one before.
    #[inline]
    pub(crate) fn solid_rows(&self) -> impl Fn(PageKey, usize) -> u64 {
        let last = Cell::new(None::<(PageKey, &Page)>);
        #[inline(always)]
        move |key, y| {
            let (_, page) = last
                .get()
                .filter(|&(known, _)| known == key)
                .unwrap_or_else(|| (key, self.grid.store.page_at(key)));
            last.set(Some((key, page)));
            self.solid_in(page, key, y)
        }
    }

    #[inline]
    fn solid_in(&self, page: &Page, key: PageKey, y: usize) -> u64 {
        let passable = self.profile.map_or(page.open.0[y], |profile| {
            profile.passable_row(page, profile.layer_pages(self.grid, key), y)
        });
        !passable | self.blocked.map_or(0, |blocked| blocked.row(key, y))
    }

    #[inline]
    pub(super) fn may_enter(&self, node: Node) -> bool {
        let slot = &self.grid.store.slots()[node.slot()];
        let local = node.local();
        self.solid_in(&slot.page, slot.key, local.y()) >> local.x() & 1 == 0
    }

    /// Whether the body has clearance on `coord`: it may enter every cell of its footprint, and no fence
    /// runs between them.
    #[inline]
    pub(crate) fn fits(&self, coord: LatticeCoord) -> bool {
        if self.footprint == Footprint::Cell {
            return self.may_enter(self.grid.store.node(coord));
        }
        let Some(tables) = self.tables else {
            return self.covers_none(coord, |key, y| self.solid_row(key, y))
                && !(self.is_blocked_by_fences() && self.is_split_by_fence(coord));
        };
        tables.store.is_open(tables.store.node(coord))
            && self.blocked.is_none_or(|cells| self.covers_none(coord, |key, y| cells.row(key, y)))
    }

    /// Whether the footprint on `coord` has none of the cells that `row_of` gives for each row of a page.
    #[inline]
    fn covers_none(&self, coord: LatticeCoord, row_of: impl Fn(PageKey, usize) -> u64) -> bool {
        self.footprint.rows().all(|row| {
            let first = coord.offset(IVec2::new(row.first_x, row.y));
            row_spans(first, row.last_x - row.first_x + 1)
                .all(|span| row_of(span.key, span.y) & span.mask == 0)
        })
    }

    /// A wide body may straddle a ledge on its way down, but never a fence.
    fn is_split_by_fence(&self, coord: LatticeCoord) -> bool {
        let store = &self.grid.store;
        self.footprint.offsets().any(|offset| {
            let node = store.node(coord.offset(offset));
            store.closed(node).any(|step| {
                self.footprint.covers(offset + step.offset())
                    && store.closed(store.step(node, step)).has(step.opposite())
            })
        })
    }
}
