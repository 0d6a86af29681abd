//! Which cells are neighbours, and how far apart cells are.

use bevy::math::{DVec2, IRect, IVec2};

use super::diagonals::Diagonals;
use super::direction::{Direction, Directions};
use super::rounding::round_down;
use crate::grid::cost::{DIAGONAL, STRAIGHT};

/// On hexes, a cell within a range can be this many times as far off along an axis.
pub(crate) const HEX_AXIS_STRETCH: f64 = 1.155;

/// The neighbourhood of a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lattice {
    Square(Diagonals),
    Hex,
}

impl Lattice {
    /// The steps that an open cell allows, given which of its eight neighbours are open.
    #[inline]
    pub(crate) fn moves(self, open: Directions) -> Directions {
        open.and(match self {
            Self::Hex => Directions::HEX,
            Self::Square(diagonals) => diagonals.allowed_steps(open),
        })
    }

    /// The directions in which cells share an edge.
    pub(crate) fn faces(self) -> Directions {
        match self {
            Self::Hex => Directions::HEX,
            Self::Square(_) => Directions::STRAIGHT,
        }
    }

    /// The steps that decide what is reachable: any other can be made of two of these.
    pub(crate) fn connecting_steps(self) -> Directions {
        match self {
            Self::Square(Diagonals::Always) => Directions::ALL,
            _ => self.faces(),
        }
    }

    #[inline]
    pub(crate) fn step_length(self, direction: Direction) -> u64 {
        if direction.is_diagonal() { self.diagonal_length() } else { STRAIGHT }
    }

    /// The length of a step that changes both coordinates.
    #[inline]
    pub(crate) fn diagonal_length(self) -> u64 {
        if self == Self::Hex { STRAIGHT } else { DIAGONAL }
    }

    /// The length of the shortest walk by `offset` on an open map.
    #[inline]
    pub(crate) fn walk_length(self, offset: IVec2) -> u64 {
        let x = u64::from(offset.x.unsigned_abs());
        let y = u64::from(offset.y.unsigned_abs());
        match self {
            Self::Square(Diagonals::Never) => (x + y) * STRAIGHT,
            Self::Square(_) => x.max(y) * STRAIGHT + x.min(y) * (DIAGONAL - STRAIGHT),
            Self::Hex => (x + y + u64::from((offset.x + offset.y).unsigned_abs())) / 2 * STRAIGHT,
        }
    }

    /// A lower bound on the length of a walk to any cell of a box.
    #[inline]
    pub(crate) fn walk_length_to_box(self, from: IVec2, area: IRect) -> u64 {
        let gap = from - from.clamp(area.min, area.max);
        if self == Self::Hex && area.min != area.max {
            // The nearest hex of a box is not the clamped one.
            u64::from(gap.abs().max_element().unsigned_abs()) * STRAIGHT
        } else {
            self.walk_length(gap)
        }
    }

    /// The dot product under which neighbours across an edge are 1 apart.
    #[inline]
    pub(crate) fn dot(self, a: DVec2, b: DVec2) -> f64 {
        match self {
            Self::Square(_) => a.dot(b),
            Self::Hex => a.dot(b) + 0.5 * (a.x * b.y + a.y * b.x),
        }
    }

    /// The straight-line length of `offset`, in cells.
    pub(crate) fn distance(self, offset: DVec2) -> f64 {
        self.dot(offset, offset).sqrt()
    }

    /// A quick test that a point lies in a cell, given its offset from the centre. False proves nothing.
    #[inline(always)]
    pub(crate) fn is_well_within_cell(self, offset: DVec2) -> bool {
        match self {
            Self::Square(_) => offset.abs().cmplt(DVec2::splat(0.499)).all(),
            Self::Hex => self.dot(offset, offset) < 0.249,
        }
    }

    /// The cell that contains a finite point. Squares own their lower edges.
    #[inline]
    pub(crate) fn round(self, point: DVec2) -> IVec2 {
        if self != Self::Hex {
            return IVec2::new(round_down(point.x + 0.5), round_down(point.y + 0.5));
        }
        // The cube coordinate that rounded worst follows from the other two.
        let mut nearest = (point + 0.5).floor();
        let sum = (point.x + point.y + 0.5).floor();
        let error = (nearest - point).abs();
        let sum_error = (sum - point.x - point.y).abs();
        if error.x > error.y.max(sum_error) {
            nearest.x = sum - nearest.y;
        } else if error.y > sum_error {
            nearest.y = sum - nearest.x;
        }
        nearest.as_ivec2()
    }

    /// Calls `visit` with each cell that the line crosses and the share of the line inside it,
    /// until `visit` returns false. Returns whether the line was followed to its end.
    pub(crate) fn trace(
        self,
        from: DVec2,
        to: DVec2,
        mut visit: impl FnMut(IVec2, f64) -> bool,
    ) -> bool {
        let line = to - from;
        let exits = self.faces().only(|face| self.dot(face.offset().as_dvec2(), line) > 0.0);
        let mut coord = self.round(from);
        let mut enters_at = 0.0;
        loop {
            let mut leaves_at = 1.0;
            let mut exit = None;
            for face in exits {
                let normal = face.offset().as_dvec2();
                let crossing =
                    (0.5 - self.dot(normal, from - coord.as_dvec2())) / self.dot(normal, line);
                if crossing < leaves_at {
                    leaves_at = crossing;
                    exit = Some(face);
                }
            }
            let leaves_at = f64::max(leaves_at, enters_at);
            if !visit(coord, leaves_at - enters_at) {
                return false;
            }
            let Some(face) = exit else { return true };
            coord += face.offset();
            enters_at = leaves_at;
        }
    }
}
