//! Adds cells to a grid and drops them, for floors and for streaming.

use bevy::math::IRect;
use bevy::platform::collections::HashSet;

use super::batch::EditBatch;
use crate::grid::Grid;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::direction::Directions;
use crate::grid::error::GridError;
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::page::{AREA, PageKey};
use crate::grid::storage::store::{Store, VOID};

impl Grid {
    /// Adds the cells of another grid's floor 0 as a floor of this one, over any that are there.
    ///
    /// # Errors
    ///
    /// The grid would be past its limit on size.
    pub fn set_floor(&mut self, floor: i32, cells: &Self) -> Result<(), GridError> {
        self.copy_cells(NavCell::new(0, 0).on_floor(floor), cells)
    }

    /// Adds the cells and fences of another grid's floor 0, over any that are there, so that its cell (0, 0) is `origin`.
    /// They are copied as agents meet them, so what a shape blocks there becomes a wall here.
    ///
    /// # Errors
    ///
    /// The grid would be past a limit, or a fence would no longer be between neighbours, as hexes shifted by an odd
    /// row may not be.
    pub fn set_cells(&mut self, origin: impl Into<NavCell>, cells: &Self) -> Result<(), GridError> {
        let origin = origin.into();
        let corners = cells.bounds(0).into_iter().flat_map(|bounds| [bounds.min, bounds.max]);
        let mut reach = corners
            .map(|corner| (corner.as_i64vec2() + origin.xy().as_i64vec2()).abs().max_element());
        if reach.any(|reach| reach > i64::from(LatticeCoord::LIMIT)) {
            return Err(GridError::TooFar);
        }
        for fence in cells.fences().filter(|fence| fence.cells()[0].floor == 0) {
            drop(fence.shifted(origin).exits(self)?);
        }
        self.copy_cells(origin, cells)
    }

    /// Takes the cells of an area off the map, with their fences. Both corners are inside it. A portal there works again once
    /// its cells are back.
    pub fn remove_cells(&mut self, area: IRect, floor: i32) {
        let Some(bounds) = self.bounds(floor) else { return };
        let [min, max] = [area.min.max(bounds.min), area.max.min(bounds.max)];
        let is_small = (max.saturating_sub(min).as_i64vec2() + 1).element_product()
            <= (self.store.page_count() * AREA) as i64;
        let cells: Vec<_> = if is_small {
            (min.y..=max.y)
                .flat_map(|y| (min.x..=max.x).map(move |x| NavCell::new(x, y).on_floor(floor)))
                .collect()
        } else {
            self.cells().filter(|cell| cell.floor == floor && area.contains(cell.xy())).collect()
        };
        let mut batch = self.batch();
        cells.into_iter().for_each(|cell| replace(&mut batch, cell, CellState::OUTSIDE));
    }

    fn copy_cells(&mut self, origin: NavCell, cells: &Self) -> Result<(), GridError> {
        let cells_there = || cells.cells().filter(|cell| cell.floor == 0);
        let pages: HashSet<_> = cells_there()
            .map(|cell| PageKey::of(self.layout.coord(shifted(cell, origin))))
            .collect();
        let new_pages = pages.into_iter().filter(|&key| self.store.slot_of(key) == VOID).count();
        if self.store.page_count() + new_pages > Store::MAX_PAGES {
            return Err(GridError::Full);
        }
        let mut batch = self.batch();
        for cell in cells_there() {
            let state = cells.store.state(cells.node(cell));
            replace(
                &mut batch,
                shifted(cell, origin),
                CellState { closed: Directions::NONE, is_sealed: false, ..state },
            );
        }
        for fence in cells.fences().filter(|fence| fence.cells()[0].floor == 0) {
            for (coord, step) in fence.shifted(origin).exits(batch.grid()).into_iter().flatten() {
                if batch.base(coord).inside {
                    batch.update(coord, |state| state.closed = state.closed.with(step));
                }
            }
        }
        Ok(())
    }
}

/// Where a cell of another grid goes, if its cell (0, 0) goes to `origin`.
pub(super) fn shifted(cell: NavCell, origin: NavCell) -> NavCell {
    NavCell::from(cell.xy().saturating_add(origin.xy())).on_floor(origin.floor)
}

/// Writes a cell, and takes down its neighbours' halves of its fences.
fn replace(batch: &mut EditBatch, cell: NavCell, state: CellState) {
    let coord = batch.grid().layout.coord(cell);
    batch.set(coord, state);
    if !batch.grid().has_fences() {
        return;
    }
    for step in batch.grid().lattice().faces() {
        batch.update(coord.step(step), |neighbor| {
            neighbor.closed = neighbor.closed.without(step.opposite())
        });
    }
}
