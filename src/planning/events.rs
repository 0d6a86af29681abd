//! How a request ends.

use bevy::prelude::*;

use super::request::PathRequest;
use crate::search::error::PathError;

/// A steered agent has reached the end of its path.
///
/// It goes to observers and is written as a message. The request and the `Path` are gone by then,
/// so an observer can insert the next request.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// The request that has ended.
    pub request: PathRequest,
}

/// A request has ended because there is no route, at first or after an edit.
///
/// It goes to observers and is written as a message. The request and any `Path` are gone by then,
/// so an observer can insert the next request.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// The request that has ended.
    pub request: PathRequest,
    /// The cause.
    pub error: PathError,
}
