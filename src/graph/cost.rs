//! The numbers in which a graph's costs can be given.

use std::fmt::Debug;

/// A primitive integer up to 64 bits, or a float. No other type can implement it.
pub trait Cost: Copy + PartialOrd + Debug + Arithmetic {}

/// Unnameable outside the crate, which seals [`Cost`].
pub trait Arithmetic: Sized {
    #[doc(hidden)]
    const NOTHING: Self;

    /// `None` on overflow.
    #[doc(hidden)]
    fn plus(self, other: Self) -> Option<Self>;

    /// Saturates. `weight` is at least 1.
    #[doc(hidden)]
    fn weighted(self, weight: f32) -> Self;

    /// Sorts as the costs do, if they are not negative.
    #[doc(hidden)]
    fn rank(self) -> u64;

    /// Whether this is the greater by more than rounding could explain.
    #[doc(hidden)]
    fn exceeds(self, other: Self) -> bool;
}

macro_rules! integer_costs {
    ($($integer:ty),*) => {$(
        impl Cost for $integer {}

        impl Arithmetic for $integer {
            const NOTHING: Self = 0;

            #[inline]
            fn plus(self, other: Self) -> Option<Self> {
                self.checked_add(other)
            }

            #[inline]
            fn weighted(self, weight: f32) -> Self {
                self.saturating_add((self as f64 * (f64::from(weight) - 1.0)) as Self)
            }

            #[inline]
            fn rank(self) -> u64 {
                self as u64
            }

            #[inline]
            fn exceeds(self, other: Self) -> bool {
                self > other
            }
        }
    )*};
}

macro_rules! float_costs {
    ($($float:ty),*) => {$(
        impl Cost for $float {}

        impl Arithmetic for $float {
            const NOTHING: Self = 0.0;

            #[inline]
            fn plus(self, other: Self) -> Option<Self> {
                Some(self + other).filter(|sum| sum.is_finite())
            }

            #[inline]
            fn weighted(self, weight: f32) -> Self {
                (self * Self::from(weight)).min(Self::MAX)
            }

            #[inline]
            fn rank(self) -> u64 {
                // The sign of -0 would sort it last.
                self.abs().to_bits().into()
            }

            #[inline]
            fn exceeds(self, other: Self) -> bool {
                self > other * (1.0 + 16.0 * Self::EPSILON)
            }
        }
    )*};
}

integer_costs!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
float_costs!(f32, f64);

/// False for a negative cost and for NaN.
#[inline]
pub(super) fn is_valid<C: Cost>(cost: C) -> bool {
    cost >= C::NOTHING
}
