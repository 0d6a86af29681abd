//! Reads back what a [`PathRequest`] was given.

use bevy::prelude::*;

use super::{Goal, GoalCondition, PathRequest};
use crate::graph::Algorithm;
use crate::grid::coordinates::cell::NavCell;
use crate::request::place::NavPlace;

impl PathRequest {
    /// The goals, points or threats as they were given. A route or a field has none.
    pub fn goals(&self) -> &[NavPlace] {
        match &self.goal {
            Goal::Nearest(places) => places,
            Goal::Through(places) | Goal::Patrol(places) => places,
            Goal::Route(_) | Goal::Field(_) => &[],
        }
    }

    /// Whether the goals are points to pass in turn, as for [`Self::through`] and [`Self::patrol`].
    pub const fn has_checkpoints(&self) -> bool {
        matches!(self.goal, Goal::Through(_) | Goal::Patrol(_))
    }

    /// Whether it was made by [`Self::patrol`].
    pub const fn is_patrol(&self) -> bool {
        matches!(self.goal, Goal::Patrol(_))
    }

    /// Whether it was made by [`Self::follow`].
    pub const fn is_following(&self) -> bool {
        self.follows
    }

    /// The cells of the route that was given to [`Self::along`].
    pub fn route_cells(&self) -> Option<impl Iterator<Item = NavCell>> {
        let Goal::Route(cells) = &self.goal else { return None };
        Some(cells.iter().map(|&(cell, _)| cell))
    }

    /// The entity that was given to [`Self::along_field`].
    pub const fn field(&self) -> Option<Entity> {
        if let Goal::Field(field) = self.goal { Some(field) } else { None }
    }

    /// The range of [`Self::within`], [`Self::within_sight`] or [`Self::follow`], in cells.
    pub const fn range(&self) -> Option<f32> {
        match self.reach {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => Some(range.0),
            _ => None,
        }
    }

    /// True after [`Self::within_sight`].
    pub const fn needs_sight(&self) -> bool {
        matches!(self.reach, GoalCondition::InSight(_))
    }

    /// The distance of [`Self::within_reach`], in world units.
    pub const fn reach(&self) -> Option<f32> {
        if let GoalCondition::EdgeToEdge(reach) = self.reach { Some(reach.0) } else { None }
    }

    /// The distance of [`Self::away_from`], in cells.
    pub const fn flee_distance(&self) -> Option<f32> {
        if let GoalCondition::Away(distance) = self.reach { Some(distance.0) } else { None }
    }

    /// True after [`Self::allow_partial`].
    pub const fn allows_partial(&self) -> bool {
        self.allow_partial
    }

    /// What [`Self::with_max_cost`] has set.
    pub fn max_cost(&self) -> Option<f32> {
        self.max_cost.map(|cost| cost.0)
    }

    /// True after [`Self::with_fewest_turns`].
    pub const fn has_fewest_turns(&self) -> bool {
        self.fewest_turns
    }

    /// What [`Self::with_algorithm`] has set.
    pub const fn algorithm(&self) -> Option<Algorithm> {
        self.algorithm
    }

    /// What [`Self::with_blocked_cells`] has set.
    pub fn blocked_cells(&self) -> &[NavCell] {
        &self.blocked
    }

    /// What [`Self::with_occupied_cells`] has set.
    pub fn occupied_cells(&self) -> &[NavCell] {
        &self.occupied
    }

    /// What [`Self::on_floor`] has set.
    pub const fn floor(&self) -> Option<i32> {
        self.floor
    }

    /// What [`Self::with_priority`] has set.
    pub const fn priority(&self) -> i32 {
        self.priority
    }
}
