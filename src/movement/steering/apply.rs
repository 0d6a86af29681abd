//! Moves agents as steering has decided, and ends the requests of those that arrive.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;

use super::components::DesiredVelocity;
use super::motion::{AtPortal, Motion, PortalState};
use crate::grid::coordinates::floor::NavFloor;
use crate::planning::path::Path;
use crate::planning::requests::active_request::ActiveRequest;

pub(crate) fn move_agents(
    mut agents: Query<(Entity, &mut Transform, &mut Motion, &mut DesiredVelocity)>,
    mut orders: Query<(&mut ActiveRequest, &mut Path)>,
    mut commands: Commands,
) {
    for (entity, mut transform, mut motion, mut velocity) in &mut agents {
        let motion = motion.bypass_change_detection();
        let step = motion.translation.take();
        // If the game has moved it since, this step might now lead into a wall.
        let is_overruled = step.is_some_and(|[from, _]| transform.translation != from);
        if is_overruled {
            motion.arrival = None;
        } else if let Some([_, to]) = step {
            transform.translation = to;
        }
        if let Some(swivel) = motion.rotation.take() {
            transform.rotation = swivel.to_quat();
        }
        if let Some(portal_state) = &mut motion.portal_state {
            portal_state.new_floor.take_if(|_| is_overruled);
            announce_portal(portal_state, entity, &mut commands);
        }
        if std::mem::take(&mut motion.has_passed_point)
            && let Ok((mut order, mut path)) = orders.get_mut(entity)
        {
            order.pass_checkpoints(entity, path.bypass_change_detection(), &mut commands);
        }
        if let Some(arrival) = motion.arrival.take()
            && let Ok((order, _)) = orders.get(entity)
        {
            velocity.0 = Vec2::ZERO;
            order.end(entity, Ok(arrival), &mut commands);
        }
    }
}

fn announce_portal(portal_state: &mut PortalState, entity: Entity, commands: &mut Commands) {
    if let Some(floor) = portal_state.new_floor.take() {
        commands.entity(entity).try_insert(NavFloor(floor));
    }
    if std::mem::replace(&mut portal_state.announced, portal_state.waits_at)
        != portal_state.waits_at
    {
        let mut agent = commands.entity(entity);
        agent.try_remove::<AtPortal>();
        if let Some(portal) = portal_state.waits_at {
            agent.try_insert(portal);
        }
    }
}

/// Stops an agent that has lost the component that moved it. `State` is what that one remembered.
pub(crate) fn come_to_rest<Mover: Component, State: Component<Mutability = Mutable> + Default>(
    removed: On<Remove, Mover>,
    mut agents: Query<(&mut DesiredVelocity, &mut State)>,
    mut commands: Commands,
) {
    if let Ok((mut velocity, mut state)) = agents.get_mut(removed.entity) {
        (*velocity, *state) = default();
        commands.entity(removed.entity).try_remove::<AtPortal>();
    }
}
