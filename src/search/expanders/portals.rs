//! Portal expansion, which every expander shares.

use crate::grid::agent::step_rule::StepRule;
use crate::grid::storage::portal_links::Link;
use crate::grid::storage::store::Store;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Adds the portals that leave a node to the successors that another expander gives.
pub(crate) struct WithPortals<'a, E> {
    on_foot: E,
    rule: &'a StepRule<'a>,
    has_portals: bool,
}

impl<'a, E> WithPortals<'a, E> {
    #[inline(always)]
    pub(crate) fn new(rule: &'a StepRule<'a>, on_foot: E) -> Self {
        Self { on_foot, rule, has_portals: !rule.grid.portals.is_empty() }
    }
}

impl<E: Expander> Expander for WithPortals<'_, E> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        self.on_foot.expand(search, heuristic, current);
        if !self.has_portals {
            return;
        }
        let store = &self.rule.tables.unwrap_or(self.rule.grid).store;
        let node = current.node;
        // Only open cells are marked as entrances, and a profile without tables may enter others.
        if store.page(node).entrances.get(node.local()) || !store.is_open(node) {
            let links = self.rule.portals(store.coord(node));
            relax_portals(search, heuristic, current, store, links);
        }
    }
}

/// Relaxes the far end of each link, all of which start at `current`.
#[inline(always)]
pub(super) fn relax_portals(
    search: &mut BestFirst,
    heuristic: &impl SearchHeuristic,
    current: ExpandedNode,
    store: &Store,
    links: impl Iterator<Item = Link>,
) {
    for link in links {
        let exit = store.node(link.to);
        let estimate = heuristic.estimate(exit, link.to.xy);
        search.relax_portal_exit(exit, current.cost + link.cost, current.node, estimate);
    }
}
