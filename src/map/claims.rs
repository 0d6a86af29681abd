//! What each source says about each cell, and the cell that follows from all of it.

use bevy::log::info_span;
use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use crate::grid::Grid;
use crate::grid::cell::Site;
use crate::grid::cost::CellCost;
use crate::grid::edit::CellState;
use crate::grid::page::{AREA, Bits, PageKey, Spot};
use crate::grid::store::Store;

/// What one source says about one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Claim {
    /// The cell is part of a map.
    pub(crate) covers: bool,
    /// A tile stands on it.
    pub(crate) tile: bool,
    pub(crate) solid: bool,
    pub(crate) cost: Option<LayeredCost>,
}

/// A cost, and the height of the layer that states it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct LayeredCost {
    pub(crate) height: f32,
    pub(crate) cost: CellCost,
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

struct ClaimPage {
    counts: Box<[Counts]>,
    costs: HashMap<u16, SmallVec<[LayeredCost; 1]>>,
    /// The sum of all counts, so that an unused page can go.
    total: u64,
    unwritten: Bits,
    /// What the claims on those cells came to before, unless that was outside the map.
    before: HashMap<u16, CellState>,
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
    pub(crate) fn stake(&mut self, stake: Stake, site: Site, claim: Claim) {
        let (key, spot) = (PageKey::of(site), Spot::of(site.xy));
        let page = self.pages.entry(key).or_insert_with(|| ClaimPage {
            counts: vec![Counts::default(); AREA].into(),
            costs: HashMap::new(),
            total: 0,
            unwritten: Bits::EMPTY,
            before: HashMap::new(),
            is_listed: false,
        });
        page.touch(spot, self.empty_cells_closed);
        let Counts { covers, tiles, solids } = &mut page.counts[spot.index()];
        for (count, applies) in [(covers, claim.covers), (tiles, claim.tile), (solids, claim.solid)]
        {
            let change = stake as i32 * i32::from(applies);
            *count = count.wrapping_add_signed(change);
            page.total = page.total.wrapping_add_signed(change.into());
        }
        if let Some(cost) = claim.cost {
            let stated = page.costs.entry(spot.index() as u16).or_default();
            if stake == Stake::Add {
                stated.push(cost);
            } else if let Some(index) = stated.iter().position(|&other| other == cost) {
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
                Spot::all().for_each(|spot| page.touch(spot, !closed));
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
            for spot in std::mem::replace(&mut page.unwritten, Bits::EMPTY).spots() {
                let before = page.before.get(&(spot.index() as u16)).copied();
                let (site, after) = (key.site(spot), page.state(spot, self.empty_cells_closed));
                editor.set(
                    site,
                    before.map_or(after, |before| editor.base(site).updated(before, after)),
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
    fn touch(&mut self, spot: Spot, empty_cells_closed: bool) {
        if !self.unwritten.get(spot) {
            self.unwritten.set(spot, true);
            let state = self.state(spot, empty_cells_closed);
            if state.inside {
                self.before.insert(spot.index() as u16, state);
            }
        }
    }

    fn state(&self, spot: Spot, empty_cells_closed: bool) -> CellState {
        let counts = self.counts[spot.index()];
        if counts.covers == 0 {
            return CellState::OUTSIDE;
        }
        let stated = self.costs.get(&(spot.index() as u16)).into_iter().flatten();
        let top = stated.max_by(|a, b| a.height.total_cmp(&b.height).then(a.cost.cmp(&b.cost)));
        CellState {
            inside: true,
            open: counts.solids == 0 && !(empty_cells_closed && counts.tiles == 0),
            cost: top.map_or(CellCost::ONE, |top| top.cost),
        }
    }
}
