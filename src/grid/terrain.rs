//! Tags on cells, which profiles give a meaning.

use std::ops::BitOr;

use bevy::prelude::*;

/// A set of up to 16 terrain tags, whose meaning the game chooses. A tag does nothing until a
/// [`NavProfile`](crate::NavProfile) names it.
///
/// On a tile, it tags that tile's cell. A cell has the tags of all its layers and obstacles.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// const WATER: NavTerrain = NavTerrain::from_bits(1 << 0);
/// const DOOR: NavTerrain = NavTerrain::from_bits(1 << 1);
/// assert!((WATER | DOOR).intersects(DOOR));
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavTerrain(u16);

impl NavTerrain {
    /// No tags.
    pub const NONE: Self = Self(0);
    pub(super) const TAGS: usize = u16::BITS as usize;

    /// The set with one tag for each bit.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// One bit for each tag.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Whether the two sets share a tag.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for NavTerrain {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
