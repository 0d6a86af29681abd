//! Building a grid from a function or a drawing, and the limits on its size.

use bevy::math::{Rect, UVec2, Vec2};

use crate::grid::Grid;
use crate::grid::cell_properties::CellProperties;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::grid::storage::cell_state::CellState;

const MAX_AREA: u64 = 4096 * 4096;
/// Keeps a long, thin map from filling the grid with pages that are nearly empty.
const MAX_SIDE: u32 = 65_536;

/// Refuses a map that is empty or past the limit.
pub(crate) fn check_size(size: UVec2) -> Result<(), GridError> {
    if size.min_element() == 0 {
        Err(GridError::ZeroSize)
    } else if size.max_element() > MAX_SIDE || size.as_u64vec2().element_product() > MAX_AREA {
        Err(GridError::TooLarge { width: size.x, height: size.y })
    } else {
        Ok(())
    }
}

impl Grid {
    /// Builds a map of `size` cells from (0, 0). `cost` gives each cell's cost, or `None` for a wall.
    ///
    /// # Errors
    ///
    /// A size that is zero or past the limit, or a cost that is not between 0.01 and 10,000.
    pub fn from_fn(
        layout: CellLayout,
        size: UVec2,
        mut cost: impl FnMut(NavCell) -> Option<f32>,
    ) -> Result<Self, GridError> {
        check_size(size)?;
        let mut grid = Self::empty(layout);
        let mut batch = grid.batch();
        for y in 0..size.y as i32 {
            for x in 0..size.x as i32 {
                let cell = NavCell::new(x, y);
                let cost = cost(cell).map(CellCost::new).transpose()?;
                let properties =
                    CellProperties { solid: cost.is_none(), cost, ..CellProperties::NONE };
                batch.set(layout.coord(cell), CellState::new(properties));
            }
        }
        drop(batch);
        // The first search would otherwise label every page in one tick.
        grid.regions();
        Ok(grid)
    }

    /// Builds open ground over an area of the world, from square cells that begin at its low corner: a
    /// level for [`NavObstacle`](crate::NavObstacle)s or colliders to stand on.
    ///
    /// # Errors
    ///
    /// An area or a cell size that is not positive and finite, or a size past the limit.
    pub fn covering(area: Rect, cell_size: f32) -> Result<Self, GridError> {
        if !(area.size().is_finite() && cell_size.is_finite() && cell_size > 0.0) {
            return Err(GridError::InvalidPlacement);
        }
        // An area of ten cells and a rounding error is ten cells.
        let size = (area.size() / cell_size - 1e-3).ceil().as_uvec2();
        Self::from_fn(CellLayout::Square, size, |_| Some(1.0))?
            .with_placement(area.min + cell_size / 2.0, Vec2::splat(cell_size))
    }

    /// Builds a map from lines of text: `#` is a wall, a digit is a cost, and anything else costs 1.
    ///
    /// The last line is y = 0, so the map looks in the world as it does in the text. Blank lines and
    /// the white space round each line are ignored.
    ///
    /// ```
    /// # use bevy_navgrid::prelude::*;
    /// let grid = Grid::from_drawing(CellLayout::Square, "
    ///     ..#.
    ///     .3..
    /// ")?;
    /// assert!(!grid.is_open((2, 1)));
    /// assert_eq!(grid.cost((1, 0)), Some(3.0));
    /// # Ok::<(), GridError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Rows of differing length, the digit 0, or a size that is zero or past the limit.
    pub fn from_drawing(layout: CellLayout, drawing: &str) -> Result<Self, GridError> {
        let lines = drawing.trim_start_matches('\u{feff}').lines();
        let rows: Vec<&str> = lines.map(str::trim).filter(|row| !row.is_empty()).collect();
        let expected = rows.first().map_or(0, |row| row.chars().count());
        for (index, found) in rows.iter().map(|row| row.chars().count()).enumerate() {
            if found != expected {
                return Err(GridError::RaggedDrawing { row: index + 1, found, expected });
            }
        }
        let size = [expected, rows.len()].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let mut symbols = rows.iter().rev().flat_map(|row| row.chars());
        Self::from_fn(layout, size.into(), |_| {
            let symbol = symbols.next().filter(|&symbol| symbol != '#')?;
            Some(symbol.to_digit(10).unwrap_or(1) as f32)
        })
    }
}
