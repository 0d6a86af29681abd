//! What a game asks for when it wants the costs of a whole area.

use bevy::prelude::*;

use super::path_request::PathRequest;
use super::place::NavPlace;
use crate::grid::coordinates::cell::NavCell;
use crate::spawn_order::SpawnOrder;

/// A standing order for a [`DistanceField`](crate::DistanceField) on this entity, which is kept current
/// after edits and as its goals move.
///
/// The entity's `NavBody`, `NavProfile` and `NavFloor` apply. While there can be no field, the entity
/// has none, and gets one [`FieldFailed`](crate::FieldFailed) for each new cause.
/// [`NavQuery::field`](crate::NavQuery::field) answers the request at once instead.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
#[require(SpawnOrder)]
pub struct FieldRequest {
    /// The goals and options, held as a path request. The one goal of a range is its start.
    #[entities]
    pub(crate) terms: PathRequest,
    /// Whether this asks for a movement range, and not a flow field.
    pub(crate) is_range: bool,
}

impl FieldRequest {
    /// A flow field: the cost from each cell to the nearest of these goals.
    pub fn to(goals: impl IntoIterator<Item = impl Into<NavPlace>>) -> Self {
        Self { terms: PathRequest::to_nearest(goals), is_range: false }
    }

    /// A movement range: the cost from `start` to each cell that `budget` pays for. It may be infinite.
    pub fn range(start: impl Into<NavPlace>, budget: f32) -> Self {
        Self { terms: PathRequest::to(start).with_max_cost(budget), is_range: true }
    }

    /// Makes a flow field lead to within `range` cells of its goals, which may then be solid.
    #[must_use]
    pub fn within(self, range: f32) -> Self {
        Self { terms: self.terms.within(range), ..self }
    }

    /// Leaves out the cells that cost more.
    #[must_use]
    pub fn with_max_cost(self, cost: f32) -> Self {
        Self { terms: self.terms.with_max_cost(cost), ..self }
    }

    /// As [`PathRequest::with_blocked_cells`].
    #[must_use]
    pub fn with_blocked_cells(self, cells: impl IntoIterator<Item = impl Into<NavCell>>) -> Self {
        Self { terms: self.terms.with_blocked_cells(cells), ..self }
    }

    /// As [`PathRequest::with_occupied_cells`]: a range leaves them out, and a flow field passes over
    /// goals that lie on them.
    #[must_use]
    pub fn with_occupied_cells(self, cells: impl IntoIterator<Item = impl Into<NavCell>>) -> Self {
        Self { terms: self.terms.with_occupied_cells(cells), ..self }
    }

    /// Whether it was made by [`Self::range`].
    pub const fn is_range(&self) -> bool {
        self.is_range
    }

    /// The goals and options, as a request for a path to those goals. A range has its start as the one goal, and its budget as the
    /// limit on cost.
    pub const fn terms(&self) -> &PathRequest {
        &self.terms
    }
}
