//! Cell landmarks (ALT): each cell's distance from a few landmarks, which bounds the distance between
//! any two cells by the triangle inequality. It follows Goldberg and Harrelson, "Computing the Shortest
//! Path: A* Search Meets Graph Theory" (2005). The bounds hold until a cell opens or becomes cheaper.
//!
//! Paying for the cell entered makes distances depend on direction. So half of each cell's cost is
//! set aside as a potential, which a path pays only at its two ends, and distances are taken over
//! what is left of each step in its cheaper direction. One table then serves both ways.

use bevy::math::{IVec4, Vec4};

use crate::grid::cost::{CellCost, CostRange, PathCost, STRAIGHT};
use crate::grid::storage::page::{AREA, Bits};
use crate::grid::storage::portal_links::Portals;
use crate::grid::storage::store::{Node, Store};

/// The most columns. A cell's row is then one cache line.
const MAX_COLUMNS: usize = 16;
/// The cells along a side of a block, and the blocks along a side of a page.
const BLOCK: usize = 8;
/// Caps the table for each cell of the map. A full row takes 64 bytes, and the rest is for unused rows.
const MAX_BYTES_A_CELL: usize = 78;
/// A map with fewer cells may take as much memory as one with this many.
const SMALL_MAP: usize = 1024;
/// Distances stop here, so that no difference overflows.
const FARTHEST: i32 = 1 << 30;

/// A table with a row for each open cell, and a column for each landmark of the cell's region.
#[derive(Debug, Clone)]
pub(crate) struct Landmarks {
    /// The cells as they were measured.
    basis: Store,
    /// For each block of each page, the table row of its lowest corner. Blocks keep nearby cells in one
    /// page of memory. Only the lines from a block's first open cell to its last have rows, so this may
    /// wrap below zero.
    first_rows: Vec<u32>,
    entries: Vec<i32>,
    /// Entries skipped so that rows start on cache lines.
    padding: usize,
    columns: usize,
    /// Whether the first column is the potential, which a map of one cost does not need.
    has_potential: bool,
    /// Entries count in this many halves of a cost.
    unit: PathCost,
    /// The units that rounding may have added to a bound.
    slack: i32,
}

impl Landmarks {
    /// A table with as many columns as fit in `memory` bytes, or `None` if four do not. It has no entries until
    /// it has been [cleared](Self::clear_more).
    pub(crate) fn empty(
        store: &Store,
        portals: &Portals,
        costs: CostRange,
        memory: usize,
    ) -> Option<Self> {
        let mut rows = 0u32;
        let mut first_row = |open: &Bits, block: usize| {
            let x = block % BLOCK * BLOCK;
            let y = block / BLOCK * BLOCK;
            let lines = (0..BLOCK).fold(0u8, |lines, line| {
                lines | u8::from((open.0[y + line] >> x) as u8 != 0) << line
            });
            // `lines` has a bit for each line of the block that holds an open cell.
            let first = rows.wrapping_sub(lines.trailing_zeros() * BLOCK as u32);
            rows += (u8::BITS - lines.leading_zeros()).saturating_sub(lines.trailing_zeros())
                * BLOCK as u32;
            first
        };
        let slots = store.slots();
        let blocks = slots
            .iter()
            .flat_map(|slot| (0..BLOCK * BLOCK).map(move |block| (&slot.page.open, block)));
        let first_rows = blocks.map(|(open, block)| first_row(open, block)).collect();
        // A thin map has many rows that are mostly padding.
        let cells: usize = slots.iter().map(|slot| slot.page.inside.count()).sum();
        let memory = memory.min(MAX_BYTES_A_CELL * cells.max(SMALL_MAP));
        let columns = [MAX_COLUMNS, 8, 4]
            .into_iter()
            .find(|columns| rows as usize <= memory / 4 / columns)?;
        // Room to align the first row, and to read a whole line at the last.
        let entries = Vec::<i32>::with_capacity(rows as usize * columns + 2 * MAX_COLUMNS);
        let padding = entries.as_ptr().align_offset(4 * MAX_COLUMNS) % MAX_COLUMNS;
        // A portal may cost less than the potential that it climbs.
        let has_potential = !costs.is_uniform() && portals.is_empty();
        Some(Self {
            basis: store.clone(),
            first_rows,
            entries,
            padding,
            columns,
            has_potential,
            unit: 1,
            slack: 0,
        })
    }

    /// Adds a page's worth of zero entries, since all at once would take several ticks' budgets. Returns whether
    /// the table has all of them.
    pub(crate) fn clear_more(&mut self) -> bool {
        let entries = &mut self.entries;
        entries.resize(entries.capacity().min(entries.len() + AREA * MAX_COLUMNS), 0);
        entries.len() == entries.capacity()
    }

