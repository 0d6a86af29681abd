//! Goals that have a size, and where a body stands to be within a distance of their edges.

use bevy::math::DVec2;

use super::ResolvedGoal;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::gap_from_cell;
use crate::grid::coordinates::cell::LatticeCoord;

/// A body keeps a little off a wall, so it counts as in reach when it is this many cells short.
const TOLERANCE: f64 = 0.004;

/// The size of an entity that is a goal.
#[derive(Debug, Clone)]
pub(crate) enum Outline {
    /// The radius, in world units.
    Disc(f64),
    Cells(Box<[LatticeCoord]>),
}

/// The outline of one of a request's goals.
#[derive(Debug, Clone)]
pub(crate) struct GoalOutline {
    pub(crate) index: usize,
    pub(crate) outline: Outline,
}

impl ResolvedGoal {
    /// The vector to a position from the nearest point of the goal. It is zero inside.
    fn gap(&self, rule: &StepRule, position: DVec2) -> DVec2 {
        let placement = &rule.grid.placement;
        match self.radius {
            Some(radius) => (position - self.wanted).move_towards(DVec2::ZERO, radius),
            None => gap_from_cell(placement, position - placement.centre(self.cell.xy))
                .unwrap_or_default(),
        }
    }

    /// Where a body on `coord` has its edge within `reach` of the goal's: on the centre, or as little off it as will do.
    pub(in crate::search) fn place_in_reach(
        &self,
        rule: &StepRule,
        coord: LatticeCoord,
        reach: f64,
    ) -> Option<DVec2> {
        let tolerance = TOLERANCE * rule.grid.placement.width;
        let centre = rule.centre(coord);
        let gap = self.gap(rule, centre);
        let shortfall = gap.length() - rule.radius - reach;
        if shortfall <= 0.0 {
            return Some(centre);
        }
        let nearer = centre - gap.normalize() * (shortfall + reach.min(tolerance));
        if rule.coord_at(nearer, coord.floor) != coord {
            return None;
        }
        let place = rule.nearest_clear_point(coord, nearer);
        (self.gap(rule, place).length() <= rule.radius + reach + tolerance).then_some(place)
    }
}

/// An upper bound on the cells between a goal of this radius and a body that has it in reach.
pub(super) fn range_in_cells(rule: &StepRule, reach: f64, goal_radius: f64) -> f64 {
    let along_axes = rule.grid.placement.reach(reach + rule.radius + goal_radius);
    rule.grid.lattice().distance(along_axes) + 1.0
}
