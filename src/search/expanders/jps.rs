//! Jump point search (JPS), block-based and with intermediate jump points pruned (Harabor and
//! Grastien, 2014).
//!
//! JPS needs the move tables, and eight-way squares with no corner cutting. The pages keep a bit for each
//! cell where a straight jump ends, at a wall or a forced neighbour, so a jump reads one word for each page
//! that it crosses. [`move_and_jump_tables`](crate::grid::derived::move_and_jump_tables) sets those bits,
//! and [`pruning`](super::pruning) says which directions go on from a jump point.
//!
//! A jump also ends on each [uneven](crate::grid::storage::page::Page::uneven) cell, where the search goes
//! on as plain A* does. So every cell that a jump passes has the cost of the first, and no fence is near.

use bevy::math::IVec2;

use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::coordinates::direction::Direction;
use crate::grid::cost::{CellCost, DIAGONAL, PathCost, STRAIGHT};
use crate::grid::storage::page::{LocalIndex, SIDE};
use crate::grid::storage::store::{Node, Store};
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;
use crate::search::stop_cells::StopCells;

/// What a jump must not pass over, beyond what the pages mark.
pub(in crate::search) trait JumpTargets {
    /// The only goal and its place, if the grid has no portals either.
    fn only_goal(&self) -> Option<(Node, IVec2)>;

    /// The further stops along one row or column of a page.
    fn line(&self, slot: usize, direction: Direction, line: usize) -> u64;

    /// Whether a diagonal jump must end on a node.
    fn contains(&self, node: Node) -> bool;
}

/// One goal, which a jump finds by arithmetic. This needs no [`StopCells`].
pub(crate) struct OnlyGoal {
    pub(crate) node: Node,
    pub(crate) xy: IVec2,
}

impl JumpTargets for OnlyGoal {
    #[inline(always)]
    fn only_goal(&self) -> Option<(Node, IVec2)> {
        Some((self.node, self.xy))
    }

    #[inline(always)]
    fn line(&self, _: usize, _: Direction, _: usize) -> u64 {
        0
    }

    #[inline(always)]
    fn contains(&self, node: Node) -> bool {
        node == self.node
    }
}

impl JumpTargets for &StopCells {
    #[inline(always)]
    fn only_goal(&self) -> Option<(Node, IVec2)> {
        None
    }

    #[inline(always)]
    fn line(&self, slot: usize, direction: Direction, line: usize) -> u64 {
        StopCells::line(self, slot, direction, line)
    }

    #[inline(always)]
    fn contains(&self, node: Node) -> bool {
        StopCells::contains(self, node)
    }
}

/// Generates the next jump point or target in each direction.
///
/// With `IS_EVEN`, the grid must be [even](is_even). That saves reading costs and uneven cells.
pub(in crate::search) struct JpsExpander<'a, T, const IS_EVEN: bool> {
    store: &'a Store,
    pruning: &'static Pruning,
    targets: T,
    cheapest: CellCost,
}

/// Whether all cells have one cost, and none is uneven.
#[inline]
pub(in crate::search) fn is_even(grid: &Grid) -> bool {
    grid.cost_range.is_uniform() && grid.uneven_cells == 0
}

/// A cell that a jump has come to.
#[derive(Clone, Copy)]
struct JumpCursor {
    /// The node that is being expanded.
    origin: Node,
    node: Node,
    xy: IVec2,
    cost: PathCost,
    /// The cost of each cell that the jump enters.
    cell_cost: CellCost,
}

