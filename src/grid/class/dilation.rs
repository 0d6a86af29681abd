//! A rectangle of values, and its dilation by a footprint: the morphological filter that erodes a map.

use bevy::math::{IRect, IVec2};

use crate::grid::agent::body::FootprintRow;

/// One value for each cell of a rectangle, whose corners are both inside it.
#[derive(Clone)]
pub(super) struct Window<T> {
    pub(super) area: IRect,
    values: Vec<T>,
}

impl<T: Copy + Default> Window<T> {
    pub(super) fn new(area: IRect) -> Self {
        Self { area, values: vec![T::default(); (area.size() + 1).element_product() as usize] }
    }

    fn index(&self, xy: IVec2) -> usize {
        let local = xy - self.area.min;
        (local.y * (self.area.width() + 1) + local.x) as usize
    }

    #[inline]
    pub(super) fn get(&self, xy: IVec2) -> T {
        self.values[self.index(xy)]
    }

    #[inline]
    pub(super) fn set(&mut self, xy: IVec2, value: T) {
        let index = self.index(xy);
        self.values[index] = value;
    }

    /// For each cell of `area`, the `merge` of the values at the offsets in `rows`, which must all be in the
    /// window. `merge` must be a maximum or a union, with the default value as its identity.
    ///
    /// Runs of 2, 4, 8… values are merged first, so that a row of any length takes a few reads.
    pub(super) fn dilate(
        mut self,
        area: IRect,
        rows: &[FootprintRow],
        merge: impl Fn(T, T) -> T,
    ) -> Self {
        let shortest = rows.iter().map(|row| row.last_x - row.first_x + 1).min().unwrap_or(1);
        let mut run = 1;
        while 2 * run <= shortest {
            for index in 0..self.values.len() - run as usize {
                self.values[index] = merge(self.values[index], self.values[index + run as usize]);
            }
            run *= 2;
        }
        let mut result = Self::new(area);
        let width = area.width() as usize + 1;
        for (y, merged) in (area.min.y..).zip(result.values.chunks_exact_mut(width)) {
            for row in rows {
                let last_start = row.last_x - run + 1;
                for start in (row.first_x..last_start).step_by(run as usize).chain([last_start]) {
                    let first = self.index(IVec2::new(area.min.x + start, y + row.y));
                    for (value, &other) in merged.iter_mut().zip(&self.values[first..]) {
                        *value = merge(*value, other);
                    }
                }
            }
        }
        result
    }
}
