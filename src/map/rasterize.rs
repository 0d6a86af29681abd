//! Rasterises shapes: finds the cells that a shape overlaps.
//!
//! A box of cells is halved until the shape misses it or covers it, so the work follows the shape's outline.

use bevy::math::{DAffine2, DVec2, IRect, IVec2};
use smallvec::SmallVec;

use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::{Placement, edges};

/// A shape must reach this share of the way into a cell, so that rounding cannot make an overlap of a touch.
pub(crate) const TOUCH: f64 = 2e-3;

/// How much of a convex outline a shape covers. `Part` is always safe for more than one cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    None,
    Part,
    All,
}

/// A shape in its own space.
pub(crate) trait Shape {
    /// The low and the high corner of a box round it.
    fn bounds(&self) -> [DVec2; 2];

    /// `corners` go round a convex outline, in either direction.
    fn overlap(&self, corners: &[DVec2]) -> Overlap;
}

/// A shape laid over a lattice.
pub(crate) struct Rasterizer<'a> {
    shape: &'a dyn Shape,
    to_shape: DAffine2,
    /// The corners of one cell, about its centre on the lattice.
    corners: SmallVec<[DVec2; 6]>,
    /// The cells that the shape may overlap. Both corners are inside.
    pub(crate) bounds: IRect,
}

impl<'a> Rasterizer<'a> {
    /// `None` if `to_world` flattens the shape or is not finite. The shape must reach the share `inset`
    /// of the way from a cell's edge to its centre.
    pub(crate) fn new(
        shape: &'a dyn Shape,
        to_world: DAffine2,
        placement: &Placement,
        inset: f64,
    ) -> Option<Self> {
        let to_lattice = placement.to_lattice * to_world;
        let [low, high] = shape.bounds();
        let to_shape = to_lattice.inverse();
        let corners = [low, low.with_x(high.x), high, low.with_y(high.y)]
            .map(|corner| to_lattice.transform_point2(corner));
        let bound = |pick: fn(DVec2, DVec2) -> DVec2, margin: f64| {
            LatticeCoord::clamp_to_range(
                (corners.into_iter().fold(corners[0], pick) + margin).round().as_ivec2(),
            )
        };
        let cell = placement
            .corners
            .iter()
            .map(|&corner| placement.to_lattice.transform_vector2(corner) * (1.0 - inset));
        let bounds = IRect { min: bound(DVec2::min, -0.2), max: bound(DVec2::max, 0.2) };
        if !to_shape.is_finite() || !corners.iter().all(|corner| corner.is_finite()) {
            return None;
        }
        Some(Self { shape, to_shape, corners: cell.collect(), bounds })
    }

    /// Visits the cells of `area` that the shape overlaps.
    pub(crate) fn for_each_cell(&self, area: IRect, visit: &mut impl FnMut(IVec2)) {
        let min = area.min.max(self.bounds.min);
        let max = area.max.min(self.bounds.max);
        if min.cmpgt(max).any() {
            return;
        }
        let corners: SmallVec<[DVec2; 6]> = if min == max {
            self.corners
                .iter()
                .map(|&corner| self.to_shape.transform_point2(min.as_dvec2() + corner))
                .collect()
        } else {
            // A hex reaches two thirds of a step from its centre.
            let low = min.as_dvec2() - 0.7;
            let high = max.as_dvec2() + 0.7;
            [low, low.with_x(high.x), high, low.with_y(high.y)]
                .iter()
                .map(|&corner| self.to_shape.transform_point2(corner))
                .collect()
        };
        match self.shape.overlap(&corners) {
            Overlap::None => {}
            Overlap::Part if min != max => {
                let axis = usize::from(max.y - min.y > max.x - min.x);
                let mut first = IRect { min, max };
                let mut second = IRect { min, max };
                first.max[axis] = min[axis] + (max[axis] - min[axis]) / 2;
                second.min[axis] = first.max[axis] + 1;
                self.for_each_cell(first, visit);
                self.for_each_cell(second, visit);
            }
            _ => {
                for y in min.y..=max.y {
                    for x in min.x..=max.x {
                        visit(IVec2::new(x, y));
                    }
                }
            }
        }
    }
}

