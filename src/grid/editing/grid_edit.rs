//! Many edits that a game makes as one.

use std::fmt;

use super::batch::EditBatch;
use super::nav_fence::NavFence;
use crate::grid::Grid;
use crate::grid::cell_properties::NavSight;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::grid::storage::cell_state::CellState;
use crate::grid::terrain::NavTerrain;

/// The cells of a grid, during [`Grid::edit`].
pub struct GridEdit<'a>(EditBatch<'a>);

impl Grid {
    /// Makes many edits as one, and returns what `edit` does. What searches derive from the cells catches up once, at
    /// the end. An edit that fails changes nothing, and those before it stay.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// let mut grid = Grid::from_drawing(CellLayout::Square, "....")?;
    /// grid.edit(|cells| (1..3).try_for_each(|x| cells.set_blocked((x, 0), true)))?;
    /// assert!(!grid.is_open((2, 0)));
    /// # Ok::<(), GridError>(())
    /// ```
    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut GridEdit) -> T) -> T {
        edit(&mut GridEdit(self.batch()))
    }
}

impl GridEdit<'_> {
    /// As [`Grid::set_blocked`].
    ///
    /// # Errors
    ///
    /// The cell is outside the map.
    pub fn set_blocked(
        &mut self,
        cell: impl Into<NavCell>,
        blocked: bool,
    ) -> Result<(), GridError> {
        self.update(cell.into(), |state| state.properties.solid = blocked)
    }

    /// As [`Grid::set_cost`].
    ///
    /// # Errors
    ///
    /// The cell is outside the map, or the cost is not between 0.01 and 10,000.
    pub fn set_cost(&mut self, cell: impl Into<NavCell>, cost: f32) -> Result<(), GridError> {
        let cost = CellCost::new(cost)?;
        self.update(cell.into(), |state| state.properties.cost = cost)
    }

    /// As [`Grid::set_terrain`].
    ///
    /// # Errors
    ///
    /// The cell is outside the map.
    pub fn set_terrain(
        &mut self,
        cell: impl Into<NavCell>,
        terrain: NavTerrain,
    ) -> Result<(), GridError> {
        self.update(cell.into(), |state| state.properties.terrain = terrain)
    }

    /// As [`Grid::set_sight`].
    ///
    /// # Errors
    ///
    /// The cell is outside the map.
    pub fn set_sight(
        &mut self,
        cell: impl Into<NavCell>,
        sight: Option<NavSight>,
    ) -> Result<(), GridError> {
        self.update(cell.into(), |state| state.properties.sight = sight)
    }

    /// As [`Grid::set_fence`].
    ///
    /// # Errors
    ///
    /// Either cell is outside the map, or the two do not share an edge.
    pub fn set_fence(&mut self, fence: NavFence, stands: bool) -> Result<(), GridError> {
        self.0.grid().check_inside(fence.cells())?;
        for (coord, step) in fence.exits(self.0.grid())? {
            self.0.update(coord, |state| {
                state.closed =
                    if stands { state.closed.with(step) } else { state.closed.without(step) };
            });
        }
        Ok(())
    }

    fn update(
        &mut self,
        cell: NavCell,
        change: impl FnOnce(&mut CellState),
    ) -> Result<(), GridError> {
        self.0.grid().check_inside([cell])?;
        self.0.update(self.0.grid().layout.coord(cell), change);
        Ok(())
    }
}

impl fmt::Debug for GridEdit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GridEdit").finish_non_exhaustive()
    }
}
