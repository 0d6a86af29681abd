//! Writes the moves that steering has decided on to `Transform`s.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::components::Steering;
use super::portals::AtPortal;
use super::state::Motion;
use crate::compat::OnRemove;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::inputs::PathSmoothing;
use crate::planning::path::cursor::PathUpdate;
use crate::quick_pass::for_each_inlined;
use crate::spawn_order::{Postponed, SpawnOrder};

pub(crate) fn move_agents(
    mut agents: Query<(Entity, &SpawnOrder, &mut Transform, &mut Motion)>,
    mut updates: Query<&mut PathUpdate>,
    mut at_portals: Local<Postponed<Entity>>,
    mut commands: Commands,
) {
    for_each_inlined(
        &mut agents,
        #[inline(always)]
        |(entity, order, mut transform, mut motion)| {
            let motion = motion.bypass_change_detection();
            match motion.translation.take() {
                Some(planned) if planned.from == transform.translation => {
                    transform.translation = planned.to;
                }
                // The game has moved the agent since it was steered, so the move might now lead into a wall.
                Some(_) => {
                    if let Ok(mut update) = updates.get_mut(entity) {
                        update.arrival = None;
                    }
                    if let Some(portal) = &mut motion.portal {
                        portal.new_floor = None;
                    }
                }
                None => {}
            }
            if let Some(rotation) = motion.rotation.take() {
                transform.rotation = rotation.to_quat();
            }
            if motion.portal.as_ref().is_some_and(|portal| portal.has_news()) {
                at_portals.push(*order, entity);
            }
        },
    );
    for entity in at_portals.drain() {
        if let Ok((.., mut motion)) = agents.get_mut(entity)
            && let Some(portal) = &mut motion.portal
        {
            portal.announce(entity, &mut commands);
        }
    }
}

/// Stops an agent that has lost its [`Steering`].
pub(crate) fn stop_steering(
    removed: OnRemove<Steering>,
    mut agents: Query<(&mut DesiredVelocity, &mut Motion, &mut PathSmoothing), Allow<Disabled>>,
    mut commands: Commands,
) {
    if let Ok((mut velocity, mut motion, mut smoothing)) = agents.get_mut(removed.entity) {
        *velocity = default();
        *motion = default();
        *smoothing = default();
        commands.entity(removed.entity).try_remove::<AtPortal>();
    }
}
