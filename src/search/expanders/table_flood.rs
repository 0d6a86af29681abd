//! The fast expander of a distance field. It needs the move tables, and a grid with no portals.

use super::astar_by_table::{AStarTableExpander, TableStep};
use super::backward_flood::BackwardFloodExpander;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Floods by the move tables, with or against the direction of travel.
pub(crate) struct TableFloodExpander<'a> {
    rule: &'a StepRule<'a>,
    tables: &'a Grid,
    by_table: AStarTableExpander<'a>,
    is_forward: bool,
}

impl<'a> TableFloodExpander<'a> {
    pub(crate) fn new(rule: &'a StepRule<'a>, is_forward: bool) -> Self {
        let tables = rule.tables.unwrap_or(rule.grid);
        Self { rule, tables, by_table: AStarTableExpander::new(tables), is_forward }
    }
}

impl Expander for TableFloodExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        // The tables hold the steps out of a cell, and beside a ledge those differ from the steps into it.
        if !self.is_forward && self.tables.may_be_beside_fence(current.node) {
            return BackwardFloodExpander { rule: self.rule }.expand(search, heuristic, current);
        }
        let cost_of =
            |step: &TableStep| if self.is_forward { step.cost() } else { step.reverse_cost() };
        self.by_table.expand_with(search, heuristic, current, true, cost_of);
    }
}
