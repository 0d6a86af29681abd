//! How a request ends: by arrival, by failure, or because the game removes it.

use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::{ActiveRequest, announce_checkpoint};
use crate::compat::OnRemove;
use crate::planning::events::PathEnd;
use crate::planning::events::grid_of;
use crate::planning::events::{Arrived, PathFailed, announce};
use crate::planning::path::Path;
use crate::planning::path::cursor::{Arrival, PathUpdate};
use crate::request::error::PathError;
use crate::request::path_request::{Goal, PathRequest};

/// What the plugin adds to an agent for the length of a request.
type RequestParts = (ActiveRequest, PathUpdate, Path);

/// What a [`PathFailed`] says of the cause.
pub(crate) struct Failure {
    pub(super) error: PathError,
    pub(super) blocker: Option<Entity>,
    pub(super) off_map: Option<PathEnd>,
}

impl Failure {
    pub(crate) fn stuck(blocker: Option<Entity>) -> Self {
        Self { error: PathError::Stuck, blocker, off_map: None }
    }
}

impl ActiveRequest {
    /// Removes the request and sends [`Arrived`] or [`PathFailed`], unless the game has replaced the
    /// request by the time the commands run. A follower goes on through all that may pass.
    pub(crate) fn end(
        &self,
        entity: Entity,
        outcome: Result<Arrival, Failure>,
        commands: &mut Commands,
    ) {
        let Some(inputs) = self.inputs() else { return };
        if inputs.request.follows
            && !outcome.as_ref().is_err_and(|failure| failure.error.is_final())
        {
            return;
        }
        let request = inputs.request.clone();
        if let (Goal::Through(points), Ok(_)) = (&request.goal, &outcome) {
            commands.queue(announce_checkpoint(entity, request.clone(), points.len() - 1));
        }
        commands.queue(move |world: &mut World| {
            if let Some(current) = world.get::<PathRequest>(entity)
                && current.asks_same_as(&request)
            {
                let request = Arc::unwrap_or_clone(request).with_priority(current.priority);
                finish(world, entity, request, outcome);
            }
        });
    }
}

fn finish(
    world: &mut World,
    entity: Entity,
    mut request: PathRequest,
    outcome: Result<Arrival, Failure>,
) {
    let route = world.get::<Path>(entity).map(Path::route);
    let is_partial = request.is_short_of_goal || route.is_some_and(|route| route.is_partial);
    let goal_index = route.map_or(0, |route| route.goal_index);
    let grid = grid_of(world, entity);
    world.entity_mut(entity).remove::<(PathRequest, RequestParts)>();
    // It starts afresh, but its goals stay where they were on a grid that moves.
    request.progress.passed = 0;
    request.progress.asked_on = None;
    match outcome {
        Ok(arrival) => {
            let is_beside_others = arrival == Arrival::BesideOthers;
            announce(
                world,
                Arrived { entity, grid, request, is_partial, is_beside_others, goal_index },
            );
        }
        Err(Failure { error, blocker, off_map }) => {
            announce(world, PathFailed { entity, grid, request, error, blocker, off_map });
        }
    }
}

/// Removes the path and cancels any search when the game removes a request.
pub(crate) fn withdraw_request(removed: OnRemove<PathRequest>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut agent: EntityWorldMut| {
        // Another observer may have inserted the next request already.
        if agent.contains::<PathRequest>() {
            agent.insert(ActiveRequest::default()).remove::<Path>();
        } else {
            agent.remove::<RequestParts>();
        }
    });
}
