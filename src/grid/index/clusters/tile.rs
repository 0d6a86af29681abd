//! The cells of one leaf, and the flood that joins a start or an end to the leaf's border.

use bevy::math::{IRect, IVec2};

use super::partition::{ClusterId, Partition};
use super::units::Units;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::index::support::area::Area;
use crate::grid::index::support::lanes::{Cost, FAR};
use crate::grid::index::support::runs::{Run, Walk};
use crate::grid::storage::page::cells_in;
use crate::grid::storage::store::Store;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct TileCell {
    /// Zero if the cell is blocked, or does not touch the leaf.
    pub(super) cost: u16,
    /// The steps within the leaf that leave the cell.
    pub(super) exits: Directions,
    /// Those that enter it, taken backwards.
    entries: Directions,
}

/// The smallest box round the open cells that touch a leaf. The leaf's table follows from it alone.
#[derive(Default, PartialEq)]
pub(super) struct Tile {
    origin: IVec2,
    width: i32,
    pub(super) cells: Box<[TileCell]>,
}

impl Tile {
    /// `None` if a cost does not suit `units`.
    pub(super) fn read(
        store: &Store,
        area: &Area,
        partition: &Partition,
        units: &Units,
        leaf: ClusterId,
    ) -> Option<Self> {
        let quads = partition.clusters[usize::from(leaf)].quads;
        let around = IRect { min: quads.min, max: (quads.max + 1).min(area.size - 1) };
        let mut open = Vec::new();
        let mut bounds = IRect::EMPTY;
        area.for_each_cell(store, around, |xy, page, local| {
            if page.open.get(local)
                && let within = partition.steps_within(leaf, xy)
                && within != Directions::NONE
            {
                open.push((xy, page.costs[local.index()], page.moves[local.index()].and(within)));
                bounds = bounds.union_point(xy);
            }
        });
        if open.is_empty() {
            return Some(Self::default());
        }
        let cells = cells_in(bounds).map(|_| TileCell::default()).collect();
        let mut tile = Self { origin: bounds.min, width: bounds.width() + 1, cells };
        for (xy, cost, exits) in open {
            let index = tile.index(xy);
            tile.cells[index].cost = units.cell_cost(cost)?;
            tile.cells[index].exits = exits;
            for step in exits {
                let next = &mut tile.cells[tile.index(xy + step.offset())];
                next.entries = next.entries.with(step.opposite());
            }
        }
        Some(tile)
    }

    /// `xy` must be an open cell of the leaf.
    #[inline(always)]
    pub(super) fn index(&self, xy: IVec2) -> usize {
        let offset = xy - self.origin;
        (offset.y * self.width + offset.x) as usize
    }

    pub(super) fn position(&self, index: usize) -> IVec2 {
        self.origin + IVec2::new(index as i32 % self.width, index as i32 / self.width)
    }

    /// What a step in each direction adds to an index.
    #[inline(always)]
    pub(super) fn strides(&self) -> [isize; 8] {
        std::array::from_fn(|step| {
            let offset = Direction::from_index(step).offset();
            (offset.y * self.width + offset.x) as isize
        })
    }
}

/// Marks a cell that must not join the queue: it is there already, or is a border cell.
const HELD: u8 = 8;
/// Marks a source, which no step leads to.
const SOURCE: u8 = 16;
/// The length of the queue, which is a ring. A cell is in it at most once, and a tile has at most 65² cells.
const QUEUE: usize = 8192;

/// The queue that one flood after another uses.
pub(super) struct FloodQueue(Box<[u16; QUEUE]>);

impl Default for FloodQueue {
    fn default() -> Self {
        Self(Box::new([0; QUEUE]))
    }
}

/// The cheapest ways between some sources and every cell of a tile that pass through no border cell.
///
/// It is label-correcting: cells are taken first in, first out, and again if they get cheaper. On so few cells
/// that is quicker than any priority queue.
#[derive(Default)]
pub(super) struct TileFlood {
    costs: Vec<Cost>,
    /// The direction in which the flood reached each cell, with [`HELD`] and [`SOURCE`].
    marks: Vec<u8>,
}

