//! Places that a game names, and where on the grid they are.

use bevy::ecs::entity::{EntityMapper, MapEntities};
use bevy::math::FloatOrd;
use bevy::prelude::*;

use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::placement::NavPlane;

/// A world position, a cell or an entity.
///
/// A place converts from `Vec2` and `Vec3`, which are positions, from `Entity`, and from [`NavCell`],
/// `IVec2`, `(i32, i32)` and `TilePos`, which are cells.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Debug, Clone, Copy, Reflect)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
pub enum NavPlace {
    /// A position in the grid's plane.
    Position(Vec2),
    /// A point in the world, which is projected onto the grid's plane.
    Point(Vec3),
    /// A cell.
    Cell(NavCell),
    /// Wherever an entity's feet are, as it moves. Synchronous queries cannot use it.
    Entity(Entity),
}

impl PartialEq for NavPlace {
    fn eq(&self, other: &Self) -> bool {
        // A request for NaN must still equal itself, or it could never be finished.
        let same =
            |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(&a, &b)| FloatOrd(a) == FloatOrd(b));
        match (self, other) {
            (Self::Position(a), Self::Position(b)) => same(a.as_ref(), b.as_ref()),
            (Self::Point(a), Self::Point(b)) => same(a.as_ref(), b.as_ref()),
            (Self::Cell(a), Self::Cell(b)) => a == b,
            (Self::Entity(a), Self::Entity(b)) => a == b,
            _ => false,
        }
    }
}

impl MapEntities for NavPlace {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) = self {
            entity.map_entities(mapper);
        }
    }
}

impl From<Vec2> for NavPlace {
    fn from(position: Vec2) -> Self {
        Self::Position(position)
    }
}

impl From<Vec3> for NavPlace {
    fn from(point: Vec3) -> Self {
        Self::Point(point)
    }
}

impl From<Entity> for NavPlace {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl<T: Into<NavCell>> From<T> for NavPlace {
    fn from(cell: T) -> Self {
        Self::Cell(cell.into())
    }
}

/// A place as it is now, with its floor.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Location {
    Cell(NavCell),
    Position(Vec2, i32),
    /// An entity that is no longer there.
    Gone,
}

impl NavPlace {
    pub(crate) fn is_entity(self) -> bool {
        matches!(self, Self::Entity(_))
    }

    /// Where the place is now. A position is taken to be on `floor`, and `find` locates an entity.
    pub(crate) fn locate(
        self,
        plane: NavPlane,
        floor: i32,
        find: impl FnOnce(Entity) -> Location,
    ) -> Location {
        match self {
            Self::Position(position) => Location::Position(position, floor),
            Self::Point(point) if point.is_finite() => {
                Location::Position(plane.project(point), floor)
            }
            Self::Point(_) => Location::Position(Vec2::NAN, floor),
            Self::Cell(cell) => Location::Cell(cell),
            Self::Entity(entity) => find(entity),
        }
    }
}
