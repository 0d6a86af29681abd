//! The events that tell a game how its requests are getting on.

use bevy::prelude::*;

use crate::map::by_grid::AssignedGrid;
use crate::request::error::PathError;
use crate::request::path_request::PathRequest;

/// A steered agent has reached the end of its path.
///
/// It goes to observers and is written as a message. The request and the `Path` are gone by then,
/// so an observer can insert the next request.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
    /// The request that has ended.
    pub request: PathRequest,
    /// Whether the path ended short of the goal, or the agent's group has formed up short of its own.
    pub is_partial: bool,
    /// Whether it stopped short of the path's end, beside other bodies that were there: those that have arrived at
    /// its goal, or the one that it chased.
    pub is_beside_others: bool,
    /// Which of the request's goals it has come to, counted from 0.
    pub goal_index: usize,
}

/// An agent has come to one of the points of `PathRequest::through` or `PathRequest::patrol`.
///
/// It goes to observers and is written as a message. The last point's comes just before [`Arrived`],
/// and so only for a steered agent.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct CheckpointReached {
    /// The agent.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
    /// Which point, counted from 0.
    pub index: usize,
}

/// A `FieldRequest` has no field for now. The request stays, and is tried again after each change.
///
/// It goes to observers and is written as a message, once for each new cause.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct FieldFailed {
    /// The entity with the request.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
    /// The cause.
    pub error: PathError,
}

/// A request has ended because there is no route, at first or after an edit.
///
/// It goes to observers and is written as a message. The request and any `Path` are gone by then,
/// so an observer can insert the next request.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// App::new().add_observer(|failed: On<PathFailed>| warn!("{} gave up: {}", failed.entity, failed.error));
/// ```
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
    /// The request that has ended.
    pub request: PathRequest,
    /// The cause.
    pub error: PathError,
    /// The body that last held up an agent that is stuck, or the shape that covers the cell which the error names.
    pub blocker: Option<Entity>,
    /// Which end is outside the map, if that is the error. If both are, it is the start.
    pub off_map: Option<PathEnd>,
}

/// One end of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathEnd {
    /// Where the agent stands.
    Start,
    /// A goal, a point on the way, or a threat.
    Goal,
}

/// An agent stands where it does not fit, and every way out crosses a wall or a fence that stood before.
///
/// It goes to observers and is written as a message, once. The agent stays, and leaves by itself if a way opens.
/// Any request of its own fails.
#[derive(EntityEvent, Message, Debug, Clone)]
#[non_exhaustive]
pub struct Trapped {
    /// The agent.
    pub entity: Entity,
    /// The entity whose [`NavMap`](crate::NavMap) it is on, or `None` for the `NavGrid`.
    pub grid: Option<Entity>,
}

/// Writes an event as a message, and sends it to observers.
pub(crate) fn announce<'a, E: Event<Trigger<'a>: Default> + Message + Clone>(
    world: &mut World,
    event: E,
) {
    world.write_message(event.clone());
    world.trigger(event);
}

/// The owner of an agent's or a field's grid.
pub(crate) fn grid_of(world: &World, entity: Entity) -> Option<Entity> {
    AssignedGrid::owner(world.get(entity))
}
