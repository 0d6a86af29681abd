//! The way that an agent is to go, and how far along it is.

pub(crate) mod bounds;

use std::sync::Arc;

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;

use self::bounds::PathBounds;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::collision::sweep::nearest_on_line;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::cost::path_cost_to_f32;
use crate::grid::storage::cell_set::CellSet;
use crate::request::place::Location;
use crate::route::Route;
use crate::search::goal_set::GoalSet;
use crate::search::smoothing::{Legs, PointKind, WaypointInfo};

/// Room for the detours of an agent that is pushed off its legs, so that its ticks need not allocate.
const SPARE_POINTS: usize = 6;

/// The way to an agent's goal. The plugin inserts it, replaces it and removes it.
///
/// It counts as changed when it is replaced, not as the agent moves along it.
#[derive(Component, Debug, Clone)]
// Most ticks read only the first cache line, which ends with the flags.
#[repr(C, align(64))]
pub struct Path {
    /// Where the agent's feet should be.
    pub(crate) position: DVec2,
    /// The point being walked to. The line from `position` to it is known to be good.
    pub(crate) next: usize,
    leg: Leg,
    pub(crate) is_stale: bool,
    /// It starts outside its route, on a first leg that heeds no walls.
    pub(crate) is_leaving_wall: bool,
    /// One of `goals` has gone far enough that the end of this path is no arrival.
    pub(crate) goal_has_moved: bool,
    /// It is a lap of a patrol.
    pub(crate) is_endless: bool,

    pub(crate) outline: PathBounds,
    pub(crate) route: Box<Route>,
    legs: Box<Legs>,
    /// Where the goals were.
    pub(crate) goals: Arc<[Location]>,
    /// The cells that are walls for this path alone.
    pub(crate) blocked: Option<Arc<CellSet>>,
    pub(crate) sight_lines: Box<[(GoalSet, LatticeCoord)]>,
    /// The checkpoints before this point have been counted.
    counted: u32,
    /// False once the request has been replaced.
    pub(crate) serves_request: bool,
}

/// What a tick needs of the leg being walked. Reading the legs would cost each agent two cache misses.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Leg {
    /// The index of its end, or 0 if the legs have changed since this was read from them.
    next: u32,
    pub(crate) point: Vec2,
    pub(crate) floor: i32,
    pub(crate) kind: PointKind,
    pub(crate) may_skip: bool,
    /// Of the route, so that legs that are cut short do not pass for progress.
    pub(crate) steps_beyond: u32,
    /// The length of the legs after it that gain no step, as those of an agent pushed back do.
    pub(crate) slack: f32,
    pub(crate) last_point: Vec2,
}

impl Leg {
    fn ending_at(next: usize, legs: &Legs, route: &Route) -> Self {
        let Legs { points, info } = legs;
        let level = (next + 1..points.len()).take_while(|&end| info[end].step == info[next].step);
        Self {
            next: next as u32,
            point: points[next],
            floor: info[next - 1].floor,
            kind: info[next].kind,
            may_skip: legs.may_skip(next),
            steps_beyond: route.last().step - info[next].step,
            slack: level.map(|end| points[end - 1].distance(points[end])).sum(),
            last_point: points[points.len() - 1],
        }
    }
}

/// The point of a path that is nearest to somewhere else.
pub(crate) struct Nearest {
    /// The point that ends its leg.
    pub(crate) next: usize,
    pub(crate) position: DVec2,
    pub(crate) distance: f64,
}

impl Path {
    pub(crate) fn new(
        rule: &StepRule,
        route: Route,
        mut legs: Legs,
        goals: Arc<[Location]>,
    ) -> Self {
        legs.points.reserve(SPARE_POINTS);
        legs.info.reserve(SPARE_POINTS);
        let (start, first) = (legs.points[0].as_dvec2(), route.corners[0].coord);
        Self {
            outline: PathBounds::new(rule, &route, &legs, goals.len()),
            leg: Leg::ending_at(1, &legs, &route),
            position: start,
            is_leaving_wall: rule.coord_at(start, first.floor) != first,
            route: Box::new(route),
            legs: Box::new(legs),
            next: 1,
            is_stale: false,
            goals,
            goal_has_moved: false,
            serves_request: true,
            is_endless: false,
            blocked: None,
            sight_lines: default(),
            counted: 0,
        }
    }

    /// The cost of the whole route over cells, on the map as it was when this was planned.
    pub fn cost(&self) -> f32 {
        self.route.cost()
    }

