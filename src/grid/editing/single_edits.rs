//! The edits that a game makes to a grid, one at a time.

use crate::grid::Grid;
use crate::grid::cell_properties::NavSight;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::error::GridError;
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
            self.batch().invalidate_all();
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
        self.edit(|cells| cells.set_blocked(cell, blocked))
    }

    /// Sets the cost of entering a cell, to three decimals.
    ///
    /// # Errors
    ///
    /// The cell is outside the map, or the cost is not between 0.01 and 10,000.
    pub fn set_cost(&mut self, cell: impl Into<NavCell>, cost: f32) -> Result<(), GridError> {
        self.edit(|cells| cells.set_cost(cell, cost))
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
        self.edit(|cells| cells.set_terrain(cell, terrain))
    }

    /// Sets whether a cell stops sight. With `None` it does so while it is blocked.
    ///
    /// # Errors
    ///
    /// The cell is outside the map.
    pub fn set_sight(
        &mut self,
        cell: impl Into<NavCell>,
        sight: Option<NavSight>,
    ) -> Result<(), GridError> {
        self.edit(|cells| cells.set_sight(cell, sight))
    }

    /// Blocks those of the cells that are on the map.
    pub(crate) fn block_all(&mut self, cells: &[NavCell]) {
        let layout = self.layout;
        let mut batch = self.batch();
        for coord in cells.iter().map(|&cell| layout.coord(cell)) {
            batch.update(coord, |state| state.properties.solid = true);
        }
    }
}