    /// Twice the cost of a step in the graph that landmarks measure, which is the same both ways.
    #[inline]
    pub(crate) fn symmetric_cost(&self, a: CellCost, b: CellCost, length: u64) -> PathCost {
        2 * a.min(b).times(length)
            + u64::from(self.has_potential) * a.times(STRAIGHT).abs_diff(b.times(STRAIGHT))
    }

    pub(crate) fn landmark_count(&self) -> usize {
        self.columns - usize::from(self.has_potential)
    }

    /// Picks a unit that can count to `longest`. `divisor` divides every distance, and so is the unit if
    /// it is large enough.
    pub(crate) fn choose_unit(&mut self, divisor: PathCost, longest: PathCost) {
        self.unit = divisor.max(longest.div_ceil(FARTHEST as u64)).max(1);
        self.slack = if self.unit == divisor { 0 } else { 2 };
    }

    /// Writes a cell's distance from one landmark, and returns the cell's score as the next landmark.
    /// The score favours cells that are far from the nearest landmark and from all of them, which keeps
    /// landmarks to the map's rim.
    #[inline]
    pub(crate) fn record(&mut self, node: Node, landmark: usize, distance: PathCost) -> u64 {
        let start = self.row_start(node);
        let first = usize::from(self.has_potential);
        let unit = self.unit;
        let row = &mut self.entries[start..][..self.columns];
        let in_units = |cost: PathCost| (cost / unit).min(FARTHEST as u64) as i32;
        if self.has_potential && landmark == 0 {
            row[0] = in_units(self.basis.cost(node).times(STRAIGHT));
        }
        row[first + landmark] = in_units(distance);
        let known = row[first..=first + landmark].iter();
        let mut nearest = FARTHEST;
        let mut sum = 0;
        for &distance in known {
            nearest = nearest.min(distance);
            sum += i64::from(distance);
        }
        // The bits of floats that are not negative sort as the floats do.
        (f64::from(nearest) * sum as f64 * sum as f64 * sum as f64).to_bits()
    }

    #[inline(always)]
    fn row_start(&self, node: Node) -> usize {
        let x = node.local().x();
        let y = node.local().y();
        let block = (node.slot() * BLOCK + y / BLOCK) * BLOCK + x / BLOCK;
        let row = self.first_rows[block].wrapping_add((y % BLOCK * BLOCK + x % BLOCK) as u32);
        self.padding + row as usize * self.columns
    }

    #[inline]
    fn row(&self, node: Node) -> [i32; MAX_COLUMNS] {
        let row = &self.entries[self.row_start(node)..][..MAX_COLUMNS];
        std::array::from_fn(|column| row[column])
    }

    /// The bounds on the way to one open cell.
    #[inline]
    pub(crate) fn towards_one(&self, goal: Node) -> LandmarkBound {
        let row = self.row(goal);
        LandmarkBound { low: row, high: row }
    }

    /// The bounds on the way to the nearest of some open cells of one region. `goals` must not be empty.
    pub(crate) fn towards(&self, goals: impl Iterator<Item = Node>) -> LandmarkBound {
        let mut low = [FARTHEST; MAX_COLUMNS];
        let mut high = [0; MAX_COLUMNS];
        for row in goals.map(|goal| self.row(goal)) {
            low = std::array::from_fn(|column| low[column].min(row[column]));
            high = std::array::from_fn(|column| high[column].max(row[column]));
        }
        LandmarkBound { low, high }
    }

    /// A lower bound on the cost from a cell to the goals of `bound`.
    #[inline(always)]
    pub(crate) fn estimate(&self, bound: &LandmarkBound, node: Node) -> PathCost {
        let row = &self.entries[self.row_start(node)..][..MAX_COLUMNS];

        let mut widest = Vec4::ZERO.max(bound.gaps(row, 0));
        if self.columns > 4 {
            widest = widest.max(bound.gaps(row, 4));
        }
        if self.columns > 8 {
            widest = widest.max(bound.gaps(row, 8).max(bound.gaps(row, 12)));
        }
        let widest = widest.max_element() as i64;
        let potential = if self.has_potential { bound.low[0] - row[0] } else { 0 };
        // Past 2²⁴ a float may have rounded up.
        let units = widest - (widest >> 24) + i64::from(potential - self.slack);
        units.max(0) as u64 * self.unit / 2
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.entries[2 * MAX_COLUMNS..])
    }
}

/// The range of each column over a search's goals.
pub(crate) struct LandmarkBound {
    low: [i32; MAX_COLUMNS],
    high: [i32; MAX_COLUMNS],
}

impl LandmarkBound {
    /// How far four columns of a row lie outside their ranges. Floats, because every x86-64 can take
    /// their maxima four at a time.
    #[inline(always)]
    fn gaps(&self, row: &[i32], at: usize) -> Vec4 {
        let own = IVec4::from_slice(&row[at..]);
        let below = IVec4::from_slice(&self.low[at..]) - own;
        below.as_vec4().max((own - IVec4::from_slice(&self.high[at..])).as_vec4())
    }
}