    /// Every cell of the route, from the start to the end.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        self.route.cells()
    }

    /// The world positions between which the agent's feet go straight, starting with where it stood.
    ///
    /// They are smoothed for an agent with `Steering`. Otherwise they are the turns of the route.
    /// Both ends of a portal are waypoints, and the line between them is not walked.
    pub fn waypoints(&self) -> &[Vec2] {
        &self.legs.points
    }

    /// The cost of the part of the route that is still to walk.
    pub fn remaining_cost(&self) -> f32 {
        path_cost_to_f32(self.route.last().cost - self.route.at(self.step()).cost)
    }

    /// The cells from the one that the agent has come level with, to the end.
    pub fn remaining_cells(&self) -> impl Iterator<Item = NavCell> {
        self.route.cells_from(self.step())
    }

    /// The waypoints from the one that the agent is heading for. The last one always remains.
    pub fn remaining_waypoints(&self) -> &[Vec2] {
        &self.legs.points[self.next..]
    }

    /// Whether it ends short of the goal.
    pub fn is_partial(&self) -> bool {
        self.route.is_partial
    }

    /// The route over cells, which also has each step and the goal that was chosen.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Whether a new path is on its way, because the request or the map has changed.
    ///
    /// Meanwhile the agent walks on, but does not arrive. The waypoints stop short of any new wall.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// The leg being walked, which is then kept at hand.
    #[inline]
    pub(crate) fn leg(&mut self) -> &Leg {
        if self.leg.next as usize != self.next {
            self.leg = Leg::ending_at(self.next, &self.legs, &self.route);
        }
        &self.leg
    }

    /// The leg being walked, unless it has changed since [`Self::leg`] was last called.
    #[inline]
    pub(crate) fn leg_at_hand(&self) -> Option<&Leg> {
        self.kept(self.next)
    }

    #[inline]
    fn kept(&self, next: usize) -> Option<&Leg> {
        (next == self.leg.next as usize && next > 0).then_some(&self.leg)
    }

    fn legs_mut(&mut self) -> &mut Legs {
        self.leg.next = 0;
        &mut self.legs
    }

    #[inline]
    pub(crate) fn point(&self, index: usize) -> DVec2 {
        self.kept(index).map_or_else(|| self.legs.points[index], |leg| leg.point).as_dvec2()
    }

    #[inline]
    pub(crate) fn last_point(&self) -> usize {
        self.legs.points.len() - 1
    }

    /// Whether coming to the last point ends the request.
    pub(crate) fn ends_in_arrival(&self) -> bool {
        !(self.is_stale || self.goal_has_moved || self.is_endless)
    }

    #[inline]
    pub(crate) fn kind(&self, index: usize) -> PointKind {
        self.kept(index).map_or_else(|| self.legs.info[index].kind, |leg| leg.kind)
    }

    /// The floor of the leg that ends at `next`.
    #[inline]
    pub(crate) fn floor_before(&self, next: usize) -> i32 {
        self.kept(next).map_or_else(|| self.legs.info[next - 1].floor, |leg| leg.floor)
    }

    #[inline]
    pub(crate) fn floor(&self) -> i32 {
        self.floor_before(self.next)
    }

    /// The two ends of the portal that the agent has come to, if it has.
    #[inline]
    pub(crate) fn portal_ahead(&self) -> Option<[LatticeCoord; 2]> {
        (self.kind(self.next) == PointKind::PortalExit).then(|| self.portal_to(self.next))
    }

    /// The two ends of the portal whose exit is this point.
    pub(crate) fn portal_to(&self, exit: usize) -> [LatticeCoord; 2] {
        let step = self.legs.info[exit].step;
        [step - 1, step].map(|step| self.route.at(step).coord)
    }

    /// The legs still to go, portals too: where each starts and ends, and the index of its end.
    pub(crate) fn remaining_legs(&self) -> impl Iterator<Item = (DVec2, DVec2, usize)> {
        let start = |end| if end == self.next { self.position } else { self.point(end - 1) };
        (self.next..=self.last_point()).map(move |end| (start(end), self.point(end), end))
    }

    /// Whether the agent may head for the point after this one, and so cut this one out.
    #[inline]
    pub(crate) fn may_skip(&self, index: usize) -> bool {
        self.legs.may_skip(index)
    }

    /// Whether no checkpoint or portal is left.
    pub(crate) fn is_on_last_stretch(&self) -> bool {
        self.legs.info[self.next..].iter().all(|info| info.kind == PointKind::Corner)
    }

    /// Whether the leg being walked has a step that is legal and yet not clear, as one that cuts a corner is.
    pub(crate) fn is_tight(&self, rule: &StepRule) -> bool {
        let [first, last] = [self.next - 1, self.next].map(|index| self.legs.info[index].step);
        (first.min(last.saturating_sub(1))..last).any(|step| {
            let [from, to] = [step, step + 1].map(|step| self.route.at(step).coord);
            rule.cost_between(from, to, false).is_some()
                && !rule.is_clear(rule.centre(from), rule.centre(to), from.floor)
        })
    }

    /// Adds a point before the next one.
    pub(crate) fn insert_point(&mut self, point: DVec2, step: u32) {
        let (next, info) =
            (self.next, WaypointInfo { step, floor: self.floor(), kind: PointKind::Corner });
        self.legs_mut().points.insert(next, point.as_vec2());
        self.legs_mut().info.insert(next, info);
        self.outline.trail = None;
    }

    /// Moves it with its map.
    pub(crate) fn carry(&mut self, by: DAffine2) {
        for point in &mut self.legs_mut().points {
            *point = by.transform_point2(point.as_dvec2()).as_vec2();
        }
        self.position = by.transform_point2(self.position);
    }

    /// The checkpoints that the agent has gone by since this was last asked.
    pub(crate) fn take_checkpoints(&mut self) -> usize {
        let behind = std::mem::replace(&mut self.counted, self.next as u32) as usize..self.next;
        behind
            .filter(|&index| self.serves_request && self.kind(index) == PointKind::Checkpoint)
            .count()
    }

    pub(crate) fn checkpoints_ahead(&self) -> usize {
        self.legs.info[self.next..].iter().filter(|info| info.kind == PointKind::Checkpoint).count()
    }

    /// The step of the route that the agent has come level with.
    pub(crate) fn step(&self) -> u32 {
        self.step_beneath(self.next, self.position)
    }

    /// The step of the route beneath a position on the leg that ends at `next`.
    pub(crate) fn step_beneath(&self, next: usize, position: DVec2) -> u32 {
        let (first, last, end) =
            (self.legs.info[next - 1].step, self.legs.info[next].step, self.point(next));
        if self.kind(next) == PointKind::PortalExit {
            return first;
        }
        let share_left =
            (position.distance_squared(end) / self.point(next - 1).distance_squared(end)).sqrt();
        last - (f64::from(last - first) * share_left.min(1.0) + 0.5) as u32
    }

    /// The point of the legs up to the next checkpoint or portal that is nearest to `position`. One of
    /// the next two legs that is within `near_enough` wins, however near a later one passes.
    pub(crate) fn nearest(&self, position: DVec2, near_enough: f64) -> Nearest {
        let mut nearest =
            Nearest { next: self.next, position: self.position, distance: f64::INFINITY };
        for (start, end, next) in self.remaining_legs() {
            let on_leg = nearest_on_line(start, end, position);
            let distance = on_leg.distance(position);
            if distance <= nearest.distance {
                nearest = Nearest { next, position: on_leg, distance };
            }
            if !self.may_skip(next) || (next > self.next && nearest.distance <= near_enough) {
                break;
            }
        }
        nearest
    }

    /// Records that an agent which goes cell by cell has come to a step of the route.
    pub(crate) fn stand_on(&mut self, step: u32, position: DVec2) {
        let info = &self.legs.info;
        let is_ahead = |&index: &usize| info[index].step > step;
        let first = (self.counted.max(1) as usize..self.next).rev().take_while(is_ahead).last();
        let next = (first.unwrap_or(self.next)..info.len()).find(is_ahead);
        (self.next, self.position) = (next.unwrap_or(self.last_point()), position);
    }

    /// The step of the next checkpoint or portal, or else of the end.
    pub(crate) fn end_of_stretch(&self) -> u32 {
        let stop = self.legs.info[self.next..].iter().find(|info| info.kind != PointKind::Corner);
        stop.map_or(self.route.last().step, |info| {
            info.step - u32::from(info.kind == PointKind::PortalExit)
        })
    }

    /// Ends the legs at `position`, on the leg that ends at `next`.
    pub(crate) fn cut(&mut self, next: usize, position: DVec2) {
        let (step, floor) = (self.step_beneath(next, position), self.floor_before(next));
        let Legs { points, info } = self.legs_mut();
        (points[next], info[next]) =
            (position.as_vec2(), WaypointInfo { step, floor, kind: PointKind::Corner });
        points.truncate(next + 1);
        info.truncate(next + 1);
        self.is_stale = true;
    }

    /// As [`Self::halt`], for an agent that may be on another floor by now.
    pub(crate) fn halt_on(&mut self, floor: i32) {
        let start = self.next - 1;
        self.legs_mut().info[start].floor = floor;
        self.halt();
    }

    /// Leaves nothing to walk until a new path comes.
    pub(crate) fn halt(&mut self) {
        self.cut(self.next, self.position);
    }
}
