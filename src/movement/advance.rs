//! The last stage of a tick, and the only one that writes a path's progress.

use bevy::prelude::*;

use super::velocity::DesiredVelocity;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::ending::Failure;
use crate::planning::status::NavStatus;
use crate::quick_pass::for_each_inlined;
use crate::spawn_order::{Postponed, SpawnOrder};

/// Applies each agent's [`PathUpdate`], announces the checkpoints passed, and ends the requests of those
/// that have arrived or are stuck.
pub(crate) fn advance_paths(
    mut agents: Query<(Entity, &SpawnOrder, &mut PathUpdate, Option<&mut Path>)>,
    mut requests: Query<(&mut ActiveRequest, Option<&mut DesiredVelocity>)>,
    statuses: Query<&NavStatus>,
    mut eventful: Local<Postponed<(Entity, PathUpdate)>>,
    mut commands: Commands,
) {
    for_each_inlined(
        &mut agents,
        #[inline(always)]
        |(entity, order, mut update, path)| {
            let update = std::mem::take(update.bypass_change_detection());
            let Some(mut path) = path else { return };
            if update.cursor.is_some_and(|cursor| path.bypass_change_detection().advance_to(cursor))
                || update.arrival.is_some()
                || update.is_stuck
            {
                eventful.push(*order, (entity, update));
            }
        },
    );
    for (entity, update) in eventful.drain() {
        let (Ok((.., Some(path))), Ok((mut request, velocity))) =
            (agents.get(entity), requests.get_mut(entity))
        else {
            continue;
        };
        request.pass_checkpoints(entity, path, path.cursor(), &mut commands);
        let blocker = || statuses.get(entity).ok().and_then(|status| status.last_blocker);
        let stuck = update.is_stuck.then(|| Err(Failure::stuck(blocker())));
        if let Some(outcome) = update.arrival.map(Ok).or(stuck) {
            if let Some(mut velocity) = velocity {
                velocity.0 = Vec2::ZERO;
            }
            request.end(entity, outcome, &mut commands);
        }
    }
}
