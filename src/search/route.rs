//! The answer of a search: cells and their cost.

use bevy::math::IVec2;

use crate::grid::cell::{NavCell, Site};
use crate::grid::cost::{Price, price_over, price_to_f32};
use crate::grid::layout::CellLayout;

/// The end of a run of steps that share a direction and a price.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Corner {
    pub(crate) site: Site,
    /// Steps from the start.
    pub(crate) step: u32,
    /// From the start.
    pub(crate) price: Price,
    /// The run is one step through a portal.
    pub(crate) is_portal: bool,
}

/// One step of a [`Route`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RouteStep {
    /// The cell left.
    pub from: NavCell,
    /// The cell entered.
    pub to: NavCell,
    /// The cost of this step alone.
    pub cost: f32,
    /// Whether it goes through a portal.
    pub is_portal: bool,
}

/// A walk over cells, with its cost. It stays as it is when the grid changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub(crate) layout: CellLayout,
    /// Never empty: the first is the start.
    pub(crate) corners: Vec<Corner>,
    pub(crate) is_partial: bool,
    pub(crate) goal_index: usize,
}

impl Route {
    /// A route with no steps.
    pub(crate) fn starting_at(layout: CellLayout, site: Site) -> Self {
        Self::of(layout, vec![Corner { site, step: 0, price: 0, is_portal: false }])
    }

    fn of(layout: CellLayout, corners: Vec<Corner>) -> Self {
        Self { layout, corners, is_partial: false, goal_index: 0 }
    }

    /// Adds one step at the end.
    pub(crate) fn push(&mut self, site: Site, price: Price, is_portal: bool) {
        let last = self.last();
        if let [.., before, _] = self.corners[..]
            && !(is_portal || last.is_portal)
            && (stride(before, last), step_price(before, last)) == (site.xy - last.site.xy, price)
        {
            self.corners.pop();
        }
        self.corners.push(Corner {
            site,
            step: last.step.saturating_add(1),
            price: last.price.saturating_add(price),
            is_portal,
        });
    }

    /// Adds a route that starts where this one ends, and takes on its goal.
    pub(crate) fn append(&mut self, rest: &Self) {
        let end = self.last();
        self.corners.extend(rest.corners[1..].iter().map(|&corner| Corner {
            step: end.step.saturating_add(corner.step),
            price: end.price.saturating_add(corner.price),
            ..corner
        }));
        (self.is_partial, self.goal_index) = (self.is_partial || rest.is_partial, rest.goal_index);
    }

    /// The part between two steps, counted afresh.
    pub(crate) fn section(&self, first: u32, last: u32) -> Self {
        let (start, end) = (Corner { is_portal: false, ..self.at(first) }, self.at(last));
        let between =
            self.corners_from(first)[1..].iter().copied().take_while(|corner| corner.step < last);
        let corners = [start].into_iter().chain(between).chain((last > first).then_some(end));
        let afresh = |corner: Corner| Corner {
            step: corner.step - first,
            price: corner.price - start.price,
            ..corner
        };
        Self::of(self.layout, corners.map(afresh).collect())
    }

    /// As much of the route as a budget pays for. If that is not all of it, the result is partial. A
    /// budget that is negative or NaN pays for no step.
    #[must_use]
    pub fn cut_to_budget(&self, budget: f32) -> Self {
        let limit = if budget >= 0.0 { price_over(budget) } else { 0 };
        let affordable =
            (1..=self.last().step).take_while(|&step| self.at(step).price < limit).count();
        let is_partial = self.is_partial || affordable < self.step_count();
        Self { is_partial, goal_index: self.goal_index, ..self.section(0, affordable as u32) }
    }

    /// Whether it ends short of the goal.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Which of the request's goals it leads to, counted from 0.
    pub fn goal_index(&self) -> usize {
        self.goal_index
    }

    /// Every step in order. A portal is a step of its own.
    pub fn steps(&self) -> impl Iterator<Item = RouteStep> {
        self.corners.windows(2).flat_map(move |run| {
            let (from, to) = (run[0], run[1]);
            let (count, stride, cost) =
                (to.step - from.step, stride(from, to), price_to_f32(step_price(from, to)));
            let cell = move |taken| {
                self.layout.cell(if taken == count {
                    to.site
                } else {
                    from.site.offset(stride * taken as i32)
                })
            };
            (0..count).map(move |taken| RouteStep {
                from: cell(taken),
                to: cell(taken + 1),
                cost,
                is_portal: to.is_portal,
            })
        })
    }

    /// The sum of each step's length times the cost of the cell that it enters.
    pub fn cost(&self) -> f32 {
        price_to_f32(self.last().price)
    }

    /// The number of steps, which is one less than the number of cells.
    pub fn step_count(&self) -> usize {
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
                let price = from.price + step_price(from, to) * u64::from(taken);
                Corner {
                    site: from.site.offset(stride(from, to) * taken as i32),
                    step,
                    price,
                    is_portal: from.is_portal && taken == 0,
                }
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

/// The price of one step of the run between two corners.
pub(crate) fn step_price(from: Corner, to: Corner) -> Price {
    (to.price - from.price) / u64::from(to.step - from.step)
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
        self.corners.push(Corner { site: end, step: 0, price: 0, is_portal: false });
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
            is_portal: false,
        };
        if self.last_run.replace((stride, price)) == Some((stride, price)) {
            *last = earlier;
        } else {
            self.corners.push(earlier);
        }
    }

    pub(crate) fn back_through_portal(&mut self, site: Site, price: Price) {
        let Some(exit) = self.corners.last_mut() else { return };
        exit.is_portal = true;
        let entrance =
            Corner { site, step: exit.step + 1, price: exit.price + price, is_portal: false };
        self.corners.push(entrance);
        self.last_run = None;
    }

    pub(crate) fn finish(&self, layout: CellLayout) -> Route {
        let whole = self.corners[self.corners.len() - 1];
        let forwards = |corner: &Corner| Corner {
            step: whole.step - corner.step,
            price: whole.price - corner.price,
            ..*corner
        };
        Route::of(layout, self.corners.iter().rev().map(forwards).collect())
    }
}
