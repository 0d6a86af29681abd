//! Counts what tilemaps and tiles contribute to each cell, and writes the resulting cells to the grid.

use bevy::log::info_span;
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use crate::grid::Grid;
use crate::grid::cell_properties::{CellProperties, LayeredProperties};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::page::{AREA, Bits, LocalIndex, PageKey};
use crate::grid::storage::store::Store;

/// What one tilemap or tile contributes to one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Contribution {
    /// The cell is part of a map.
    pub(crate) covers: bool,
    /// A tile stands on the cell.
    pub(crate) tile: bool,
    pub(crate) properties: LayeredProperties,
}

/// Whether a contribution is being added or removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Add = 1,
    Remove = -1,
}

/// How many contributions to one cell have each flag.
#[derive(Clone, Copy, Default)]
struct Counts {
    covers: u32,
    tiles: u32,
}

/// How many plain walls at one height each cell of a page has.
struct WallCounts {
    height: f32,
    counts: Box<[u32]>,
    total: u64,
}

struct ContributionPage {
    counts: Box<[Counts]>,
    /// A page has walls at few heights, since a tilemap has one.
    walls: Vec<WallCounts>,
    /// The contributions that do anything else to a cell.
    details: HashMap<LocalIndex, SmallVec<[LayeredProperties; 1]>>,
    /// The sum of all counts, so that an unused page can go.
    total: u64,
    /// The cells whose contributions have changed since the last write.
    unwritten: Bits,
    /// What each of those cells was at the last write, unless it was outside the map.
    before: HashMap<LocalIndex, CellState>,
    /// The page is in [`Contributions::unwritten`].
    is_listed: bool,
}

/// Counts contributions, so that removing one of two colliders leaves a cell blocked.
#[derive(Default)]
pub(crate) struct Contributions {
    pages: HashMap<PageKey, ContributionPage>,
    /// The pages with cells that have yet to be written to the grid.
    unwritten: Vec<PageKey>,
    empty_cells_closed: bool,
    /// The height of the highest bridge on each cell that has one, as of the last write.
    pub(crate) bridges: HashMap<LatticeCoord, f32>,
}

impl Contributions {
    /// Adds a contribution to a cell, or removes one that was added before.
    pub(crate) fn apply(
        &mut self,
        operation: Operation,
        coord: LatticeCoord,
        contribution: Contribution,
    ) {
        let key = PageKey::of(coord);
        let local = LocalIndex::of(coord.xy);
        let page = self.pages.entry(key).or_insert_with(|| ContributionPage {
            counts: vec![Counts::default(); AREA].into(),
            walls: Vec::new(),
            details: HashMap::new(),
            total: 0,
            unwritten: Bits::EMPTY,
            before: HashMap::new(),
            is_listed: false,
        });
        page.touch(local, self.empty_cells_closed);
        let Counts { covers, tiles } = &mut page.counts[local.index()];
        for (count, applies) in [(covers, contribution.covers), (tiles, contribution.tile)] {
            let change = operation as i32 * i32::from(applies);
            *count = count.wrapping_add_signed(change);
            page.total = page.total.wrapping_add_signed(change.into());
        }
        let detail = contribution.properties;
        if detail.properties != CellProperties::NONE {
            page.total = page.total.wrapping_add_signed(operation as i64);
        }
        if detail.properties == CellProperties::WALL {
            page.count_wall(operation, local, detail.height);
        } else if detail.properties != CellProperties::NONE {
            let details = page.details.entry(local).or_default();
            if operation == Operation::Add {
                details.push(detail);
            } else if let Some(index) = details.iter().position(|&other| other == detail) {
                details.swap_remove(index);
            }
        }
        if !page.is_listed {
            page.is_listed = true;
            self.unwritten.push(key);
        }
    }

    /// Sets whether a cell without a tile is blocked.
    pub(crate) fn set_empty_cells_closed(&mut self, closed: bool) {
        if self.empty_cells_closed != closed {
            self.empty_cells_closed = closed;
            self.unwritten = self.pages.keys().copied().collect();
            for page in self.pages.values_mut() {
                page.is_listed = true;
                LocalIndex::all().for_each(|local| page.touch(local, !closed));
            }
        }
    }

    /// Whether the grid could hold these pages as well.
    pub(crate) fn has_room_for(&self, keys: impl Iterator<Item = PageKey>) -> bool {
        let in_use = |key: &PageKey| self.pages.get(key).is_some_and(|page| page.total > 0);
        let used = self.pages.values().filter(|page| page.total > 0).count();
        used + keys.filter(|key| !in_use(key)).count() <= Store::MAX_PAGES
    }

    pub(crate) fn has_unwritten(&self) -> bool {
        !self.unwritten.is_empty()
    }

    /// Writes the cells whose contributions have changed.
    pub(crate) fn write_to(&mut self, grid: &mut Grid) {
        let _span = info_span!("write_cells").entered();
        let mut batch = grid.batch();
        // Pages are numbered as they are loaded, and their numbers break ties in searches.
        self.unwritten.sort_unstable_by_key(|key| key.0);
        for key in self.unwritten.drain(..) {
            let Some(page) = self.pages.get_mut(&key) else { continue };
            for local in page.unwritten.local_indices() {
                let coord = key.coord(local);
                let after = page.state(local, self.empty_cells_closed);
                let state = match page.before.get(&local) {
                    Some(&before) => batch.base(coord).updated(before, after),
                    None => after,
                };
                batch.set(coord, state);
                match LayeredProperties::top_bridge(page.sources(local)) {
                    Some(height) => _ = self.bridges.insert(coord, height),
                    None if self.bridges.is_empty() => {}
                    None => _ = self.bridges.remove(&coord),
                }
            }
            page.unwritten = Bits::EMPTY;
            page.before = HashMap::new();
            page.is_listed = false;
            if page.total == 0 {
                self.pages.remove(&key);
            }
        }
    }
}

impl ContributionPage {
    /// Notes that the contributions on a cell are about to change.
    fn touch(&mut self, local: LocalIndex, empty_cells_closed: bool) {
        if !self.unwritten.get(local) {
            self.unwritten.set(local, true);
            let state = self.state(local, empty_cells_closed);
            if state.inside {
                self.before.insert(local, state);
            }
        }
    }

    fn state(&self, local: LocalIndex, empty_cells_closed: bool) -> CellState {
        let counts = self.counts[local.index()];
        if counts.covers == 0 {
            return CellState::OUTSIDE;
        }
        let mut properties = CellProperties::merge(self.sources(local));
        properties.solid |= empty_cells_closed && counts.tiles == 0;
        CellState::new(properties)
    }

    fn sources(&self, local: LocalIndex) -> impl Iterator<Item = LayeredProperties> + Clone {
        let walls = self.walls.iter().filter(move |walls| walls.counts[local.index()] != 0);
        let details = self.details.get(&local).into_iter().flatten().copied();
        details.chain(walls.map(|walls| CellProperties::WALL.at_height(walls.height)))
    }

    fn count_wall(&mut self, operation: Operation, local: LocalIndex, height: f32) {
        let index =
            self.walls.iter().position(|walls| walls.height == height).unwrap_or_else(|| {
                self.walls.push(WallCounts { height, counts: vec![0; AREA].into(), total: 0 });
                self.walls.len() - 1
            });
        let WallCounts { counts, total, .. } = &mut self.walls[index];
        counts[local.index()] = counts[local.index()].wrapping_add_signed(operation as i32);
        *total = total.wrapping_add_signed(operation as i64);
        if *total == 0 {
            self.walls.swap_remove(index);
        }
    }
}
