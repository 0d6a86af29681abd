//! The index: each cell's distance from a few landmarks, which bounds the distance between any two
//! cells by the triangle inequality (Goldberg and Harrelson, 2005).
//!
//! Paying for the cell entered makes distances depend on direction. So half of each cell's cost is
//! set aside as a potential, which a path pays only at its two ends, and distances are taken over
//! what is left of each step in its cheaper direction. One table then serves both ways.

use std::sync::Arc;

use bevy::math::{IVec4, Vec4};

use super::Grid;
use super::cell::Site;
use super::changes::compare_pages;
use super::cost::{CellCost, Price, STRAIGHT};
use super::page::{SIDE, Spot};
use super::portal::Portals;
use super::state::CellState;
use super::store::{Node, Store};

/// The most columns. A cell's row is then one cache line.
const MAX_COLUMNS: usize = 16;
/// Distances stop here, so that no difference overflows.
pub(crate) const FARTHEST: i32 = 1 << 30;

/// A table with a row for each open cell, and a column for each landmark of the cell's region.
#[derive(Debug, Clone)]
pub(crate) struct Landmarks {
    /// The cells as they were measured.
    basis: Store,
    portals: Arc<Portals>,
    /// For each row of each page, the table row of its cell at x = 0. Only the cells from its first
    /// open one to its last have rows, so this may wrap below zero.
    first_rows: Vec<u32>,
    entries: Vec<i32>,
    /// Entries skipped so that rows start on cache lines.
    padding: usize,
    columns: usize,
    /// Whether the first column is the potential, which a map of one cost does not need.
    has_potential: bool,
    /// Entries count in this many halves of a price.
    unit: Price,
    /// The units that rounding may have added to a bound.
    slack: i32,
}

impl Landmarks {
    /// A table of zeros, with as many columns as fit in `memory` bytes. `None` if four do not.
    pub(crate) fn empty(grid: &Grid, memory: usize) -> Option<Self> {
        let mut rows = 0u32;
        let words = grid.store.slots().iter().flat_map(|slot| slot.page.open.0);
        let first_rows = (words.map(|open| {
            let first = rows.wrapping_sub(open.trailing_zeros());
            rows += (u64::BITS - open.leading_zeros()).saturating_sub(open.trailing_zeros());
            first
        }))
        .collect();
        let columns = [MAX_COLUMNS, 8, 4]
            .into_iter()
            .find(|columns| rows as usize <= memory / 4 / columns)?;
        // Room to align the first row, and to read a whole line at the last.
        let entries = vec![0; rows as usize * columns + 2 * MAX_COLUMNS];
        let padding = entries.as_ptr().align_offset(4 * MAX_COLUMNS) % MAX_COLUMNS;
        // A portal may cost less than the potential that it climbs.
        let has_potential = !grid.cost_range.is_uniform() && grid.portals.is_empty();
        Some(Self {
            basis: grid.store.clone(),
            portals: grid.portals.clone(),
            first_rows,
            entries,
            padding,
            columns,
            has_potential,
            unit: 1,
            slack: 0,
        })
    }

    /// Twice the price of a step in the graph that landmarks measure, which is the same both ways.
    #[inline]
    pub(crate) fn symmetric_price(&self, a: CellCost, b: CellCost, length: u64) -> Price {
        2 * a.min(b).times(length)
            + u64::from(self.has_potential) * a.times(STRAIGHT).abs_diff(b.times(STRAIGHT))
    }

    pub(crate) fn landmark_count(&self) -> usize {
        self.columns - usize::from(self.has_potential)
    }

    /// Picks a unit that can count to `longest`. It is `divisor`, which divides every distance, if that will do.
    pub(crate) fn choose_unit(&mut self, divisor: Price, longest: Price) {
        self.unit = divisor.max(longest.div_ceil(FARTHEST as u64)).max(1);
        self.slack = if self.unit == divisor { 0 } else { 2 };
    }

    /// Writes a cell's distance from one landmark, and returns that from the nearest one so far.
    #[inline]
    pub(crate) fn record(&mut self, node: Node, landmark: usize, distance: Price) -> i32 {
        let (start, first, unit) =
            (self.row_start(node), usize::from(self.has_potential), self.unit);
        let row = &mut self.entries[start..][..self.columns];
        let in_units = |price: Price| (price / unit).min(FARTHEST as u64) as i32;
        if self.has_potential && landmark == 0 {
            row[0] = in_units(self.basis.cost(node).times(STRAIGHT));
        }
        row[first + landmark] = in_units(distance);
        row[first..=first + landmark].iter().copied().fold(FARTHEST, i32::min)
    }

    #[inline(always)]
    fn row_start(&self, node: Node) -> usize {
        let row = self.first_rows[node.index() / SIDE].wrapping_add(node.0 % SIDE as u32);
        self.padding + row as usize * self.columns
    }

