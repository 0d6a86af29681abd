//! The answer of a search: cells and their cost.
//!
//! A route stores only its corners. The cells of the run between two corners are worked out on demand.

use bevy::math::IVec2;

use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::grid::cost::{PathCost, path_cost_over, path_cost_to_f32};

/// The end of a run of steps that share a direction and a cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Corner {
    pub(crate) coord: LatticeCoord,
    /// The number of steps from the start.
    pub(crate) step: u32,
    /// The cost from the start.
    pub(crate) cost: PathCost,
    /// Whether the run is one step through a portal.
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
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let route = Grid::from_drawing(CellLayout::Square, "....")?.find_path((0, 0), (3, 0))?;
/// assert_eq!(route.cells().nth(1), Some(NavCell::new(1, 0)));
/// assert_eq!(route.cut_to_budget(2.0).end(), NavCell::new(2, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub(crate) layout: CellLayout,
    /// Never empty: the first is the start.
    pub(crate) corners: Vec<Corner>,
    pub(crate) is_partial: bool,
    pub(crate) goal_index: usize,
    /// How many steps of a route that the game has given lie beyond the end of this one.
    pub(crate) steps_cut: u32,
}

impl Route {
    /// A route with no steps.
    pub(crate) fn starting_at(layout: CellLayout, coord: LatticeCoord) -> Self {
        Self::from_corners(layout, vec![Corner { coord, step: 0, cost: 0, is_portal: false }])
    }

    /// The first corner must be the start, with no steps and no cost.
    #[inline]
    pub(crate) fn from_corners(layout: CellLayout, corners: Vec<Corner>) -> Self {
        Self { layout, corners, is_partial: false, goal_index: 0, steps_cut: 0 }
    }

    /// Adds one step at the end.
    pub(crate) fn push(&mut self, coord: LatticeCoord, cost: PathCost, is_portal: bool) {
        let last = self.last();
        if let [.., before, _] = self.corners[..]
            && !(is_portal || last.is_portal)
            && stride(before, last) == coord.xy - last.coord.xy
            && step_cost(before, last) == cost
        {
            self.corners.pop();
        }
        self.corners.push(Corner {
            coord,
            step: last.step.saturating_add(1),
            cost: last.cost.saturating_add(cost),
            is_portal,
        });
    }

    /// Adds a route that starts where this one ends, and takes on its goal.
    pub(crate) fn append(&mut self, rest: &Self) {
        let end = self.last();
        self.corners.extend(rest.corners[1..].iter().map(|&corner| Corner {
            step: end.step.saturating_add(corner.step),
            cost: end.cost.saturating_add(corner.cost),
            ..corner
        }));
        self.is_partial |= rest.is_partial;
        self.goal_index = rest.goal_index;
    }

    /// The part between two steps, with steps and costs counted from the first.
    pub(crate) fn section(&self, first: u32, last: u32) -> Self {
        let start = Corner { is_portal: false, ..self.at(first) };
        let end = if last > first { Some(self.at(last)) } else { None };
        let between =
            self.corners_from(first)[1..].iter().copied().take_while(|corner| corner.step < last);
        let corners = [start].into_iter().chain(between).chain(end);
        let rebased = |corner: Corner| Corner {
            step: corner.step - first,
            cost: corner.cost - start.cost,
            ..corner
        };
        Self::from_corners(self.layout, corners.map(rebased).collect())
    }

