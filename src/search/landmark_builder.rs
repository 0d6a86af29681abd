//! Builds the table of [cell landmarks](crate::grid::index::cell_landmarks) for the ALT heuristic (Goldberg and
//! Harrelson, 2005).
//!
//! Each round floods every region from one landmark. The next landmark of a region is its cell
//! that is most remote from the landmarks so far.

#[cfg(test)]
mod tests;

use super::best_first::BestFirst;
use super::expanders::landmark_flood::LandmarkFloodExpander;
use super::heuristics::ZeroHeuristic;
use crate::grid::Grid;
use crate::grid::cost::{STRAIGHT, gcd};
use crate::grid::derived::regions::label_in_advance;
use crate::grid::index::cell_landmarks::Landmarks;
use crate::grid::index::support::sliced::Meter;
use crate::grid::storage::store::Node;

/// The expansions of one step of a flood.
const FLOOD_STEP: u64 = 1024;
/// The nominal time of that, or of a pass over one page. A flood strays over the whole map, and so misses the
/// cache more often than a search does.
const STEP_NANOS: usize = 200_000;

/// By region, the best cell so far for the next landmark.
#[derive(Default)]
struct Candidates(Vec<Option<Candidate>>);

#[derive(Clone, Copy)]
struct Candidate {
    node: Node,
    remoteness: u64,
}

impl Candidates {
    /// Makes `node` the candidate of its region, if it is the most remote so far.
    #[inline]
    fn consider(&mut self, grid: &Grid, node: Node, remoteness: u64) {
        let Some(region) = grid.region(node).map(|region| region.0 as usize) else { return };
        if self.0.len() <= region {
            self.0.resize(region + 1, None);
        }
        if self.0[region].is_none_or(|best| remoteness > best.remoteness) {
            self.0[region] = Some(Candidate { node, remoteness });
        }
    }
}

/// `None` if no table fits in `memory` bytes.
pub(super) async fn build_landmarks(
    grid: &Grid,
    memory: usize,
    meter: &Meter,
) -> Option<Landmarks> {
    let store = &grid.store;
    let mut table = Landmarks::empty(store, &grid.portals, grid.cost_range, memory)?;
    while !table.clear_more() {
        meter.spend(STEP_NANOS).await;
    }
    for (_, slot) in store.loaded() {
        label_in_advance(&slot.page, grid.lattice());
        meter.spend(STEP_NANOS).await;
    }
    let mut candidates = Candidates::default();
    // A common divisor of all distances.
    let mut divisor = grid.portals.links().fold(0, |divisor, link| gcd(link.cost, divisor));
    for (slot, _) in store.loaded() {
        for node in store.open_nodes(slot) {
            divisor = gcd(store.cost(node).times(1), divisor);
            candidates.consider(grid, node, 0);
        }
        meter.spend(STEP_NANOS).await;
    }

    let mut search = BestFirst::default();
    // The first flood starts anywhere. It finds the first landmarks, and the scale of the map.
    for landmark in std::iter::once(None).chain((0..table.landmark_count()).map(Some)) {
        search.begin_flood(grid, 2 * grid.cost_range.cheapest.times(STRAIGHT));
        for candidate in candidates.0.iter_mut().filter_map(Option::take) {
            search.add_start(candidate.node, 0);
        }
        while !search.run(
            &LandmarkFloodExpander::new(grid, &table),
            &ZeroHeuristic,
            FLOOD_STEP,
            |_| {},
        ) {
            meter.spend(STEP_NANOS).await;
        }
        for (slot, _) in store.loaded() {
            record_page(grid, slot, &search, landmark, &mut table, &mut candidates);
            meter.spend(STEP_NANOS).await;
        }
        if landmark.is_none() {
            let farthest =
                candidates.0.iter().flatten().map(|candidate| candidate.remoteness).max();
            let most_expensive = grid.cost_range.most_expensive.times(STRAIGHT);
            // By the triangle inequality, no two cells are more than twice the farthest distance apart.
            table.choose_unit(divisor, most_expensive.max(2 * farthest.unwrap_or(0)));
        }
    }
    Some(table)
}

/// Copies one page of a flood into the table, and looks there for the next landmarks.
fn record_page(
    grid: &Grid,
    slot: usize,
    flood: &BestFirst,
    landmark: Option<usize>,
    table: &mut Landmarks,
    candidates: &mut Candidates,
) {
    for node in grid.store.open_nodes(slot) {
        let distance = flood.cost(node).unwrap_or(0);
        let remoteness =
            landmark.map_or(distance, |landmark| table.record(node, landmark, distance));
        candidates.consider(grid, node, remoteness);
    }
}
