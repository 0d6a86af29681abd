//! The way that an agent is to go, and how far along it is.

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::cell::{NavCell, Site};
use crate::grid::cell_set::CellSet;
use crate::grid::cost::{Price, price_to_f32};
use crate::grid::sweep::nearest_on_line;
use crate::search::aim::Aim;
use crate::search::place::Location;
use crate::search::route::{Corner, Route};
use crate::search::smooth::{Legs, Mark, PointKind};

/// The way to an agent's goal. The plugin inserts it, replaces it and removes it.
///
/// It counts as changed when it is replaced, not as the agent moves along it.
#[derive(Component, Debug, Clone)]
pub struct Path {
    pub(crate) route: Route,
    pub(crate) legs: Legs,
    /// The point being walked to. The line from `position` to it is known to be good.
    pub(crate) next: usize,
    /// Where the agent's feet should be.
    pub(crate) position: DVec2,
    pub(crate) is_stale: bool,
    pub(super) outline: Outline,
    /// Where the goals were.
    pub(super) goals: Arc<[Location]>,
    /// One has since gone far enough that the end of this path is no arrival.
    pub(super) goal_has_moved: bool,
    /// False once the request has been replaced.
    pub(super) serves_request: bool,
    /// It is a lap of a patrol.
    pub(super) is_endless: bool,
    /// The cells that are walls for this path alone.
    pub(crate) blocked: Option<Arc<CellSet>>,
    pub(super) sightings: Vec<(Aim, Site)>,
    /// The checkpoints before this point have been counted.
    counted: usize,
}

/// Enough of a route to tell that most edits do not concern it, without reading the route.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outline {
    pub(super) bounds: IRect,
    pub(super) start: IVec2,
    pub(super) end: Site,
    pub(super) price: Price,
    pub(super) goal_count: usize,
}

/// The point of a path that is nearest to somewhere else.
pub(crate) struct Nearest {
    /// The point that ends its leg.
    pub(crate) next: usize,
    pub(crate) position: DVec2,
    pub(crate) distance: f64,
}

impl Path {
    pub(super) fn new(route: Route, legs: Legs, goals: Arc<[Location]>) -> Self {
        let bounds = route
            .corners
            .iter()
            .fold(IRect::EMPTY, |bounds, corner| bounds.union_point(corner.site.xy));
        let (start, Corner { site: end, price, .. }) = (route.corners[0].site.xy, route.last());
        Self {
            outline: Outline { bounds, start, end, price, goal_count: goals.len() },
            position: legs.points[0].as_dvec2(),
            route,
            legs,
            next: 1,
            is_stale: false,
            goals,
            goal_has_moved: false,
            serves_request: true,
            is_endless: false,
            blocked: None,
            sightings: Vec::new(),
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
        price_to_f32(self.route.last().price - self.route.at(self.step()).price)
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

    #[inline]
    pub(crate) fn point(&self, index: usize) -> DVec2 {
        self.legs.points[index].as_dvec2()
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
        self.legs.marks[index].kind
    }

    /// The floor of the leg that ends at `next`.
    #[inline]
    pub(crate) fn floor_before(&self, next: usize) -> i32 {
        self.legs.marks[next - 1].floor
    }

    #[inline]
    pub(crate) fn floor(&self) -> i32 {
        self.floor_before(self.next)
    }

    /// The two ends of the portal that the agent has come to, if it has.
    #[inline]
    pub(crate) fn portal_ahead(&self) -> Option<[Site; 2]> {
        let Mark { step, kind, .. } = self.legs.marks[self.next];
        (kind == PointKind::PortalExit)
            .then(|| [step - 1, step].map(|step| self.route.at(step).site))
    }

    /// The legs still to go, portals too: where each starts and ends, and the index of its end.
    pub(crate) fn remaining_legs(&self) -> impl Iterator<Item = (DVec2, DVec2, usize)> {
        let start = |end| if end == self.next { self.position } else { self.point(end - 1) };
        (self.next..=self.last_point()).map(move |end| (start(end), self.point(end), end))
    }

    /// Whether the agent may head for the point after this one, and so cut this one out.
    #[inline]
    pub(crate) fn may_skip(&self, index: usize) -> bool {
        index < self.last_point()
            && self.kind(index) == PointKind::Corner
            && self.kind(index + 1) != PointKind::PortalExit
    }

    /// Whether no checkpoint or portal is left.
    pub(crate) fn is_on_last_stretch(&self) -> bool {
        self.legs.marks[self.next..].iter().all(|mark| mark.kind == PointKind::Corner)
    }

    /// Adds a point before the next one.
    pub(crate) fn insert_point(&mut self, point: DVec2, step: u32) {
        let mark = Mark { step, floor: self.floor(), kind: PointKind::Corner };
        self.legs.points.insert(self.next, point.as_vec2());
        self.legs.marks.insert(self.next, mark);
    }

    /// The checkpoints that the agent has gone by since this was last asked.
    pub(super) fn take_checkpoints(&mut self) -> usize {
        let behind = std::mem::replace(&mut self.counted, self.next)..self.next;
        behind
            .filter(|&index| self.serves_request && self.kind(index) == PointKind::Checkpoint)
            .count()
    }

    pub(super) fn checkpoints_ahead(&self) -> usize {
        self.legs.marks[self.next..]
            .iter()
            .filter(|mark| mark.kind == PointKind::Checkpoint)
            .count()
    }

    /// The step of the route that the agent has come level with.
    pub(crate) fn step(&self) -> u32 {
        self.step_beneath(self.next, self.position)
    }

    /// The step of the route beneath a position on the leg that ends at `next`.
    pub(crate) fn step_beneath(&self, next: usize, position: DVec2) -> u32 {
        let (first, last, end) =
            (self.legs.marks[next - 1].step, self.legs.marks[next].step, self.point(next));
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
        let marks = &self.legs.marks;
        let is_ahead = |&index: &usize| marks[index].step > step;
        let first = (self.counted.max(1)..self.next).rev().take_while(is_ahead).last();
        let next = (first.unwrap_or(self.next)..marks.len()).find(is_ahead);
        (self.next, self.position) = (next.unwrap_or(self.last_point()), position);
    }

    /// The step of the next checkpoint or portal, or else of the end.
    pub(crate) fn end_of_stretch(&self) -> u32 {
        let stop = self.legs.marks[self.next..].iter().find(|mark| mark.kind != PointKind::Corner);
        stop.map_or(self.route.last().step, |mark| {
            mark.step - u32::from(mark.kind == PointKind::PortalExit)
        })
    }

    /// Ends the legs at `position`, on the leg that ends at `next`.
    pub(crate) fn cut(&mut self, next: usize, position: DVec2) {
        let (step, floor) = (self.step_beneath(next, position), self.floor_before(next));
        self.legs.marks[next] = Mark { step, floor, kind: PointKind::Corner };
        self.legs.points[next] = position.as_vec2();
        self.legs.points.truncate(next + 1);
        self.legs.marks.truncate(next + 1);
        self.is_stale = true;
    }

    /// Leaves nothing to walk until a new path comes.
    pub(crate) fn halt(&mut self) {
        self.cut(self.next, self.position);
    }
}
