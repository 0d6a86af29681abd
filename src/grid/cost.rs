//! Costs as integers, so that sums are exact and results repeat.

use super::error::GridError;

/// The length of a straight step. 8119 / 5741 is √2 to eight digits.
pub(crate) const STRAIGHT: u64 = 5741;
/// The length of a diagonal step.
pub(crate) const DIAGONAL: u64 = 8119;

/// A sum of step lengths times cell costs. The dearest path on the largest grid is under 2⁶².
pub(crate) type Price = u64;

/// The price of a straight step into a cell of cost 1.
const UNIT_PRICE: f64 = (STRAIGHT * CellCost::ONE.0 as u64) as f64;

/// A price in the units that games see.
pub(crate) fn price_to_f32(price: Price) -> f32 {
    (price as f64 / UNIT_PRICE) as f32
}

/// A cost that is not negative, as a price to three decimals.
pub(crate) fn price_of(cost: f32) -> Price {
    (f64::from(cost) * 1000.0).round() as u64 * STRAIGHT
}

/// The least price that is over a budget. A route's own cost, rounded to `f32`, is within it.
pub(crate) fn price_over(budget: f32) -> Price {
    ((f64::from(budget) * UNIT_PRICE * (1.0 + f64::from(f32::EPSILON))) as Price).saturating_add(1)
}

/// The cost of entering a cell, in thousandths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CellCost(u32);

impl CellCost {
    pub(crate) const ONE: Self = Self(1000);
    pub(crate) const MIN: Self = Self(10);
    pub(crate) const MAX: Self = Self(10_000_000);

    pub(crate) fn new(cost: f32) -> Result<Self, GridError> {
        if (Self::MIN.to_f32()..=Self::MAX.to_f32()).contains(&cost) {
            Ok(Self((f64::from(cost) * 1000.0).round() as u32))
        } else {
            Err(GridError::InvalidCost { cost })
        }
    }

    pub(crate) fn to_f32(self) -> f32 {
        self.0 as f32 / 1000.0
    }

    /// The price of covering `length` at this cost.
    #[inline]
    pub(crate) fn times(self, length: u64) -> Price {
        u64::from(self.0) * length
    }
}

/// The cheapest and the dearest of a set of cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CostRange {
    pub(crate) cheapest: CellCost,
    pub(crate) dearest: CellCost,
}

impl CostRange {
    pub(crate) const EMPTY: Self = Self { cheapest: CellCost::MAX, dearest: CellCost::MIN };

    pub(crate) fn of(cost: CellCost) -> Self {
        Self { cheapest: cost, dearest: cost }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            cheapest: self.cheapest.min(other.cheapest),
            dearest: self.dearest.max(other.dearest),
        }
    }

    pub(crate) fn is_uniform(self) -> bool {
        self.cheapest >= self.dearest
    }
}

/// A cost, and the height of the layer that states it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct LayeredCost {
    pub(crate) height: f32,
    pub(crate) cost: CellCost,
}

impl LayeredCost {
    /// The cost of the highest layer, and on a tie the dearest.
    pub(crate) fn top(stated: impl Iterator<Item = Self>) -> Option<CellCost> {
        stated
            .max_by(|a, b| a.height.total_cmp(&b.height).then(a.cost.cmp(&b.cost)))
            .map(|top| top.cost)
    }
}
