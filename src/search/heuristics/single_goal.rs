//! The distance heuristic for one goal: octile, Manhattan or hex, as the lattice needs.

use bevy::math::IVec2;

use super::SearchHeuristic;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::{CellCost, PathCost};
use crate::grid::storage::store::Node;

/// The cost of the walk to one goal if there were no walls, and every cell were of the cheapest
/// kind. The grid must have no portals.
pub(crate) struct SingleGoalHeuristic {
    goal: Node,
    goal_xy: IVec2,
    lattice: Lattice,
    cheapest: CellCost,
}

impl SingleGoalHeuristic {
    pub(crate) fn new(rule: &StepRule, goal: Node) -> Self {
        Self {
            goal,
            goal_xy: rule.grid.store.coord(goal).xy,
            lattice: rule.grid.lattice(),
            cheapest: rule.cost_range().cheapest,
        }
    }
}

impl SearchHeuristic for SingleGoalHeuristic {
    #[inline(always)]
    fn estimate(&self, _: Node, xy: IVec2) -> PathCost {
        self.cheapest.times(self.lattice.walk_length(self.goal_xy - xy))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.goal
    }
}