    /// As much of the route as a budget pays for. If that is not all of it, the result is partial. A
    /// budget that is negative or NaN pays for no step.
    #[must_use]
    pub fn cut_to_budget(&self, budget: f32) -> Self {
        let limit = if budget >= 0.0 { path_cost_over(budget) } else { 0 };
        let affordable =
            (1..=self.last().step).take_while(|&step| self.at(step).cost < limit).count();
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
            let from = run[0];
            let to = run[1];
            let count = to.step - from.step;
            let stride = stride(from, to);
            let cost = path_cost_to_f32(step_cost(from, to));
            let cell = move |taken| {
                self.layout.cell(if taken == count {
                    to.coord
                } else {
                    from.coord.offset(stride * taken as i32)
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
        path_cost_to_f32(self.last().cost)
    }

    /// The number of steps, which is one less than the number of cells.
    pub fn step_count(&self) -> usize {
        self.last().step as usize
    }

    /// The first cell.
    pub fn start(&self) -> NavCell {
        self.layout.cell(self.corners[0].coord)
    }

    /// The last cell.
    pub fn end(&self) -> NavCell {
        self.layout.cell(self.last().coord)
    }

    /// Every cell, from the start to the end.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        self.cells_from(0)
    }

    pub(crate) fn cells_from(&self, step: u32) -> impl Iterator<Item = NavCell> {
        self.coords_from(step).map(|coord| self.layout.cell(coord))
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
                let cost = from.cost + step_cost(from, to) * u64::from(taken);
                Corner {
                    coord: from.coord.offset(stride(from, to) * taken as i32),
                    step,
                    cost,
                    is_portal: from.is_portal && taken == 0,
                }
            }
            _ => self.last(),
        }
    }

    pub(crate) fn coords_from(&self, step: u32) -> impl Iterator<Item = LatticeCoord> {
        let runs = self.corners_from(step).windows(2).flat_map(move |run| {
            let from = run[0];
            let stride = stride(from, run[1]);
            (from.step.max(step)..run[1].step)
                .map(move |at| from.coord.offset(stride * (at - from.step) as i32))
        });
        runs.chain([self.last().coord])
    }
}

/// The offset of one step of the run between two corners.
pub(crate) fn stride(from: Corner, to: Corner) -> IVec2 {
    (to.coord.xy - from.coord.xy) / (to.step - from.step) as i32
}

/// The cost of one step of the run between two corners.
pub(crate) fn step_cost(from: Corner, to: Corner) -> PathCost {
    (to.cost - from.cost) / u64::from(to.step - from.step)
}

/// Collects a route from its end to its start, joining runs that continue one another.
#[derive(Default)]
pub(crate) struct RouteBuilder {
    /// Steps and costs are counted from the end.
    corners: Vec<Corner>,
    last_run: Option<RunStep>,
}

/// What all the steps of a run share.
#[derive(Clone, Copy, PartialEq)]
struct RunStep {
    stride: IVec2,
    cost: PathCost,
}

impl RouteBuilder {
    pub(crate) fn begin(&mut self, end: LatticeCoord) {
        self.corners.clear();
        self.corners.push(Corner { coord: end, step: 0, cost: 0, is_portal: false });
        self.last_run = None;
    }

    /// Adds, at the front, `count` steps that each go by `stride` and cost `cost`.
    #[inline]
    pub(crate) fn prepend_run(&mut self, stride: IVec2, count: u32, cost: PathCost) {
        if count == 0 {
            return;
        }
        let Some(last) = self.corners.last_mut() else { return };
        let earlier = Corner {
            coord: last.coord.offset(stride * -(count as i32)),
            step: last.step + count,
            cost: last.cost + cost * u64::from(count),
            is_portal: false,
        };
        let run = Some(RunStep { stride, cost });
        if self.last_run == run {
            *last = earlier;
        } else {
            self.corners.push(earlier);
        }
        self.last_run = run;
    }

    /// Adds, at the front, a portal whose entrance is `coord`.
    pub(crate) fn prepend_portal(&mut self, coord: LatticeCoord, cost: PathCost) {
        let Some(exit) = self.corners.last_mut() else { return };
        exit.is_portal = true;
        let entrance =
            Corner { coord, step: exit.step + 1, cost: exit.cost + cost, is_portal: false };
        self.corners.push(entrance);
        self.last_run = None;
    }

    pub(crate) fn finish(&self, layout: CellLayout) -> Route {
        let whole = self.corners[self.corners.len() - 1];
        let forwards = |corner: &Corner| Corner {
            step: whole.step - corner.step,
            cost: whole.cost - corner.cost,
            ..*corner
        };
        Route::from_corners(layout, self.corners.iter().rev().map(forwards).collect())
    }
}
