//! Line of sight between cells, and rays between positions.

use bevy::math::{DVec2, Vec2};

use super::Grid;
use super::collision::walls::MAX_PUSH;
use super::coordinates::cell::{LatticeCoord, NavCell};

/// A line through a corner or along an edge is tried this many cells to either side.
const NUDGE: f64 = 1e-7;

/// What a ray has met first.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The cell, which is opaque or just outside the map.
    pub cell: NavCell,
    /// Where in the world the ray enters that cell.
    pub position: Vec2,
}

impl Grid {
    /// Whether the cell stops sight. One that is blocked or outside the map does, and one that is open does not,
    /// unless it has a [`NavSight`](crate::NavSight).
    pub fn is_opaque(&self, cell: impl Into<NavCell>) -> bool {
        self.stops_sight(self.layout.coord(cell.into()))
    }

    /// Whether the line between two cells' centres crosses no [opaque](Self::is_opaque) cell.
    ///
    /// The two ends may be opaque, so a wall can be seen. The line may graze a corner, but not pass
    /// between two walls that touch. Fences do not stop it. The answer is the same in both directions,
    /// and false for cells that are outside the map or on different floors.
    pub fn line_of_sight(&self, from: impl Into<NavCell>, to: impl Into<NavCell>) -> bool {
        let from = from.into();
        let to = to.into();
        self.contains(from)
            && self.contains(to)
            && self.has_line_of_sight(self.layout.coord(from), self.layout.coord(to))
    }

    /// [`Self::line_of_sight`] in lattice coordinates, without the check that both ends are on the map.
    pub(crate) fn has_line_of_sight(&self, from: LatticeCoord, to: LatticeCoord) -> bool {
        let line = (to.xy - from.xy).as_dvec2();
        from.floor == to.floor
            && nudges(line).into_iter().any(|shift| {
                self.lattice().trace(shift, line + shift, |offset, _| {
                    let coord = from.offset(offset);
                    coord == from || coord == to || !self.stops_sight(coord)
                })
            })
    }

    /// The first opaque cell on a line between finite positions, apart from `start`, in which the line begins.
    pub(crate) fn first_hit(&self, start: LatticeCoord, from: Vec2, to: Vec2) -> Option<RayHit> {
        let from = from.as_dvec2();
        let ray = (to.as_dvec2() - from).clamp_length_max(MAX_PUSH * self.placement.width);
        let origin = self.placement.lattice(from) - start.xy.as_dvec2();
        let line = self.placement.to_lattice.transform_vector2(ray);
        let [left, right] = nudges(line).map(|shift| {
            let mut last = start;
            let mut covered = 0.0;
            let is_clear =
                self.lattice().trace(origin + shift, origin + shift + line, |offset, share| {
                    last = start.offset(offset);
                    let passes = last == start || !self.stops_sight(last);
                    covered += if passes { share } else { 0.0 };
                    passes
                });
            (!is_clear).then_some((covered, last))
        });
        let (covered, coord) = std::cmp::max_by(left?, right?, |a, b| a.0.total_cmp(&b.0));
        Some(RayHit { cell: self.layout.cell(coord), position: (from + ray * covered).as_vec2() })
    }

    fn stops_sight(&self, coord: LatticeCoord) -> bool {
        let node = self.store.node(coord);
        self.store.page(node).is_opaque(node.local())
    }
}

fn nudges(line: DVec2) -> [DVec2; 2] {
    let nudge = line.perp().normalize_or_zero() * NUDGE;
    [nudge, -nudge]
}
