//! Runs one of the textbook algorithms, for a request that names it, on the loop of [`crate::graph`].

use super::heuristics::SearchHeuristic;
use super::status::SearchStatus;
use super::work_counter::{WORK_OF_SLOW_EXPANSION, WorkCounter};
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::route::Route;

/// Estimates and weights are capped so that their product cannot overflow. Lowering either keeps
/// what A* and weighted A* promise about the cost.
const MAX_ESTIMATE: PathCost = 1 << 52;
const MAX_WEIGHT: f32 = 1e3;

/// A search by a named algorithm that has begun.
pub(super) struct GenericSearch {
    explorer: Explorer<LatticeCoord, PathCost>,
}

impl GenericSearch {
    /// The algorithm must be valid.
    pub(super) fn begin(algorithm: Algorithm, start: LatticeCoord) -> Self {
        let mut explorer = Explorer::new(match algorithm {
            Algorithm::WeightedAStar(weight) => Algorithm::WeightedAStar(weight.min(MAX_WEIGHT)),
            _ => algorithm,
        });
        let begun = explorer.start(start, |_| 0);
        debug_assert_eq!(begun, Ok(()), "the request has been checked");
        Self { explorer }
    }

    /// Searches on for about as long as `work` tuned expansions take.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        work: u64,
        counter: &mut WorkCounter,
    ) -> SearchStatus {
        let store = &rule.grid.store;
        for _ in 0..work.div_ceil(WORK_OF_SLOW_EXPANSION) {
            let Some(index) = self.explorer.peek() else { return SearchStatus::NoRoute };
            let coord = *self.explorer.node(index);
            if heuristic.is_goal(store.node(coord)) {
                return SearchStatus::Found(self.route(rule, index));
            }
            counter.count_slow_expansion();
            let steps =
                rule.moves(coord).map(|step| (coord.step(step), rule.step_cost(coord, step)));
            let edges = steps.chain(rule.portals(coord).map(|link| (link.to, link.cost)));
            let estimate = |&next: &LatticeCoord| {
                heuristic.estimate(store.node(next), next.xy).min(MAX_ESTIMATE)
            };
            let expanded = self.explorer.expand(index, edges, estimate);
            debug_assert_eq!(expanded, Ok(()), "costs are valid, and far from overflow");
        }
        SearchStatus::Paused
    }

    fn route(&self, rule: &StepRule, end: usize) -> Route {
        let mut path: Vec<_> = self.explorer.ancestry(end).collect();
        path.reverse();
        let mut route = Route::starting_at(rule.grid.layout, path[0].node);
        for (from, to) in path.iter().zip(&path[1..]) {
            let by_portal = rule.cost_between(from.node, to.node, false) != Some(to.edge);
            route.push(to.node, to.edge, by_portal);
        }
        route
    }
}
