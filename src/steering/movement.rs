//! Moves agents as steering has decided, and ends the requests of those that arrive.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;

use super::components::DesiredVelocity;
use super::motion::{AtPortal, Crossing, Motion};
use crate::grid::floor::NavFloor;
use crate::planning::order::Order;
use crate::planning::path::Path;

pub(crate) fn move_agents(
    mut agents: Query<(Entity, &mut Transform, &mut Motion, &mut DesiredVelocity)>,
    mut orders: Query<(&mut Order, &mut Path)>,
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
        if let Some(crossing) = &mut motion.crossing {
            crossing.new_floor.take_if(|_| is_overruled);
            announce_crossing(crossing, entity, &mut commands);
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

fn announce_crossing(crossing: &mut Crossing, entity: Entity, commands: &mut Commands) {
    if let Some(floor) = crossing.new_floor.take() {
        commands.entity(entity).try_insert(NavFloor(floor));
    }
    if std::mem::replace(&mut crossing.announced, crossing.waits_at) != crossing.waits_at {
        let mut agent = commands.entity(entity);
        agent.try_remove::<AtPortal>();
        if let Some(portal) = crossing.waits_at {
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
