//! Batched writes to cells. Derived tables catch up once, when the batch ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::{IRect, IVec2};

use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::CostRange;
use crate::grid::derived::{move_and_jump_tables, regions};
use crate::grid::storage::cell_state::{CellState, OverlaidCell, Overlay};
use crate::grid::storage::page::{LocalIndex, Page, PageKey, SIDE};
use crate::grid::storage::portal_links::Portals;
use crate::grid::storage::store::{Node, VOID};

const WHOLE_PAGE: IRect = IRect { min: IVec2::ZERO, max: IVec2::splat(SIDE as i32 - 1) };

/// A batch of edits, which ends when this is dropped.
pub(crate) struct EditBatch<'a> {
    grid: &'a mut Grid,
    /// The bounds of the cells written in each page, by slot.
    written: BTreeMap<usize, IRect>,
    regions_changed: bool,
}

impl Grid {
    pub(crate) fn batch(&mut self) -> EditBatch<'_> {
        EditBatch { grid: self, written: BTreeMap::new(), regions_changed: false }
    }

    /// Takes the page that `other` has in the same slot, if searches would see no difference, to save memory.
    pub(crate) fn share_page_if_equal(&mut self, other: &Self, slot: usize) {
        let own = &self.store.slots()[slot].page;
        let theirs = &other.store.slots()[slot].page;
        if Arc::ptr_eq(own, theirs) || !own.has_same_passage(theirs) {
            return;
        }
        // Equal pages may number their components differently, and the regions are built on those numbers.
        let labels = own.local_regions.get();
        if labels.is_none() || labels != theirs.local_regions.get() {
            self.regions = Arc::default();
        }
        self.store.set_page(slot, theirs.clone());
    }

    /// Takes on the portals of another snapshot of the same map.
    pub(crate) fn replace_portals(&mut self, portals: Arc<Portals>) {
        if Arc::ptr_eq(&self.portals, &portals) {
            return;
        }
        let old = std::mem::replace(&mut self.portals, portals.clone());
        if portals.has_any_not_in(&old) {
            self.index = None;
        }
        let added = portals.links().filter(|link| old.copies_of(link) == 0);
        let removed = old.links().filter(|link| portals.copies_of(link) == 0);
        let mut batch = self.batch();
        for link in added.chain(removed) {
            batch.invalidate(link.from);
        }
        drop(batch);
        self.recount_index();
    }
}

