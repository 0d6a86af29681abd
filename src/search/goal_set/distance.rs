//! Straight-line distances from a body to a goal, and lower bounds on them for boxes of cells.

use bevy::math::{I64Vec3, IVec2, IVec4, Vec4Swizzles};

use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// How far a cell is from meeting a goal. Less is closer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::search) struct GoalDistance {
    pub(super) floors: u32,
    /// The square of the distance in cells. It is negated for a threat, where farther is better.
    pub(super) squared: i64,
}

impl GoalDistance {
    pub(super) const MAX: Self = Self { floors: u32::MAX, squared: i64::MAX };

    /// The distance in cells, which is infinite to another floor.
    pub(in crate::search) fn cells(self) -> f64 {
        if self.floors == 0 { (self.squared.abs() as f64).sqrt() } else { f64::INFINITY }
    }

    /// The distance to `goal` from the nearest cell that a body on `coord` covers.
    #[inline]
    pub(in crate::search) fn between(
        rule: &StepRule,
        coord: LatticeCoord,
        goal: LatticeCoord,
    ) -> Self {
        let offset = goal.xy - coord.xy;
        let (low, high) = rule.footprint.span();
        let squared = if rule.grid.layout.is_hex() {
            squared_distance_to_hexagon(offset, high)
        } else {
            let nearest = offset.clamp(IVec2::splat(low), IVec2::splat(high));
            (offset - nearest).as_i64vec2().length_squared()
        };
        Self { floors: coord.floor.abs_diff(goal.floor), squared }
    }
}

/// The squared distance from the hex at `offset` to the nearest within `rings` of the origin.
fn squared_distance_to_hexagon(offset: IVec2, rings: i32) -> i64 {
    let rings = i64::from(rings);
    let xy = offset.as_i64vec2();
    let mut cube = [xy.x, xy.y, -xy.x - xy.y];
    cube.sort_unstable_by_key(|axis| axis.abs());
    // The longest axis picks the side of the hexagon that faces the hex.
    let [along, _, outwards] = cube.map(|axis| axis * cube[2].signum());
    let beyond = outwards - rings;
    if beyond <= 0 {
        return 0;
    }
    let sideways = along - (along + beyond / 2).clamp(-rings, 0);
    beyond * beyond + beyond * sideways + sideways * sideways
}

/// A box round some cells. Its axes are x, y, their sum (the third axis of hexes) and the floor.
#[derive(Debug, Clone, Copy)]
pub(in crate::search) struct CellBounds {
    pub(super) min: IVec4,
    pub(super) max: IVec4,
}

impl CellBounds {
    pub(in crate::search) fn of(coord: LatticeCoord) -> Self {
        let point = coord.xy.extend(coord.xy.element_sum()).extend(coord.floor);
        Self { min: point, max: point }
    }

    pub(in crate::search) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box round the cells that a body covers, wherever in this box it stands.
    pub(super) fn covered_by(self, footprint: Footprint) -> Self {
        // Squares make no use of the third axis.
        let (low, high) = footprint.span();
        let axes = IVec4::new(1, 1, 1, 0);
        Self { min: self.min + axes * low, max: self.max + axes * high }
    }

    /// A lower bound on the distance between any cell of this box and any of the other.
    #[inline]
    pub(super) fn distance_to(&self, other: &Self, is_hex: bool) -> GoalDistance {
        let below = other.min.as_i64vec4() - self.max.as_i64vec4();
        let above = self.min.as_i64vec4() - other.max.as_i64vec4();
        let gap = below.max(above);
        let floors = gap.w.max(0) as u32;
        let gap = gap.xyz().max(I64Vec3::ZERO);
        let squared = if is_hex {
            (gap.length_squared() / 2).max(gap.max_element().pow(2) * 3 / 4)
        } else {
            gap.truncate().length_squared()
        };
        GoalDistance { floors, squared }
    }
}
