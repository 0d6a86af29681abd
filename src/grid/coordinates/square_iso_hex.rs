//! How cells are numbered and drawn, and how that maps to the canonical lattice.

use bevy::math::{DMat2, DVec2, IVec2};
use bevy::reflect::Reflect;

use super::cell::{LatticeCoord, NavCell};
use super::diagonals::Diagonals;
use super::lattice::Lattice;

/// How cells are numbered and arranged. Each variant matches a `TilemapType` of bevy_ecs_tilemap.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum CellLayout {
    /// Rectangles: x runs right and y up.
    #[default]
    Square,
    /// Isometric diamonds: x runs down-right and y up-right.
    Diamond,
    /// Isometric diamonds: x runs right and y up-right. This is a shear, not Tiled's zigzag.
    Staggered,
    /// Pointy-topped hexes in axial coordinates: x runs right and y up-right.
    HexRow,
    /// Pointy-topped hexes, with even rows shifted right.
    HexRowEven,
    /// Pointy-topped hexes, with odd rows shifted right.
    HexRowOdd,
    /// Flat-topped hexes in axial coordinates: x runs up-right and y up.
    HexColumn,
    /// Flat-topped hexes, with even columns shifted up.
    HexColumnEven,
    /// Flat-topped hexes, with odd columns shifted up.
    HexColumnOdd,
}

impl CellLayout {
    pub(crate) fn is_hex(self) -> bool {
        !matches!(self, Self::Square | Self::Diamond | Self::Staggered)
    }

    #[inline]
    pub(crate) fn lattice(self, diagonals: Diagonals) -> Lattice {
        if self.is_hex() { Lattice::Hex } else { Lattice::Square(diagonals) }
    }

    /// The offset from a [`NavCell`] to its [`LatticeCoord`]. The offset depends only on the coordinate that
    /// it leaves alone, so subtracting it converts back.
    #[inline]
    fn shear(self, IVec2 { x, y }: IVec2) -> IVec2 {
        match self {
            Self::Square | Self::Diamond | Self::HexRow | Self::HexColumn => IVec2::ZERO,
            Self::Staggered => IVec2::new(0, x),
            Self::HexRowEven => IVec2::new(-((y + 1) >> 1), 0),
            Self::HexRowOdd => IVec2::new(-(y >> 1), 0),
            Self::HexColumnEven => IVec2::new(0, -((x + 1) >> 1)),
            Self::HexColumnOdd => IVec2::new(0, -(x >> 1)),
        }
    }

    #[inline]
    /// Whether any cell's [`LatticeCoord`] differs from its [`NavCell`].
    pub(crate) fn is_sheared(self) -> bool {
        self.shear(IVec2::splat(2)) != IVec2::ZERO
    }

    pub(crate) fn coord(self, cell: NavCell) -> LatticeCoord {
        let xy = LatticeCoord::clamp_to_range(cell.xy());
        LatticeCoord { xy: xy + self.shear(xy), floor: cell.floor }
    }

    #[inline]
    pub(crate) fn cell(self, coord: LatticeCoord) -> NavCell {
        NavCell::from(coord.xy - self.shear(coord.xy)).on_floor(coord.floor)
    }

    /// Where the lattice's axes point in a map whose cells fill boxes of `cell_size`.
    pub(crate) fn basis(self, cell_size: DVec2) -> DMat2 {
        let axes = match self {
            Self::Square => [1.0, 0.0, 0.0, 1.0],
            Self::Diamond | Self::Staggered => [0.5, -0.5, 0.5, 0.5],
            Self::HexRow | Self::HexRowEven | Self::HexRowOdd => [1.0, 0.0, 0.5, 0.75],
            Self::HexColumn | Self::HexColumnEven | Self::HexColumnOdd => [0.75, 0.5, 0.0, 1.0],
        };
        DMat2::from_diagonal(cell_size) * DMat2::from_cols_array(&axes)
    }
}
