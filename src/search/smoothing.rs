//! Turns a route over cells into the straight legs that a body walks (path smoothing).
//!
//! The candidate points are the start, the centre of each cell, and the end. From each point that is
//! kept, the next leg goes to a far candidate that the body can reach in a straight line, at no
//! extra cost.

use bevy::math::{DVec2, Vec2};
use smallvec::SmallVec;

use super::multi_stage::Plan;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::route::{Route, stride};

/// Points that are closer than this many cell widths are the same point.
pub(crate) const SAME_POINT: f64 = 1e-3;

/// Straight legs over a route. Each is clear for the body, or runs along the route's own steps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Legs {
    /// At least two points: the start first, and the end last.
    pub(crate) points: SmallVec<[Vec2; 8]>,
    /// What is known of each point, in the same order.
    pub(crate) info: SmallVec<[WaypointInfo; 8]>,
}

impl Legs {
    /// Whether a point is a mere corner: no checkpoint, no end of a portal, and not the last.
    #[inline]
    pub(crate) fn may_skip(&self, index: usize) -> bool {
        let leads_on = |after: &WaypointInfo| after.kind != PointKind::PortalExit;
        self.info[index].kind == PointKind::Corner && self.info.get(index + 1).is_some_and(leads_on)
    }

    fn push(&mut self, point: DVec2, info: WaypointInfo) {
        self.points.push(point.as_vec2());
        self.info.push(info);
    }
}

/// What a path knows of one of its points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WaypointInfo {
    /// The step of the route that lies beneath the point.
    pub(crate) step: u32,
    pub(crate) floor: i32,
    pub(crate) kind: PointKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PointKind {
    Corner,
    /// One of the request's points, which must not be cut.
    Checkpoint,
    /// The leg that ends here is not walked.
    PortalExit,
}

/// A point that a leg may start or end on.
#[derive(Clone, Copy)]
struct CandidatePoint {
    position: DVec2,
    step: u32,
    /// The cost from the first candidate, measured as [`StepRule::line_cost`] does.
    cost: f64,
    /// The last candidate that the route reaches from here without turning.
    straight_to: usize,
}

/// A step of the route, and the position where the body should be then.
#[derive(Clone, Copy)]
struct SectionEnd {
    step: u32,
    position: DVec2,
}

/// Smooths routes, and keeps its memory between them.
#[derive(Default)]
pub(crate) struct Smoother {
    candidates: Vec<CandidatePoint>,
    /// The indices of the candidates that the legs join.
    kept: Vec<usize>,
}

impl Smoother {
    /// The legs from `start`, in or near the route's first cell, through the end of each stage. With
    /// `smooth`, they cut across wherever the body fits and that costs no more. The last stage of an
    /// endless plan ends on a checkpoint like the others.
    pub(crate) fn legs(
        &mut self,
        rule: &StepRule,
        plan: &Plan,
        start: DVec2,
        smooth: bool,
        is_endless: bool,
    ) -> Legs {
        let route = &plan.route;
        let mut legs = Legs::default();
        legs.push(
            start,
            WaypointInfo { step: 0, floor: route.corners[0].coord.floor, kind: PointKind::Corner },
        );
        let mut portals = route.corners.iter().filter(|corner| corner.is_portal).peekable();
        let mut from = SectionEnd { step: 0, position: start };
        for (index, stage_end) in plan.stage_ends.iter().enumerate() {
            while let Some(exit) = portals.next_if(|exit| exit.step <= stage_end.step) {
                let step = exit.step - 1;
                let entrance = SectionEnd { step, position: rule.centre(route.at(step).coord) };
                self.add_section(&mut legs, rule, route, from, entrance, smooth);
                from = SectionEnd { step: exit.step, position: rule.centre(exit.coord) };
                let floor = exit.coord.floor;
                let info = WaypointInfo { step: exit.step, floor, kind: PointKind::PortalExit };
                legs.push(from.position, info);
            }
            let position =
                rule.nearest_clear_point(route.at(stage_end.step).coord, stage_end.wanted);
            let to = SectionEnd { step: stage_end.step, position };
            self.add_section(&mut legs, rule, route, from, to, smooth);
            from = to;
            let last = legs.info.len() - 1;
            let is_end = index + 1 == plan.stage_ends.len();
            if is_endless && is_end {
                // Only a point with another after it can be passed.
                legs.push(position, legs.info[last]);
            }
            if is_endless || !is_end {
                legs.info[last].kind = PointKind::Checkpoint;
            }
        }
        legs
    }

