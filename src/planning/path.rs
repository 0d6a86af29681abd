//! The way that an agent is to go, and how far along it is.

use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::cell::NavCell;
use crate::grid::cost::price_to_f32;
use crate::grid::sweep::nearest_on_line;
use crate::search::route::Route;
use crate::search::smooth::Legs;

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
    /// Of the route's sites.
    pub(crate) bounds: IRect,
}

/// The point of a path that is nearest to somewhere else.
pub(crate) struct Nearest {
    /// The point that ends its leg.
    pub(crate) next: usize,
    pub(crate) position: DVec2,
    pub(crate) distance: f64,
}

impl Path {
    pub(crate) fn new(route: Route, legs: Legs) -> Self {
        let bounds = route
            .corners
            .iter()
            .fold(IRect::EMPTY, |bounds, corner| bounds.union_point(corner.site.xy));
        Self { position: legs.points[0].as_dvec2(), route, legs, next: 1, is_stale: false, bounds }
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

    /// The route over cells.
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

    /// The legs still to walk: where each starts and ends, and the index of its end.
    pub(crate) fn remaining_legs(&self) -> impl Iterator<Item = (DVec2, DVec2, usize)> {
        (self.next..=self.last_point()).map(|end| {
            (
                if end == self.next { self.position } else { self.point(end - 1) },
                self.point(end),
                end,
            )
        })
    }

    /// The step of the route that the agent has come level with.
    pub(crate) fn step(&self) -> u32 {
        self.step_beneath(self.next, self.position)
    }

    /// The step of the route beneath a position on the leg that ends at `next`.
    pub(crate) fn step_beneath(&self, next: usize, position: DVec2) -> u32 {
        let (first, last, end) =
            (self.legs.steps[next - 1], self.legs.steps[next], self.point(next));
        let share_left =
            (position.distance_squared(end) / self.point(next - 1).distance_squared(end)).sqrt();
        last - (f64::from(last - first) * share_left.min(1.0) + 0.5) as u32
    }

    /// The point of the remaining legs that is nearest to `position`. One of the next two legs that
    /// is within `near_enough` wins, however near a later one passes.
    pub(crate) fn nearest(&self, position: DVec2, near_enough: f64) -> Nearest {
        let mut nearest =
            Nearest { next: self.next, position: self.position, distance: f64::INFINITY };
        for (start, end, next) in self.remaining_legs() {
            let on_leg = nearest_on_line(start, end, position);
            let distance = on_leg.distance(position);
            if distance <= nearest.distance {
                nearest = Nearest { next, position: on_leg, distance };
            }
            if next > self.next && nearest.distance <= near_enough {
                break;
            }
        }
        nearest
    }

    /// Ends the legs at `position`, on the leg that ends at `next`.
    pub(crate) fn cut(&mut self, next: usize, position: DVec2) {
        self.legs.steps[next] = self.step_beneath(next, position);
        self.legs.points[next] = position.as_vec2();
        self.legs.points.truncate(next + 1);
        self.legs.steps.truncate(next + 1);
        self.is_stale = true;
    }

    /// Leaves nothing to walk until a new path comes.
    pub(crate) fn halt(&mut self) {
        self.cut(self.next, self.position);
    }
}
