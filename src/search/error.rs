//! Why there is no path.

use crate::grid::cell::NavCell;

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
    /// Both ends are open, but no route joins them.
    #[error("no route joins start and goal")]
    Unreachable,
    /// A value in the request or on the agent is out of range.
    #[error("invalid request: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// Which value, and what it must be.
        cause: &'static str,
    },
}

impl PathError {
    pub(crate) const INVALID_WEIGHT: Self =
        Self::Invalid { cause: "the weight of weighted A* must be finite and at least 1" };
    pub(crate) const INVALID_BODY: Self =
        Self::Invalid { cause: "the radius of a NavBody must be from 0 to 32 cells" };
}
