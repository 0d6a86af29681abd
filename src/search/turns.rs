//! A* over cells and headings, which orders paths by price and then by their turns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::HashMap;

use super::frontier::Target;
use super::meter::{Meter, WORK_OF_SLOW_EXPANSION};
use super::route::Route;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::grid::store::Node;

/// A node, and the index of the direction that led to it. The start and a portal's exit have none.
type State = (Node, Option<u8>);

/// A price, then a count of turns.
type Effort = (Price, u32);

pub(super) struct FewestTurns {
    /// The best way to each state, and the state before.
    best: HashMap<State, (Effort, Option<State>)>,
    /// By estimated effort, then deepest first.
    open: BinaryHeap<(Reverse<Effort>, Price, State)>,
    limit: Price,
}

impl FewestTurns {
    pub(super) fn begin(start: Node, limit: Price) -> Self {
        let start = (start, None);
        Self {
            best: [(start, ((0, 0), None))].into(),
            open: [(Reverse((0, 0)), 0, start)].into(),
            limit,
        }
    }

    /// Searches on for `work`. Returns any route once that is known.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        target: &impl Target,
        work: u64,
        meter: &mut Meter,
    ) -> Option<Option<Route>> {
        let store = &rule.grid.store;
        for _ in 0..work.div_ceil(WORK_OF_SLOW_EXPANSION) {
            let Some((Reverse((_, turns)), price, state)) = self.open.pop() else {
                return Some(None);
            };
            if self.best[&state].0 != (price, turns) {
                continue;
            }
            if target.is_goal(state.0) {
                return Some(Some(self.route(rule, state)));
            }
            meter.count_slow_expansion();
            let site = store.site(state.0);
            let steps = rule.moves(site).map(|step| {
                (site.step(step), Some(step.index() as u8), rule.step_price(site, step))
            });
            for (next, heading, step) in
                steps.chain(rule.portals(site).map(|link| (link.to, None, link.price)))
            {
                let is_turn = state.1.zip(heading).is_some_and(|(before, now)| before != now);
                let (reached, effort) =
                    ((store.node(next), heading), (price + step, turns + u32::from(is_turn)));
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
        let (store, price) = (&rule.grid.store, |state: State| self.best[&state].0.0);
        let mut route = Route::starting_at(rule.grid.layout, store.site(states[0].0));
        for pair in states.windows(2) {
            route.push(store.site(pair[1].0), price(pair[1]) - price(pair[0]), pair[1].1.is_none());
        }
        route
    }
}
