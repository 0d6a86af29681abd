//! The commonest tick, which only takes an agent farther along its leg at full speed.
//!
//! The result is the same as that of steering in full, at a third of the cost.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::components::Steering;
use super::intent::{Intent, PathProgress};
use super::rejoin::is_on_track;
use super::speed_and_braking::stride_within;
use super::state::{Deviation, Motion};
use super::stuck_timer::ProgressSample;
use super::tick::Tick;
use crate::grid::agent::body::NavBody;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::AssignedGrid;
use crate::map::by_grid::Space;
use crate::movement::pose::LocalMove;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::path::Path;
use crate::planning::path::cursor::{Cursor, PathUpdate};

/// The query must leave out agents with an added velocity, and those on the `NavGrid` that have a parent.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct FastPathAgent {
    pub(super) entity: Entity,
    transform: &'static Transform,
    steering: &'static Steering,
    motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    path: &'static Path,
    update: &'static mut PathUpdate,
    intent: Option<&'static mut Intent>,
    body: Option<&'static NavBody>,
    floor: Option<&'static NavFloor>,
    pub(super) assigned: Option<&'static AssignedGrid>,
}

impl FastPathAgentItem<'_, '_> {
    #[inline(always)]
    fn is_steady(&self) -> bool {
        let Self { steering, motion, path, .. } = self;
        let needs_no_check = |deviation: Deviation| {
            deviation.seconds_to_check > 0.0 && self.intent.is_some() && !steering.waits_at_portals
        };
        steering.acceleration.is_none()
            && !(steering.paused | steering.moved_by_game)
            && steering.is_valid()
            && motion.physics_step.is_none()
            && !motion.is_at_portal()
            && motion.deviation.is_none_or(needs_no_check)
            && !motion.is_leaving_wall
            && path.fresh.is_none()
            && !path.has_limits
    }

    /// Returns false, with nothing changed, if there is more to this tick.
    #[inline(always)]
    pub(super) fn try_steer(&mut self, tick: &Tick) -> bool {
        let grid = tick.grid;
        let seconds = tick.seconds_for(self.intent.is_some());
        if !self.is_steady() {
            return false;
        }
        let leg = self.path.current_leg();
        let cursor = self.path.cursor();
        let plane = grid.plane;
        let width = grid.placement.width;
        let body = self.body.copied().unwrap_or_default();
        let Some(radius) = body.radius_on(width) else { return false };
        let Some(end) = stride_within(leg, cursor.position, self.steering, width, seconds) else {
            return false;
        };
        let from = self.transform.translation;
        let (feet, to) = match self.assigned.map_or(Space::Frame, |assigned| assigned.space) {
            Space::Frame => (
                plane.project(from) + body.offset(),
                plane.lift(end.as_vec2() - body.offset(), plane.height(from)),
            ),
            Space::World => {
                let feet =
                    plane.project(tick.frame.from_world.transform_point3(from)) + body.offset();
                (
                    feet,
                    from + tick
                        .frame
                        .to_world
                        .transform_vector3(plane.lift((end - feet.as_dvec2()).as_vec2(), 0.0)),
                )
            }
            Space::Parent => return false,
        };
        let is_walking = leg.floor == self.floor.map_or(0, |floor| floor.0)
            && is_on_track(cursor, width, feet.as_dvec2())
            && end != cursor.position
            && end.as_vec2() != feet
            && Vec3A::from(to).is_finite();
        if !is_walking {
            return false;
        }

        let stride = end - feet.as_dvec2();
        let motion = self.motion.bypass_change_detection();
        let progress = PathProgress::new(self.path, cursor, leg, width);
        let sample = ProgressSample::new(feet, stride.as_vec2(), Some(&progress), seconds);
        let is_stuck = motion.stuck_timer.count(sample, width as f32, tick.stuck_time);
        if let Some(intent) = &mut self.intent {
            *intent.bypass_change_detection() = Intent {
                feet,
                floor: leg.floor,
                radius: radius as f32,
                stride: stride.as_vec2(),
                top_speed: self.steering.speed,
                is_arriving: false,
                is_in_wall: false,
                waits_for_door: false,
                has_deviated: motion.deviation.is_some(),
                progress: Some(progress),
            };
        }
        let velocity = (stride / seconds).as_vec2();
        self.velocity.0 = velocity;
        motion.heading = velocity;
        motion.intended = velocity;
        motion.speed = self.steering.top_speed();
        motion.translation = Some(LocalMove { from, to });
        motion.ticks_at_partial_end = 0;
        *self.update.bypass_change_detection() = PathUpdate {
            cursor: Some(Cursor { position: end, ..cursor }),
            arrival: None,
            is_stuck,
            walks_on: motion.is_unhindered(),
        };
        true
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bevy::time::TimeUpdateStrategy;

    use super::*;
    use crate::{Grid, NavGrid, NavGridPlugin, PathRequest};

    /// Whether the fast path takes an agent that has just set out along a corridor.
    fn is_taken(steering: Steering) -> bool {
        let grid = Grid::from_drawing(default(), &".".repeat(40)).unwrap();
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, NavGridPlugin::default().deterministic()))
            .insert_resource(NavGrid::from(grid))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(50)));
        let agent = app.world_mut().spawn((steering, PathRequest::to((39, 0)))).id();
        let system = app.register_system(|mut agents: Query<FastPathAgent>, grid: Res<NavGrid>| {
            agents.iter_mut().any(|mut agent| {
                agent.try_steer(&Tick {
                    frame: &default(),
                    grid: &grid,
                    seconds: 0.02,
                    crowd_seconds: 0.02,
                    stuck_time: 12.0,
                })
            })
        });
        for _ in 0..5 {
            app.update();
        }
        assert!(app.world().get::<Transform>(agent).unwrap().translation.x > 0.0);
        app.world_mut().run_system(system).unwrap()
    }

    #[test]
    fn takes_an_agent_in_the_middle_of_a_leg_unless_it_may_have_to_brake() {
        assert!(is_taken(Steering::new(3.0)));
        assert!(!is_taken(Steering::new(3.0).with_acceleration(f32::INFINITY)));
    }
}
