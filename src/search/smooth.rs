//! Turns a route over cells into the straight legs that a body walks.

use bevy::math::{DVec2, Vec2};
use smallvec::SmallVec;

use super::route::{Route, stride};
use crate::grid::rule::StepRule;
use crate::grid::sweep::nearest_on_line;

/// Points that are closer than this many cell widths are the same point.
pub(crate) const SAME_POINT: f64 = 1e-3;

/// Straight legs over a route. Each is clear for the body, or runs along the route's own steps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Legs {
    /// At least two: the start first, and the end last.
    pub(crate) points: SmallVec<[Vec2; 8]>,
    /// The step of the route that lies beneath each point.
    pub(crate) steps: SmallVec<[u32; 8]>,
}

/// A point that a leg may start or end on.
#[derive(Clone, Copy)]
struct Stop {
    position: DVec2,
    step: u32,
    /// From the first stop, measured as [`StepRule::line_cost`] does.
    cost: f64,
    /// The last stop that the route reaches from here without turning.
    straight_to: usize,
}

/// Keeps its memory between routes.
#[derive(Default)]
pub(crate) struct Smoother {
    stops: Vec<Stop>,
    kept: Vec<usize>,
}

impl Smoother {
    /// The legs from `start`, in or near the route's first cell, to `end` in its last. With `smooth`,
    /// they cut across wherever the body fits and that costs no more.
    pub(crate) fn legs(
        &mut self,
        rule: &StepRule,
        route: &Route,
        [start, end]: [DVec2; 2],
        smooth: bool,
    ) -> Legs {
        self.lay_stops(rule, route, start, end);
        let (stops, floor) = (&self.stops, route.last().site.floor);
        let last = stops.len() - 1;
        // From inside a wall, the only way is to the first cell.
        let first_free = usize::from(!rule.fits(rule.site_at(start, floor)));
        let is_shortcut = |from: usize, to: usize| {
            let (a, b) = (stops[from], stops[to]);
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
            let to = farthest(stops[from].straight_to, last, |to| is_shortcut(from, to));
            // What is hidden from one stop can come back into view farther on.
            if let [.., before, _] = kept[..]
                && is_shortcut(before, to)
            {
                kept.pop();
            }
            kept.push(to);
            from = to;
        }
        Legs {
            points: kept.iter().map(|&stop| stops[stop].position.as_vec2()).collect(),
            steps: kept.iter().map(|&stop| stops[stop].step).collect(),
        }
    }

    /// Lists the start, the centre of each cell and the end.
    fn lay_stops(&mut self, rule: &StepRule, route: &Route, start: DVec2, end: DVec2) {
        let (stops, lattice) = (&mut self.stops, rule.grid.lattice());
        let (first, last) = (route.corners[0].site, route.last());
        let cost_at = |site| f64::from(rule.cost(site).to_f32());
        let within =
            |site, a, b| lattice.distance(rule.standpoint(a) - rule.standpoint(b)) * cost_at(site);
        stops.clear();
        stops.push(Stop { position: start, step: 0, cost: 0.0, straight_to: 1 });
        let mut cost = within(first, start, rule.centre(first));
        stops.push(Stop { position: rule.centre(first), step: 0, cost, straight_to: 2 });
        let mut left = cost_at(first);
        for run in route.corners.windows(2) {
            let (stride, entered) = (stride(run[0], run[1]), cost_at(run[1].site));
            let (length, mut site) = (lattice.distance(stride.as_dvec2()), run[0].site);
            for step in run[0].step + 1..=run[1].step {
                site = site.offset(stride);
                cost += length * (left + entered) / 2.0;
                left = entered;
                stops.push(Stop {
                    position: rule.centre(site),
                    step,
                    cost,
                    straight_to: stops.len() + 1,
                });
            }
        }
        cost += within(last.site, end, rule.centre(last.site));
        stops.push(Stop { position: end, step: last.step, cost, straight_to: stops.len() });

        // A start or end that lies on the route's first or last step needs no detour to the centre.
        // The body may be squeezing past a corner there, where no line would count as clear.
        let tolerance = SAME_POINT * rule.grid.placement.width;
        let lies_on = |point: DVec2, a: &Stop, b: &Stop| {
            nearest_on_line(a.position, b.position, point).distance(point) <= tolerance
        };
        if lies_on(start, &stops[1], &stops[2]) {
            stops.remove(1);
        }
        if let [.., _, before, centre, _] = &stops[..]
            && lies_on(end, before, centre)
        {
            stops.remove(stops.len() - 2);
        }
        let last = stops.len() - 1;
        stops[last].straight_to = last;
        for index in (0..last).rev() {
            let (next, beyond) = (stops[index + 1], stops[index + 1].straight_to);
            let goes_on = lies_on(next.position, &stops[index], &stops[beyond]);
            stops[index].straight_to = if goes_on { beyond } else { index + 1 };
        }
    }
}

/// A far index up to `last` that `reaches`, found by doubling and then halving from one that does.
fn farthest(mut reached: usize, last: usize, reaches: impl Fn(usize) -> bool) -> usize {
    let (mut leap, mut missed) = (1, last + 1);
    while reached + 1 < missed {
        let next = if missed > last { last.min(reached + leap) } else { reached.midpoint(missed) };
        if reaches(next) {
            (reached, leap) = (next, leap * 3);
        } else {
            missed = next;
        }
    }
    reached
}
