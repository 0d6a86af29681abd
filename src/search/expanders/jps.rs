//! Block jump point search, with intermediate jump points pruned (Harabor and Grastien, 2014).
//!
//! It needs one cost for all cells, and eight-way squares with no corner cutting or fences. The pages keep a
//! bit for each place where a straight jump ends, so a jump reads one word for each page it crosses.

use bevy::math::IVec2;

use super::pruning::Pruning;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::Direction;
use crate::grid::coordinates::lattice::{Diagonals, Lattice};
use crate::grid::cost::{DIAGONAL, PathCost, STRAIGHT};
use crate::grid::storage::page::{LocalIndex, SIDE};
use crate::grid::storage::store::{Node, Store};
use crate::search::best_first::{Frontier, Target, Visit};

/// Whether jumping finds the cheapest paths for this body.
pub(crate) fn applies(rule: &StepRule) -> bool {
    rule.is_plain()
        && !rule.grid.has_fences()
        && rule.grid.cost_range.is_uniform()
        && rule.grid.lattice() == Lattice::Square(Diagonals::NoCornerCutting)
}

/// Expands nodes by jumping towards one goal.
pub(crate) struct JpsExpander<'a, T> {
    store: &'a Store,
    pruning: &'static Pruning,
    target: &'a T,
    goal: Node,
    goal_xy: IVec2,
    goal_floor: i32,
    straight: PathCost,
    diagonal: PathCost,
}

/// A cell on the way from an expanded node.
#[derive(Clone, Copy)]
struct Cursor {
    origin: Node,
    node: Node,
    xy: IVec2,
    cost: PathCost,
}

impl<'a, T: Target> JpsExpander<'a, T> {
    pub(crate) fn new(rule: &StepRule<'a>, target: &'a T, goal: Node) -> Self {
        let (store, cost) = (&rule.grid.store, rule.grid.cost_range.cheapest);
        let (straight, diagonal) = (cost.times(STRAIGHT), cost.times(DIAGONAL));
        Self {
            store,
            pruning: Pruning::of(rule.grid),
            target,
            goal,
            goal_xy: store.coord(goal).xy,
            goal_floor: store.coord(goal).floor,
            straight,
            diagonal,
        }
    }

    #[inline(always)]
    pub(crate) fn expand(&self, frontier: &mut Frontier, visit: Visit) {
        let Visit { node, cost, arrival } = visit;
        let from = Cursor { origin: node, node, xy: self.store.coord(node).xy, cost };
        let moves = self.store.moves(node);
        let onward = arrival.map_or(moves, |arrival| self.pruning.onward(arrival, moves, false));
        for direction in onward {
            // Each direction gets its own copy of the code, with its offsets as constants.
            match direction.index() {
                0 => self.jump_straight::<0>(frontier, from),
                1 => self.jump_straight::<1>(frontier, from),
                2 => self.jump_straight::<2>(frontier, from),
                3 => self.jump_straight::<3>(frontier, from),
                4 => self.jump_diagonal::<0, 1>(frontier, from),
                5 => self.jump_diagonal::<1, 2>(frontier, from),
                6 => self.jump_diagonal::<2, 3>(frontier, from),
                _ => self.jump_diagonal::<3, 0>(frontier, from),
            }
        }
    }

    /// Walks the diagonal between two straight directions, and jumps along both from each cell.
    #[inline(always)]
    fn jump_diagonal<const FIRST: usize, const SECOND: usize>(
        &self,
        frontier: &mut Frontier,
        mut at: Cursor,
    ) {
        let direction = Direction::from_index(4 + FIRST);
        loop {
            at.node = self.store.step(at.node, direction);
            at.xy += direction.offset();
            at.cost += self.diagonal;
            if at.node == self.goal {
                return frontier.offer(at.node, at.cost, at.origin, direction, || 0);
            }
            if !T::IS_SINGLE_GOAL && self.store.page(at.node).entrances.get(at.node.local()) {
                let estimate = || self.target.estimate(at.node, at.xy);
                return frontier.offer(at.node, at.cost, at.origin, direction, estimate);
            }
            self.jump_straight::<FIRST>(frontier, at);
            self.jump_straight::<SECOND>(frontier, at);
            if !self.store.moves(at.node).has(direction) {
                return;
            }
        }
    }

    #[inline(always)]
    fn jump_straight<const DIRECTION: usize>(&self, frontier: &mut Frontier, from: Cursor) {
        let direction = Direction::from_index(DIRECTION);
        let (slots, unit) = (self.store.slots(), direction.offset());
        let (line, place) = from.node.local().along(direction);
        let mut slot = from.node.slot();
        let mut lane = slots[slot].page.lanes[DIRECTION][line];
        let mut stops = lane.stops & !1 << place;
        let mut distance = -(place as i32);
        while stops == 0 {
            slot = slots[slot].beside(unit);
            lane = slots[slot].page.lanes[DIRECTION][line];
            stops = lane.stops;
            distance += SIDE as i32;
        }
        let stop = stops.trailing_zeros();
        distance += stop as i32;
        frontier.counter.glances += 1 + distance as u64 / SIDE as u64;

        let to_goal = self.goal_xy - from.xy;
        if to_goal.perp_dot(unit) == 0
            && (1..=distance).contains(&to_goal.dot(unit))
            && (T::IS_SINGLE_GOAL || slots[from.node.slot()].key.0.floor == self.goal_floor)
        {
            let cost = from.cost + self.straight * to_goal.dot(unit) as u64;
            frontier.offer(self.goal, cost, from.origin, direction, || 0);
        } else if lane.jump_points >> stop & 1 != 0 {
            let xy = from.xy + unit * distance;
            let node = Node::new(slot, LocalIndex::of(xy));
            let cost = from.cost + self.straight * distance as u64;
            frontier.offer_to(self.target, (node, xy), cost, from.origin, direction);
        }
    }
}
