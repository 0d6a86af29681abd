//! The expander of a flow field on any grid and for any body. It follows steps and portals against
//! the direction of travel, so a node's cost is that from the node to the goal.

use super::portals::relax_portals;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::Directions;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Generates each node from which a step or a portal leads to the current one.
pub(crate) struct BackwardFloodExpander<'a> {
    pub(crate) rule: &'a StepRule<'a>,
}

impl Expander for BackwardFloodExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        let rule = self.rule;
        let grid = rule.grid;
        let lattice = grid.lattice();
        let coord = grid.store.coord(current.node);
        let entered = rule.cost(coord);
        search.counter.count_steps_by_rule(rule);
        // Only a fence, a ledge or a door can forbid the reverse of a step.
        let neighbors = lattice.moves(Directions::ALL.only(|step| rule.fits(coord.step(step))));
        for step in neighbors {
            if rule.closed_steps(coord.step(step)).has(step.opposite()) {
                continue;
            }
            let previous = grid.store.step(current.node, step);
            let cost = current.cost + entered.times(lattice.step_length(step));
            let estimate = || heuristic.estimate(previous, coord.step(step).xy);
            search.relax_with(previous, cost, current.node, step, estimate);
        }
        if !grid.portals.is_empty() {
            let links = grid.portals.reaching(coord).filter(|link| rule.fits(link.to));
            relax_portals(search, heuristic, current, &grid.store, links);
        }
    }
}
