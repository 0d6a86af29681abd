//! Turns steered agents to face the way that they mean to go.

use bevy::prelude::*;

use super::components::Steering;
use super::state::Motion;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::stepping::components::Stepping;
use crate::transforms::WorldTransforms;

pub(crate) fn turn_agents(
    mut agents: Query<(&Steering, &mut Motion, Pose), Without<Stepping>>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
) {
    let plane = snapshot.grid().plane;
    for (steering, mut motion, pose) in &mut agents {
        if let Some(forward) = steering.facing {
            let motion = motion.bypass_change_detection();
            motion.rotation = pose.facing(plane, &transforms, forward, motion.intended);
        }
    }
}
