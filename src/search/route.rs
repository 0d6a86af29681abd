//! The answer of a search: cells and their cost.

use bevy::math::IVec2;

use crate::grid::cell::{NavCell, Site};
use crate::grid::cost::{Price, price_to_f32};
use crate::grid::layout::CellLayout;

/// The end of a run of steps that share a direction and a price.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Corner {
    pub(crate) site: Site,
    /// Steps from the start.
    pub(crate) step: u32,
    /// From the start.
    pub(crate) price: Price,
}

/// A walk over cells, with its cost. It stays as it is when the grid changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub(crate) layout: CellLayout,
    /// Never empty: the first is the start.
    pub(crate) corners: Vec<Corner>,
}

impl Route {
    /// The sum of each step's length times the cost of the cell that it enters.
    pub fn cost(&self) -> f32 {
        price_to_f32(self.last().price)
    }

    /// The number of steps, which is one less than the number of cells.
    pub fn steps(&self) -> usize {
        self.last().step as usize
    }

    /// The first cell.
    pub fn start(&self) -> NavCell {
        self.layout.cell(self.corners[0].site)
    }

    /// The last cell.
    pub fn end(&self) -> NavCell {
        self.layout.cell(self.last().site)
    }

    /// Every cell, from the start to the end.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        self.cells_from(0)
    }

    pub(crate) fn cells_from(&self, step: u32) -> impl Iterator<Item = NavCell> {
        self.sites_from(step).map(|site| self.layout.cell(site))
    }

    pub(crate) fn last(&self) -> Corner {
        self.corners[self.corners.len() - 1]
    }

    /// The corners from the last one at or before `step`.
    pub(crate) fn corners_from(&self, step: u32) -> &[Corner] {
        &self.corners[self.corners.partition_point(|corner| corner.step <= step) - 1..]
    }

    /// Where the route is after `step` steps, or its end.
    pub(crate) fn at(&self, step: u32) -> Corner {
        match *self.corners_from(step) {
            [from, to, ..] => {
                let taken = step - from.step;
                let price = from.price
                    + (to.price - from.price) / u64::from(to.step - from.step) * u64::from(taken);
                Corner { site: from.site.offset(stride(from, to) * taken as i32), step, price }
            }
            _ => self.last(),
        }
    }

    pub(crate) fn sites_from(&self, step: u32) -> impl Iterator<Item = Site> {
        let runs = self.corners_from(step).windows(2).flat_map(move |run| {
            let (from, stride) = (run[0], stride(run[0], run[1]));
            (from.step.max(step)..run[1].step)
                .map(move |at| from.site.offset(stride * (at - from.step) as i32))
        });
        runs.chain([self.last().site])
    }
}

/// One step of the run between two corners.
pub(crate) fn stride(from: Corner, to: Corner) -> IVec2 {
    (to.site.xy - from.site.xy) / (to.step - from.step) as i32
}

/// Collects a route from its end to its start, joining runs that continue one another.
#[derive(Default)]
pub(crate) struct Retrace {
    /// Steps and prices are counted from the end.
    corners: Vec<Corner>,
    last_run: Option<(IVec2, Price)>,
}

impl Retrace {
    pub(crate) fn begin(&mut self, end: Site) {
        self.corners.clear();
        self.corners.push(Corner { site: end, step: 0, price: 0 });
        self.last_run = None;
    }

    /// Goes back over `count` steps that each went by `stride` and cost `price`.
    #[inline]
    pub(crate) fn back(&mut self, stride: IVec2, count: u32, price: Price) {
        let Some(last) = self.corners.last_mut().filter(|_| count > 0) else { return };
        let earlier = Corner {
            site: last.site.offset(stride * -(count as i32)),
            step: last.step + count,
            price: last.price + price * u64::from(count),
        };
        if self.last_run.replace((stride, price)) == Some((stride, price)) {
            *last = earlier;
        } else {
            self.corners.push(earlier);
        }
    }

    pub(crate) fn finish(&self, layout: CellLayout) -> Route {
        let whole = self.corners[self.corners.len() - 1];
        let forwards = |corner: &Corner| Corner {
            site: corner.site,
            step: whole.step - corner.step,
            price: whole.price - corner.price,
        };
        Route { layout, corners: self.corners.iter().rev().map(forwards).collect() }
    }
}
