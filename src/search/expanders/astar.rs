//! A* expansions: one step in each allowed direction (Hart, Nilsson and Raphael, 1968).

use bevy::math::IVec2;

use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::{CellCost, PathCost};
use crate::grid::storage::page::{LocalIndex, Page, SIDE};
use crate::grid::storage::store::{Node, Store};
use crate::search::best_first::{Frontier, Target, Visit};

/// One step out of a cell.
pub(crate) struct Step {
    pub(crate) node: Node,
    pub(crate) direction: Direction,
    pub(crate) length: u64,
    pub(crate) left: CellCost,
    pub(crate) entered: CellCost,
}

impl Step {
    #[inline(always)]
    pub(crate) fn cost(&self) -> PathCost {
        self.entered.times(self.length)
    }

    /// The cost of the same step in the other direction.
    #[inline(always)]
    pub(crate) fn cost_back(&self) -> PathCost {
        self.left.times(self.length)
    }
}

/// Expands by the pages' own tables, which hold for a plain body.
pub(crate) struct AStarExpander<'a> {
    store: &'a Store,
    pruning: &'static Pruning,
    lengths: [u64; 8],
}

impl<'a> AStarExpander<'a> {
    pub(crate) fn new(grid: &'a Grid) -> Self {
        let lengths =
            std::array::from_fn(|index| grid.lattice().step_length(Direction::from_index(index)));
        Self { store: &grid.store, pruning: Pruning::of(grid), lengths }
    }

    /// Takes each step that may lie on a cheapest path.
    #[inline(always)]
    fn for_each_step(&self, visit: Visit, mut take: impl FnMut(Step)) {
        let (page, local) = (self.store.page(visit.node), visit.node.local());
        let (moves, is_uneven) = (page.moves[local.index()], page.uneven.get(local));
        let onward: Directions =
            visit.arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, is_uneven));
        let (left, is_inner) = (page.costs[local.index()], local.is_inner());
        for direction in onward {
            let (node, entered) = if is_inner {
                let node = beside(visit.node, direction.offset());
                // On even ground this reads the cell itself again, which is in the cache.
                (node, page.costs[if is_uneven { node.local() } else { local }.index()])
            } else {
                let node = self.store.step(visit.node, direction);
                (node, self.store.cost(node))
            };
            take(Step { node, direction, length: self.lengths[direction.index()], left, entered });
        }
    }

    /// Whether a step into a cell can be followed only by one more of the same kind, in the same page.
    #[inline(always)]
    fn only_goes_on(&self, page: &Page, local: LocalIndex, step: Direction) -> bool {
        let onward = self.pruning.onward(step, page.moves[local.index()], false);
        (onward == Directions::NONE.with(step)) & local.is_inner() & !page.uneven.get(local)
    }

    /// Offers each step at its `cost`. With `runs`, a step that can lead only to another like it, as
    /// on even ground, is followed at once: the cells passed are recorded, but never visited.
    #[inline(always)]
    pub(crate) fn expand(
        &self,
        target: &impl Target,
        frontier: &mut Frontier,
        visit: Visit,
        runs: bool,
        cost: impl Fn(&Step) -> PathCost,
    ) {
        let (xy, page) = (self.store.coord(visit.node).xy, self.store.page(visit.node));
        self.for_each_step(
            visit,
            #[inline(always)]
            |step| {
                let (each, direction, offset) =
                    (cost(&step), step.direction, step.direction.offset());
                let (mut node, mut cost, mut xy) = (step.node, visit.cost + each, xy + offset);
                while runs
                    && self.only_goes_on(page, node.local(), direction) & !target.is_goal(node)
                {
                    if !frontier.pass(node, cost, visit.node, direction) {
                        return;
                    }
                    (node, cost, xy) = (beside(node, offset), cost + each, xy + offset);
                }
                frontier.offer_to(target, (node, xy), cost, visit.node, direction);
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
pub(crate) fn by_rule(
    rule: &StepRule,
    target: &impl Target,
    frontier: &mut Frontier,
    visit: Visit,
) {
    let store = &rule.grid.store;
    let coord = store.coord(visit.node);
    for step in rule.moves(coord) {
        let next = store.step(visit.node, step);
        let cost = visit.cost + rule.step_cost(coord, step);
        frontier.offer(next, cost, visit.node, step, || target.estimate(next, coord.step(step).xy));
    }
}

/// Offers the far ends of the portals that leave a node.
#[inline(always)]
pub(crate) fn by_portal(
    rule: &StepRule,
    target: &impl Target,
    frontier: &mut Frontier,
    visit: Visit,
) {
    let (store, local) = (&rule.grid.store, visit.node.local());
    // Only open cells are marked, and a profile may enter others.
    if store.page(visit.node).entrances.get(local) || !store.is_open(visit.node) {
        for link in rule.portals(store.coord(visit.node)) {
            let exit = store.node(link.to);
            frontier.offer_by_portal(
                exit,
                visit.cost + link.cost,
                visit.node,
                target.estimate(exit, link.to.xy),
            );
        }
    }
}
