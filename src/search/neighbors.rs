//! A* expansions: one step in each allowed direction (Hart, Nilsson and Raphael, 1968).

use super::frontier::{Frontier, Target, Visit};
use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::cost::CellCost;
use crate::grid::direction::{Direction, Directions};
use crate::grid::page::SIDE;
use crate::grid::rule::StepRule;
use crate::grid::store::{Node, Store};

/// One step out of a cell.
pub(super) struct Step {
    pub(super) node: Node,
    pub(super) direction: Direction,
    pub(super) length: u64,
    pub(super) left: CellCost,
    pub(super) entered: CellCost,
}

/// Expands by the pages' own tables, which hold for a plain body.
pub(super) struct Stepper<'a> {
    store: &'a Store,
    pruning: &'static Pruning,
    lengths: [u64; 8],
}

impl<'a> Stepper<'a> {
    pub(super) fn new(grid: &'a Grid) -> Self {
        let lengths =
            std::array::from_fn(|index| grid.lattice().step_length(Direction::from_index(index)));
        Self { store: &grid.store, pruning: Pruning::of(grid), lengths }
    }

    /// Takes each step that may lie on a cheapest path.
    #[inline(always)]
    pub(super) fn for_each_step(&self, visit: Visit, mut take: impl FnMut(Step)) {
        let (page, spot) = (self.store.page(visit.node), visit.node.spot());
        let moves = page.moves[spot.index()];
        let onward: Directions = visit
            .arrival
            .map_or(moves, |arrival| self.pruning.onward(arrival, moves, page.uneven.get(spot)));
        let (left, is_inner) = (page.costs[spot.index()], spot.is_inner());
        for direction in onward {
            let (node, entered) = if is_inner {
                let offset = direction.offset();
                let node =
                    Node(visit.node.0.wrapping_add_signed(offset.y * SIDE as i32 + offset.x));
                (node, page.costs[node.spot().index()])
            } else {
                let node = self.store.step(visit.node, direction);
                (node, self.store.cost(node))
            };
            take(Step { node, direction, length: self.lengths[direction.index()], left, entered });
        }
    }

    #[inline(always)]
    pub(super) fn expand(&self, target: &impl Target, frontier: &mut Frontier, visit: Visit) {
        let xy = self.store.site(visit.node).xy;
        self.for_each_step(visit, |Step { node, direction, length, entered, .. }| {
            let price = visit.price + entered.times(length);
            frontier.offer(node, price, visit.node, direction, || {
                target.estimate(node, xy + direction.offset())
            });
        });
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

/// Offers the far ends of the portals that leave a node.
#[inline(always)]
pub(super) fn by_portal(
    rule: &StepRule,
    target: &impl Target,
    frontier: &mut Frontier,
    visit: Visit,
) {
    let (store, spot) = (&rule.grid.store, visit.node.spot());
    // Only open cells are marked, and a profile may enter others.
    if store.page(visit.node).entrances.get(spot) || !store.is_open(visit.node) {
        for link in rule.portals(store.site(visit.node)) {
            let exit = store.node(link.to);
            frontier.offer_by_portal(
                exit,
                visit.price + link.price,
                visit.node,
                target.estimate(exit, link.to.xy),
            );
        }
    }
}
