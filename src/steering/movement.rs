//! Moves agents as steering has decided, and ends the requests of those that arrive.

use bevy::prelude::*;

use super::components::{DesiredVelocity, Motion};
use crate::planning::order::{Order, finish};

pub(crate) fn move_agents(
    mut agents: Query<(Entity, &mut Transform, &mut Motion, &mut DesiredVelocity)>,
    orders: Query<&Order>,
    mut commands: Commands,
) {
    for (entity, mut transform, mut motion, mut velocity) in &mut agents {
        let motion = motion.bypass_change_detection();
        if let Some([from, to]) = motion.translation.take() {
            if transform.translation == from {
                transform.translation = to;
            } else {
                // The game has moved it since, so this step might now lead into a wall.
                motion.arrives = false;
            }
        }
        if let Some(rotation) = motion.rotation.take() {
            transform.rotation = rotation;
        }
        if std::mem::take(&mut motion.arrives)
            && let Some(terms) = orders.get(entity).ok().and_then(|order| order.terms.as_ref())
        {
            velocity.0 = Vec2::ZERO;
            commands.queue(finish(entity, terms.request.clone(), Ok(())));
        }
    }
}
