//! Finds the acceptable cell nearest to a point, by looking outwards from it: ring by ring of
//! pages, row by row in each page, and both ways along each row.

use bevy::math::{DVec2, IVec2};

use super::Grid;
use super::coordinates::cell::LatticeCoord;
use super::coordinates::lattice::Lattice;
use super::storage::page::{Page, PageKey, SIDE, ones};

/// Distances that differ by less than this many cells are a tie.
const TIE: f64 = 1e-4;

impl Grid {
    /// The cells on `floor` nearest to a lattice point, among those that `candidates` picks from
    /// each row of a page and `accept` allows. All that tie are returned, in a fixed order. Pages
    /// for which `has_candidates` is false are skipped, as a page with no cells must be.
    pub(crate) fn nearest_coords(
        &self,
        point: DVec2,
        floor: i32,
        has_candidates: impl Fn(&Page) -> bool,
        candidates: impl Fn(PageKey, usize) -> u64,
        accept: impl Fn(LatticeCoord) -> bool,
    ) -> Vec<LatticeCoord> {
        let mut search = NearestSearch {
            lattice: self.lattice(),
            point,
            candidates,
            accept,
            found: Vec::new(),
            limit: f64::INFINITY,
        };
        let xy = LatticeCoord::clamp_to_range(point.floor().as_ivec2());
        let middle = PageKey::of(LatticeCoord { xy, floor });
        for ring in 0.. {
            // Far from the map, or on a sparse one, a list of the pages is shorter than the rings.
            if ((2 * ring - 1) * (2 * ring - 1)) as usize > self.store.page_count() {
                let is_left = |key: &PageKey| {
                    let pages_away = (key.0.xy - middle.0.xy).abs().max_element() / SIDE as i32;
                    key.0.floor == floor && pages_away >= ring
                };
                let slots = self.store.loaded().map(|(_, slot)| slot);
                let slots = slots.filter(|slot| is_left(&slot.key) && has_candidates(&slot.page));
                search.scan_pages(slots.map(|slot| slot.key).collect());
                break;
            }
            for key in ring_offsets(ring).map(|pages| middle.shifted(pages)) {
                if search.may_be_within_limit(search.gap_to(key))
                    && has_candidates(self.store.page_at(key))
                {
                    search.scan_page(key);
                }
            }
            let gap_to_next_ring = f64::from(ring) * SIDE as f64;
            if !search.may_be_within_limit(gap_to_next_ring) {
                break;
            }
        }
        let mut coords: Vec<_> = search.found.into_iter().map(|found| found.coord).collect();
        coords.sort_unstable();
        coords
    }
}

/// The offsets that are `ring` away along one axis, and no more along the other.
fn ring_offsets(ring: i32) -> impl Iterator<Item = IVec2> {
    (-ring..=ring).flat_map(move |y| {
        let stride = if y.abs() == ring { 1 } else { 2 * ring as usize };
        (-ring..=ring).step_by(stride).map(move |x| IVec2::new(x, y))
    })
}

struct NearestSearch<C, A> {
    lattice: Lattice,
    point: DVec2,
    candidates: C,
    accept: A,
    found: Vec<FoundCell>,
    /// The greatest distance that ties with the nearest cell so far.
    limit: f64,
}

struct FoundCell {
    coord: LatticeCoord,
    distance: f64,
}

impl<C: Fn(PageKey, usize) -> u64, A: Fn(LatticeCoord) -> bool> NearestSearch<C, A> {
    /// How far a page is from the point, along the axis on which it is farther.
    fn gap_to(&self, key: PageKey) -> f64 {
        let low = key.0.xy.as_dvec2();
        (self.point - self.point.clamp(low, low + (SIDE - 1) as f64)).abs().max_element()
    }

    /// Whether a cell that is `gap` from the point along one axis can be near enough.
    fn may_be_within_limit(&self, gap: f64) -> bool {
        // On hexes a cell can be nearer than its larger lattice offset, but not by more than this.
        let shrink = if self.lattice == Lattice::Hex { 0.866 } else { 1.0 };
        gap * shrink <= self.limit
    }

    fn scan_pages(&mut self, mut keys: Vec<PageKey>) {
        keys.sort_unstable_by(|&a, &b| self.gap_to(a).total_cmp(&self.gap_to(b)));
        for key in keys {
            if !self.may_be_within_limit(self.gap_to(key)) {
                break;
            }
            self.scan_page(key);
        }
    }

    fn scan_page(&mut self, key: PageKey) {
        let rows_below = places_below(self.point.y - f64::from(key.0.xy.y));
        for y in rows_below..SIDE {
            if !self.scan_row(key, y) {
                break;
            }
        }
        for y in (0..rows_below).rev() {
            if !self.scan_row(key, y) {
                break;
            }
        }
    }

    /// Returns false if the row is too far off, as those beyond it then are.
    fn scan_row(&mut self, key: PageKey, y: usize) -> bool {
        let first = key.0.offset(IVec2::new(0, y as i32));
        let offset = first.xy.as_dvec2() - self.point;
        if !self.may_be_within_limit(offset.y.abs()) {
            return false;
        }
        let row = (self.candidates)(key, y);
        if row == 0 {
            return true;
        }
        // Distances grow both ways from the foot of the perpendicular.
        let columns_west = places_below(-self.lattice.dot(offset, DVec2::X));
        let east = u64::MAX.checked_shl(columns_west as u32).unwrap_or(0);
        self.scan_cells(first, ones(row & east));
        self.scan_cells(first, ones((row & !east).reverse_bits()).map(|bit| SIDE - 1 - bit));
        true
    }

    /// `columns` count from `first`, and must come nearest first.
    fn scan_cells(&mut self, first: LatticeCoord, columns: impl Iterator<Item = usize>) {
        for coord in columns.map(|x| first.offset(IVec2::new(x as i32, 0))) {
            let distance = self.lattice.distance(coord.xy.as_dvec2() - self.point);
            if distance > self.limit {
                break;
            }
            if (self.accept)(coord) {
                self.limit = self.limit.min(distance + TIE);
                self.found.retain(|found| found.distance <= self.limit);
                self.found.push(FoundCell { coord, distance });
            }
        }
    }
}

/// How many of a page's rows or columns lie below `place`, which counts from the first of them.
fn places_below(place: f64) -> usize {
    (place.ceil() as usize).min(SIDE)
}

#[cfg(test)]
mod tests;
