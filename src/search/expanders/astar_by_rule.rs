//! The A* expander that asks the step rule about every step (Hart, Nilsson and Raphael, 1968).
//!
//! This is correct for any body and profile, and is the slowest: nothing is precomputed or pruned.

use crate::grid::agent::step_rule::StepRule;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Takes one step in each direction that the step rule allows.
pub(crate) struct AStarRuleExpander<'a> {
    pub(crate) rule: &'a StepRule<'a>,
}

impl Expander for AStarRuleExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        let rule = self.rule;
        let store = &rule.grid.store;
        let coord = store.coord(current.node);
        for step in rule.moves(coord) {
            let next = store.step(current.node, step);
            let cost = current.cost + rule.step_cost(coord, step);
            let estimate = || heuristic.estimate(next, coord.step(step).xy);
            search.relax_with(next, cost, current.node, step, estimate);
        }
    }
}
