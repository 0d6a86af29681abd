//! A* expansions: one step in each allowed direction (Hart, Nilsson and Raphael, 1968).

use bevy::math::IVec2;

use super::frontier::{Frontier, Target, Visit};
use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::cost::{CellCost, Price};
use crate::grid::direction::{Direction, Directions};
use crate::grid::page::{Page, SIDE, Spot};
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

impl Step {
    #[inline(always)]
    pub(super) fn price(&self) -> Price {
        self.entered.times(self.length)
    }

    /// The price of the same step in the other direction.
    #[inline(always)]
    pub(super) fn price_back(&self) -> Price {
        self.left.times(self.length)
    }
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
    fn for_each_step(&self, visit: Visit, mut take: impl FnMut(Step)) {
        let (page, spot) = (self.store.page(visit.node), visit.node.spot());
        let (moves, is_uneven) = (page.moves[spot.index()], page.uneven.get(spot));
        let onward: Directions =
            visit.arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, is_uneven));
        let (left, is_inner) = (page.costs[spot.index()], spot.is_inner());
        for direction in onward {
            let (node, entered) = if is_inner {
                let node = beside(visit.node, direction.offset());
                // On even ground this reads the cell itself again, which is in the cache.
                (node, page.costs[if is_uneven { node.spot() } else { spot }.index()])
            } else {
                let node = self.store.step(visit.node, direction);
                (node, self.store.cost(node))
            };
            take(Step { node, direction, length: self.lengths[direction.index()], left, entered });
        }
    }

    /// Whether a step into a cell can be followed only by one more of the same kind, in the same page.
    #[inline(always)]
    fn only_goes_on(&self, page: &Page, spot: Spot, step: Direction) -> bool {
        let onward = self.pruning.onward(step, page.moves[spot.index()], false);
        (onward == Directions::NONE.with(step)) & spot.is_inner() & !page.uneven.get(spot)
    }

    /// Offers each step at its `price`. With `runs`, a step that can lead only to another like it, as
    /// on even ground, is followed at once: the cells passed are recorded, but never visited.
    #[inline(always)]
    pub(super) fn expand(
        &self,
        target: &impl Target,
        frontier: &mut Frontier,
        visit: Visit,
        runs: bool,
        price: impl Fn(&Step) -> Price,
    ) {
        let (xy, page) = (self.store.site(visit.node).xy, self.store.page(visit.node));
        self.for_each_step(
            visit,
            #[inline(always)]
            |step| {
                let (each, direction, offset) =
                    (price(&step), step.direction, step.direction.offset());
                let (mut node, mut price, mut xy) = (step.node, visit.price + each, xy + offset);
                while runs
                    && self.only_goes_on(page, node.spot(), direction) & !target.is_goal(node)
                {
                    if !frontier.pass(node, price, visit.node, direction) {
                        return;
                    }
                    (node, price, xy) = (beside(node, offset), price + each, xy + offset);
                }
                frontier.offer_to(target, (node, xy), price, visit.node, direction);
            },
        );
    }
}

/// A neighbour in the same page.
#[inline(always)]
fn beside(node: Node, offset: IVec2) -> Node {
    Node(node.0.wrapping_add_signed(offset.y * SIDE as i32 + offset.x))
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