/// Everything within `radius` of a chain of points, and inside it if it is closed.
#[derive(Debug, Clone)]
pub(crate) struct Polygon {
    points: SmallVec<[DVec2; 4]>,
    radius: f64,
    is_closed: bool,
}

impl Polygon {
    pub(crate) fn rectangle(low: DVec2, high: DVec2) -> Self {
        Self::chain([low, low.with_x(high.x), high, low.with_y(high.y)], true)
    }

    /// A disc, if the ends are the same.
    pub(crate) fn capsule(ends: [DVec2; 2], radius: f64) -> Self {
        Self { radius, ..Self::chain(ends, false) }
    }

    pub(crate) fn chain(points: impl IntoIterator<Item = DVec2>, is_closed: bool) -> Self {
        Self { points: points.into_iter().collect(), radius: 0.0, is_closed }
    }

    /// Whether the shape is finite and has an extent: an area if it is closed, or else a length or a radius.
    pub(crate) fn is_valid(&self) -> bool {
        let Some(&first) = self.points.first() else { return false };
        let has_extent = if self.is_closed {
            self.segments().any(|(a, b)| (a - first).perp_dot(b - first) != 0.0)
        } else {
            self.radius > 0.0 || self.points.iter().any(|&point| point != first)
        };
        has_extent && self.radius.is_finite() && self.points.iter().all(|point| point.is_finite())
    }

    /// Whether the outline crosses the segment between two points.
    #[cfg(feature = "tiled")]
    pub(crate) fn crosses(&self, link: (DVec2, DVec2)) -> bool {
        self.segments().any(|segment| squared_gap(segment, link) == 0.0)
    }

    #[cfg(feature = "tiled")]
    pub(crate) fn is_line(&self) -> bool {
        !self.is_closed && self.radius == 0.0
    }

    fn segments(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        edges(&self.points).take(self.points.len() - usize::from(!self.is_closed))
    }
}

impl Shape for Polygon {
    fn bounds(&self) -> [DVec2; 2] {
        let points = self.points.iter().copied();
        [
            points.clone().fold(DVec2::INFINITY, DVec2::min) - self.radius,
            points.fold(DVec2::NEG_INFINITY, DVec2::max) + self.radius,
        ]
    }

    fn overlap(&self, corners: &[DVec2]) -> Overlap {
        let low = corners.iter().copied().fold(DVec2::INFINITY, DVec2::min) - self.radius;
        let high = corners.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max) + self.radius;
        let is_near =
            |&(a, b): &(DVec2, DVec2)| a.max(b).cmpge(low).all() && a.min(b).cmple(high).all();
        let touches = |(a, b)| {
            is_inside(edges(corners), a)
                || edges(corners).any(|edge| squared_gap(edge, (a, b)) <= self.radius * self.radius)
        };
        if self.segments().filter(is_near).any(touches) {
            Overlap::Part
        } else if self.is_closed && is_inside(self.segments(), corners[0]) {
            Overlap::All
        } else {
            Overlap::None
        }
    }
}

/// Whether a point is inside an outline, by the even-odd rule.
fn is_inside(outline: impl Iterator<Item = (DVec2, DVec2)>, point: DVec2) -> bool {
    let is_crossed = |&(a, b): &(DVec2, DVec2)| {
        (a.y > point.y) != (b.y > point.y) && ((b - a).perp_dot(point - a) > 0.0) == (b.y > a.y)
    };
    outline.filter(is_crossed).count() % 2 == 1
}

/// The squared distance between two segments.
fn squared_gap((a, b): (DVec2, DVec2), (c, d): (DVec2, DVec2)) -> f64 {
    // A point on the line takes one side, or a line through two corners would cross no edge.
    let splits = |from: DVec2, to: DVec2, [p, q]: [DVec2; 2]| {
        ((to - from).perp_dot(p - from) > 0.0) != ((to - from).perp_dot(q - from) > 0.0)
    };
    if splits(a, b, [c, d]) && splits(c, d, [a, b]) {
        return 0.0;
    }
    let gaps = [(a, b, c), (a, b, d), (c, d, a), (c, d, b)]
        .map(|(from, to, point)| nearest_on_line(from, to, point).distance_squared(point));
    gaps.into_iter().fold(f64::INFINITY, f64::min)
}
