//! The last stage of a tick, and the only one that writes a path's progress.

use bevy::prelude::*;

use super::velocity::DesiredVelocity;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::planning::requests::active_request::ActiveRequest;

/// Applies each agent's [`PathUpdate`], announces the checkpoints passed, and ends the requests of those
/// that have arrived.
pub(crate) fn advance_paths(
    mut agents: Query<(Entity, &mut PathUpdate, Option<&mut Path>, &mut ActiveRequest)>,
    mut velocities: Query<&mut DesiredVelocity>,
    mut commands: Commands,
) {
    for (entity, mut update, path, mut request) in &mut agents {
        let PathUpdate { cursor, arrival } = std::mem::take(update.bypass_change_detection());
        let (Some(cursor), Some(mut path)) = (cursor, path) else { continue };
        let path = path.bypass_change_detection();
        if path.advance_to(cursor) {
            request.pass_checkpoints(entity, path, path.cursor(), &mut commands);
        }
        if let Some(arrival) = arrival {
            if let Ok(mut velocity) = velocities.get_mut(entity) {
                velocity.0 = Vec2::ZERO;
            }
            request.end(entity, Ok(arrival), &mut commands);
        }
    }
}
