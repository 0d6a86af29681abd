//! Lists the points that the legs of one section may join, a piece at a time.

use bevy::math::DVec2;

use super::SAME_POINT;
use super::shortcut_check::cost_work;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::route::{Corner, Route, stride};

/// The most candidates that one call works on.
const PIECE: u32 = 1024;
/// The candidates that are listed, or given their straight runs, for one unit of work.
const CANDIDATES_PER_WORK: u32 = 2;

/// A part of a route, with no portal or checkpoint within it.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub(super) start: SectionEnd,
    pub(super) end: SectionEnd,
    pub(super) floor: i32,
    /// Present if the section ends at the entrance of a portal.
    pub(super) portal_exit: Option<Corner>,
}

/// A step of the route, and the position where the body should be then.
#[derive(Clone, Copy)]
pub(super) struct SectionEnd {
    pub(super) step: u32,
    pub(super) position: DVec2,
}

/// A point that a leg may start or end on.
#[derive(Clone, Copy)]
pub(super) struct CandidatePoint {
    pub(super) position: DVec2,
    pub(super) step: u32,
    /// The cost from the first candidate, measured as [`StepRule::line_cost`] does.
    pub(super) cost: f64,
    /// The last candidate that the route reaches from here without turning.
    pub(super) straight_to: usize,
}

/// The start of a section, the centre of each of its cells, and its end.
#[derive(Default)]
pub(super) struct CandidateList {
    pub(super) points: Vec<CandidatePoint>,
    /// The cost of the last cell that has been listed.
    cell_cost: f64,
    /// Once all points are listed: how many, from the first, still lack [`CandidatePoint::straight_to`].
    without_run: Option<usize>,
}

impl CandidateList {
    pub(super) fn begin(&mut self, rule: &StepRule, route: &Route, section: &Section) {
        let SectionEnd { step, position } = section.start;
        let first = route.at(step).coord;
        self.points.clear();
        self.cell_cost = cell_cost(rule, first);
        self.without_run = None;
        self.push(position, step, 0.0);
        self.push(rule.centre(first), step, self.cost_within(rule, first, position));
    }

    /// Does a piece of the listing, and adds to `work`. Returns whether the list is complete.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        route: &Route,
        section: &Section,
        work: &mut u64,
    ) -> bool {
        let last = self.points[self.points.len() - 1];
        let count = match self.without_run {
            Some(without_run) => self.find_straight_runs(rule, without_run),
            None if last.step < section.end.step => {
                *work += cost_work(rule);
                self.list_run(rule, route, last, section.end.step)
            }
            None => {
                let SectionEnd { step, position } = section.end;
                let cost = last.cost + self.cost_within(rule, route.at(step).coord, position);
                self.push(position, step, cost);
                self.drop_detours(rule);
                let last = self.points.len() - 1;
                self.points[last].straight_to = last;
                self.without_run = Some(last);
                1
            }
        };
        *work += u64::from(count.div_ceil(CANDIDATES_PER_WORK));
        self.without_run == Some(0)
    }

    fn push(&mut self, position: DVec2, step: u32, cost: f64) {
        let straight_to = self.points.len() + 1;
        self.points.push(CandidatePoint { position, step, cost, straight_to });
    }

    /// The cost between a position and the centre of the last cell listed, which is `coord`.
    fn cost_within(&self, rule: &StepRule, coord: LatticeCoord, position: DVec2) -> f64 {
        let offset = rule.lattice_point(position) - rule.lattice_point(rule.centre(coord));
        rule.grid.lattice().distance(offset) * self.cell_cost
    }

    /// Lists the cells of the route's run that follow `last`. Returns how many.
    fn list_run(
        &mut self,
        rule: &StepRule,
        route: &Route,
        last: CandidatePoint,
        end_step: u32,
    ) -> u32 {
        let run = route.corners_from(last.step);
        let stride = stride(run[0], run[1]);
        let end_step = end_step.min(run[1].step).min(last.step + PIECE);
        let coord_at = |step: u32| run[0].coord.offset(stride * (step - run[0].step) as i32);
        let entered = cell_cost(rule, coord_at(end_step));
        let length = rule.grid.lattice().distance(stride.as_dvec2());
        let mut cost = last.cost;
        for step in last.step + 1..=end_step {
            cost += length * (self.cell_cost + entered) / 2.0;
            self.cell_cost = entered;
            self.push(rule.centre(coord_at(step)), step, cost);
        }
        end_step - last.step
    }

    /// Drops the centres of the first and last cells where they are a detour.
    fn drop_detours(&mut self, rule: &StepRule) {
        let points = &mut self.points;
        // A start or end that lies on the route's first or last step needs no detour to the centre.
        // The body may be squeezing past a corner there, where no line would count as clear.
        if lies_on(rule, &points[0], &points[1], &points[2]) {
            points.remove(1);
        }
        if let [.., _, before, centre, end] = &points[..]
            && lies_on(rule, end, before, centre)
        {
            points.remove(points.len() - 2);
        }
    }

    /// Fills in [`CandidatePoint::straight_to`] for a piece of the points before `end`. Returns how many.
    fn find_straight_runs(&mut self, rule: &StepRule, end: usize) -> u32 {
        let points = &mut self.points;
        let first = end.saturating_sub(PIECE as usize);
        for index in (first..end).rev() {
            let next = points[index + 1];
            let beyond = next.straight_to;
            let goes_on = lies_on(rule, &next, &points[index], &points[beyond]);
            points[index].straight_to = if goes_on { beyond } else { index + 1 };
        }
        self.without_run = Some(first);
        (end - first) as u32
    }
}

fn cell_cost(rule: &StepRule, coord: LatticeCoord) -> f64 {
    f64::from(rule.cost(coord).to_f32())
}

/// Whether `point` is on the line between `a` and `b`.
fn lies_on(
    rule: &StepRule,
    point: &CandidatePoint,
    a: &CandidatePoint,
    b: &CandidatePoint,
) -> bool {
    let nearest = nearest_on_line(a.position, b.position, point.position);
    nearest.distance(point.position) <= SAME_POINT * rule.grid.placement.width
}
