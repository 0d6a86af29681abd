//! The expander that measures distances from a landmark (ALT).
//!
//! The flood runs on an undirected copy of the grid, where a step or a portal that leads either way
//! leads both ways, at [`Landmarks::symmetric_cost`]. All costs there are doubled.

use super::astar_by_table::{AStarTableExpander, TableStep};
use super::portals::relax_portals;
use crate::grid::Grid;
use crate::grid::index::cell_landmarks::Landmarks;
use crate::grid::storage::portal_links::Link;
use crate::search::best_first::{BestFirst, ExpandedNode, Expander};
use crate::search::heuristics::SearchHeuristic;

/// Generates a node's neighbours in the undirected graph that landmarks measure.
pub(crate) struct LandmarkFloodExpander<'a> {
    grid: &'a Grid,
    landmarks: &'a Landmarks,
    by_table: AStarTableExpander<'a>,
    has_portals: bool,
    can_use_tables: bool,
}

impl<'a> LandmarkFloodExpander<'a> {
    pub(crate) fn new(grid: &'a Grid, landmarks: &'a Landmarks) -> Self {
        let has_portals = !grid.portals.is_empty();
        // With portals the landmarks have no potential, so a step aside through a cheap cell can pay, and
        // none may be pruned.
        let can_use_tables = !has_portals || grid.cost_range.is_uniform();
        Self {
            grid,
            landmarks,
            by_table: AStarTableExpander::new(grid),
            has_portals,
            can_use_tables,
        }
    }
}

impl Expander for LandmarkFloodExpander<'_> {
    #[inline(always)]
    fn expand<H: SearchHeuristic>(
        &self,
        search: &mut BestFirst,
        heuristic: &H,
        current: ExpandedNode,
    ) {
        let Self { grid, landmarks, .. } = *self;
        let store = &grid.store;
        // The tables lead only one way over a ledge.
        if self.can_use_tables && !grid.may_be_beside_fence(current.node) {
            let cost_of =
                |step: &TableStep| landmarks.symmetric_cost(step.left, step.entered, step.length);
            self.by_table.expand_with(search, heuristic, current, !self.has_portals, cost_of);
        } else {
            search.counter.scans += 16;
            for step in store.moves_either_way(current.node) {
                let next = store.step(current.node, step);
                let length = grid.lattice().step_length(step);
                let cost =
                    landmarks.symmetric_cost(store.cost(current.node), store.cost(next), length);
                search.relax_with(next, current.cost + cost, current.node, step, || 0);
            }
        }
        if self.has_portals {
            let coord = store.coord(current.node);
            let either_way = grid.portals.leaving(coord).chain(grid.portals.reaching(coord));
            let links = either_way
                .filter(|link| store.is_open(store.node(link.to)))
                .map(|link| Link { cost: 2 * link.cost, ..link });
            relax_portals(search, heuristic, current, store, links);
        }
    }
}