impl<T: JumpTargets, const IS_EVEN: bool> Expander for JpsExpander<'_, T, IS_EVEN> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        let ExpandedNode { node, cost, arrival } = current;
        let store = self.store;
        let cell_cost = if IS_EVEN { self.cheapest } else { store.cost(node) };
        let mut from = JumpCursor { origin: node, node, xy: store.coord(node).xy, cost, cell_cost };
        let moves = store.moves(node);
        let is_uneven = self.is_uneven(node);
        let onward =
            arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, is_uneven));
        for direction in onward {
            if is_uneven {
                from.cell_cost = store.cost(store.step(node, direction));
            }
            // Each direction gets its own copy of the code, with its offsets as constants.
            match direction.index() {
                0 => self.jump_straight::<0, H>(search, heuristic, from),
                1 => self.jump_straight::<1, H>(search, heuristic, from),
                2 => self.jump_straight::<2, H>(search, heuristic, from),
                3 => self.jump_straight::<3, H>(search, heuristic, from),
                4 => self.jump_diagonal::<0, 1, H>(search, heuristic, from),
                5 => self.jump_diagonal::<1, 2, H>(search, heuristic, from),
                6 => self.jump_diagonal::<2, 3, H>(search, heuristic, from),
                _ => self.jump_diagonal::<3, 0, H>(search, heuristic, from),
            }
        }
    }
}

impl<'a, T: JumpTargets, const IS_EVEN: bool> JpsExpander<'a, T, IS_EVEN> {
    #[inline]
    pub(in crate::search) fn new(grid: &'a Grid, targets: T) -> Self {
        let cheapest = grid.cost_range.cheapest;
        Self { store: &grid.store, pruning: Pruning::of(grid), targets, cheapest }
    }

    #[inline(always)]
    fn is_uneven(&self, node: Node) -> bool {
        !IS_EVEN && self.store.page(node).uneven.get(node.local())
    }

    /// Walks the diagonal between two straight directions, and jumps along both from each cell.
    #[inline(always)]
    fn jump_diagonal<const FIRST: usize, const SECOND: usize, H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        mut at: JumpCursor,
    ) {
        let direction = Direction::from_index(4 + FIRST);
        loop {
            at.node = self.store.step(at.node, direction);
            at.xy += direction.offset();
            at.cost += at.cell_cost.times(DIAGONAL);
            if self.targets.contains(at.node) || self.is_uneven(at.node) {
                return search.relax(heuristic, at.node, at.xy, at.cost, at.origin, direction);
            }
            self.jump_straight::<FIRST, H>(search, heuristic, at);
            self.jump_straight::<SECOND, H>(search, heuristic, at);
            if !self.store.moves(at.node).has(direction) {
                return;
            }
        }
    }

    /// Scans to the next wall, jump point or target, and relaxes it unless it is a wall.
    #[inline(always)]
    fn jump_straight<const DIRECTION: usize, H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        from: JumpCursor,
    ) {
        let direction = Direction::from_index(DIRECTION);
        let slots = self.store.slots();
        let unit = direction.offset();
        let (line, place) = from.node.local().along(direction);
        let mut slot = from.node.slot();
        let mut jump_line = slots[slot].page.jump_lines[DIRECTION][line];
        // Only the stops beyond the cell itself count.
        let mut stops = (jump_line.stops | self.targets.line(slot, direction, line)) & !1 << place;
        let mut distance = -(place as i32);
        while stops == 0 {
            slot = slots[slot].beside(unit);
            jump_line = slots[slot].page.jump_lines[DIRECTION][line];
            stops = jump_line.stops | self.targets.line(slot, direction, line);
            distance += SIDE as i32;
        }
        let stop = stops.trailing_zeros();
        distance += stop as i32;
        search.counter.scans += 1 + distance as u64 / SIDE as u64;

        let step_cost = from.cell_cost.times(STRAIGHT);
        if let Some((goal, goal_xy)) = self.targets.only_goal()
            && let to_goal = goal_xy - from.xy
            && to_goal.perp_dot(unit) == 0
            && (1..=distance).contains(&to_goal.dot(unit))
        {
            let cost = from.cost + step_cost * to_goal.dot(unit) as u64;
            search.relax_with(goal, cost, from.origin, direction, || 0);
        } else if (jump_line.jump_points | !jump_line.stops) >> stop & 1 != 0 {
            let xy = from.xy + unit * distance;
            let node = Node::new(slot, LocalIndex::of(xy));
            let cost = from.cost + step_cost * distance as u64;
            search.relax(heuristic, node, xy, cost, from.origin, direction);
        }
    }
}
