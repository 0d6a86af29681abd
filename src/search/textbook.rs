//! Runs one of the textbook algorithms, for a caller who has asked for it by name.

use super::frontier::Target;
use super::meter::{Meter, WORK_OF_SLOW_EXPANSION};
use super::route::Route;
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::cell::Site;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;

/// Estimates stop here and weights at 1000, so that nothing overflows. Both promises still hold.
const HIGHEST_ESTIMATE: Price = 1 << 52;

pub(super) struct Textbook {
    explorer: Explorer<Site, Price>,
}

impl Textbook {
    /// The algorithm must be valid.
    pub(super) fn begin(algorithm: Algorithm, start: Site) -> Self {
        let mut explorer = Explorer::new(match algorithm {
            Algorithm::WeightedAStar(weight) => Algorithm::WeightedAStar(weight.min(1e3)),
            _ => algorithm,
        });
        let begun = explorer.start(start, |_| 0);
        debug_assert_eq!(begun, Ok(()), "the request has been checked");
        Self { explorer }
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
            let Some(index) = self.explorer.next() else { return Some(None) };
            let site = *self.explorer.node(index);
            if target.is_goal(store.node(site)) {
                return Some(Some(self.route(rule, index)));
            }
            meter.count_slow_expansion();
            let steps = rule.moves(site).map(|step| (site.step(step), rule.step_price(site, step)));
            let edges = steps.chain(rule.portals(site).map(|link| (link.to, link.price)));
            let estimate =
                |&next: &Site| target.estimate(store.node(next), next.xy).min(HIGHEST_ESTIMATE);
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
            let on_foot = rule.price_between(pair[0].node, pair[1].node, false);
            route.push(pair[1].node, pair[1].edge, on_foot != Some(pair[1].edge));
        }
        route
    }
}
