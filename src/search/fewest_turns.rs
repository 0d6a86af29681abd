//! A* over cells and headings, which orders paths by cost and then by their turns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::HashMap;

use super::best_first::Target;
use super::work_counter::{WORK_OF_SLOW_EXPANSION, WorkCounter};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;
use crate::route::Route;

/// A node, and the index of the direction that led to it. The start and a portal's exit have none.
type State = (Node, Option<u8>);

/// A cost, then a count of turns.
type Effort = (PathCost, u32);

pub(crate) struct FewestTurns {
    /// The best way to each state, and the state before.
    best: HashMap<State, (Effort, Option<State>)>,
    /// By estimated effort, then deepest first.
    open: BinaryHeap<(Reverse<Effort>, PathCost, State)>,
    limit: PathCost,
}

impl FewestTurns {
    pub(crate) fn begin(start: Node, limit: PathCost) -> Self {
        let start = (start, None);
        Self {
            best: [(start, ((0, 0), None))].into(),
            open: [(Reverse((0, 0)), 0, start)].into(),
            limit,
        }
    }

    /// Searches on for `work`. Returns any route once that is known.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        target: &impl Target,
        work: u64,
        counter: &mut WorkCounter,
    ) -> Option<Option<Route>> {
        let store = &rule.grid.store;
        for _ in 0..work.div_ceil(WORK_OF_SLOW_EXPANSION) {
            let Some((Reverse((_, turns)), cost, state)) = self.open.pop() else {
                return Some(None);
            };
            if self.best[&state].0 != (cost, turns) {
                continue;
            }
            if target.is_goal(state.0) {
                return Some(Some(self.route(rule, state)));
            }
            counter.count_slow_expansion();
            let coord = store.coord(state.0);
            let steps = rule.moves(coord).map(|step| {
                (coord.step(step), Some(step.index() as u8), rule.step_cost(coord, step))
            });
            for (next, heading, step) in
                steps.chain(rule.portals(coord).map(|link| (link.to, None, link.cost)))
            {
                let is_turn = state.1.zip(heading).is_some_and(|(before, now)| before != now);
                let (reached, effort) =
                    ((store.node(next), heading), (cost + step, turns + u32::from(is_turn)));
                if self.best.get(&reached).is_none_or(|known| effort < known.0) {
                    let estimate = effort.0 + target.estimate(reached.0, next.xy);
                    if estimate < self.limit {
                        self.best.insert(reached, (effort, Some(state)));
                        self.open.push((Reverse((estimate, effort.1)), effort.0, reached));
                    }
                }
            }
        }
        None
    }

    fn route(&self, rule: &StepRule, end: State) -> Route {
        let mut states: Vec<_> =
            std::iter::successors(Some(end), |state| self.best[state].1).collect();
        states.reverse();
        let (store, cost) = (&rule.grid.store, |state: State| self.best[&state].0.0);
        let mut route = Route::starting_at(rule.grid.layout, store.coord(states[0].0));
        for pair in states.windows(2) {
            route.push(store.coord(pair[1].0), cost(pair[1]) - cost(pair[0]), pair[1].1.is_none());
        }
        route
    }
}