    /// Adds the legs between two steps of the route with no portal between them.
    fn add_section(
        &mut self,
        legs: &mut Legs,
        rule: &StepRule,
        route: &Route,
        start: SectionEnd,
        end: SectionEnd,
        smooth: bool,
    ) {
        let is_part = end.step - start.step < route.last().step;
        let section = is_part.then(|| route.section(start.step, end.step));
        let route = section.as_ref().unwrap_or(route);
        self.list_candidates(rule, route, start.position, end.position);
        self.find_straight_runs(rule);
        let candidates = &self.candidates;
        let floor = route.last().coord.floor;
        let last = candidates.len() - 1;
        // From inside a wall, the only way is to the first cell.
        let first_free = usize::from(!rule.fits(rule.coord_at(start.position, floor)));
        let is_shortcut = |from: usize, to: usize| {
            let a = candidates[from];
            let b = candidates[to];
            let within_cell = a.step == b.step;
            (smooth || within_cell)
                && from >= first_free
                && rule.is_shortcut(a.position, b.position, floor, b.cost - a.cost)
        };

        let kept = &mut self.kept;
        kept.clear();
        kept.push(0);
        let mut from = 0;
        while from < last {
            let to = farthest(candidates[from].straight_to, last, |to| is_shortcut(from, to));
            // What is hidden from one point can come back into view farther on.
            if let [.., before, _] = kept[..]
                && is_shortcut(before, to)
            {
                kept.pop();
            }
            kept.push(to);
            from = to;
        }
        for point in kept[1..].iter().map(|&index| candidates[index]) {
            legs.push(
                point.position,
                WaypointInfo { step: start.step + point.step, floor, kind: PointKind::Corner },
            );
        }
    }

    /// Lists the start, the centre of each cell and the end.
    fn list_candidates(&mut self, rule: &StepRule, route: &Route, start: DVec2, end: DVec2) {
        let candidates = &mut self.candidates;
        let lattice = rule.grid.lattice();
        let first = route.corners[0].coord;
        let last = route.last();
        let cost_at = |coord| f64::from(rule.cost(coord).to_f32());
        let cost_within = |coord, a, b| {
            lattice.distance(rule.lattice_point(a) - rule.lattice_point(b)) * cost_at(coord)
        };
        candidates.clear();
        candidates.push(CandidatePoint { position: start, step: 0, cost: 0.0, straight_to: 1 });
        let mut cost = cost_within(first, start, rule.centre(first));
        candidates.push(CandidatePoint {
            position: rule.centre(first),
            step: 0,
            cost,
            straight_to: 2,
        });
        let mut left = cost_at(first);
        for run in route.corners.windows(2) {
            let stride = stride(run[0], run[1]);
            let entered = cost_at(run[1].coord);
            let length = lattice.distance(stride.as_dvec2());
            let mut coord = run[0].coord;
            for step in run[0].step + 1..=run[1].step {
                coord = coord.offset(stride);
                cost += length * (left + entered) / 2.0;
                left = entered;
                candidates.push(CandidatePoint {
                    position: rule.centre(coord),
                    step,
                    cost,
                    straight_to: candidates.len() + 1,
                });
            }
        }
        cost += cost_within(last.coord, end, rule.centre(last.coord));
        candidates.push(CandidatePoint {
            position: end,
            step: last.step,
            cost,
            straight_to: candidates.len(),
        });
    }

    /// Drops the centres of the first and last cells where they are a detour, and fills in
    /// [`CandidatePoint::straight_to`].
    fn find_straight_runs(&mut self, rule: &StepRule) {
        let candidates = &mut self.candidates;
        // A start or end that lies on the route's first or last step needs no detour to the centre.
        // The body may be squeezing past a corner there, where no line would count as clear.
        let tolerance = SAME_POINT * rule.grid.placement.width;
        let lies_on = |point: DVec2, a: &CandidatePoint, b: &CandidatePoint| {
            nearest_on_line(a.position, b.position, point).distance(point) <= tolerance
        };
        if lies_on(candidates[0].position, &candidates[1], &candidates[2]) {
            candidates.remove(1);
        }
        if let [.., _, before, centre, end] = &candidates[..]
            && lies_on(end.position, before, centre)
        {
            candidates.remove(candidates.len() - 2);
        }
        let last = candidates.len() - 1;
        candidates[last].straight_to = last;
        for index in (0..last).rev() {
            let next = candidates[index + 1];
            let beyond = next.straight_to;
            let goes_on = lies_on(next.position, &candidates[index], &candidates[beyond]);
            candidates[index].straight_to = if goes_on { beyond } else { index + 1 };
        }
    }
}

/// A far index up to `last` for which `reaches` holds, by exponential and then binary search from
/// `reached`, for which it does.
fn farthest(mut reached: usize, last: usize, reaches: impl Fn(usize) -> bool) -> usize {
    let mut leap = 1;
    let mut missed = last + 1;
    while reached + 1 < missed {
        let next = if missed > last { last.min(reached + leap) } else { reached.midpoint(missed) };
        if reaches(next) {
            reached = next;
            leap *= 3;
        } else {
            missed = next;
        }
    }
    reached
}
