//! Why there is no path.

use crate::grid::agent::step_rule::InvalidAgent;
use crate::grid::coordinates::cell::NavCell;

/// Why there is no path.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// The start or the goal belongs to no map, or is not finite.
    #[error("the start or the goal is outside the map")]
    OutsideMap,
    /// The start is blocked. An agent steps out of a wall instead, unless it fits nowhere at all.
    #[error("start {cell} is blocked")]
    #[non_exhaustive]
    StartBlocked {
        /// The start.
        cell: NavCell,
    },
    /// The goal is blocked, or too cramped for the body.
    #[error("goal {cell} is blocked")]
    #[non_exhaustive]
    GoalBlocked {
        /// The goal.
        cell: NavCell,
    },
    /// No route joins the two ends, or the agent has no way out of the wall that it is in.
    #[error("no route joins start and goal")]
    Unreachable,
    /// No route is within the request's limit on cost.
    #[error("no route is within the cost limit")]
    OverCostLimit,
    /// The entity to chase, flee or follow has been despawned or disabled, or has no field.
    #[error("the target entity is gone")]
    TargetGone,
    /// A step of the route given to `PathRequest::along` is no longer legal.
    #[error("the route can no longer enter {cell}")]
    #[non_exhaustive]
    RouteBlocked {
        /// Where that step leads.
        cell: NavCell,
    },
    /// The agent is more than a step from the route given to `PathRequest::along`.
    #[error("the agent is not on the route")]
    OffRoute,
    /// The agent has been held up for [`NavSettings::stuck_time`](crate::NavSettings::stuck_time): by other
    /// agents with no way round them, or by something that the grid does not show.
    #[error("the agent is held up, and gets no nearer")]
    Stuck,
    /// The entity to chase or flee, or the field to follow, is on another grid.
    #[error("the target entity is on another grid")]
    OtherGrid,
    /// A value in the request or on the agent is out of range.
    #[error("invalid request: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// Which value, and what it must be.
        cause: &'static str,
    },
}

impl From<InvalidAgent> for PathError {
    fn from(InvalidAgent(cause): InvalidAgent) -> Self {
        Self::Invalid { cause }
    }
}

impl PathError {
    /// Whether no change to the map, and no move, can mend the cause.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self, Self::TargetGone | Self::Invalid { .. })
    }
}
