//! The directory of pages, which exist only where a map is loaded.

use std::sync::Arc;

use bevy::math::IVec2;
use bevy::platform::collections::HashMap;

use super::cell_state::CellState;
use super::page::{AREA, LocalIndex, Page, PageKey};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::CellCost;

/// A dense number for a cell of a loaded page, which indexes the arrays of a search.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub(crate) u32);

impl Node {
    #[inline]
    pub(crate) fn new(slot: usize, local: LocalIndex) -> Self {
        Self((slot * AREA + local.index()) as u32)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.index() / AREA
    }

    #[inline]
    pub(crate) fn local(self) -> LocalIndex {
        LocalIndex::from_index(self.index())
    }
}

/// The slot of the page that stands for everything outside the map, so that lookups cannot fail.
pub(crate) const VOID: usize = 0;

/// A page and its place among the others.
#[derive(Debug, Clone)]
pub(crate) struct Slot {
    pub(crate) page: Arc<Page>,
    pub(crate) key: PageKey,
    /// The slots of the 3 × 3 pages about this one, row by row.
    around: [u16; 9],
}

impl Slot {
    /// The slot of the page that is `pages` away, by at most one on each axis.
    #[inline]
    pub(crate) fn beside(&self, pages: IVec2) -> usize {
        self.around[around_index(pages)].into()
    }
}

#[inline]
fn around_index(pages: IVec2) -> usize {
    (pages.y * 3 + pages.x + 4) as usize
}

/// The slot of each loaded page, and the slots that are free.
#[derive(Debug, Clone, Default)]
struct PageTable {
    slots: HashMap<PageKey, u16>,
    vacant: Vec<u16>,
}

/// Every loaded page. A clone shares them all; the first edit after it copies the pages that it
/// touches and one pointer for each of the rest.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    slots: Arc<[Slot]>,
    page_table: Arc<PageTable>,
}

impl Default for Store {
    fn default() -> Self {
        let void = Slot {
            page: Arc::new(Page::void()),
            key: PageKey(LatticeCoord::default()),
            around: [0; 9],
        };
        Self { slots: Arc::new([void]), page_table: Arc::default() }
    }
}

impl Store {
    /// Twice the pages of the largest single map, which leaves room for sheared layouts.
    pub(crate) const MAX_PAGES: usize = 8192;

    /// All slots. Vacant ones hold the void page.
    #[inline]
    pub(crate) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The slots that hold a page, with their numbers.
    pub(crate) fn loaded(&self) -> impl Iterator<Item = (usize, &Slot)> {
        self.slots.iter().enumerate().filter(|(_, slot)| slot.beside(IVec2::ZERO) != VOID)
    }

    pub(crate) fn open_nodes(&self, slot: usize) -> impl Iterator<Item = Node> {
        self.slots[slot].page.open.local_indices().map(move |local| Node::new(slot, local))
    }

    pub(crate) fn page_count(&self) -> usize {
        self.page_table.slots.len()
    }

    /// One more than the highest [`Node`].
    pub(crate) fn node_count(&self) -> usize {
        self.slots.len() * AREA
    }

