//! The unit in which cluster tables count costs, so that they fit 32 bits.

use crate::grid::Grid;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::direction::Direction;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::cost::{CellCost, DIAGONAL, PathCost, STRAIGHT, gcd};
use crate::grid::index::support::area::Area;
use crate::grid::index::support::lanes::{Cost, FAR};
use crate::grid::index::support::sliced::Meter;

/// The highest cost of a cell, in units. A diagonal step into it is still below [`FAR`].
const MAX_CELL_COST: u32 = 60_000;

/// A step costs its cell's cost over `cost_divisor`, times its length over `length_divisor`. Both divide exactly.
#[derive(Clone, Copy)]
pub(super) struct Units {
    cost_divisor: u32,
    length_divisor: u64,
    /// Of a straight step, and of a diagonal one.
    lengths: [Cost; 2],
    /// What a straight step into a cell of the mean cost takes.
    pub(super) mean_step: Cost,
}

impl Units {
    /// `None` if the map's costs have so many digits that ordinary trips would reach [`FAR`].
    pub(super) async fn of(grid: &Grid, area: &Area, meter: &Meter) -> Option<Self> {
        let mut cost_divisor = 0;
        let mut total = 0;
        for (slot, _) in grid.store.loaded() {
            let mut last = None;
            for cost in grid.store.open_nodes(slot).map(|node| grid.store.cost(node)) {
                total += cost.times(1);
                if last.replace(cost) != Some(cost) {
                    cost_divisor = gcd(cost.times(1), cost_divisor);
                }
            }
            meter.spend(15_000).await;
        }
        let has_one_length =
            matches!(grid.lattice(), Lattice::Hex | Lattice::Square(Diagonals::Never));
        let length_divisor = if has_one_length { STRAIGHT } else { 1 };
        let lengths = if has_one_length { [1, 1] } else { [STRAIGHT as Cost, DIAGONAL as Cost] };
        let mean_step =
            total.checked_div(grid.open_cells as u64 * cost_divisor)? * u64::from(lengths[0]);
        let units = Self {
            cost_divisor: cost_divisor as u32,
            length_divisor,
            lengths,
            mean_step: mean_step as Cost,
        };
        units.cell_cost(grid.cost_range.most_expensive)?;
        (mean_step * (area.size.element_sum() as u64) < u64::from(FAR)).then_some(units)
    }

    /// `None` if the cost is no whole number of units, or too many.
    #[inline]
    pub(super) fn cell_cost(&self, cost: CellCost) -> Option<u16> {
        let units = cost.thousandths() / self.cost_divisor;
        let fits = units * self.cost_divisor == cost.thousandths() && units <= MAX_CELL_COST;
        fits.then_some(units as u16)
    }

    #[inline(always)]
    pub(super) fn step(&self, direction: Direction, cell_cost: u16) -> Cost {
        self.lengths[usize::from(direction.is_diagonal())] * Cost::from(cell_cost)
    }

    /// A cost of the grid, rounded down.
    #[inline]
    pub(super) fn convert(&self, cost: PathCost) -> Cost {
        (cost / (u64::from(self.cost_divisor) * self.length_divisor)).min(FAR.into()) as Cost
    }
}
