//! Turns a route over cells into the straight legs that a body walks.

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
    /// At least two: the start first, and the end last.
    pub(crate) points: SmallVec<[Vec2; 8]>,
    /// One for each point.
    pub(crate) info: SmallVec<[WaypointInfo; 8]>,
}

impl Legs {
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
    /// The step of the route that lies beneath it.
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
    /// From the first station, measured as [`StepRule::line_cost`] does.
    cost: f64,
    /// The last station that the route reaches from here without turning.
    straight_to: usize,
}

/// Keeps its memory between routes.
#[derive(Default)]
pub(crate) struct Smoother {
    stations: Vec<CandidatePoint>,
    kept: Vec<usize>,
}

impl Smoother {
    /// The legs from `start`, in or near the route's first cell, through each of the plan's stops. With
    /// `smooth`, they cut across wherever the body fits and that costs no more. The last stop of an
    /// endless plan is a checkpoint like the others.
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
        let mut from = (0, start);
        for (index, stop) in plan.stops.iter().enumerate() {
            while let Some(exit) = portals.next_if(|exit| exit.step <= stop.step) {
                let entrance = (exit.step - 1, rule.centre(route.at(exit.step - 1).coord));
                self.add_section(&mut legs, rule, route, [from, entrance], smooth);
                from = (exit.step, rule.centre(exit.coord));
                legs.push(
                    from.1,
                    WaypointInfo {
                        step: exit.step,
                        floor: exit.coord.floor,
                        kind: PointKind::PortalExit,
                    },
                );
            }
            let to = (stop.step, rule.standing_room(route.at(stop.step).coord, stop.wanted));
            self.add_section(&mut legs, rule, route, [from, to], smooth);
            from = to;
            let (last, is_end) = (legs.info.len() - 1, index + 1 == plan.stops.len());
            if is_endless && is_end {
                // Only a point with another after it can be passed.
                legs.push(to.1, legs.info[last]);
            }
            if is_endless || !is_end {
                legs.info[last].kind = PointKind::Checkpoint;
            }
        }
        legs
    }

    /// Adds the legs between two steps of the route with no portal between them, each with its position.
    fn add_section(
        &mut self,
        legs: &mut Legs,
        rule: &StepRule,
        route: &Route,
        [(first, start), (last, end)]: [(u32, DVec2); 2],
        smooth: bool,
    ) {
        let section = (last - first < route.last().step).then(|| route.section(first, last));
        let route = section.as_ref().unwrap_or(route);
        self.lay_stations(rule, route, start, end);
        let (stations, floor) = (&self.stations, route.last().coord.floor);
        let last = stations.len() - 1;
        // From inside a wall, the only way is to the first cell.
        let first_free = usize::from(!rule.fits(rule.coord_at(start, floor)));
        let is_shortcut = |from: usize, to: usize| {
            let (a, b) = (stations[from], stations[to]);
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
            let to = farthest(stations[from].straight_to, last, |to| is_shortcut(from, to));
            // What is hidden from one stop can come back into view farther on.
            if let [.., before, _] = kept[..]
                && is_shortcut(before, to)
            {
                kept.pop();
            }
            kept.push(to);
            from = to;
        }
        for stop in kept[1..].iter().map(|&index| stations[index]) {
            legs.push(
                stop.position,
                WaypointInfo { step: first + stop.step, floor, kind: PointKind::Corner },
            );
        }
    }

    /// Lists the start, the centre of each cell and the end.
    fn lay_stations(&mut self, rule: &StepRule, route: &Route, start: DVec2, end: DVec2) {
        let (stations, lattice) = (&mut self.stations, rule.grid.lattice());
        let (first, last) = (route.corners[0].coord, route.last());
        let cost_at = |coord| f64::from(rule.cost(coord).to_f32());
        let within = |coord, a, b| {
            lattice.distance(rule.lattice_point(a) - rule.lattice_point(b)) * cost_at(coord)
        };
        stations.clear();
        stations.push(CandidatePoint { position: start, step: 0, cost: 0.0, straight_to: 1 });
        let mut cost = within(first, start, rule.centre(first));
        stations.push(CandidatePoint {
            position: rule.centre(first),
            step: 0,
            cost,
            straight_to: 2,
        });
        let mut left = cost_at(first);
        for run in route.corners.windows(2) {
            let (stride, entered) = (stride(run[0], run[1]), cost_at(run[1].coord));
            let (length, mut coord) = (lattice.distance(stride.as_dvec2()), run[0].coord);
            for step in run[0].step + 1..=run[1].step {
                coord = coord.offset(stride);
                cost += length * (left + entered) / 2.0;
                left = entered;
                stations.push(CandidatePoint {
                    position: rule.centre(coord),
                    step,
                    cost,
                    straight_to: stations.len() + 1,
                });
            }
        }
        cost += within(last.coord, end, rule.centre(last.coord));
        stations.push(CandidatePoint {
            position: end,
            step: last.step,
            cost,
            straight_to: stations.len(),
        });

        // A start or end that lies on the route's first or last step needs no detour to the centre.
        // The body may be squeezing past a corner there, where no line would count as clear.
        let tolerance = SAME_POINT * rule.grid.placement.width;
        let lies_on = |point: DVec2, a: &CandidatePoint, b: &CandidatePoint| {
            nearest_on_line(a.position, b.position, point).distance(point) <= tolerance
        };
        if lies_on(start, &stations[1], &stations[2]) {
            stations.remove(1);
        }
        if let [.., _, before, centre, _] = &stations[..]
            && lies_on(end, before, centre)
        {
            stations.remove(stations.len() - 2);
        }
        let last = stations.len() - 1;
        stations[last].straight_to = last;
        for index in (0..last).rev() {
            let (next, beyond) = (stations[index + 1], stations[index + 1].straight_to);
            let goes_on = lies_on(next.position, &stations[index], &stations[beyond]);
            stations[index].straight_to = if goes_on { beyond } else { index + 1 };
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
