//! The edits that a game makes to a grid, one at a time.

use crate::grid::Grid;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::grid::storage::cell_state::CellState;
use crate::grid::terrain::NavTerrain;

impl Grid {
    /// Sets the diagonal rule. Defaults to eight-way movement with no corner cutting.
    #[must_use]
    pub fn with_diagonals(mut self, diagonals: Diagonals) -> Self {
        self.set_diagonals(diagonals);
        self
    }

    /// Changes the diagonal rule. This revisits every cell, and every agent plans again.
    pub fn set_diagonals(&mut self, diagonals: Diagonals) {
        let before = self.lattice();
        self.diagonals = diagonals;
        if self.lattice() != before {
            self.edit().invalidate_all();
        }
    }

    /// Blocks or opens a cell. It keeps its cost meanwhile.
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

    /// Sets the cost of entering a cell, to three decimals.
    ///
    /// # Errors
    ///
    /// The cell is outside the map, or the cost is not between 0.01 and 10,000.
    pub fn set_cost(&mut self, cell: impl Into<NavCell>, cost: f32) -> Result<(), GridError> {
        let cost = CellCost::new(cost)?;
        self.update(cell.into(), |state| state.properties.cost = cost)
    }

    /// Replaces a cell's terrain tags.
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

    fn update(
        &mut self,
        cell: NavCell,
        change: impl FnOnce(&mut CellState),
    ) -> Result<(), GridError> {
        self.check_inside([cell])?;
        let coord = self.layout.coord(cell);
        self.edit().update(coord, change);
        Ok(())
    }

    /// Blocks those of the cells that are on the map.
    pub(crate) fn block_all(&mut self, cells: &[NavCell]) {
        let layout = self.layout;
        let mut batch = self.edit();
        for coord in cells.iter().map(|&cell| layout.coord(cell)) {
            batch.update(coord, |state| state.properties.solid = true);
        }
    }
}
