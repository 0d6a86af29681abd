//! Jump point search (JPS), block-based and with intermediate jump points pruned (Harabor and
//! Grastien, 2014).
//!
//! JPS needs a plain body, one goal, one cost for all cells, and eight-way squares with no corner
//! cutting or fences. The pages keep a bit for each cell where a straight jump ends, so a jump reads
//! one word for each page that it crosses.

use bevy::math::IVec2;

use super::pruning::Pruning;
use crate::grid::Grid;
use crate::grid::coordinates::direction::Direction;
use crate::grid::cost::{DIAGONAL, PathCost, STRAIGHT};
use crate::grid::storage::page::{LocalIndex, SIDE};
use crate::grid::storage::store::{Node, Store};
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Generates the next jump point in each direction, or the goal if that comes first.
pub(crate) struct JpsExpander<'a> {
    store: &'a Store,
    pruning: &'static Pruning,
    goal: Node,
    goal_xy: IVec2,
    goal_floor: i32,
    straight_cost: PathCost,
    diagonal_cost: PathCost,
}

/// A cell that a jump has come to.
#[derive(Clone, Copy)]
struct JumpCursor {
    /// The node that is being expanded.
    origin: Node,
    node: Node,
    xy: IVec2,
    cost: PathCost,
}

impl Expander for JpsExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        let ExpandedNode { node, cost, arrival } = current;
        let from = JumpCursor { origin: node, node, xy: self.store.coord(node).xy, cost };
        let moves = self.store.moves(node);
        let onward = arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, false));
        for direction in onward {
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

impl<'a> JpsExpander<'a> {
    #[inline]
    pub(crate) fn new(grid: &'a Grid, goal: Node) -> Self {
        let cell_cost = grid.cost_range.cheapest;
        let goal_coord = grid.store.coord(goal);
        Self {
            store: &grid.store,
            pruning: Pruning::of(grid),
            goal,
            goal_xy: goal_coord.xy,
            goal_floor: goal_coord.floor,
            straight_cost: cell_cost.times(STRAIGHT),
            diagonal_cost: cell_cost.times(DIAGONAL),
        }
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
            at.cost += self.diagonal_cost;
            if at.node == self.goal {
                return search.relax_with(at.node, at.cost, at.origin, direction, || 0);
            }
            // The entrance of a portal is a jump point.
            if !H::MAY_SKIP_NODES && self.store.page(at.node).entrances.get(at.node.local()) {
                let estimate = || heuristic.estimate(at.node, at.xy);
                return search.relax_with(at.node, at.cost, at.origin, direction, estimate);
            }
            self.jump_straight::<FIRST, H>(search, heuristic, at);
            self.jump_straight::<SECOND, H>(search, heuristic, at);
            if !self.store.moves(at.node).has(direction) {
                return;
            }
        }
    }

    /// Scans to the next wall or jump point. Relaxes the goal if it is on the way,
    /// or else any jump point.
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
        let mut stops = jump_line.stops & !1 << place;
        let mut distance = -(place as i32);
        while stops == 0 {
            slot = slots[slot].beside(unit);
            jump_line = slots[slot].page.jump_lines[DIRECTION][line];
            stops = jump_line.stops;
            distance += SIDE as i32;
        }
        let stop = stops.trailing_zeros();
        distance += stop as i32;
        search.counter.scans += 1 + distance as u64 / SIDE as u64;

        let to_goal = self.goal_xy - from.xy;
        if to_goal.perp_dot(unit) == 0
            && (1..=distance).contains(&to_goal.dot(unit))
            && (H::MAY_SKIP_NODES || slots[from.node.slot()].key.0.floor == self.goal_floor)
        {
            let cost = from.cost + self.straight_cost * to_goal.dot(unit) as u64;
            search.relax_with(self.goal, cost, from.origin, direction, || 0);
        } else if jump_line.jump_points >> stop & 1 != 0 {
            let xy = from.xy + unit * distance;
            let node = Node::new(slot, LocalIndex::of(xy));
            let cost = from.cost + self.straight_cost * distance as u64;
            search.relax(heuristic, node, xy, cost, from.origin, direction);
        }
    }
}