    fn row(&self, node: Node) -> [i32; MAX_COLUMNS] {
        let row = &self.entries[self.row_start(node)..];
        std::array::from_fn(|column| row[column])
    }

    /// The bounds on the way to the nearest of some open cells of one region. There must be one.
    pub(crate) fn towards(&self, goals: impl Iterator<Item = Node>) -> Bound {
        let (mut low, mut high) = ([FARTHEST; MAX_COLUMNS], [0; MAX_COLUMNS]);
        for row in goals.map(|goal| self.row(goal)) {
            low = std::array::from_fn(|column| low[column].min(row[column]));
            high = std::array::from_fn(|column| high[column].max(row[column]));
        }
        Bound { low, high }
    }

    /// A lower bound on the price from a cell to the goals of `bound`.
    #[inline(always)]
    pub(crate) fn estimate(&self, bound: &Bound, node: Node) -> Price {
        let row = &self.entries[self.row_start(node)..][..MAX_COLUMNS];
        // Floats, because every x86-64 can take their maxima four at a time.
        let gaps = |at: usize| {
            let [own, low, high] =
                [row, &bound.low, &bound.high].map(|row| IVec4::from_slice(&row[at..]));
            (low - own).as_vec4().max((own - high).as_vec4())
        };
        let widest: Vec4 = match self.columns {
            MAX_COLUMNS => gaps(0).max(gaps(4)).max(gaps(8).max(gaps(12))),
            8 => gaps(0).max(gaps(4)),
            _ => gaps(0),
        };
        let widest = (widest.max_element() as i64).max(0);
        let potential = if self.has_potential { bound.low[0] - row[0] } else { 0 };
        // Past 2²⁴ a float may have rounded up.
        let units = widest - (widest >> 24) + i64::from(potential - self.slack);
        units.max(0) as u64 * self.unit / 2
    }

    /// How a cell that is now at `node` and in `state` compares with what was measured.
    fn drift(&self, site: Site, node: Node, state: CellState) -> Drift {
        let measured = self.basis.node(site);
        let before = self.basis.state(measured);
        Drift {
            better: (state.is_better_than(before) || (state.open && node != measured)).into(),
            worse: before.is_better_than(state).into(),
        }
    }
}

/// The range of each column over a search's goals.
pub(crate) struct Bound {
    low: [i32; MAX_COLUMNS],
    high: [i32; MAX_COLUMNS],
}

/// Counts the cells that differ from what was measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Drift {
    /// Open and cheaper, or newly open. Any of these makes the bounds unsafe.
    better: isize,
    /// Dearer or blocked, which leaves the bounds safe, but less sharp.
    worse: isize,
}

/// A table, and how far a grid has moved on from it.
#[derive(Debug, Clone)]
pub(crate) struct Index {
    table: Arc<Landmarks>,
    drift: Drift,
}

impl Index {
    /// `table` was measured on an earlier snapshot of `grid`, under the same step rule.
    pub(crate) fn new(table: Arc<Landmarks>, grid: &Grid) -> Self {
        let mut index = Self { table: table.clone(), drift: Drift::default() };
        index.drift.better += isize::from(grid.portals.has_any_not_in(&table.portals));
        for (key, changes) in compare_pages(&table.basis, &grid.store) {
            // A page that has been loaded into another slot has lost its rows.
            let has_moved = table.basis.slot_of(key) != grid.store.slot_of(key);
            let differs = |&spot: &Spot| has_moved || changes.any.get(spot);
            for site in Spot::all().filter(differs).map(|spot| key.site(spot)) {
                let node = grid.store.node(site);
                index.count(1, table.drift(site, node, grid.store.state(node)));
            }
        }
        index
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.table.entries[2 * MAX_COLUMNS..])
    }

    /// Takes note of an edit to one cell.
    pub(super) fn follow(&mut self, site: Site, node: Node, [old, new]: [CellState; 2]) {
        self.count(-1, self.table.drift(site, node, old));
        self.count(1, self.table.drift(site, node, new));
    }

    fn count(&mut self, sign: isize, cell: Drift) {
        self.drift.better += sign * cell.better;
        self.drift.worse += sign * cell.worse;
    }
}

impl Grid {
    /// Whether the index that speeds up searches has caught up with the last edit.
    ///
    /// Answers cost the same either way. The plugin builds the index in the background.
    pub fn is_settled(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.drift == Drift::default())
    }

    /// The table, if its bounds still hold.
    #[inline]
    pub(crate) fn landmarks(&self) -> Option<&Landmarks> {
        self.index.as_ref().filter(|index| index.drift.better == 0).map(|index| &*index.table)
    }
}
