//! Costs of 32 bits, four to a vector register.

use bevy::math::Vec4;

/// A cost in the unit of one index. See [`FAR`].
pub(crate) type Cost = u32;

/// Stands for this cost and all higher ones, and for no way at all. Every cost below it is exact.
///
/// Four times this must be the bits of a finite `f32`: see [`Lanes`].
pub(crate) const FAR: Cost = 500_000_000;

/// Four costs.
///
/// Plain x86-64 has no vector minimum of 32-bit integers. But the bits of finite floats that are not negative
/// sort as the floats do, so the minimum of floats serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(16))]
pub(crate) struct Lanes(pub(crate) [Cost; 4]);

impl Lanes {
    #[inline(always)]
    pub(crate) const fn splat(cost: Cost) -> Self {
        Self([cost; 4])
    }

    #[inline(always)]
    fn to_floats(self) -> Vec4 {
        Vec4::from_array(self.0.map(f32::from_bits))
    }

    #[inline(always)]
    fn from_floats(floats: Vec4) -> Self {
        Self(floats.to_array().map(f32::to_bits))
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(Cost, Cost) -> Cost) -> Self {
        let [a, b] = [self.0, other.0];
        Self([combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2]), combine(a[3], b[3])])
    }

    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        self.zip(other, Cost::wrapping_add)
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        self.zip(other, Cost::wrapping_sub)
    }

    #[inline(always)]
    pub(crate) fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        Self::from_floats(self.to_floats().min(other.to_floats()))
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        Self::from_floats(self.to_floats().max(other.to_floats()))
    }

    #[inline(always)]
    pub(crate) fn max_element(self) -> Cost {
        self.to_floats().max_element().to_bits()
    }
}

/// Lowers each of `costs` to `extra` more than the same lane of `via`, if that is less.
#[inline(always)]
pub(crate) fn relax(costs: &mut [Lanes], via: &[Lanes], extra: Cost) {
    for (cost, via) in costs.iter_mut().zip(via) {
        *cost = cost.min(via.plus(Lanes::splat(extra)));
    }
}

/// One cost of a list of lanes.
#[inline(always)]
pub(crate) fn lane(lanes: &[Lanes], index: usize) -> Cost {
    lanes[index / 4].0[index % 4]
}

/// `4 × N` costs on whole cache lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(align(64))]
pub(crate) struct Row<const N: usize>(pub(crate) [Lanes; N]);

impl<const N: usize> Row<N> {
    pub(crate) const COLUMNS: usize = 4 * N;

    #[inline(always)]
    pub(crate) const fn splat(cost: Cost) -> Self {
        Self([Lanes::splat(cost); N])
    }

    #[inline(always)]
    pub(crate) fn get(&self, column: usize) -> Cost {
        lane(&self.0, column)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, column: usize, cost: Cost) {
        self.0[column / 4].0[column % 4] = cost;
    }

    /// Whether any column differs. Unlike `!=`, it is never a call.
    #[inline(always)]
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        let mut bits = Lanes::splat(0);
        for (own, other) in self.0.iter().zip(other.0) {
            bits = bits.zip(own.zip(other, |a, b| a ^ b), |a, b| a | b);
        }
        bits != Lanes::splat(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_compare_as_integers_up_to_four_times_far() {
        let costs = [0, 1, 2, (1 << 23) - 1, 1 << 23, (1 << 24) + 1, FAR, 4 * FAR, 4 * FAR + 1];
        for a in costs {
            for b in costs {
                let [left, right] = [Lanes([a, b, a, 0]), Lanes([b, a, a, b])];
                assert_eq!(left.min(right), Lanes([a.min(b), a.min(b), a, 0]));
                assert_eq!(left.max(right), Lanes([a.max(b), a.max(b), a, b]));
                assert_eq!(left.max_element(), a.max(b));
            }
        }
    }
}
