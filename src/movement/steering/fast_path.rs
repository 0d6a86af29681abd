//! The commonest tick, which only takes an agent farther along its leg at full speed.
//!
//! It comes to the same as the whole of steering, at a third of the cost.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::components::{DesiredVelocity, Steering};
use super::motion::{Deviation, Intent, Motion, PathProgress};
use super::rejoin::is_on_track;
use super::walk::stride_within;
use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::coordinates::floor::NavFloor;
use crate::movement::pose::PlaneRotation;
use crate::planning::path::Path;

/// It must have an order, and no parent.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct FastPathAgent {
    pub(crate) entity: Entity,
    transform: &'static Transform,
    steering: &'static Steering,
    motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    path: &'static mut Path,
    intent: Option<&'static mut Intent>,
    body: Option<&'static NavBody>,
    floor: Option<&'static NavFloor>,
}

impl FastPathAgentItem<'_, '_> {
    #[inline(always)]
    fn is_steady(&self) -> bool {
        let Self { steering, motion, path, .. } = self;
        let may_drift_on = |deviation: Deviation| {
            deviation.seconds_to_check > 0.0 && self.intent.is_some() && !steering.waits_at_portals
        };
        steering.acceleration.is_none()
            && !(steering.paused | steering.moved_by_game)
            && steering.is_valid()
            && motion.physics_step.is_none()
            && !motion.is_at_portal()
            && motion.deviation.is_none_or(may_drift_on)
            && !path.is_changed()
            && !path.is_leaving_wall
    }

    /// `None`, with nothing changed, if there is more to this tick.
    #[inline(always)]
    pub(crate) fn cruise(mut self, grid: &Grid, seconds: f64) -> Option<()> {
        let leg = self.path.leg_at_hand().filter(|_| self.is_steady())?;
        let (body, now) = (self.body.copied().unwrap_or_default(), self.transform.translation);
        let (plane, width) = (grid.plane, grid.placement.width);
        let (feet, radius) = (plane.project(now) + body.offset(), body.radius_on(width)?);
        let end = stride_within(leg, self.path.position, self.steering, width, seconds)?;
        let next = plane.lift(end.as_vec2() - body.offset(), plane.height(now));
        let is_walking = leg.floor == self.floor.map_or(0, |floor| floor.0)
            && is_on_track(&self.path, width, feet.as_dvec2())
            && end != self.path.position
            && end.as_vec2() != feet
            && Vec3A::from(next).is_finite();
        if !is_walking {
            return None;
        }
        let (stride, motion) = (end - feet.as_dvec2(), self.motion.bypass_change_detection());
        if let Some(intent) = &mut self.intent {
            *intent.bypass_change_detection() = Intent {
                feet,
                floor: leg.floor,
                radius: radius as f32,
                stride: stride.as_vec2(),
                top_speed: self.steering.speed,
                is_arriving: false,
                has_deviated: motion.deviation.is_some(),
                course: Some(PathProgress::of(&self.path, leg, width, false)),
            };
        }
        let velocity = (stride / seconds).as_vec2();
        self.path.bypass_change_detection().position = end;
        (self.velocity.0, motion.heading) = (velocity, velocity);
        (motion.speed, motion.translation) = (self.steering.top_speed(), Some([now, next]));
        motion.rotation = self
            .steering
            .facing
            .and_then(|forward| PlaneRotation::between(forward, velocity, plane));
        (motion.arrival, motion.way_out, motion.hesitation) = (None, None, 0);
        Some(())
    }
}
