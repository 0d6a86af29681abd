//! Runs one of the textbook algorithms, for a caller who has asked for it by name.

use super::best_first::Target;
use super::work_counter::{WORK_OF_SLOW_EXPANSION, WorkCounter};
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::route::Route;

/// Estimates stop here and weights at 1000, so that nothing overflows. Both promises still hold.
const HIGHEST_ESTIMATE: PathCost = 1 << 52;

pub(crate) struct GenericSearch {
    explorer: Explorer<LatticeCoord, PathCost>,
}

impl GenericSearch {
    /// The algorithm must be valid.
    pub(crate) fn begin(algorithm: Algorithm, start: LatticeCoord) -> Self {
        let mut explorer = Explorer::new(match algorithm {
            Algorithm::WeightedAStar(weight) => Algorithm::WeightedAStar(weight.min(1e3)),
            _ => algorithm,
        });
        let begun = explorer.start(start, |_| 0);
        debug_assert_eq!(begun, Ok(()), "the request has been checked");
        Self { explorer }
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
            let Some(index) = self.explorer.next() else { return Some(None) };
            let coord = *self.explorer.node(index);
            if target.is_goal(store.node(coord)) {
                return Some(Some(self.route(rule, index)));
            }
            counter.count_slow_expansion();
            let steps =
                rule.moves(coord).map(|step| (coord.step(step), rule.step_cost(coord, step)));
            let edges = steps.chain(rule.portals(coord).map(|link| (link.to, link.cost)));
            let estimate = |&next: &LatticeCoord| {
                target.estimate(store.node(next), next.xy).min(HIGHEST_ESTIMATE)
            };
            let expanded = self.explorer.expand(index, edges, estimate);
            debug_assert_eq!(expanded, Ok(()), "prices are valid, and far from overflow");
        }
        None
    }

    fn route(&self, rule: &StepRule, end: usize) -> Route {
        let mut records: Vec<_> = self.explorer.ancestry(end).collect();
        records.reverse();
        let mut route = Route::starting_at(rule.grid.layout, records[0].node);
        for pair in records.windows(2) {
            let on_foot = rule.cost_between(pair[0].node, pair[1].node, false);
            route.push(pair[1].node, pair[1].edge, on_foot != Some(pair[1].edge));
        }
        route
    }
}
