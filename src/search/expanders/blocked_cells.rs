//! Lets the fast expanders serve a request that has walls of its own.

use super::astar_by_rule::AStarRuleExpander;
use crate::grid::agent::step_rule::StepRule;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;
use crate::search::stop_cells::StopCells;

/// Expands by the step rule beside a blocked cell, and by an expander that knows nothing of those elsewhere.
///
/// `stops` must hold every cell that is within one step of where the body would cover a blocked cell. From
/// any other, the moves and the pruning are those of the tables.
pub(crate) struct WithBlockedCells<'a, E> {
    pub(crate) elsewhere: E,
    pub(crate) rule: &'a StepRule<'a>,
    pub(in crate::search) stops: &'a StopCells,
}

impl<E: Expander> Expander for WithBlockedCells<'_, E> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        if self.rule.blocked.is_some() && self.stops.contains(current.node) {
            expand_by_rule(self.rule, search, heuristic, current);
        } else {
            self.elsewhere.expand(search, heuristic, current);
        }
    }
}

#[inline(never)]
fn expand_by_rule(
    rule: &StepRule,
    search: &mut BestFirst,
    heuristic: &impl SearchHeuristic,
    current: ExpandedNode,
) {
    AStarRuleExpander { rule }.expand(search, heuristic, current);
}
