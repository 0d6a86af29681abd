//! Pulls legs taut round the corners of walls (string pulling).
//!
//! Each bend is replaced by the convex hull of the corners inside it, grown by the body's radius, as in Han, Uras and
//! Koenig (2020). The hull only proposes legs: they are kept if the step rule finds them clear and cheaper.

use bevy::math::DVec2;

use super::shortcut_check::{body_width, line_work};
use super::{SAME_POINT, Smoothing};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::corners::Bend;
use crate::grid::collision::sweep::nearest_on_line;

/// The cells that are left between a body and a corner, so that rounding keeps its legs clear.
const CORNER_GAP: f64 = 0.01;
/// The same for a body in a crowd. One that hugged the corner could not give way there, nor be passed.
const CROWD_GAP: f64 = 0.2;
/// One waypoint serves for a turn whose cosine is at least this: a right angle, and a little more.
const SHARPEST_TURN: f64 = -0.1;
/// A bend whose lines take more work than this to test is left as it is, since that cannot be paused.
const MAX_BEND_WORK: u64 = 4_000;
/// Expensive cells are looked for only in a bend of up to this many cells.
const MAX_COSTED_AREA: f64 = 256.0;

#[derive(Clone, Copy)]
pub(super) struct Waypoint {
    pub(super) position: DVec2,
    /// The step of the route that it is level with.
    pub(super) step: u32,
    hold: Hold,
}

/// What keeps the line from being pulled straight at a waypoint.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Not yet known.
    Loose,
    /// `side` is 1 if the corner is on the left, and -1 if it is on the right.
    Corner { at: DVec2, side: f64 },
    /// Pulling has been tried, or must not be.
    Pinned,
}

impl Waypoint {
    pub(super) fn new(position: DVec2, step: u32, may_move: bool) -> Self {
        Self { position, step, hold: if may_move { Hold::Loose } else { Hold::Pinned } }
    }
}

/// The waypoints of one section, while they are pulled taut.
#[derive(Default)]
pub(super) struct StringPuller {
    /// Those that are taut, from the first.
    taut: Vec<Waypoint>,
    /// The rest, from the last.
    ahead: Vec<Waypoint>,
    corners: Vec<DVec2>,
    /// What is proposed for one bend.
    hull: Vec<Waypoint>,
    /// The cells that are left between the body and a corner, where there is room.
    gap: f64,
}

impl StringPuller {
    /// There must be at least two waypoints. The first and the last stay.
    pub(super) fn begin(
        &mut self,
        smoothing: Smoothing,
        waypoints: impl DoubleEndedIterator<Item = Waypoint>,
    ) {
        self.gap = if smoothing == Smoothing::Roomy { CROWD_GAP } else { CORNER_GAP };
        self.ahead.clear();
        self.ahead.extend(waypoints.rev());
        self.taut.clear();
        self.taut.extend(self.ahead.pop());
    }

