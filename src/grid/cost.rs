//! Costs as integers, so that sums are exact and results repeat.

use std::num::NonZeroU32;

use super::error::GridError;

/// The length of a straight step. 8119 / 5741 is √2 to eight digits.
pub(crate) const STRAIGHT: u64 = 5741;
/// The length of a diagonal step.
pub(crate) const DIAGONAL: u64 = 8119;

/// A sum of step lengths times cell costs. The most expensive path on the largest grid is under 2⁶².
pub(crate) type PathCost = u64;

/// The cost of a straight step into a cell of cost 1.
const UNIT_COST: f64 = (STRAIGHT * CellCost::ONE.0.get() as u64) as f64;

/// A cost in the units that games see.
pub(crate) fn path_cost_to_f32(cost: PathCost) -> f32 {
    (cost as f64 / UNIT_COST) as f32
}

/// Converts a cost that a game gave, which must not be negative. Three decimals are kept.
pub(super) fn path_cost_of(cost: f32) -> PathCost {
    (f64::from(cost) * 1000.0).round() as u64 * STRAIGHT
}

/// The least cost that is over a budget. A route's own cost, rounded to `f32`, is within it.
pub(crate) fn path_cost_over(budget: f32) -> PathCost {
    ((f64::from(budget) * UNIT_COST * (1.0 + f64::from(f32::EPSILON))) as PathCost)
        .saturating_add(1)
}

/// The greatest common divisor.
pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The cost of entering a cell, in thousandths. Never zero, so an `Option` of one takes no more room.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CellCost(NonZeroU32);

impl CellCost {
    pub(crate) const ONE: Self = Self(NonZeroU32::new(1000).unwrap());
    pub(super) const MIN: Self = Self(NonZeroU32::new(10).unwrap());
    pub(crate) const MAX: Self = Self(NonZeroU32::new(10_000_000).unwrap());

    pub(crate) fn new(cost: f32) -> Result<Self, GridError> {
        let is_in_range = (Self::MIN.to_f32()..=Self::MAX.to_f32()).contains(&cost);
        match NonZeroU32::new((f64::from(cost) * 1000.0).round() as u32) {
            Some(thousandths) if is_in_range => Ok(Self(thousandths)),
            _ => Err(GridError::InvalidCost { cost }),
        }
    }

    #[inline]
    pub(crate) fn thousandths(self) -> u32 {
        self.0.get()
    }

    /// The inverse of [`Self::thousandths`].
    #[inline]
    pub(crate) fn from_thousandths(thousandths: u32) -> Self {
        NonZeroU32::new(thousandths).map_or(Self::MIN, Self)
    }

    /// This cost times a factor, to the nearest thousandth and within the range of costs.
    pub(crate) fn scaled(self, factor: Self) -> Self {
        let product = (factor.times(self.thousandths().into()) + 500) / 1000;
        Self::from_thousandths(product.min(Self::MAX.thousandths().into()) as u32).max(Self::MIN)
    }

    /// This cost with some thousandths more, up to the greatest cost.
    pub(crate) fn plus(self, thousandths: u32) -> Self {
        Self(self.0.saturating_add(thousandths)).min(Self::MAX)
    }

    pub(crate) fn to_f32(self) -> f32 {
        self.0.get() as f32 / 1000.0
    }

    /// The cost of covering `length` at this cost.
    #[inline]
    pub(crate) fn times(self, length: u64) -> PathCost {
        u64::from(self.0.get()) * length
    }
}

/// The cheapest and the most expensive of a set of cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CostRange {
    pub(crate) cheapest: CellCost,
    pub(crate) most_expensive: CellCost,
}

impl CostRange {
    pub(crate) const EMPTY: Self = Self { cheapest: CellCost::MAX, most_expensive: CellCost::MIN };

    pub(crate) fn of(cost: CellCost) -> Self {
        Self { cheapest: cost, most_expensive: cost }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            cheapest: self.cheapest.min(other.cheapest),
            most_expensive: self.most_expensive.max(other.most_expensive),
        }
    }

    pub(crate) fn is_uniform(self) -> bool {
        self.cheapest >= self.most_expensive
    }
}
