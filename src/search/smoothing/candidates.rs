//! Lists the points that the legs of one section may join, a piece at a time.

use std::ops::Range;

use bevy::math::{DVec2, IVec2};

use super::SAME_POINT;
use super::shortcut_check::cost_work;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::route::{Corner, Route, stride};

/// The most runs that one call lists.
const PIECE: usize = 256;

/// A part of a route, with no portal or checkpoint within it.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub(super) start: SectionEnd,
    pub(super) end: SectionEnd,
    pub(super) floor: i32,
    /// Where the next step leads, if the section ends at the entrance of a portal or a door.
    pub(super) crossing: Option<Corner>,
}

impl Section {
    /// From a cell that another agent blocks, the only way is to the first cell of the route.
    pub(super) fn starts_in_wall(&self, rule: &StepRule) -> bool {
        !rule.fits(rule.coord_at(self.start.position, self.floor))
    }
}

/// A step of the route, and the position where the body should be then.
#[derive(Clone, Copy)]
pub(super) struct SectionEnd {
    pub(super) step: u32,
    pub(super) position: DVec2,
}

/// A point that a leg may start or end on.
#[derive(Clone, Copy, Default)]
pub(super) struct CandidatePoint {
    pub(super) position: DVec2,
    pub(super) step: u32,
    /// The cost from the first candidate, measured as [`StepRule::line_cost`] does.
    pub(super) cost: f64,
}

/// The end of some steps that share a direction and a cost. The first of a list is only the section's first cell.
#[derive(Clone, Copy)]
struct Run {
    end: LatticeCoord,
    end_step: u32,
    stride: IVec2,
    /// From the first candidate to the centre of `end`.
    cost: f64,
    /// Of each step but the first, half of which lies in the run before.
    step_cost: f64,
    /// The last step that the route reaches from this run without turning.
    straight_to: u32,
}

/// The start of a section, the centre of each of its cells, and its end. Only the runs are stored, and a
/// centre is worked out when it is asked for.
#[derive(Default)]
pub(super) struct CandidateList {
    start: CandidatePoint,
    end: CandidatePoint,
    runs: Vec<Run>,
    /// The steps whose centres are candidates.
    centres: Range<u32>,
    /// The cost of the last cell that has been listed.
    cell_cost: f64,
}

impl CandidateList {
    pub(super) fn begin(&mut self, rule: &StepRule, route: &Route, section: &Section) {
        let SectionEnd { step, position } = section.start;
        let first = route.at(step).coord;
        self.cell_cost = cell_cost(rule, first);
        self.start = CandidatePoint { position, step, cost: 0.0 };
        self.centres = step..section.end.step + 1;
        let cost = self.cost_within(rule, first, position);
        self.runs.clear();
        self.runs.push(Run {
            end: first,
            end_step: step,
            stride: IVec2::ZERO,
            cost,
            step_cost: 0.0,
            straight_to: step,
        });
    }

