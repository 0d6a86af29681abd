//! Keeps what remains of a path true for agents that the game moves without `Steering`.

use bevy::prelude::*;

use super::pose::Pose;
use super::steering::components::Steering;
use super::steering::rejoin::{is_on_track, track};
use crate::grid::coordinates::floor::NavFloor;
use crate::planning::path::Path;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::queue::Planner;
use crate::transforms::WorldTransforms;

type MayHaveMoved = Or<(Changed<Transform>, Changed<Path>, Changed<NavFloor>, With<ChildOf>)>;
type Unsteered<Other> = (Without<Steering>, Without<Other>, MayHaveMoved);

/// `Other` is a component that moves an agent in another way, and follows its progress itself.
pub(crate) fn track_progress<Other: Component>(
    mut agents: Query<(Entity, &mut Path, &mut ActiveRequest, Pose), Unsteered<Other>>,
    transforms: WorldTransforms,
    planner: Res<Planner>,
    mut commands: Commands,
) {
    for (entity, mut path, mut order, pose) in &mut agents {
        let (path, feet) = (path.bypass_change_detection(), pose.feet(planner.grid(), &transforms));
        if let Some(rule) = pose.rule(planner.grid())
            && (pose.floor() != path.floor() || !is_on_track(path, rule.grid.placement.width, feet))
        {
            order.want(track(path, &rule, feet, pose.floor()));
            order.pass_checkpoints(entity, path, &mut commands);
        }
    }
}
