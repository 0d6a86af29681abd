//! Breadth-first search for the nearest place where an agent can wait for another to pass.

use bevy::platform::collections::HashSet;

use super::retreat::{PassingAgent, Retreat, YieldSpot};
use super::tuning::STEPS_KEPT_FREE;
use crate::graph::algorithm::Algorithm;
use crate::graph::explorer::Explorer;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;

/// The most cells that one search expands. It is enough to follow the passing agent's route to its end.
const MAX_EXPANSIONS: usize = 2 * STEPS_KEPT_FREE;

/// Keeps its memory between searches.
pub(crate) struct YieldSpotSearch {
    /// The spots that agents have in this tick.
    pub(super) taken: HashSet<LatticeCoord>,
    /// Whether the last search came upon a spot that another agent has.
    pub(super) has_met_taken: bool,
    /// The cells that the passing agent needs.
    kept_free: HashSet<LatticeCoord>,
    explorer: Explorer<LatticeCoord, u32>,
}

impl Default for YieldSpotSearch {
    fn default() -> Self {
        Self {
            taken: HashSet::new(),
            has_met_taken: false,
            kept_free: HashSet::new(),
            explorer: Explorer::new(Algorithm::BreadthFirst),
        }
    }
}

impl YieldSpotSearch {
    /// Gives a retreat its spot and the waypoints there. Returns whether there is a spot.
    ///
    /// `must_return` says that the retreating agent has a path to take up again afterwards.
    pub(super) fn plan(
        &mut self,
        retreat: &mut Retreat,
        rule: &StepRule,
        start: LatticeCoord,
        passing: PassingAgent,
        must_return: bool,
    ) -> bool {
        let mut found = self.find(rule, start, passing, must_return);
        // If the passing agent has nowhere to go either, even a dead end will do.
        if found.is_none() && must_return && retreat.rank.is_cornered {
            found = self.find(rule, start, passing, false);
        }
        let Some(found) = found else { return false };
        let coord = *self.explorer.node(found);
        let way_back = || self.explorer.ancestry(found).map(|reached| reached.node);
        let junction = way_back().find_map(|coord| self.cell_in_the_way(rule, coord));
        retreat.spot = junction.map(|junction| YieldSpot { coord, junction });
        let coords = way_back().filter(|&coord| coord != start);
        retreat.waypoints.extend(coords.map(|coord| rule.centre(coord).as_vec2()));
        true
    }

    /// A cell that the passing agent needs, and that a body on `coord` covers.
    fn cell_in_the_way(&self, rule: &StepRule, coord: LatticeCoord) -> Option<LatticeCoord> {
        rule.footprint
            .offsets()
            .map(|offset| coord.offset(offset))
            .find(|cell| self.kept_free.contains(cell))
    }

    /// Takes the nearest free cell off the passing agent's route that can be reached without going by that
    /// agent. Returns its index in the explorer.
    fn find(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        passing: PassingAgent,
        must_return: bool,
    ) -> Option<usize> {
        let PassingAgent { path, cursor, .. } = passing;
        let their_coord = StepRule { footprint: passing.footprint, ..*rule }
            .coord_at(cursor.position, path.leg_floor(cursor.next));
        // Beyond the passing agent's goal, the retreating one would be shut in once the other has arrived.
        let is_barred = |coord| must_return && passing.covers(path.route.last().coord, coord);
        let is_shared = |coord| passing.covers(their_coord, coord);
        self.kept_free.clear();
        self.kept_free.extend(passing.cells_needed());
        self.has_met_taken = false;
        self.explorer.clear();
        self.explorer.start(start, |_| 0).ok()?;
        for _ in 0..MAX_EXPANSIONS {
            let index = self.explorer.peek()?;
            let coord = *self.explorer.node(index);
            if coord != start && !is_shared(coord) && self.cell_in_the_way(rule, coord).is_none() {
                if self.taken.insert(coord) {
                    return Some(index);
                }
                self.has_met_taken = true;
            }
            let edges =
                rule.free_moves(coord).and(rule.grid.lattice().faces()).filter_map(|step| {
                    let next = coord.step(step);
                    // From a cell that the two share, only the steps that lead the other's way are open.
                    let goes_by_them = is_shared(coord)
                        && (rule.centre(next) - rule.centre(coord))
                            .dot(path.point(cursor.next) - cursor.position)
                            <= 0.0;
                    let is_reversible = rule.moves(next).has(step.opposite());
                    let walks_into_them = is_shared(next) && !is_shared(coord);
                    (is_reversible && !goes_by_them && !walks_into_them && !is_barred(next))
                        .then_some((next, 1))
                });
            self.explorer.expand(index, edges, |_| 0).ok()?;
        }
        None
    }
}