impl TileFlood {
    /// Floods away from `sources` or, if `BACKWARDS`, against the direction of travel. Returns its expansions.
    pub(super) fn run<const BACKWARDS: bool>(
        &mut self,
        tile: &Tile,
        units: &Units,
        borders: impl Iterator<Item = IVec2>,
        sources: impl Iterator<Item = IVec2>,
        queue: &mut FloodQueue,
    ) -> usize {
        let cells = &tile.cells[..];
        self.costs.clear();
        self.costs.resize(cells.len(), FAR);
        self.marks.clear();
        self.marks.resize(cells.len(), 0);
        let costs = &mut self.costs[..cells.len()];
        let marks = &mut self.marks[..cells.len()];
        let queue = &mut *queue.0;
        let strides = tile.strides();
        let steps_from = |cell: TileCell| if BACKWARDS { cell.entries } else { cell.exits };

        borders.for_each(|xy| marks[tile.index(xy)] = HELD);
        let mut end = 0;
        for index in sources.map(|xy| tile.index(xy)) {
            queue[end % QUEUE] = index as u16;
            end += usize::from(marks[index] & HELD == 0);
            costs[index] = 0;
            marks[index] = HELD | SOURCE;
        }
        let mut next = 0;
        while next < end {
            let index = usize::from(queue[next % QUEUE]);
            next += 1;
            marks[index] &= !HELD;
            let here = cells[index];
            let cost = costs[index];
            let mut steps = steps_from(here);
            if marks[index] & SOURCE == 0 {
                let arrival = usize::from(marks[index] & 7);
                let parent = cells[index.wrapping_add_signed(-strides[arrival])];
                steps = steps.and(ONWARD[arrival][usize::from(steps_from(parent).0 & 0x0f)]);
            }
            for step in steps {
                let to = index.wrapping_add_signed(strides[step.index()]);
                let cost =
                    cost + units.step(step, if BACKWARDS { here.cost } else { cells[to].cost });
                // Written without branches, which would be mispredicted half of the time.
                let is_cheaper = cost < costs[to];
                let old = marks[to];
                costs[to] = costs[to].min(cost);
                marks[to] =
                    std::hint::select_unpredictable(is_cheaper, HELD | step.index() as u8, old);
                queue[end % QUEUE] = to as u16;
                end += usize::from(is_cheaper & (old & HELD == 0));
            }
        }
        end
    }

    #[inline(always)]
    pub(super) fn cost(&self, tile: &Tile, xy: IVec2) -> Cost {
        self.costs[tile.index(xy)]
    }

    /// Follows the flood from a cell back to its source, and adds each step in the direction of travel.
    pub(super) fn trace<const BACKWARDS: bool>(&self, tile: &Tile, xy: IVec2, walk: &mut Walk) {
        let strides = tile.strides();
        let mut index = tile.index(xy);
        while self.marks[index] & SOURCE == 0 {
            let step = Direction::from_index(self.marks[index].into());
            walk.push(Run { direction: if BACKWARDS { step.opposite() } else { step }, steps: 1 });
            index = index.wrapping_add_signed(-strides[step.index()]);
        }
    }
}

/// The steps worth taking after each arrival, by the straight steps of the cell before. Going back to that cell
/// is not, and nor is going where it has a straight step to: at any costs, that one step is cheaper than the two.
static ONWARD: [[Directions; 16]; 8] = {
    let mut table = [[Directions::NONE; 16]; 8];
    let mut entry = 0;
    while entry < 8 * 16 * 8 {
        let [arrival, straight, step] = [entry / 128, entry / 8 % 16, entry % 8];
        let both = Direction::from_index(arrival)
            .offset()
            .wrapping_add(Direction::from_index(step).offset());
        let is_needless = match (both.x, both.y) {
            (0, 0) => true,
            (1, 0) => straight & 1 != 0,
            (0, 1) => straight & 2 != 0,
            (-1, 0) => straight & 4 != 0,
            (0, -1) => straight & 8 != 0,
            _ => false,
        };
        if !is_needless {
            table[arrival][straight] = table[arrival][straight].with(Direction::from_index(step));
        }
        entry += 1;
    }
    table
};
