//! The cells at which one search must stop and look: its goals, and the cells round its own walls.
//!
//! The pages' tables know nothing of a request. These bits lie over them, so that JPS can jump to any
//! number of goals, and the tables still serve wherever no blocked cell is near.

use bevy::math::IRect;

use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::storage::page::{LocalIndex, SIDE, split_by_page};
use crate::grid::storage::store::{Node, Store, VOID};

/// One bit for each cell of a page, by straight direction and then by row or column, as in the jump table.
type Lines = [[u64; SIDE]; 4];

pub(super) struct StopCells {
    /// By slot, an index into `pages`. Every page without a stop shares the first.
    page_of_slot: Vec<u16>,
    pages: Vec<Lines>,
    /// The words written so far, as a measure of work.
    pub(super) words_written: u64,
}

impl StopCells {
    pub(super) fn new(store: &Store) -> Self {
        let mut pages = Vec::with_capacity(2);
        pages.push([[0; SIDE]; 4]);
        Self { page_of_slot: vec![0; store.slots().len()], pages, words_written: 0 }
    }

    /// Adds a rectangle of cells, whose corners are both inside it.
    pub(super) fn add(&mut self, store: &Store, area: IRect, floor: i32) {
        for (key, part) in split_by_page(area, floor) {
            let slot = store.slot_of(key);
            if slot == VOID {
                continue;
            }
            if self.page_of_slot[slot] == 0 {
                self.page_of_slot[slot] = self.pages.len() as u16;
                self.pages.push([[0; SIDE]; 4]);
                self.words_written += SIDE as u64;
            }
            let page = &mut self.pages[usize::from(self.page_of_slot[slot])];
            for direction in Directions::STRAIGHT {
                let (first_line, one_end) = LocalIndex::of(part.min).along(direction);
                let (last_line, other_end) = LocalIndex::of(part.max).along(direction);
                let run =
                    u64::MAX >> (SIDE - 1 - one_end.abs_diff(other_end)) << one_end.min(other_end);
                for line in &mut page[direction.index()][first_line..=last_line] {
                    *line |= run;
                }
                self.words_written += (last_line - first_line) as u64 + 4;
            }
        }
    }

    /// The stops along one row or column of a page. Bits run in the direction of travel.
    #[inline(always)]
    pub(super) fn line(&self, slot: usize, direction: Direction, line: usize) -> u64 {
        self.pages[usize::from(self.page_of_slot[slot])][direction.index() % 4][line % SIDE]
    }

    #[inline(always)]
    pub(super) fn contains(&self, node: Node) -> bool {
        let local = node.local();
        self.line(node.slot(), Direction::from_index(0), local.y()) >> local.x() & 1 != 0
    }
}
