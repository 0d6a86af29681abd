//! Batched writes to cells. Derived tables catch up once, when the batch ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::{IRect, IVec2};

use super::cell::Site;
use super::cost::CostRange;
use super::direction::{Direction, Directions};
use super::page::{PageKey, SIDE, Spot};
use super::state::{CellState, Overlay};
use super::store::{Node, VOID};
use super::{Grid, regions, tables};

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
}

impl Editor<'_> {
    /// A cell as it would be without its overlay.
    pub(crate) fn base(&self, site: Site) -> CellState {
        self.layers(self.grid.store.node(site)).0
    }

    fn layers(&self, node: Node) -> (CellState, Overlay) {
        let page = self.grid.store.page(node);
        let covered = page.covered.as_ref().and_then(|covered| covered.get(&node.spot()));
        covered.copied().unwrap_or_else(|| (page.state(node.spot()), Overlay::default()))
    }

    /// Writes one cell, beneath its overlay. The caller has checked that the grid has room for it.
    pub(crate) fn set(&mut self, site: Site, base: CellState) {
        let node = self.grid.store.node(site);
        let old = self.layers(node);
        self.write(site, node, old, (base, if base.inside { old.1 } else { Overlay::default() }));
    }

    /// Replaces the overlay of a cell, if it is on the map.
    pub(crate) fn set_overlay(&mut self, site: Site, overlay: Overlay) {
        let node = self.grid.store.node(site);
        let old = self.layers(node);
        if old.0.inside {
            self.write(site, node, old, (old.0, overlay));
        }
    }

    pub(crate) fn clear_overlays(&mut self) {
        let covered = self.grid.store.loaded().flat_map(|(_, slot)| {
            let spots = slot.page.covered.iter().flat_map(|covered| covered.keys());
            spots.map(|&spot| slot.key.site(spot))
        });
        for site in covered.collect::<Vec<_>>() {
            self.set_overlay(site, Overlay::default());
        }
    }

    fn write(
        &mut self,
        site: Site,
        node: Node,
        old: (CellState, Overlay),
        new: (CellState, Overlay),
    ) {
        if old == new {
            return;
        }
        let (grid, spot) = (&mut *self.grid, node.spot());
        let (lattice, store) = (grid.lattice(), &mut grid.store);
        let slot = if node.slot() == VOID { store.load(PageKey::of(site)) } else { node.slot() };
        let page = store.page_mut(slot);
        if new.1 != Overlay::default() {
            Arc::make_mut(page.covered.get_or_insert_default()).insert(spot, new);
        } else if old.1 != Overlay::default() {
            Arc::make_mut(page.covered.get_or_insert_default()).remove(&spot);
            page.covered.take_if(|covered| covered.is_empty());
        }
        let (old, new) = (old.0.under(old.1), new.0.under(new.1));
        if old == new {
            return;
        }
        page.set_state(spot, old, new);
        if let Some(index) = &mut grid.index {
            index.follow(site, Node::new(slot, spot), [old, new]);
        }
        grid.closed_edges = grid.closed_edges + new.closed.count() - old.closed.count();
        let is_fenced = page.fences.is_some() || old.closed != new.closed;
        if is_fenced {
            page.islands.take();
        }
        if old.open != new.open {
            self.regions_changed |= !regions::patch_islands(page, lattice, spot);
            self.regions_changed |= grid.portals.touches(site);
        }
        self.regions_changed |= is_fenced || node.slot() == VOID;
        self.mark(slot, spot);
    }

    fn mark(&mut self, slot: usize, spot: Spot) {
        let area = self.written.entry(slot).or_insert(IRect::EMPTY);
        *area = area.union_point(spot.xy());
    }

    /// Has a cell's tables derived again, after its portals have changed.
    pub(super) fn rewrite(&mut self, site: Site) {
        let node = self.grid.store.node(site);
        if node.slot() != VOID {
            self.mark(node.slot(), node.spot());
        }
        self.regions_changed = true;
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
        // A cell's tables depend on its neighbours, which may be in the next page.
        for (&slot, written) in &self.written {
            let affected = IRect { min: written.min - 1, max: written.max + 1 };
            for pages in Directions::ALL.map(Direction::offset).chain([IVec2::ZERO]) {
                let other = self.grid.store.slots()[slot].beside(pages);
                let shift = pages * SIDE as i32;
                let area = IRect {
                    min: (affected.min - shift).max(WHOLE_PAGE.min),
                    max: (affected.max - shift).min(WHOLE_PAGE.max),
                };
                if other != VOID && area.min.cmple(area.max).all() {
                    tables::refresh(self.grid, other, area);
                }
            }
        }
        let (store, mut costs_changed) = (&mut self.grid.store, false);
        for &slot in self.written.keys() {
            let page = store.page_mut(slot);
            let ranges = page.measure_costs();
            costs_changed |= std::mem::replace(&mut page.cost_ranges, ranges) != ranges;
            if page.inside.is_empty() {
                store.unload(slot);
                self.regions_changed = true;
            }
        }
        if costs_changed {
            [self.grid.cost_range, self.grid.cost_range_with_walls] = [0, 1].map(|which| {
                let ranges = store.loaded().map(|(_, slot)| slot.page.cost_ranges[which]);
                ranges.fold(CostRange::EMPTY, CostRange::union)
            });
        }
        if self.regions_changed {
            self.grid.regions = Arc::default();
        }
    }
}
