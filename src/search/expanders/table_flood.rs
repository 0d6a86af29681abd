//! The fast expander of a distance field. It needs a plain body, and a grid with no fences or
//! portals, where every step can be reversed.

use super::astar_by_table::{AStarTableExpander, TableStep};
use crate::grid::Grid;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Floods by the move tables, with or against the direction of travel.
pub(crate) struct TableFloodExpander<'a> {
    by_table: AStarTableExpander<'a>,
    is_forward: bool,
}

impl<'a> TableFloodExpander<'a> {
    pub(crate) fn new(grid: &'a Grid, is_forward: bool) -> Self {
        Self { by_table: AStarTableExpander::new(grid), is_forward }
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
        let cost_of =
            |step: &TableStep| if self.is_forward { step.cost() } else { step.reverse_cost() };
        self.by_table.expand_with(search, heuristic, current, true, cost_of);
    }
}
