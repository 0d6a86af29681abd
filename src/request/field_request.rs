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
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     let to_castle = commands.spawn(FieldRequest::to([(20, 5)])).id();
///     for _ in 0..500 {
///         commands.spawn((Steering::new(40.0), PathRequest::along_field(to_castle)));
///     }
/// }
/// ```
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

    /// The goals as they were given, or the start of a range.
    pub fn goals(&self) -> &[NavPlace] {
        self.terms.goals()
    }

    /// What [`Self::within`] has set.
    pub const fn goal_range(&self) -> Option<f32> {
        self.terms.range()
    }

    /// What [`Self::with_max_cost`] has set, or the budget of a range.
    pub fn max_cost(&self) -> Option<f32> {
        self.terms.max_cost()
    }

    /// What [`Self::with_blocked_cells`] has set.
    pub fn blocked_cells(&self) -> &[NavCell] {
        self.terms.blocked_cells()
    }

    /// What [`Self::with_occupied_cells`] has set.
    pub fn occupied_cells(&self) -> &[NavCell] {
        self.terms.occupied_cells()
    }
}
