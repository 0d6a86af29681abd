//! Keeps the `GlobalTransform` of agents current where Bevy may have propagated already.
//!
//! Ordering the plugin before propagation would make a cycle in a game that has ordered it after.

use bevy::prelude::*;

use super::velocity::DesiredVelocity;
use crate::transforms::WorldTransforms;

pub(crate) fn update_global_transforms(
    moved: Query<Entity, (With<DesiredVelocity>, Changed<Transform>)>,
    children: Query<&Children>,
    transforms: WorldTransforms,
    mut globals: Query<&mut GlobalTransform>,
) {
    for agent in &moved {
        for entity in [agent].into_iter().chain(children.iter_descendants(agent)) {
            if let Ok(mut global) = globals.get_mut(entity) {
                global.set_if_neq(transforms.of(entity).into());
            }
        }
    }
}
