//! Where the lattice lies in the world.

use bevy::math::{Affine3A, DAffine2, DVec2, FloatOrd, IVec2, Vec2, Vec3, Vec3Swizzles};
use bevy::reflect::Reflect;

use super::cell::LatticeCoord;
use super::direction::Direction;
use crate::grid::error::GridError;

/// The world plane on which the grid lies.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum NavPlane {
    /// For 2D games: a position is (x, y), and z is left alone.
    #[default]
    XY,
    /// For 3D games: a position is (x, z), and y is left alone.
    XZ,
}

impl NavPlane {
    /// The position in this plane that lies under a world point.
    #[inline]
    pub fn project(self, point: Vec3) -> Vec2 {
        match self {
            Self::XY => point.xy(),
            Self::XZ => point.xz(),
        }
    }

    /// The world point `height` above a position in this plane.
    #[inline]
    pub fn lift(self, position: Vec2, height: f32) -> Vec3 {
        match self {
            Self::XY => position.extend(height),
            Self::XZ => Vec3::new(position.x, height, position.y),
        }
    }

    /// What a transform does within this plane.
    pub(crate) fn flatten(self, affine: Affine3A) -> DAffine2 {
        let [x, y] = [Vec2::X, Vec2::Y].map(|axis| affine.transform_vector3(self.lift(axis, 0.0)));
        let [x, y, origin] =
            [x, y, affine.translation.into()].map(|column| self.project(column).as_dvec2());
        DAffine2::from_cols(x, y, origin)
    }

    /// The coordinate that [`Self::project`] drops.
    #[inline]
    pub(crate) fn height(self, point: Vec3) -> f32 {
        match self {
            Self::XY => point.z,
            Self::XZ => point.y,
        }
    }
}

const SQUARE_CORNERS: [[f64; 2]; 4] = [[0.5, -0.5], [0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]];
const HEX_CORNERS_IN_THIRDS: [[f64; 2]; 6] =
    [[2.0, -1.0], [1.0, 1.0], [-1.0, 2.0], [-2.0, 1.0], [-1.0, -1.0], [1.0, -2.0]];

/// The map from lattice coordinates to world positions, and the shape that it gives a cell.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Placement {
    pub(crate) to_world: DAffine2,
    pub(crate) to_lattice: DAffine2,
    /// A cell's corners about its centre, anticlockwise in the world.
    pub(crate) corners: Vec<DVec2>,
    /// The diameter of a cell's inscribed circle.
    pub(crate) width: f64,
    /// How far a cell extends from its centre along either lattice axis.
    half_extent: f64,
}

impl Placement {
    /// A cell drawn thinner than this share of its length is a line, not an area.
    const THINNEST: f64 = 1e-4;

    /// The allowed lengths of a cell's side, in world units. Beyond these, squared lengths leave the range of `f32`.
    const SIDES: std::ops::RangeInclusive<f64> = 1e-6..=1e9;

    /// Refuses a map that is not finite, that flattens cells, or whose cells `f32` cannot tell apart.
    pub(crate) fn check(to_world: DAffine2) -> Result<(), GridError> {
        let axes = to_world.matrix2;
        let longest = axes.x_axis.length_squared().max(axes.y_axis.length_squared());
        let has_area = axes.determinant().abs() > Self::THINNEST * longest;
        let side = longest.sqrt();
        if !(to_world.is_finite() && has_area && Self::SIDES.contains(&side)) {
            Err(GridError::InvalidPlacement)
        } else if to_world.translation.abs().max_element() > f64::from(LatticeCoord::LIMIT) * side {
            Err(GridError::TooFar)
        } else {
            Ok(())
        }
    }

    /// `to_world` must pass [`Self::check`].
    pub(crate) fn new(to_world: DAffine2, hex: bool) -> Self {
        let corners: &[[f64; 2]] = if hex { &HEX_CORNERS_IN_THIRDS } else { &SQUARE_CORNERS };
        let scale = if hex { 1.0 / 3.0 } else { 1.0 };
        let half_extent = if hex { 2.0 / 3.0 } else { 0.5 };
        let mut corners: Vec<DVec2> =
            corners.iter().map(|&corner| to_world.matrix2 * DVec2::from(corner) * scale).collect();
        if to_world.matrix2.determinant() < 0.0 {
            corners.reverse();
        }
        let to_edges = edges(&corners).map(|(a, b)| a.perp_dot(b) / a.distance(b));
        let width = 2.0 * to_edges.fold(f64::INFINITY, f64::min);
        Self { to_world, to_lattice: to_world.inverse(), corners, width, half_extent }
    }

    /// The world position of a lattice point.
    #[inline]
    pub(crate) fn world(&self, point: DVec2) -> DVec2 {
        self.to_world.transform_point2(point)
    }

    #[inline]
    pub(crate) fn centre(&self, coord: IVec2) -> DVec2 {
        self.world(coord.as_dvec2())
    }

    /// The lattice point at a world position.
    #[inline]
    pub(crate) fn lattice(&self, position: DVec2) -> DVec2 {
        self.to_lattice.transform_point2(position)
    }

    /// The ends of the edge between a cell and a neighbour, about the cell's centre and anticlockwise.
    pub(crate) fn edge(&self, face: Direction) -> [DVec2; 2] {
        let middle = self.to_world.matrix2 * face.offset().as_dvec2();
        let miss = |&(a, b): &(DVec2, DVec2)| FloatOrd((a + b).distance_squared(middle) as f32);
        edges(&self.corners).min_by_key(miss).unwrap_or_default().into()
    }

    /// How far, along each lattice axis, the centre of a cell can be from a circle that touches it.
    pub(crate) fn reach(&self, radius: f64) -> DVec2 {
        let rows = self.to_lattice.matrix2.transpose();
        DVec2::new(rows.x_axis.length(), rows.y_axis.length()) * radius + self.half_extent
    }
}

/// Each edge of a polygon, as its two ends.
pub(crate) fn edges(corners: &[DVec2]) -> impl Iterator<Item = (DVec2, DVec2)> {
    (1..corners.len() + 1).map(|end| (corners[end - 1], *corners.get(end).unwrap_or(&corners[0])))
}