    /// Does a piece of the listing, and adds to `work`. Returns whether the list is complete.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        route: &Route,
        section: &Section,
        work: &mut u64,
    ) -> bool {
        let SectionEnd { step, position } = section.end;
        let mut last = self.runs[self.runs.len() - 1];
        for ends in route.corners_from(last.end_step).array_windows::<2>().take(PIECE) {
            if last.end_step == step {
                break;
            }
            last = self.next_run(rule, last, ends, step);
            self.runs.push(last);
            *work += cost_work(rule);
        }
        if last.end_step < step {
            return false;
        }
        self.end = CandidatePoint {
            position,
            step,
            cost: last.cost + self.cost_within(rule, last.end, position),
        };
        for index in (1..self.runs.len()).rev() {
            if self.runs[index - 1].stride == self.runs[index].stride {
                self.runs[index - 1].straight_to = self.runs[index].straight_to;
            }
        }
        self.drop_detours(rule);
        true
    }

    /// The index of the section's end.
    pub(super) fn last(&self) -> usize {
        self.centres.len() + 1
    }

    /// The step of the route that lies beneath a candidate.
    pub(super) fn step(&self, index: usize) -> u32 {
        match index {
            0 => self.start.step,
            _ if index == self.last() => self.end.step,
            _ => self.centres.start + index as u32 - 1,
        }
    }

    pub(super) fn point(&self, rule: &StepRule, index: usize) -> CandidatePoint {
        if index == 0 || index == self.last() {
            return if index == 0 { self.start } else { self.end };
        }
        let step = self.step(index);
        let run = self.run_of(step);
        let steps_left = run.end_step - step;
        let position = rule.centre(run.end.offset(run.stride * -(steps_left as i32)));
        CandidatePoint { position, step, cost: run.cost - run.step_cost * f64::from(steps_left) }
    }

    /// The last candidate that the route reaches from one without turning.
    pub(super) fn straight_to(&self, rule: &StepRule, index: usize) -> usize {
        let last = self.last();
        let goes_on = |via, to| {
            lies_on(rule, self.point(rule, via), self.point(rule, index), self.point(rule, to))
        };
        if index + 1 >= last {
            return last;
        }
        if index == 0 {
            let beyond = self.straight_to(rule, 1);
            return if goes_on(1, beyond) { beyond } else { 1 };
        }
        let step = self.step(index);
        let centre = (index + (self.run_of(step + 1).straight_to - step) as usize).min(last - 1);
        if centre == last - 1 && goes_on(centre, last) { last } else { centre }
    }

    fn run_of(&self, step: u32) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.end_step < step)]
    }

    /// The cost between a position and the centre of the last cell listed, which is `coord`.
    fn cost_within(&self, rule: &StepRule, coord: LatticeCoord, position: DVec2) -> f64 {
        let offset = rule.lattice_point(position) - rule.lattice_point(rule.centre(coord));
        rule.grid.lattice().distance(offset) * self.cell_cost
    }

    /// The steps between two corners of the route that follow `last`, up to `end_step`.
    fn next_run(
        &mut self,
        rule: &StepRule,
        last: Run,
        &[from, to]: &[Corner; 2],
        end_step: u32,
    ) -> Run {
        let stride = stride(from, to);
        let end_step = end_step.min(to.step);
        let steps = end_step - last.end_step;
        let end = last.end.offset(stride * steps as i32);
        let entered = cell_cost(rule, end);
        let left = std::mem::replace(&mut self.cell_cost, entered);
        let length = rule.grid.lattice().distance(stride.as_dvec2());
        let cost = last.cost + length * ((left + entered) / 2.0 + entered * f64::from(steps - 1));
        Run { end, end_step, stride, cost, step_cost: length * entered, straight_to: end_step }
    }

    /// Drops the centres of the first and last cells where they are a detour.
    fn drop_detours(&mut self, rule: &StepRule) {
        // A start or end that lies on the route's first or last step needs no detour to the centre.
        // The body may be squeezing past a corner there, where no line would count as clear.
        if lies_on(rule, self.start, self.point(rule, 1), self.point(rule, 2)) {
            self.centres.start += 1;
        }
        let last = self.last();
        if last >= 3
            && lies_on(rule, self.end, self.point(rule, last - 2), self.point(rule, last - 1))
        {
            self.centres.end -= 1;
        }
    }
}

fn cell_cost(rule: &StepRule, coord: LatticeCoord) -> f64 {
    f64::from(rule.cost(coord).to_f32())
}

/// Whether `point` is on the line between `a` and `b`.
fn lies_on(rule: &StepRule, point: CandidatePoint, a: CandidatePoint, b: CandidatePoint) -> bool {
    let nearest = nearest_on_line(a.position, b.position, point.position);
    nearest.distance(point.position) <= SAME_POINT * rule.grid.placement.width
}
