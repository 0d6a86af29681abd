//! The ALT heuristic for one goal: A*, landmarks and the triangle inequality (Goldberg and
//! Harrelson, 2005). It needs a landmark table whose bounds still hold, and a grid with no portals.

use bevy::math::IVec2;

use super::SearchHeuristic;
use super::single_goal::SingleGoalHeuristic;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::cost::PathCost;
use crate::grid::index::cell_landmarks::{LandmarkBound, Landmarks};
use crate::grid::storage::store::Node;

/// The greater of the landmarks' bound and the distance heuristic.
pub(crate) struct LandmarkHeuristic<'a> {
    distance: SingleGoalHeuristic,
    landmarks: &'a Landmarks,
    bound: LandmarkBound,
}

impl<'a> LandmarkHeuristic<'a> {
    #[inline]
    pub(crate) fn new(rule: &StepRule, landmarks: &'a Landmarks, goal: Node) -> Self {
        let distance = SingleGoalHeuristic::new(rule, goal);
        Self { distance, landmarks, bound: landmarks.towards_one(goal) }
    }
}

impl SearchHeuristic for LandmarkHeuristic<'_> {
    const DEFERS_RELAXATION: bool = true;

    #[inline(always)]
    fn estimate(&self, node: Node, xy: IVec2) -> PathCost {
        self.distance.estimate(node, xy).max(self.landmarks.estimate(&self.bound, node))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.distance.is_goal(node)
    }
}
