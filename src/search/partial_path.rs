//! Finds where a partial path ends: on the reachable cells that come closest to the goals.
//!
//! Region labels answer at once where they prove what can be reached. Otherwise a flood looks at
//! every reachable cell.

use smallvec::SmallVec;

use super::goal_set::{GoalDistance, GoalSet};
use super::options::SearchOptions;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::request::path_request::GoalCondition;

/// The cells that tie for closest to the goals, of those that a flood has reached so far.
pub(super) struct ClosestCells {
    distance: GoalDistance,
    pub(super) cells: SmallVec<[LatticeCoord; 1]>,
}

impl ClosestCells {
    pub(super) fn new(rule: &StepRule, goal_set: &GoalSet, start: LatticeCoord) -> Self {
        let (distance, _) = goal_set.closest(rule, start);
        Self { distance, cells: [start].into() }
    }

    #[inline]
    pub(super) fn consider(&mut self, rule: &StepRule, goal_set: &GoalSet, coord: LatticeCoord) {
        let (distance, _) = goal_set.closest(rule, coord);
        if distance > self.distance || !goal_set.is_free(rule, coord) {
            return;
        }
        if distance < self.distance {
            self.distance = distance;
            self.cells.clear();
        }
        self.cells.push(coord);
    }
}

/// The reachable cells that come closest to the goals, or none if region labels cannot tell.
pub(super) fn closest_by_regions(
    rule: &StepRule,
    goal_set: &GoalSet,
    start: LatticeCoord,
    options: &SearchOptions,
) -> Vec<LatticeCoord> {
    if !rule.is_plain()
        || rule.grid.has_fences()
        || !rule.grid.portals.is_empty()
        || options.has_limit()
        || matches!(goal_set.condition, GoalCondition::Away(_))
    {
        return Vec::new();
    }
    let grid = rule.grid;
    let region = |coord| grid.region(grid.store.node(coord));
    let start_region = region(start);
    let can_end_on = |coord| region(coord) == start_region && goal_set.is_free(rule, coord);
    let mut candidates = Vec::new();
    for &goal in &goal_set.goals {
        let this_goal = goal_set.only(goal);
        let LatticeCoord { xy, floor } = goal.cell;
        for end in grid.nearest_coords(xy.as_dvec2(), floor, |page| &page.open, can_end_on) {
            let (distance, _) = this_goal.closest(rule, end);
            candidates.push((distance, end));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    let Some(&(least, _)) = candidates.first() else { return Vec::new() };
    candidates.iter().take_while(|&&(distance, _)| distance == least).map(|&(_, end)| end).collect()
}
