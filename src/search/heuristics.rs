//! Heuristics, which tell a search where its goals are and how far off they are at least.

pub(super) mod alt;
pub(super) mod general;
pub(super) mod single_goal;

use bevy::math::IVec2;

use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;

/// The goal test and the admissible estimate that guide a search.
pub(super) trait SearchHeuristic {
    /// Whether an estimate is likely to miss the cache, so that those of one expansion are best
    /// made together.
    const DEFERS_RELAXATION: bool = false;

    /// A lower bound on the cost from a node, which is at `xy`, to the nearest goal.
    fn estimate(&self, node: Node, xy: IVec2) -> PathCost;

    fn is_goal(&self, node: Node) -> bool;

    /// Whether a node must go on the open list, even if an expander could pass over it.
    #[inline(always)]
    fn is_stop(&self, node: Node) -> bool {
        self.is_goal(node)
    }
}

/// No goal and an estimate of zero, which turns A* into Dijkstra's flood.
pub(super) struct ZeroHeuristic;

impl SearchHeuristic for ZeroHeuristic {
    #[inline(always)]
    fn estimate(&self, _: Node, _: IVec2) -> PathCost {
        0
    }

    #[inline(always)]
    fn is_goal(&self, _: Node) -> bool {
        false
    }
}
