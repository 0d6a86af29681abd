//! Estimates of distance on grids.

use bevy::math::IVec2;

/// √2 with few enough bits that sums of steps are exact in `f64`, and so equal paths tie.
pub(crate) const DIAGONAL_LENGTH: f64 = std::f32::consts::SQRT_2 as f64;

/// An estimate of the length of a walk over cells.
///
/// Each is consistent, and so admissible, under the rules named, if no cell costs less than 1.
/// `Grid::estimate` allows for cheaper cells, and for the grid's layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Heuristic {
    /// Nothing, which makes A* Dijkstra. Admissible under every rule.
    Zero,
    /// |x| + |y|. Admissible only for four-way movement, where it is the sharpest.
    Manhattan,
    /// Diagonally as far as helps, then straight. Admissible on squares, and the sharpest for
    /// eight-way movement. Not on hexes.
    Octile,
    /// The greater of |x| and |y|. Admissible under every rule.
    Chebyshev,
    /// The straight line. Admissible on squares, and through `Grid::estimate` on hexes too.
    Euclidean,
    /// The steps between two hexes in axial coordinates. Admissible on hexes, where it is the
    /// sharpest, and for four-way movement. Not for eight-way.
    Hex,
}

impl Heuristic {
    /// The estimate between two cells, in steps.
    pub fn distance(self, from: IVec2, to: IVec2) -> f64 {
        let offset = to.as_dvec2() - from.as_dvec2();
        let (long, short) = (offset.abs().max_element(), offset.abs().min_element());
        match self {
            Self::Zero => 0.0,
            Self::Manhattan => long + short,
            Self::Octile => long + short * (DIAGONAL_LENGTH - 1.0),
            Self::Chebyshev => long,
            // Scaled so as not to pass a walk of rounded diagonals.
            Self::Euclidean => offset.length() * (DIAGONAL_LENGTH / std::f64::consts::SQRT_2),
            Self::Hex => long.max(offset.element_sum().abs()),
        }
    }
}
