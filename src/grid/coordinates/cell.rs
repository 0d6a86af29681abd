//! Grid addresses: the game's [`NavCell`], and the [`LatticeCoord`] that it has on the canonical lattice.

use std::cmp::Ordering;
use std::fmt;

use bevy::math::IVec2;
use bevy::reflect::Reflect;

use super::direction::Direction;

/// A grid address.
///
/// On a grid built from tilemaps, `x` and `y` are the `TilePos` of the first tilemap, extended in
/// every direction.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct NavCell {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// The storey, 0 by default.
    pub floor: i32,
}

impl NavCell {
    /// The cell at `x`, `y` on floor 0.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y, floor: 0 }
    }

    /// The same column and row on another floor.
    #[must_use]
    pub const fn on_floor(self, floor: i32) -> Self {
        Self { floor, ..self }
    }

    /// The column and row, without the floor.
    pub const fn xy(self) -> IVec2 {
        IVec2::new(self.x, self.y)
    }
}

impl From<IVec2> for NavCell {
    fn from(xy: IVec2) -> Self {
        Self::new(xy.x, xy.y)
    }
}

impl From<(i32, i32)> for NavCell {
    fn from((x, y): (i32, i32)) -> Self {
        Self::new(x, y)
    }
}

impl fmt::Display for NavCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)?;
        if self.floor != 0 {
            write!(f, " on floor {}", self.floor)?;
        }
        Ok(())
    }
}

/// A cell in lattice coordinates, where each neighbour lies at a fixed offset: plain x and y for
/// squares and diamonds, axial for hexes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct LatticeCoord {
    pub(crate) xy: IVec2,
    pub(crate) floor: i32,
}

impl Ord for LatticeCoord {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.floor, self.xy.y, self.xy.x).cmp(&(other.floor, other.xy.y, other.xy.x))
    }
}

impl PartialOrd for LatticeCoord {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl LatticeCoord {
    /// No map reaches past this coordinate, where `f32` stops telling cells apart.
    pub(crate) const LIMIT: i32 = 1 << 24;

    /// Pulls far-off input in to where it is still off every map, but sums cannot overflow.
    pub(crate) fn clamp_to_range(xy: IVec2) -> IVec2 {
        xy.clamp(IVec2::splat(-4 * Self::LIMIT), IVec2::splat(4 * Self::LIMIT))
    }

    #[inline]
    pub(crate) fn offset(self, by: IVec2) -> Self {
        Self { xy: self.xy + by, ..self }
    }

    #[inline]
    pub(crate) fn step(self, direction: Direction) -> Self {
        self.offset(direction.offset())
    }
}
