//! What a game asks for.

use bevy::prelude::*;

use crate::graph::algorithm::Algorithm;
use crate::grid::cell::NavCell;

/// A world position or a cell.
///
/// It converts from `Vec2` and `Vec3`, which are positions, and from [`NavCell`], `IVec2`,
/// `(i32, i32)` and `TilePos`, which are cells. A `Vec3` is projected onto the grid's plane.
#[derive(Debug, Clone, Copy, Reflect)]
#[non_exhaustive]
pub enum NavPlace {
    /// A position in the grid's plane.
    Position(Vec2),
    /// A point in the world, above or below the grid's plane.
    Point(Vec3),
    /// A cell.
    Cell(NavCell),
}

impl PartialEq for NavPlace {
    fn eq(&self, other: &Self) -> bool {
        // A request for NaN must still equal itself, or it could never be finished.
        let same = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
        };
        match (self, other) {
            (Self::Position(a), Self::Position(b)) => same(a.as_ref(), b.as_ref()),
            (Self::Point(a), Self::Point(b)) => same(a.as_ref(), b.as_ref()),
            (Self::Cell(a), Self::Cell(b)) => a == b,
            _ => false,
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

impl<T: Into<NavCell>> From<T> for NavPlace {
    fn from(cell: T) -> Self {
        Self::Cell(cell.into())
    }
}

/// A standing order to find, and keep, the cheapest way to a goal.
///
/// It yields any number of [`Path`](crate::Path)s, then at most one [`Arrived`](crate::Arrived) or
/// [`PathFailed`](crate::PathFailed), after which it is gone. It waits while there is no map.
/// Inserting an equal request changes nothing, a different one replaces it, and removing it stops the
/// agent; none of these sends an event.
#[derive(Component, Debug, Clone, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Transform)]
pub struct PathRequest {
    goal: NavPlace,
    pub(super) algorithm: Option<Algorithm>,
}

impl PathRequest {
    /// Asks for the way to a position or a cell.
    ///
    /// The path ends on the centre of a cell, or on a position itself: as near to it as the body can
    /// stand, if that is against a wall.
    pub fn to(goal: impl Into<NavPlace>) -> Self {
        Self { goal: goal.into(), algorithm: None }
    }

    /// Searches with a textbook algorithm, whose path may not be the cheapest. The default is a tuned
    /// search that always is, and is much faster.
    #[must_use]
    pub fn with_algorithm(mut self, algorithm: Algorithm) -> Self {
        self.algorithm = Some(algorithm);
        self
    }

    /// The goal as it was given.
    pub fn goal(&self) -> NavPlace {
        self.goal
    }
}
