//! The A* expander that reads the pages' move tables (Hart, Nilsson and Raphael, 1968).
//!
//! The tables are those of the agent's class, and know nothing of a request's blocked cells.
//! Steps that cannot lie on a cheapest path are left out by [`Pruning`].

use bevy::math::IVec2;

use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::{CellCost, PathCost};
use crate::grid::storage::page::{LocalIndex, Page, SIDE};
use crate::grid::storage::store::{Node, Store};
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Takes one step in each direction that the move tables allow.
pub(crate) struct AStarTableExpander<'a> {
    store: &'a Store,
    pruning: &'static Pruning,
    /// The length of a step in each direction.
    lengths: [u64; 8],
    follows_runs: bool,
}

/// One step out of a cell.
pub(super) struct TableStep {
    node: Node,
    direction: Direction,
    pub(super) length: u64,
    /// The cost of the cell that the step leaves.
    pub(super) left: CellCost,
    /// The cost of the cell that the step enters.
    pub(super) entered: CellCost,
}

impl TableStep {
    #[inline(always)]
    pub(super) fn cost(&self) -> PathCost {
        self.entered.times(self.length)
    }

    /// The cost of the same step in the other direction.
    #[inline(always)]
    pub(super) fn reverse_cost(&self) -> PathCost {
        self.left.times(self.length)
    }
}

impl Expander for AStarTableExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        self.expand_with(search, heuristic, current, self.follows_runs, TableStep::cost);
    }
}

impl<'a> AStarTableExpander<'a> {
    pub(crate) fn new(grid: &'a Grid) -> Self {
        let lengths =
            std::array::from_fn(|index| grid.lattice().step_length(Direction::from_index(index)));
        Self { store: &grid.store, pruning: Pruning::of(grid), lengths, follows_runs: true }
    }

    /// The same, for a search that must see every node expanded.
    pub(crate) fn without_runs(self) -> Self {
        Self { follows_runs: false, ..self }
    }

    /// Relaxes each step at the cost that `cost_of` gives.
    ///
    /// With `follows_runs`, a step that can lead only to another like it is followed at once. The
    /// cells of such a run get their costs but are never expanded. A run ends on an uneven cell or a stop.
    #[inline(always)]
    pub(super) fn expand_with(
        &self,
        search: &mut BestFirst,
        heuristic: &impl SearchHeuristic,
        current: ExpandedNode,
        follows_runs: bool,
        cost_of: impl Fn(&TableStep) -> PathCost,
    ) {
        let origin = self.store.coord(current.node).xy;
        let page = self.store.page(current.node);
        self.for_each_step(
            current,
            #[inline(always)]
            |step| {
                let step_cost = cost_of(&step);
                let direction = step.direction;
                let offset = direction.offset();
                let mut node = step.node;
                let mut cost = current.cost + step_cost;
                let mut xy = origin + offset;
                // `&` in place of `&&` saves a branch that is hard to predict.
                while follows_runs
                    && self.continues_run(page, node.local(), direction) & !heuristic.is_stop(node)
                {
                    if !search.relax_without_opening(node, cost, current.node, direction) {
                        return;
                    }
                    node = neighbor_in_page(node, offset);
                    cost += step_cost;
                    xy += offset;
                }
                search.relax(heuristic, node, xy, cost, current.node, direction);
            },
        );
    }

    /// Takes each step that may lie on a cheapest path.
    #[inline(always)]
    fn for_each_step(&self, current: ExpandedNode, mut take: impl FnMut(TableStep)) {
        let page = self.store.page(current.node);
        let local = current.node.local();
        let moves = page.moves[local.index()];
        let is_uneven = page.uneven.get(local);
        let onward: Directions =
            current.arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, is_uneven));
        let left = page.costs[local.index()];
        let is_inner = local.is_inner();
        for direction in onward {
            let (node, entered) = if is_inner {
                let node = neighbor_in_page(current.node, direction.offset());
                // On even ground this reads the cell itself again, which is in the cache.
                (node, page.costs[if is_uneven { node.local() } else { local }.index()])
            } else {
                let node = self.store.step(current.node, direction);
                (node, self.store.cost(node))
            };
            let length = self.lengths[direction.index()];
            take(TableStep { node, direction, length, left, entered });
        }
    }

    /// Whether a step into a cell can be followed only by one more of the same kind, in the same page.
    #[inline(always)]
    fn continues_run(&self, page: &Page, local: LocalIndex, step: Direction) -> bool {
        let onward = self.pruning.onward(step, page.moves[local.index()], false);
        (onward == Directions::NONE.with(step)) & local.is_inner() & !page.uneven.get(local)
    }
}

/// The neighbour of a node that is not on the edge of its page.
#[inline(always)]
fn neighbor_in_page(node: Node, offset: IVec2) -> Node {
    Node(node.0.wrapping_add_signed(offset.y * SIDE as i32 + offset.x))
}
