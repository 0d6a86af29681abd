//! Batched writes to cells. Derived tables catch up once, when the batch ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::{IRect, IVec2};

use super::cell::Site;
use super::cost::{CellCost, CostRange};
use super::direction::{Direction, Directions};
use super::page::{PageKey, SIDE, Spot};
use super::store::{Node, VOID};
use super::{Grid, regions, tables};

/// All that the grid knows of one cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CellState {
    pub(crate) inside: bool,
    pub(crate) open: bool,
    /// Kept while the cell is blocked.
    pub(crate) cost: CellCost,
}

impl CellState {
    pub(crate) const OUTSIDE: Self = Self { inside: false, open: false, cost: CellCost::ONE };

    /// Takes on what differs from `before` to `after`, and keeps the game's direct edits to the rest.
    #[cfg(feature = "tilemap")]
    pub(crate) fn updated(self, before: Self, after: Self) -> Self {
        fn pick<T: PartialEq>(own: T, before: T, after: T) -> T {
            if before == after { own } else { after }
        }
        if !after.inside {
            return after;
        }
        Self {
            inside: true,
            open: pick(self.open, before.open, after.open),
            cost: pick(self.cost, before.cost, after.cost),
        }
    }
}

const WHOLE_PAGE: IRect = IRect { min: IVec2::ZERO, max: IVec2::splat(SIDE as i32 - 1) };

/// A batch of edits, which ends when this is dropped.
pub(crate) struct Editor<'a> {
    grid: &'a mut Grid,
    /// The spots written, by slot.
    written: BTreeMap<usize, IRect>,
    regions_changed: bool,
}

impl Grid {
    pub(crate) fn edit(&mut self) -> Editor<'_> {
        Editor { grid: self, written: BTreeMap::new(), regions_changed: false }
    }

    pub(crate) fn state(&self, node: Node) -> CellState {
        let store = &self.store;
        CellState {
            inside: store.is_inside(node),
            open: store.is_open(node),
            cost: store.cost(node),
        }
    }
}

impl Editor<'_> {
    pub(crate) fn base(&self, site: Site) -> CellState {
        self.grid.state(self.grid.store.node(site))
    }

    /// Writes one cell. The caller has checked that the grid has room for it.
    pub(crate) fn set(&mut self, site: Site, new: CellState) {
        let node = self.grid.store.node(site);
        let old = self.grid.state(node);
        if old == new {
            return;
        }
        let (lattice, spot) = (self.grid.lattice(), Spot::of(site.xy));
        let store = &mut self.grid.store;
        let slot = if node.slot() == VOID { store.load(PageKey::of(site)) } else { node.slot() };
        if let Some(index) = &mut self.grid.index {
            index.follow(site, Node::new(slot, spot), [old, new]);
        }
        let page = store.page_mut(slot);
        page.inside.set(spot, new.inside);
        page.open.set(spot, new.open);
        if old.cost != new.cost {
            Arc::make_mut(&mut page.costs)[spot.index()] = new.cost;
        }
        if old.open != new.open {
            self.regions_changed |= !regions::patch_islands(page, lattice, spot);
        }
        self.regions_changed |= node.slot() == VOID;
        let area = self.written.entry(slot).or_insert(IRect::EMPTY);
        *area = area.union_point(spot.xy());
    }

    /// Has every table derived again, after the rule behind them has changed.
    pub(super) fn rewrite_all(&mut self) {
        self.written = self.grid.store.loaded().map(|(slot, _)| (slot, WHOLE_PAGE)).collect();
        for &slot in self.written.keys() {
            self.grid.store.page_mut(slot).islands.take();
        }
        self.regions_changed = true;
        self.grid.index = None;
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let lattice = self.grid.lattice();
        let store = &mut self.grid.store;
        // A cell's tables depend on its neighbours, which may be in the next page.
        for (&slot, written) in &self.written {
            let affected = IRect { min: written.min - 1, max: written.max + 1 };
            for pages in Directions::ALL.map(Direction::offset).chain([IVec2::ZERO]) {
                let (other, shift) = (store.slots()[slot].beside(pages), pages * SIDE as i32);
                let area = IRect {
                    min: (affected.min - shift).max(WHOLE_PAGE.min),
                    max: (affected.max - shift).min(WHOLE_PAGE.max),
                };
                if other != VOID && area.min.cmple(area.max).all() {
                    tables::refresh(store, lattice, other, area);
                }
            }
        }
        let mut costs_changed = false;
        for &slot in self.written.keys() {
            let page = store.page_mut(slot);
            let range = page.measure_costs();
            costs_changed |= std::mem::replace(&mut page.cost_range, range) != range;
            if page.inside.is_empty() {
                store.unload(slot);
                self.regions_changed = true;
            }
        }
        if costs_changed {
            let ranges = store.loaded().map(|(_, slot)| slot.page.cost_range);
            self.grid.cost_range = ranges.fold(CostRange::EMPTY, CostRange::union);
        }
        if self.regions_changed {
            self.grid.regions = Arc::default();
        }
    }
}
