//! Batched writes to cells. Derived tables catch up once, when the batch ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::{IRect, IVec2};

use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::CostRange;
use crate::grid::derived::{move_and_jump_tables, regions};
use crate::grid::storage::cell_state::{CellState, Overlay};
use crate::grid::storage::page::{LocalIndex, PageKey, SIDE};
use crate::grid::storage::store::{Node, VOID};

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
    pub(crate) fn base(&self, coord: LatticeCoord) -> CellState {
        self.layers(self.grid.store.node(coord)).0
    }

    fn layers(&self, node: Node) -> (CellState, Overlay) {
        let page = self.grid.store.page(node);
        let covered = page.covered.as_ref().and_then(|covered| covered.get(&node.local()));
        covered.copied().unwrap_or_else(|| (page.state(node.local()), Overlay::default()))
    }

    /// Writes one cell, beneath its overlay. The caller has checked that the grid has room for it.
    pub(crate) fn set(&mut self, coord: LatticeCoord, base: CellState) {
        let node = self.grid.store.node(coord);
        let old = self.layers(node);
        self.write(coord, node, old, (base, if base.inside { old.1 } else { Overlay::default() }));
    }

    /// Replaces the overlay of a cell, if it is on the map.
    pub(crate) fn set_overlay(&mut self, coord: LatticeCoord, overlay: Overlay) {
        let node = self.grid.store.node(coord);
        let old = self.layers(node);
        if old.0.inside {
            self.write(coord, node, old, (old.0, overlay));
        }
    }

    pub(crate) fn clear_overlays(&mut self) {
        let covered = self.grid.store.loaded().flat_map(|(_, slot)| {
            let local_indices = slot.page.covered.iter().flat_map(|covered| covered.keys());
            local_indices.map(|&local| slot.key.coord(local))
        });
        for coord in covered.collect::<Vec<_>>() {
            self.set_overlay(coord, Overlay::default());
        }
    }

    fn write(
        &mut self,
        coord: LatticeCoord,
        node: Node,
        old: (CellState, Overlay),
        new: (CellState, Overlay),
    ) {
        if old == new {
            return;
        }
        let (grid, local) = (&mut *self.grid, node.local());
        let (lattice, store) = (grid.lattice(), &mut grid.store);
        let slot = if node.slot() == VOID { store.load(PageKey::of(coord)) } else { node.slot() };
        let page = store.page_mut(slot);
        if new.1 != Overlay::default() {
            Arc::make_mut(page.covered.get_or_insert_default()).insert(local, new);
        } else if old.1 != Overlay::default() {
            Arc::make_mut(page.covered.get_or_insert_default()).remove(&local);
            page.covered.take_if(|covered| covered.is_empty());
        }
        let (old, new) = (old.0.under(old.1), new.0.under(new.1));
        if old == new {
            return;
        }
        page.set_state(local, old, new);
        if let Some(index) = &mut grid.index {
            index.follow(coord, Node::new(slot, local), [old, new]);
        }
        grid.closed_edges = grid.closed_edges + new.closed.count() - old.closed.count();
        let is_fenced = page.fences.is_some() || old.closed != new.closed;
        if is_fenced {
            page.islands.take();
        }
        if old.open != new.open {
            self.regions_changed |= !regions::patch_islands(page, lattice, local);
            self.regions_changed |= grid.portals.touches(coord);
        }
        self.regions_changed |= is_fenced || node.slot() == VOID;
        self.mark(slot, local);
    }

    fn mark(&mut self, slot: usize, local: LocalIndex) {
        let area = self.written.entry(slot).or_insert(IRect::EMPTY);
        *area = area.union_point(local.xy());
    }

    /// Has a cell's tables derived again, after its portals have changed.
    pub(crate) fn rewrite(&mut self, coord: LatticeCoord) {
        let node = self.grid.store.node(coord);
        if node.slot() != VOID {
            self.mark(node.slot(), node.local());
        }
        self.regions_changed = true;
    }

    /// Has every table derived again, after the rule behind them has changed.
    pub(crate) fn rewrite_all(&mut self) {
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
                    move_and_jump_tables::refresh(self.grid, other, area);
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
