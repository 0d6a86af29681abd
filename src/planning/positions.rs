//! Where entities and the goals of requests are right now.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::membership::Membership;
use crate::map::overlays::Overlays;
use crate::request::error::PathError;
use crate::request::path_request::{GoalCondition, PathRequest};
use crate::request::place::{Location, NavPlace};
use crate::search::goal_set::edges::{GoalOutline, Outline};
use crate::transforms::WorldTransforms;

type Placed = (
    &'static Transform,
    Option<&'static ChildOf>,
    Option<&'static NavBody>,
    Option<&'static NavFloor>,
);

#[derive(SystemParam)]
pub(crate) struct Positions<'w, 's> {
    entities: Query<'w, 's, Placed>,
    pub(crate) transforms: WorldTransforms<'w, 's>,
    pub(crate) membership: Membership<'w, 's>,
}

impl Positions<'_, '_> {
    /// The position of an entity's feet, and its floor. `None` if it is on another grid.
    pub(crate) fn feet(&self, grid: &Grid, entity: Entity) -> Option<(Vec2, i32)> {
        if self.membership.of_body(entity) != grid.owner {
            return None;
        }
        let (transform, parent, body, floor) = self.entities.get(entity).ok()?;
        let origin = grid.plane.project(self.transforms.translation(grid.owner, transform, parent));
        Some((origin + body.map_or(Vec2::ZERO, NavBody::offset), floor.map_or(0, |floor| floor.0)))
    }

    pub(crate) fn location(&self, grid: &Grid, entity: Entity) -> Location {
        self.feet(grid, entity)
            .map_or(Location::Gone, |(feet, floor)| Location::Position(feet, floor))
    }

    /// Fixes a request's positions on the grid, where they are now.
    pub(super) fn pin(&self, grid: &Grid, request: &mut PathRequest) {
        request
            .pin(grid.owner, |place| self.transforms.frame(grid.owner).localize(grid.plane, place));
    }

    /// Tells a target that is on another grid from one that is gone.
    pub(super) fn explain(
        &self,
        error: PathError,
        grid: &Grid,
        request: &PathRequest,
    ) -> PathError {
        let is_elsewhere = |entity| {
            self.membership.exists(entity) && self.membership.of_body(entity) != grid.owner
        };
        let goals = request.goals().iter().filter_map(|goal| {
            if let &NavPlace::Entity(entity) = goal { Some(entity) } else { None }
        });
        if error == PathError::TargetGone && goals.chain(request.field()).any(is_elsewhere) {
            PathError::OtherGrid
        } else {
            error
        }
    }

    /// The radius of an entity's `NavBody`, or zero without one.
    pub(super) fn radius(&self, grid: &Grid, entity: Entity) -> f64 {
        let body = self.entities.get(entity).ok().and_then(|(_, _, body, _)| body);
        body.and_then(|body| body.radius_on(grid.placement.width)).unwrap_or(0.0)
    }

    /// The outlines of a request's goals, if they have a say in where its path ends.
    pub(super) fn outlines(
        &self,
        grid: &Grid,
        overlays: &Overlays,
        request: &PathRequest,
    ) -> Vec<GoalOutline> {
        let measures_edges = matches!(request.reach, GoalCondition::EdgeToEdge(_));
        let comes_near = request.reach == GoalCondition::On && request.allow_partial;
        let outline = |(index, goal): (usize, &NavPlace)| {
            let &NavPlace::Entity(entity) = goal else { return None };
            let outline = match overlays.obstacle_cells(entity) {
                Some(cells) => Outline::Cells(cells.collect()),
                None if measures_edges => Outline::Disc(self.radius(grid, entity)),
                None => return None,
            };
            Some(GoalOutline { index, outline })
        };
        let goals = if measures_edges || comes_near { request.goals() } else { &[] };
        goals.iter().enumerate().filter_map(outline).collect()
    }

    /// Where each goal of a request is. Goals that are positions are on `floor`, unless the request names one.
    pub(crate) fn goals(
        &self,
        grid: &Grid,
        request: &PathRequest,
        floor: i32,
    ) -> impl Iterator<Item = Location> {
        let find = move |entity| self.location(grid, entity);
        request
            .goals_on(grid.owner)
            .iter()
            .map(move |goal| goal.locate(grid.plane, request.floor.unwrap_or(floor), find))
    }
}

/// How far the goals have moved since they were planned for.
#[derive(Default)]
pub(super) struct GoalMovement {
    /// The farthest that any goal has moved, in cells.
    pub(super) distance: f32,
    pub(super) has_left_cell: bool,
}

impl GoalMovement {
    pub(super) fn between(
        grid: &Grid,
        before: &[Location],
        now: impl Iterator<Item = Location>,
    ) -> Self {
        let mut movement = Self::default();
        for (&before, now) in before.iter().zip(now) {
            match (before, now) {
                (Location::Position(a, a_floor), Location::Position(b, b_floor))
                    if a_floor == b_floor && a.is_finite() == b.is_finite() =>
                {
                    movement.distance = movement.distance.max(a.distance(b) / grid.cell_width());
                    movement.has_left_cell |=
                        a != b && grid.coord_at(a, a_floor) != grid.coord_at(b, b_floor);
                }
                (Location::Cell(_), Location::Cell(_)) | (Location::Gone, Location::Gone) => {}
                _ => return Self { distance: f32::INFINITY, has_left_cell: true },
            }
        }
        movement
    }
}
