//! What each source says about each cell, and the cell that follows from all of it.

use bevy::log::info_span;
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::{CellCost, LayeredCost};
use crate::grid::storage::cell_state::CellState;
use crate::grid::storage::page::{AREA, Bits, LocalIndex, PageKey};
use crate::grid::storage::store::Store;
use crate::grid::terrain::NavTerrain;

/// What one source says about one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Claim {
    /// The cell is part of a map.
    pub(crate) covers: bool,
    /// A tile stands on it.
    pub(crate) tile: bool,
    pub(crate) solid: bool,
    pub(crate) cost: Option<LayeredCost>,
    pub(crate) terrain: NavTerrain,
}

/// Whether a claim is being made or withdrawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stake {
    Add = 1,
    Remove = -1,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    covers: u32,
    tiles: u32,
    solids: u32,
}

type Detail = (Option<LayeredCost>, NavTerrain);

struct ClaimPage {
    counts: Box<[Counts]>,
    /// The claims that state a cost or terrain.
    details: HashMap<LocalIndex, SmallVec<[Detail; 1]>>,
    /// The sum of all counts, so that an unused page can go.
    total: u64,
    unwritten: Bits,
    /// What the claims on those cells came to before, unless that was outside the map.
    before: HashMap<LocalIndex, CellState>,
    is_listed: bool,
}

/// Counts claims, so that removing one of two colliders leaves a cell blocked.
#[derive(Default)]
pub(crate) struct Claims {
    pages: HashMap<PageKey, ClaimPage>,
    /// The pages with cells that the grid has yet to hear of.
    unwritten: Vec<PageKey>,
    empty_cells_closed: bool,
}

impl Claims {
    pub(crate) fn stake(&mut self, stake: Stake, coord: LatticeCoord, claim: Claim) {
        let (key, local) = (PageKey::of(coord), LocalIndex::of(coord.xy));
        let page = self.pages.entry(key).or_insert_with(|| ClaimPage {
            counts: vec![Counts::default(); AREA].into(),
            details: HashMap::new(),
            total: 0,
            unwritten: Bits::EMPTY,
            before: HashMap::new(),
            is_listed: false,
        });
        page.touch(local, self.empty_cells_closed);
        let Counts { covers, tiles, solids } = &mut page.counts[local.index()];
        for (count, applies) in [(covers, claim.covers), (tiles, claim.tile), (solids, claim.solid)]
        {
            let change = stake as i32 * i32::from(applies);
            *count = count.wrapping_add_signed(change);
            page.total = page.total.wrapping_add_signed(change.into());
        }
        let detail = (claim.cost, claim.terrain);
        if detail != (None, NavTerrain::NONE) {
            let stated = page.details.entry(local).or_default();
            if stake == Stake::Add {
                stated.push(detail);
            } else if let Some(index) = stated.iter().position(|&other| other == detail) {
                stated.swap_remove(index);
            }
        }
        if !std::mem::replace(&mut page.is_listed, true) {
            self.unwritten.push(key);
        }
    }

    /// Sets whether a cell without a tile is blocked.
    pub(crate) fn set_empty_cells_closed(&mut self, closed: bool) {
        if std::mem::replace(&mut self.empty_cells_closed, closed) != closed {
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

    pub(crate) fn has_news(&self) -> bool {
        !self.unwritten.is_empty()
    }

    /// Writes the cells whose claims have changed.
    pub(crate) fn write_to(&mut self, grid: &mut Grid) {
        let _span = info_span!("write_cells").entered();
        let mut editor = grid.edit();
        for key in self.unwritten.drain(..) {
            let Some(page) = self.pages.get_mut(&key) else { continue };
            for local in std::mem::replace(&mut page.unwritten, Bits::EMPTY).local_indices() {
                let before = page.before.get(&local).copied();
                let (coord, after) = (key.coord(local), page.state(local, self.empty_cells_closed));
                editor.set(
                    coord,
                    before.map_or(after, |before| editor.base(coord).updated(before, after)),
                );
            }
            (page.is_listed, page.before) = (false, HashMap::new());
            if page.total == 0 {
                self.pages.remove(&key);
            }
        }
    }
}

impl ClaimPage {
    /// Notes that the claims on a cell are about to change.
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
        let stated = self.details.get(&local).into_iter().flatten();
        let terrain = stated.clone().fold(NavTerrain::NONE, |all, detail| all | detail.1);
        CellState {
            inside: true,
            open: counts.solids == 0 && !(empty_cells_closed && counts.tiles == 0),
            cost: LayeredCost::top(stated.filter_map(|detail| detail.0)).unwrap_or(CellCost::ONE),
            terrain,
            ..CellState::OUTSIDE
        }
    }
}