    /// Deals with one waypoint, and adds to `work`. Returns all of them once they are taut.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        floor: i32,
        work: &mut u64,
    ) -> Option<&[Waypoint]> {
        *work += 1;
        let (&[.., before], &[.., after, mut point]) = (&self.taut[..], &self.ahead[..]) else {
            self.taut.append(&mut self.ahead);
            return Some(&self.taut);
        };
        self.ahead.pop();
        let bend = Bend { from: before.position, via: point.position, to: after.position };
        let is_loose = match point.hold {
            Hold::Loose => true,
            Hold::Corner { side, .. } => bend.turn() * side <= 0.0,
            Hold::Pinned => false,
        };
        if is_loose && self.pull(rule, bend, floor, work) {
            set_steps(&mut self.hull, bend, [before.step, point.step, after.step]);
            self.ahead.extend(self.hull.iter().rev());
            // The line may have come off the corner before.
            if self.taut.len() > 1 {
                self.ahead.extend(self.taut.pop());
            }
            return None;
        }
        if is_loose {
            point.hold = Hold::Pinned;
        } else if let Some(merged) = self.merged(rule, point, after, floor) {
            self.taut.pop();
            point.position = merged;
        }
        self.taut.push(point);
        None
    }

    /// Fills `hull`. Returns whether that is a better way round the bend.
    fn pull(&mut self, rule: &StepRule, bend: Bend, floor: i32, work: &mut u64) -> bool {
        let Bend { from, via, to } = bend;
        let width = rule.grid.placement.width;
        let length = from.distance(via) + via.distance(to);
        let cells = (length / width) as u64;
        let bend_work = 6 * body_width(rule) + cells + 2 * line_work(rule, cells);
        if bend_work > MAX_BEND_WORK {
            return false;
        }
        *work += bend_work;
        let is_uniform = rule.cost_range().is_uniform();
        let area = bend.turn().abs() / (2.0 * width * width);
        let max_cost = (!is_uniform && area <= MAX_COSTED_AREA).then(|| {
            *work += line_work(rule, area as u64);
            let [a, b, c] = [from, via, to].map(|point| rule.cost(rule.coord_at(point, floor)));
            a.max(b).max(c)
        });
        let radius = turning_radius(rule, floor, self.gap);
        self.corners.clear();
        rule.corners_in(
            bend,
            floor,
            radius - CORNER_GAP / 2.0 * width,
            max_cost,
            &mut self.corners,
        );
        self.wrap(bend, radius);

        let ends = || self.hull.iter().map(|point| point.position).chain([to]);
        let legs = || [from].into_iter().chain(ends()).zip(ends());
        // Each change must gain something, or pulling might never end.
        let gain = length - legs().map(|(a, b)| a.distance(b)).sum::<f64>();
        let cost = |(a, b)| rule.line_cost(a, b, floor);
        let costs_no_more = || {
            let old: Option<f64> = [(from, via), (via, to)].into_iter().map(cost).sum();
            let new: Option<f64> = legs().map(cost).sum();
            new.is_some_and(|new| old.is_none_or(|old| new <= old * (1.0 + 1e-9)))
        };
        (self.hull.is_empty() || gain > SAME_POINT * width)
            && legs().all(|(a, b)| rule.is_clear(a, b, floor))
            && costs_no_more()
    }

    /// Wraps a line round discs on the corners (Jarvis, 1973), and puts a waypoint where each two tangents meet.
    fn wrap(&mut self, bend: Bend, radius: f64) {
        let side = bend.turn().signum();
        let outwards = |heading: DVec2| heading.perp() * -side;
        // The heading along a tangent to two discs, the second of which is larger by `growth`.
        let tangent = |offset: DVec2, growth: f64| {
            let along = (offset.length_squared() - growth * growth).max(0.0).sqrt();
            offset * along + outwards(offset) * growth
        };
        self.hull.clear();
        let mut centre = bend.from;
        let mut size = 0.0;
        let mut heading_in: Option<DVec2> = None;
        loop {
            let mut heading = tangent(bend.to - centre, -size);
            let mut next = None;
            for (index, &corner) in self.corners.iter().enumerate() {
                let offset = corner - centre;
                let other = if size == 0.0 { tangent(offset, radius) } else { offset };
                let is_farther_out = other.perp_dot(heading) * side;
                if is_farther_out > 1e-9 * other.dot(heading).abs() {
                    heading = other;
                    next = Some(index);
                }
            }
            let heading = heading.normalize_or_zero();
            if let Some(before) = heading_in.replace(heading)
                && before.perp_dot(heading).abs() + (1.0 - before.dot(heading)) > 1e-6
            {
                let mut add = |a: DVec2, b: DVec2| {
                    let position = centre + outwards(a + b) * (radius / (1.0 + a.dot(b)));
                    let hold = Hold::Corner { at: centre, side };
                    // The legs are tested as they will be stored.
                    self.hull.push(Waypoint {
                        position: position.as_vec2().as_dvec2(),
                        step: 0,
                        hold,
                    });
                };
                if before.dot(heading) >= SHARPEST_TURN {
                    add(before, heading);
                } else {
                    let midway = outwards(heading - before).normalize_or_zero();
                    add(before, midway);
                    add(midway, heading);
                }
            }
            let Some(next) = next else { return };
            centre = self.corners.swap_remove(next);
            self.corners.retain(|corner| corner.distance_squared(centre) > 1e-6 * radius * radius);
            size = radius;
        }
    }

    /// One position for `point` and the waypoint before it, if they turn about the same corner.
    fn merged(
        &self,
        rule: &StepRule,
        point: Waypoint,
        after: Waypoint,
        floor: i32,
    ) -> Option<DVec2> {
        let [.., before, last] = self.taut[..] else { return None };
        let is_same_corner = matches!(point.hold, Hold::Corner { .. }) && last.hold == point.hold;
        let inwards =
            (last.position - before.position).try_normalize().filter(|_| is_same_corner)?;
        let onwards = (after.position - point.position).try_normalize()?;
        let along = (point.position - last.position).perp_dot(onwards) / inwards.perp_dot(onwards);
        let merged = (last.position + inwards * along).as_vec2().as_dvec2();
        let is_clear = |a, b| rule.is_clear(a, b, floor) && rule.line_cost(a, b, floor).is_some();
        (inwards.dot(onwards) >= SHARPEST_TURN
            && rule.cost_range().is_uniform()
            && (0.0..=last.position.distance(point.position) * 1.01).contains(&along)
            && is_clear(last.position, merged)
            && is_clear(merged, point.position))
        .then_some(merged)
    }
}

/// How far from a corner the body's middle passes.
fn turning_radius(rule: &StepRule, floor: i32, gap: f64) -> f64 {
    let width = rule.grid.placement.width;
    let room = rule.footprint.inner_radius();
    // The middle of a wide body must also stay on cells where its whole block fits.
    let block = (room - 0.5) * std::f64::consts::SQRT_2 * width;
    (rule.sweep(floor).radius.max(block) + gap * width).min(room * width)
}

/// Gives each waypoint the step of the nearest point on the bend's legs, whose ends have `steps`.
fn set_steps(hull: &mut [Waypoint], Bend { from, via, to }: Bend, steps: [u32; 3]) {
    let mut least = steps[0];
    for point in hull {
        let [first, second] = [(from, via, 0), (via, to, 1)].map(|(a, b, leg)| {
            let nearest = nearest_on_line(a, b, point.position);
            let share = a.distance(nearest) / a.distance(b);
            let step = steps[leg] + (f64::from(steps[leg + 1] - steps[leg]) * share + 0.5) as u32;
            (nearest.distance_squared(point.position), step)
        });
        least = least.max(if first.0 <= second.0 { first.1 } else { second.1 });
        point.step = least;
    }
}
