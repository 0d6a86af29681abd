//! Has the agents behind one that waits at a door stand still too, so that they neither push nor lose time.

use bevy::prelude::*;

use super::crowd::Crowd;
use super::state::AvoidanceState;
use crate::grid::agent::profile::NavProfile;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::doors::DoorState;
use crate::planning::path::Path;

/// An agent queues behind one that it touches, if that waits for the same door and is ahead. So no two wait for each other.
pub(crate) fn queue_at_doors(
    agents: Query<(Entity, &Path, &AvoidanceState, Option<&AssignedGrid>), With<NavProfile>>,
    mut doors: Query<&mut DoorState>,
    states: GridStates<(&'static Snapshot, &'static Crowd)>,
    mut queueing: Local<Vec<(Entity, Entity)>>,
) {
    let states = states.read();
    for (entity, path, state, assigned) in &agents {
        let Some(&(snapshot, crowd)) = states.get(assigned) else { continue };
        let (Some(door), Some(index)) =
            (path.next_door(path.cursor()), crowd.index_of(entity, state))
        else {
            continue;
        };
        if !crowd.has_contacts(index)
            || doors.get(entity).is_ok_and(|own| own.awaited_door().is_some())
        {
            continue;
        }
        let step = path.door_step(door);
        let entrance = snapshot.grid().placement.centre(step.from.xy).as_vec2();
        let own_distance = crowd.bodies[index].feet.distance_squared(entrance);
        let ahead = crowd.contacts(index).map(|(_, other)| other).find(|other| {
            doors.get(other.entity).is_ok_and(|theirs| {
                theirs.awaited_step == Some([step.from, step.to])
                    && (theirs.awaited_door().is_some()
                        || other.feet.distance_squared(entrance) < own_distance)
            })
        });
        queueing.extend(ahead.map(|ahead| (entity, ahead.entity)));
    }
    for (entity, ahead) in queueing.drain(..) {
        if let Ok(mut state) = doors.get_mut(entity) {
            state.agent_ahead = Some(ahead);
        }
    }
}
