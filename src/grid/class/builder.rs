//! Derives a class's grid from the map, or brings it up to date after edits, a page at a time.

use std::collections::BTreeMap;

use bevy::math::IRect;
use bevy::utils::default;

use super::cells::ClassCells;
use super::class_grid::ClassGrid;
use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};
use crate::grid::agent::body::Footprint;
use crate::grid::derived::regions::label_in_advance;
use crate::grid::layers::changes::LayerChange;
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::grid::storage::page::{LocalIndex, cells_in, split_by_page};
use crate::grid::storage::page_diff::compare_pages;
use crate::grid::storage::store::{Node, Slot, VOID};

// Work is counted in the unit of a search. It must follow from the cells alone, and not from
// the labels that some other thread happens to have computed, or deterministic mode would not be.

/// Cells that are read and compared in one unit.
const CELLS_READ_A_UNIT: u64 = 3;
/// Rows of a footprint that are merged into one cell in one unit.
const MERGES_A_UNIT: u64 = 64;
/// Units for each cell of a part that has changed, whose tables are then derived again.
const UNITS_A_WRITTEN_CELL: u64 = 1;
/// Units to compare a page with the map's, and to label its regions.
const UNITS_TO_LABEL: u64 = 600;
/// Units to join the regions of one page to those of its neighbours.
const UNITS_TO_JOIN: u64 = 12;

/// A [`ClassGrid`] in the making. For the default class, all that is left to do is to label the regions.
pub(crate) struct ClassGridBuilder {
    class: AgentClass,
    map: Grid,
    grid: Grid,
    /// By slot, the cells that may differ from what `grid` has.
    to_derive: BTreeMap<usize, IRect>,
    /// The slots whose pages may have changed.
    to_label: Vec<usize>,
    is_done: bool,
}

impl ClassGridBuilder {
    /// `previous` is the same class's grid for any other snapshot. Only what differs from that is derived.
    pub(crate) fn new(class: ClassRef, map: &Grid, previous: Option<&ClassGrid>) -> Self {
        let map = map.cells_only();
        let previous = previous.filter(|previous| previous.can_catch_up_with(&map));
        let is_new = |&(slot, _): &(usize, &Slot)| {
            previous.is_none_or(|previous| !previous.basis.shares_page(&map.store, slot))
        };
        let mut to_label: Vec<_> =
            map.store.loaded().filter(is_new).map(|(slot, _)| slot).collect();
        let mut grid = map.clone();
        grid.layers = default();
        let mut to_derive = BTreeMap::new();
        match previous {
            _ if class.is_default() => {}
            Some(previous) => {
                grid = previous.grid.clone();
                grid.replace_portals(map.portals.clone());
                to_derive = affected_by_edits(class, previous, &map);
                to_label.extend(to_derive.keys());
                to_label.sort_unstable();
                to_label.dedup();
            }
            None => {
                let may_differ = |(_, slot): &(usize, &Slot)| {
                    class.footprint != Footprint::Cell
                        || class.profile.is_some_and(|profile| profile.may_affect(&map, slot))
                };
                let pages = map.store.loaded().filter(may_differ);
                to_derive.extend(pages.map(|(number, slot)| (number, slot.key.area())));
            }
        }
        Self { class: class.to_owned(), map, grid, to_derive, to_label, is_done: false }
    }

    pub(crate) fn class(&self) -> ClassRef<'_> {
        self.class.as_ref()
    }

    pub(crate) fn is_done(&self) -> bool {
        self.is_done
    }

    /// Does one page's worth, and returns the work that it took.
    pub(crate) fn advance(&mut self) -> u64 {
        if let Some((slot, area)) = self.to_derive.pop_first() {
            self.derive(slot, area)
        } else if let Some(slot) = self.to_label.pop() {
            self.grid.share_page_if_equal(&self.map, slot);
            label_in_advance(&self.grid.store.slots()[slot].page, self.grid.lattice());
            UNITS_TO_LABEL
        } else {
            // A class with the map's own cells uses the map's own regions.
            if self.equals_map() { &self.map } else { &self.grid }.regions();
            self.is_done = true;
            UNITS_TO_JOIN * self.grid.store.page_count() as u64
        }
    }

    /// Does all that is left.
    pub(crate) fn finish(mut self) -> ClassGrid {
        while !self.is_done {
            self.advance();
        }
        let slots = self.grid.store.slots();
        let pages = slots.iter().zip(self.map.store.slots());
        let own_slots =
            if self.grid.store.is_same(&self.map.store) { 0 } else { size_of_val(slots) };
        let page_bytes =
            own_slots + pages.map(|(own, map)| own.page.bytes_beyond(&map.page)).sum::<usize>();
        let equals_map = self.equals_map();
        ClassGrid {
            class: self.class,
            grid: self.grid,
            basis: self.map.store,
            layers: self.map.layers,
            page_bytes,
            equals_map,
        }
    }

    fn equals_map(&self) -> bool {
        self.map.store.loaded().all(|(slot, _)| self.grid.store.shares_page(&self.map.store, slot))
    }

    fn derive(&mut self, slot: usize, area: IRect) -> u64 {
        let class = self.class.as_ref();
        let Slot { page, key, .. } = &self.map.store.slots()[slot];
        let cells = ClassCells::new(&self.map, class, area, key.0.floor);
        let mut batch = self.grid.batch();
        let mut has_changed = false;
        for local in cells_in(area).map(LocalIndex::of) {
            let state = cells.apply(key.coord(local).xy, page.passage(local));
            has_changed |= batch.set_passage(Node::new(slot, local), state);
        }

        let (low, high) = class.footprint.span();
        let written = (area.size() + 1).element_product() as u64;
        let read = (area.size() + 1 + high - low).element_product() as u64;
        // Each direction of a fence takes a pass of its own.
        let passes = if self.map.has_fences() { 4 } else { 1 };
        let merges = written * (high - low) as u64;
        passes * (read / CELLS_READ_A_UNIT + merges / MERGES_A_UNIT)
            + u64::from(has_changed) * written * UNITS_A_WRITTEN_CELL
    }
}

/// By slot, the cells of a class that the edits since `previous` can have changed.
fn affected_by_edits(class: ClassRef, previous: &ClassGrid, map: &Grid) -> BTreeMap<usize, IRect> {
    let mut affected = BTreeMap::new();
    let edited =
        compare_pages(&previous.basis, &map.store).map(|(key, changes)| (key, changes.any));
    let layers =
        class.layers().iter().flat_map(|&id| LayerChange::since(&previous.layers, map, id));
    for (key, cells) in edited.chain(layers.map(|change| (change.key, change.cells()))) {
        let Some(dirty) = DirtyRect::around(key, &cells) else { continue };
        for (key, part) in split_by_page(dirty.area.inflate(class.footprint.reach()), dirty.floor) {
            let slot = map.store.slot_of(key);
            if slot != VOID {
                let area: &mut IRect = affected.entry(slot).or_insert(part);
                *area = area.union(part);
            }
        }
    }
    affected
}

#[cfg(test)]
mod tests;
