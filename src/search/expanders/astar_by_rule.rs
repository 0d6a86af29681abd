//! The A* expander that asks the step rule about every step (Hart, Nilsson and Raphael, 1968).
//!
//! This is correct for any body and profile, and is the slowest: nothing is precomputed or pruned.

use crate::grid::agent::step_rule::StepRule;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;
use crate::search::work_counter::WorkCounter;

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
        search.counter.count_steps_by_rule(rule);
        for step in rule.moves(coord) {
            let next = store.step(current.node, step);
            let cost = current.cost + rule.step_cost(coord, step);
            let estimate = || heuristic.estimate(next, coord.step(step).xy);
            search.relax_with(next, cost, current.node, step, estimate);
        }
    }
}

impl WorkCounter {
    /// Counts what it takes to ask the step rule about the eight steps from one cell.
    #[inline]
    pub(in crate::search) fn count_steps_by_rule(&mut self, rule: &StepRule) {
        let (low, high) = rule.footprint.span();
        let side = (high - low + 1) as u64;
        let rows = if rule.tables.is_none() || rule.blocked.is_some() { side } else { 1 };
        let reads_each_cell = rule.tables.is_none()
            && (rule.is_blocked_by_fences() || !rule.cost_range().is_uniform());
        let cells = if reads_each_cell { side * side } else { 0 };
        // A row or a cell is one look-up of its page, which takes about two scans.
        self.scans += 8 * 2 * (rows + cells);
    }
}