    /// Whether one is an unedited clone of the other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.slots, &other.slots)
    }

    /// Whether both have the same pages loaded in the same slots, whatever the cells on them.
    pub(crate) fn has_same_slots(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.page_table, &other.page_table)
    }

    /// Whether both have the very same page in a slot that both have.
    pub(crate) fn shares_page(&self, other: &Self, slot: usize) -> bool {
        Arc::ptr_eq(&self.slots[slot].page, &other.slots[slot].page)
    }

    pub(crate) fn set_page(&mut self, slot: usize, page: Arc<Page>) {
        Arc::make_mut(&mut self.slots)[slot].page = page;
    }

    #[inline]
    pub(crate) fn slot_of(&self, key: PageKey) -> usize {
        self.page_table.slots.get(&key).map_or(VOID, |&slot| slot.into())
    }

    #[inline]
    pub(crate) fn page_at(&self, key: PageKey) -> &Page {
        &self.slots[self.slot_of(key)].page
    }

    #[inline]
    pub(crate) fn node(&self, coord: LatticeCoord) -> Node {
        Node::new(self.slot_of(PageKey::of(coord)), LocalIndex::of(coord.xy))
    }

    #[inline]
    pub(crate) fn coord(&self, node: Node) -> LatticeCoord {
        self.slots[node.slot()].key.coord(node.local())
    }

    #[inline]
    pub(crate) fn page(&self, node: Node) -> &Page {
        &self.slots[node.slot()].page
    }

    /// The node `by` away, which must be at most a page's side on each axis.
    #[inline]
    pub(crate) fn offset(&self, node: Node, by: IVec2) -> Node {
        let xy = node.local().xy() + by;
        Node::new(self.slots[node.slot()].beside(xy >> 6), LocalIndex::of(xy))
    }

    #[inline]
    pub(crate) fn step(&self, node: Node, direction: Direction) -> Node {
        self.offset(node, direction.offset())
    }

    #[inline]
    pub(crate) fn is_inside(&self, node: Node) -> bool {
        self.page(node).inside.get(node.local())
    }

    #[inline]
    pub(crate) fn is_open(&self, node: Node) -> bool {
        self.page(node).open.get(node.local())
    }

    #[inline]
    pub(crate) fn cost(&self, node: Node) -> CellCost {
        self.page(node).costs[node.local().index()]
    }

    #[inline]
    pub(crate) fn moves(&self, node: Node) -> Directions {
        self.page(node).moves[node.local().index()]
    }

    #[inline]
    pub(crate) fn closed(&self, node: Node) -> Directions {
        self.page(node).closed(node.local())
    }

    #[inline]
    pub(crate) fn state(&self, node: Node) -> CellState {
        self.page(node).state(node.local())
    }

    /// The cell without the obstacles and fences that lie over it.
    pub(crate) fn base(&self, node: Node) -> CellState {
        let overlaid = self.page(node).overlaid.as_ref().and_then(|cells| cells.get(&node.local()));
        overlaid.map_or_else(|| self.state(node), |cell| cell.base)
    }

    /// The steps from a cell, and those into it taken backwards.
    pub(crate) fn moves_either_way(&self, node: Node) -> Directions {
        let into =
            Directions::ALL.only(|step| self.moves(self.step(node, step)).has(step.opposite()));
        self.moves(node).or(into)
    }

    /// The steps from a cell that would cross a closed edge, or pass the end of one.
    #[inline]
    pub(crate) fn fenced_off(&self, lattice: Lattice, node: Node) -> Directions {
        let own = self.closed(node);
        if lattice == Lattice::Hex {
            return own;
        }
        let mut closed = own;
        for first in Directions::STRAIGHT {
            let beyond = self.closed(self.step(node, first));
            for (side, diagonal) in first.turns() {
                if own.has(first) || beyond.has(side) {
                    closed = closed.with(diagonal);
                }
            }
        }
        closed
    }

    pub(crate) fn page_mut(&mut self, slot: usize) -> &mut Page {
        Arc::make_mut(&mut Arc::make_mut(&mut self.slots)[slot].page)
    }

    /// Adds an empty page, and returns its slot.
    pub(crate) fn load(&mut self, key: PageKey) -> usize {
        let page_table = Arc::make_mut(&mut self.page_table);
        if page_table.vacant.is_empty() {
            let old = self.slots.len();
            let void = &self.slots[VOID];
            let spare = old / 8 + 1;
            page_table.vacant.extend((old..old + spare).rev().map(|slot| slot as u16));
            self.slots =
                self.slots.iter().chain(std::iter::repeat_n(void, spare)).cloned().collect();
        }
        let slot = page_table.vacant.pop().unwrap_or_default();
        page_table.slots.insert(key, slot);
        let slots = Arc::make_mut(&mut self.slots);
        slots[usize::from(slot)].key = key;
        for pages in Directions::ALL.map(Direction::offset).chain([IVec2::ZERO]) {
            if let Some(&other) = page_table.slots.get(&key.shifted(pages)) {
                slots[usize::from(slot)].around[around_index(pages)] = other;
                slots[usize::from(other)].around[around_index(-pages)] = slot;
            }
        }
        slot.into()
    }

    pub(crate) fn unload(&mut self, slot: usize) {
        let slots = Arc::make_mut(&mut self.slots);
        let void = slots[VOID].clone();
        let gone = std::mem::replace(&mut slots[slot], void);
        for pages in Directions::ALL.map(Direction::offset) {
            slots[gone.beside(pages)].around[around_index(-pages)] = VOID as u16;
        }
        let page_table = Arc::make_mut(&mut self.page_table);
        page_table.slots.remove(&gone.key);
        page_table.vacant.push(slot as u16);
    }
}