impl EditBatch<'_> {
    /// The grid, of which only the cells may be read: its tables are out of date.
    pub(super) fn grid(&self) -> &Grid {
        self.grid
    }

    /// A cell as it would be without its overlay.
    pub(crate) fn base(&self, coord: LatticeCoord) -> CellState {
        self.grid.store.base(self.grid.store.node(coord))
    }

    fn cell(&self, node: Node) -> OverlaidCell {
        let page = self.grid.store.page(node);
        match page.overlaid.as_ref().and_then(|cells| cells.get(&node.local())) {
            Some(&cell) => cell,
            None => OverlaidCell { base: page.state(node.local()), overlay: Overlay::default() },
        }
    }

    /// Writes one cell, beneath its overlay. The caller has checked that the grid has room for it.
    pub(crate) fn set(&mut self, coord: LatticeCoord, base: CellState) {
        let node = self.grid.store.node(coord);
        let old = self.cell(node);
        let overlay = if base.inside { old.overlay } else { Overlay::default() };
        self.write(coord, node, old, OverlaidCell { base, overlay });
    }

    /// Changes one cell, beneath its overlay.
    pub(super) fn update(&mut self, coord: LatticeCoord, change: impl FnOnce(&mut CellState)) {
        let mut state = self.base(coord);
        change(&mut state);
        self.set(coord, state);
    }

    /// Replaces the overlay of a cell, if the cell is on the map.
    pub(crate) fn set_overlay(&mut self, coord: LatticeCoord, overlay: Overlay) {
        let node = self.grid.store.node(coord);
        let old = self.cell(node);
        if old.base.inside {
            self.write(coord, node, old, OverlaidCell { overlay, ..old });
        }
    }

    pub(crate) fn clear_overlays(&mut self) {
        let overlaid = self.grid.store.loaded().flat_map(|(_, slot)| {
            let local_indices = slot.page.overlaid.iter().flat_map(|overlaid| overlaid.keys());
            local_indices.map(|&local| slot.key.coord(local))
        });
        for coord in overlaid.collect::<Vec<_>>() {
            self.set_overlay(coord, Overlay::default());
        }
    }

    fn write(&mut self, coord: LatticeCoord, node: Node, old: OverlaidCell, new: OverlaidCell) {
        if old == new {
            return;
        }
        let grid = &mut *self.grid;
        let local = node.local();
        let store = &mut grid.store;
        let slot = if node.slot() == VOID { store.load(PageKey::of(coord)) } else { node.slot() };
        let page = store.page_mut(slot);
        if new.overlay != Overlay::default() {
            Arc::make_mut(page.overlaid.get_or_insert_default()).insert(local, new);
        } else if old.overlay != Overlay::default() {
            let overlaid = Arc::make_mut(page.overlaid.get_or_insert_default());
            overlaid.remove(&local);
            if overlaid.is_empty() {
                page.overlaid = None;
            }
        }
        self.regions_changed |= node.slot() == VOID;
        self.write_merged(Node::new(slot, local), old.merged(), new.merged());
    }

    /// Writes a cell of a loaded page as searches see it, whatever its tags and overlay, as the grid of a
    /// class needs. Returns whether it has changed.
    #[inline]
    pub(crate) fn set_passage(&mut self, node: Node, state: CellState) -> bool {
        let old = self.grid.store.page(node).passage(node.local());
        if old != state {
            self.write_merged(node, old, state);
        }
        old != state
    }

    fn write_merged(&mut self, node: Node, old: CellState, new: CellState) {
        if old == new {
            return;
        }
        let grid = &mut *self.grid;
        let lattice = grid.lattice();
        let coord = grid.store.coord(node);
        let local = node.local();
        let page = grid.store.page_mut(node.slot());
        page.set_state(local, old, new);
        grid.open_cells = grid.open_cells + usize::from(new.is_open()) - usize::from(old.is_open());
        if let Some(index) = &mut grid.index {
            index.note_edit(coord, node, old, new);
        }
        grid.closed_edges = grid.closed_edges + new.closed.count() - old.closed.count();
        let is_fenced = page.fences.is_some() || old.closed != new.closed;
        if is_fenced {
            page.local_regions.take();
        }
        if old.is_open() != new.is_open() {
            self.regions_changed |= !regions::patch_local_regions(page, lattice, local);
            self.regions_changed |= grid.portals.touches(coord);
        }
        self.regions_changed |= is_fenced;
        self.mark_written(node.slot(), local);
    }

    fn mark_written(&mut self, slot: usize, local: LocalIndex) {
        let area = self.written.entry(slot).or_insert(IRect::EMPTY);
        *area = area.union_point(local.xy());
    }

    /// Has a cell's tables derived again, after its portals have changed.
    pub(super) fn invalidate(&mut self, coord: LatticeCoord) {
        let node = self.grid.store.node(coord);
        if node.slot() != VOID {
            self.mark_written(node.slot(), node.local());
        }
        self.regions_changed = true;
    }

    /// Has every table derived again, after the rule behind them has changed.
    pub(super) fn invalidate_all(&mut self) {
        self.written = self.grid.store.loaded().map(|(slot, _)| (slot, WHOLE_PAGE)).collect();
        for &slot in self.written.keys() {
            self.grid.store.page_mut(slot).local_regions.take();
        }
        self.regions_changed = true;
        self.grid.index = None;
        self.grid.index_from_game = None;
    }

    fn refresh_tables(&mut self) {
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
    }

    /// Updates the ranges of costs, and unloads the pages that have no cells left.
    fn refresh_pages(&mut self) {
        let store = &mut self.grid.store;
        let mut costs_changed = false;
        for &slot in self.written.keys() {
            let page = store.page_mut(slot);
            costs_changed |= page.update_cost_ranges();
            if page.inside.is_empty() {
                store.unload(slot);
                self.regions_changed = true;
            }
        }
        if costs_changed {
            let union = |range: fn(&Page) -> CostRange| {
                let ranges = store.loaded().map(|(_, slot)| range(&slot.page));
                ranges.fold(CostRange::EMPTY, CostRange::union)
            };
            self.grid.cost_range = union(|page| page.cost_range);
            self.grid.cost_range_with_walls = union(|page| page.cost_range_with_walls);
        }
    }
}

impl Drop for EditBatch<'_> {
    fn drop(&mut self) {
        self.refresh_tables();
        self.refresh_pages();
        if self.regions_changed {
            self.grid.regions = Arc::default();
        }
    }
}
