//! Runs one of the textbook algorithms, for a caller who has asked for it by name.

use super::frontier::Target;
use super::route::{Retrace, Route};
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::grid::store::Node;

/// An expansion here takes about as long as this many tuned ones.
const WORK_OF_EXPANSION: u64 = 8;

pub(super) struct Textbook {
    explorer: Explorer<Node, Price>,
}

impl Textbook {
    /// `None` if the algorithm's weight is out of range.
    pub(super) fn begin(algorithm: Algorithm, start: Node) -> Option<Self> {
        // A greater weight could overflow, and a lesser one keeps its promise.
        let mut explorer = Explorer::new(match algorithm {
            Algorithm::WeightedAStar(weight) if weight.is_finite() => {
                Algorithm::WeightedAStar(weight.min(1e3))
            }
            _ => algorithm,
        });
        explorer.start(start, |_| 0).ok()?;
        Some(Self { explorer })
    }

    /// Searches on for `work`, and counts its expansions. Returns whether there is a route once that is known.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        target: &impl Target,
        work: u64,
        expansions: &mut u64,
    ) -> Option<Option<Route>> {
        let store = &rule.grid.store;
        for _ in 0..work.div_ceil(WORK_OF_EXPANSION) {
            let Some(index) = self.explorer.next() else { return Some(None) };
            let node = *self.explorer.node(index);
            if target.is_goal(node) {
                return Some(Some(self.route(rule, index)));
            }
            *expansions += 1;
            let site = store.site(node);
            let edges =
                rule.moves(site).map(|step| (store.step(node, step), rule.step_price(site, step)));
            let expanded = self
                .explorer
                .expand(index, edges, |&next| target.estimate(next, store.site(next).xy));
            debug_assert_eq!(expanded, Ok(()), "prices are valid, and far from overflow");
        }
        None
    }

    fn route(&self, rule: &StepRule, end: usize) -> Route {
        let (store, mut retrace) = (&rule.grid.store, Retrace::default());
        retrace.begin(store.site(*self.explorer.node(end)));
        for (record, parent) in self.explorer.ancestry(end).zip(self.explorer.ancestry(end).skip(1))
        {
            retrace.back(store.site(record.node).xy - store.site(parent.node).xy, 1, record.edge);
        }
        retrace.finish(rule.grid.layout)
    }
}
