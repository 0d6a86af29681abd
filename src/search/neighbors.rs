//! A* expansions: one step in each allowed direction (Hart, Nilsson and Raphael, 1968).

use super::frontier::{Frontier, Target, Visit};
use crate::grid::Grid;
use crate::grid::rule::StepRule;

/// Expands by the pages' own tables, which hold for a plain body.
#[inline(always)]
pub(super) fn by_table(grid: &Grid, target: &impl Target, frontier: &mut Frontier, visit: Visit) {
    let (store, lattice) = (&grid.store, grid.lattice());
    let xy = store.site(visit.node).xy;
    for step in store.moves(visit.node) {
        let next = store.step(visit.node, step);
        let price = visit.price + store.cost(next).times(lattice.step_length(step));
        frontier.offer(next, price, visit.node, step, || target.estimate(next, xy + step.offset()));
    }
}

/// Expands by asking the step rule, which holds for any body.
pub(super) fn by_rule(
    rule: &StepRule,
    target: &impl Target,
    frontier: &mut Frontier,
    visit: Visit,
) {
    let store = &rule.grid.store;
    let site = store.site(visit.node);
    for step in rule.moves(site) {
        let next = store.step(visit.node, step);
        let price = visit.price + rule.step_price(site, step);
        frontier.offer(next, price, visit.node, step, || target.estimate(next, site.step(step).xy));
    }
}
