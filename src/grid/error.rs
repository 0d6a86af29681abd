//! Why a grid could not be built or edited.

use super::coordinates::cell::NavCell;

/// Why a grid could not be built or edited. The grid is left as it was.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// The map has no rows or no columns.
    #[error("the map has a size of zero")]
    ZeroSize,
    /// The map has more than 4096 × 4096 cells, or a side longer than 65,536.
    #[error(
        "a map of {width} × {height} cells is too large: the limit is an area of 4096 × 4096, and 65536 a side"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The columns asked for.
        width: u32,
        /// The rows asked for.
        height: u32,
    },
    /// The maps together would need more than 8,192 pages of 64 × 64 cells.
    #[error("the grid is full: all maps together may touch 8192 pages of 64 × 64 cells")]
    Full,
    /// The map lies more than 2²⁴ cells from cell (0, 0), or from the world's origin.
    #[error("the map lies more than 16777216 cells from cell (0, 0) or the world's origin")]
    TooFar,
    /// The cell size or transform is zero or not finite, stands on edge to the grid's plane, or gives
    /// cells that are not from 10⁻⁶ to 10⁹ world units across.
    #[error(
        "the cell size or transform is zero, not finite, or edge-on to the grid's plane, or cells are not from 1e-6 to 1e9 units across"
    )]
    InvalidPlacement,
    /// The cost is not between 0.01 and 10,000.
    #[error("the cost {cost} is not between 0.01 and 10000")]
    #[non_exhaustive]
    InvalidCost {
        /// The cost given.
        cost: f32,
    },
    /// The cell belongs to no map.
    #[error("cell {cell} is outside the map")]
    #[non_exhaustive]
    OutsideMap {
        /// The cell given.
        cell: NavCell,
    },
    /// A fence's two cells do not share an edge.
    #[error("cells {a} and {b} do not share an edge")]
    #[non_exhaustive]
    NotNeighbors {
        /// One cell.
        a: NavCell,
        /// The other.
        b: NavCell,
    },
    /// A portal's cost is not between 0 and 10,000.
    #[error("the portal cost {cost} is not between 0 and 10000")]
    #[non_exhaustive]
    InvalidPortalCost {
        /// The cost given.
        cost: f32,
    },
    /// The rows of a drawing differ in length.
    #[error("row {row} of the drawing has {found} cells, but the first has {expected}")]
    #[non_exhaustive]
    RaggedDrawing {
        /// The row, counted from 1 at the top.
        row: usize,
        /// The row's length.
        found: usize,
        /// The length of the first row.
        expected: usize,
    },
    /// What a cost layer adds to a cell is not between 0 and 10,000.
    #[error("the extra cost {cost} is not between 0 and 10000")]
    #[non_exhaustive]
    InvalidExtraCost {
        /// The cost given.
        cost: f32,
    },
    /// A cost layer would have cells in more than 8,192 pages of 64 × 64.
    #[error("the cost layer is full: its cells may touch 8192 pages of 64 × 64 cells")]
    LayerFull,
}
