//! Finding the acceptable cell nearest to a point.

use bevy::math::DVec2;

use super::Grid;
use super::coordinates::cell::LatticeCoord;
use super::storage::page::{Bits, Page, SIDE};

/// Distances that differ by less than this many cells are a tie.
const TIE: f64 = 1e-4;

impl Grid {
    /// The cells on `floor` nearest to a lattice point, among those that `candidates` picks from
    /// each page and `accept` allows. All that tie are returned, in a fixed order.
    pub(crate) fn nearest_coords(
        &self,
        point: DVec2,
        floor: i32,
        candidates: impl Fn(&Page) -> &Bits,
        accept: impl Fn(LatticeCoord) -> bool,
    ) -> Vec<LatticeCoord> {
        let lattice = self.lattice();
        // On hexes a cell can be nearer than its larger lattice offset, but not by more than this.
        let shrink = if self.layout.is_hex() { 0.866 } else { 1.0 };
        // Pages are scanned nearest first, until none can hold a nearer cell.
        let mut pages: Vec<_> = self
            .store
            .loaded()
            .filter(|(_, slot)| slot.key.0.floor == floor)
            .map(|(_, slot)| {
                let low = slot.key.0.xy.as_dvec2();
                let gap = point - point.clamp(low, low + (SIDE - 1) as f64);
                (gap.abs().max_element() * shrink, slot)
            })
            .collect();
        pages.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let mut found = Vec::new();
        let mut best = f64::INFINITY;
        for (lower_bound, slot) in pages {
            if lower_bound > best + TIE {
                break;
            }
            for coord in candidates(&slot.page).local_indices().map(|local| slot.key.coord(local)) {
                let offset = coord.xy.as_dvec2() - point;
                if lattice.dot(offset, offset) <= (best + TIE) * (best + TIE) && accept(coord) {
                    let distance = lattice.distance(offset);
                    best = best.min(distance);
                    found.retain(|&(other, _)| other <= best + TIE);
                    found.push((distance, coord));
                }
            }
        }
        found.sort_unstable_by_key(|(_, coord)| (coord.xy.y, coord.xy.x));
        found.into_iter().map(|(_, coord)| coord).collect()
    }
}
