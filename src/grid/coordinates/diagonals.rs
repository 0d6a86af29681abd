//! The diagonal rule: four-way or eight-way movement, with or without corner cutting.

use bevy::prelude::*;

use super::direction::Directions;

/// When an agent may step diagonally on a square or isometric grid. Hex grids ignore it.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum Diagonals {
    /// Four-way movement.
    Never,
    /// Both cells beside the diagonal must be open.
    #[default]
    NoCornerCutting,
    /// One of the cells beside the diagonal must be open.
    OneSideOpen,
    /// Only the destination must be open, so agents squeeze between walls that touch at a corner.
    Always,
}

impl Diagonals {
    /// The steps that the rule allows from a square cell, if their destinations are open. `open` is the
    /// cell's open neighbours.
    #[inline]
    pub(super) fn allowed_steps(self, open: Directions) -> Directions {
        let straight = open.0 & 0x0f;
        let next_straight = (straight >> 1 | straight << 3) & 0x0f;
        match self {
            Self::Never => Directions::STRAIGHT,
            Self::NoCornerCutting => Directions((straight & next_straight) << 4 | 0x0f),
            Self::OneSideOpen => Directions((straight | next_straight) << 4 | 0x0f),
            Self::Always => Directions::ALL,
        }
    }
}
