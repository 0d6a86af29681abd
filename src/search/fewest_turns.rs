//! A* over cells and headings, which finds the path with the fewest turns among the cheapest.
//!
//! This has a loop of its own because its open list has a total order, which decides between routes
//! of equal cost and turns. The key of `graph::explorer` has no room for that order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::HashMap;

use super::heuristics::SearchHeuristic;
use super::status::SearchStatus;
use super::work_counter::{WORK_OF_SLOW_EXPANSION, WorkCounter};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;
use crate::route::Route;

/// A search for the fewest turns that has begun.
pub(super) struct FewestTurns {
    best: HashMap<HeadedNode, BestPath>,
    open_list: BinaryHeap<TurnsEntry>,
    /// A path must cost less than this.
    limit: PathCost,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct HeadedNode {
    node: Node,
    /// The index of the direction that led here. The start and a portal's exit have none.
    heading: Option<u8>,
}

/// Compares by cost, then by turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CostAndTurns {
    cost: PathCost,
    turns: u32,
}

/// The best path found to a [`HeadedNode`].
struct BestPath {
    total: CostAndTurns,
    parent: Option<HeadedNode>,
}

/// An entry of the open list. The lowest estimate comes first, then the farthest from the start.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TurnsEntry {
    /// The estimated cost of the whole path, and the turns so far.
    estimate: Reverse<CostAndTurns>,
    cost: PathCost,
    state: HeadedNode,
}

impl FewestTurns {
    pub(super) fn begin(start: Node, limit: PathCost) -> Self {
        let state = HeadedNode { node: start, heading: None };
        let zero = CostAndTurns { cost: 0, turns: 0 };
        Self {
            best: [(state, BestPath { total: zero, parent: None })].into(),
            open_list: [TurnsEntry { estimate: Reverse(zero), cost: 0, state }].into(),
            limit,
        }
    }

    /// Searches on for about as long as `work` tuned expansions take.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        work: u64,
        counter: &mut WorkCounter,
    ) -> SearchStatus {
        for _ in 0..work.div_ceil(WORK_OF_SLOW_EXPANSION) {
            let Some(TurnsEntry { estimate: Reverse(estimate), cost, state }) =
                self.open_list.pop()
            else {
                return SearchStatus::NoRoute;
            };
            let so_far = CostAndTurns { cost, turns: estimate.turns };
            let is_outdated = self.best[&state].total != so_far;
            if is_outdated {
                continue;
            }
            if heuristic.is_goal(state.node) {
                return SearchStatus::Found(self.route(rule, state));
            }
            counter.count_slow_expansion();
            self.expand(rule, heuristic, state, so_far);
        }
        SearchStatus::Paused
    }

    fn expand(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        current: HeadedNode,
        so_far: CostAndTurns,
    ) {
        let store = &rule.grid.store;
        let mut relax = |next: LatticeCoord, heading: Option<u8>, step_cost: PathCost| {
            let is_turn = current.heading.zip(heading).is_some_and(|(before, now)| before != now);
            let state = HeadedNode { node: store.node(next), heading };
            let cost = so_far.cost + step_cost;
            let total = CostAndTurns { cost, turns: so_far.turns + u32::from(is_turn) };
            if self.best.get(&state).is_some_and(|known| known.total <= total) {
                return;
            }
            let estimate =
                CostAndTurns { cost: cost + heuristic.estimate(state.node, next.xy), ..total };
            if estimate.cost < self.limit {
                self.best.insert(state, BestPath { total, parent: Some(current) });
                self.open_list.push(TurnsEntry { estimate: Reverse(estimate), cost, state });
            }
        };
        let coord = store.coord(current.node);
        for step in rule.moves(coord) {
            relax(coord.step(step), Some(step.index() as u8), rule.step_cost(coord, step));
        }
        for link in rule.portals(coord) {
            relax(link.to, None, link.cost);
        }
    }

    fn route(&self, rule: &StepRule, end: HeadedNode) -> Route {
        let mut states: Vec<_> =
            std::iter::successors(Some(end), |state| self.best[state].parent).collect();
        states.reverse();
        let store = &rule.grid.store;
        let cost = |state: HeadedNode| self.best[&state].total.cost;
        let mut route = Route::starting_at(rule.grid.layout, store.coord(states[0].node));
        for (&from, &to) in states.iter().zip(&states[1..]) {
            route.push(store.coord(to.node), cost(to) - cost(from), to.heading.is_none());
        }
        route
    }
}
