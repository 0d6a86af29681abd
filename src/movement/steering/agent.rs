//! The components of a steered agent, and how a stride becomes its velocity and its move.

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::Steering;
use super::portals::AtPortal;
use super::state::Motion;
use crate::grid::Grid;
use crate::movement::doors::DoorState;
use crate::movement::pose::PoseItem;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::agents_in_walls::WallState;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::planning::requests::active_request::ActiveRequest;
use crate::transforms::WorldTransforms;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct SteeredAgent {
    pub(crate) entity: Entity,
    pub(crate) steering: &'static Steering,
    pub(crate) motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    pub(crate) request: Option<&'static mut ActiveRequest>,
    pub(crate) path: Option<&'static mut Path>,
    pub(crate) update: Option<&'static mut PathUpdate>,
    pub(in crate::movement) doors: &'static mut DoorState,
    pub(super) wall_state: &'static WallState,
    pub(super) is_at_portal: Has<AtPortal>,
}

/// Where a tick takes an agent's feet.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub(super) from: DVec2,
    pub(super) walked_to: DVec2,
    /// The exit of a portal that the agent goes through after walking.
    pub(super) portal_exit: Option<DVec2>,
}

impl Stride {
    pub(crate) fn walk(from: DVec2, to: DVec2) -> Self {
        Self { from, walked_to: to, portal_exit: None }
    }
}

impl SteeredAgentItem<'_, '_> {
    /// Whether the game or a physics engine moves the agent by its velocity.
    #[inline]
    pub(super) fn is_moved_by_velocity(&self) -> bool {
        self.steering.moved_by_game | self.motion.physics_step.is_some()
    }

    /// Sets the velocity, and the move that `move_agents` will apply. Avoidance calls it again to replace both.
    #[inline(always)]
    pub(crate) fn set_stride(
        &mut self,
        Stride { from, walked_to, portal_exit }: Stride,
        pose: &PoseItem,
        grid: &Grid,
        transforms: &WorldTransforms,
        seconds: f64,
    ) {
        let is_moved_by_velocity = self.is_moved_by_velocity();
        let motion = self.motion.bypass_change_detection();
        // Written so that it is also false for NaN.
        let has_walked =
            walked_to.as_vec2().distance_squared(from.as_vec2()) > 0.0 && seconds > 0.0;
        motion.translation = match portal_exit {
            Some(exit) => pose.move_feet(grid, transforms, from, exit),
            None if has_walked && !is_moved_by_velocity => {
                pose.move_feet(grid, transforms, from, walked_to)
            }
            None => None,
        };
        if !has_walked || (portal_exit.is_some() && is_moved_by_velocity) {
            self.velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            return;
        }
        let velocity = ((walked_to - from) / seconds).as_vec2();
        self.velocity.0 = velocity;
        motion.heading = velocity;
    }
}
