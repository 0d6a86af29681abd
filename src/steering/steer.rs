//! Decides where each agent goes this tick.

use bevy::ecs::query::QueryData;
use bevy::math::{Affine3A, DVec2};
use bevy::prelude::*;

use super::components::{DesiredVelocity, Motion, Steering};
use super::rejoin::{is_on_track, rejoin, track};
use super::walk::walk;
use crate::grid::Grid;
use crate::grid::body::NavBody;
use crate::grid::placement::NavPlane;
use crate::grid::rule::StepRule;
use crate::planning::order::Order;
use crate::planning::path::Path;
use crate::planning::planner::Planner;
use crate::transforms::WorldTransforms;

/// Where an agent is, and how large.
#[derive(QueryData)]
pub(crate) struct Pose {
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
    body: Option<&'static NavBody>,
}

impl PoseItem<'_, '_> {
    fn body(&self) -> NavBody {
        self.body.copied().unwrap_or_default()
    }

    fn feet(&self, grid: &Grid, transforms: &WorldTransforms) -> DVec2 {
        (grid.plane.project(transforms.translation(self.transform, self.parent))
            + self.body().offset())
        .as_dvec2()
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    entity: Entity,
    steering: &'static Steering,
    motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    order: Option<&'static mut Order>,
    path: Option<&'static mut Path>,
}

pub(crate) fn steer(
    mut agents: Query<(Walker, Pose)>,
    transforms: WorldTransforms,
    planner: Res<Planner>,
    time: Res<Time>,
) {
    let (grid, seconds) = (&**planner.grid(), time.delta_secs_f64());
    for (mut agent, pose) in &mut agents {
        let feet = pose.feet(grid, &transforms);
        let target = StepRule::new(grid, &pose.body())
            .and_then(|rule| next_position(&mut agent, &rule, feet, seconds));
        let motion = agent.motion.bypass_change_detection();
        let Some(target) =
            target.filter(|target| target.as_vec2() != feet.as_vec2() && seconds > 0.0)
        else {
            if target.is_none() {
                motion.speed = 0.0;
            }
            agent.velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            continue;
        };
        let velocity = ((target - feet) / seconds).as_vec2();
        agent.velocity.0 = velocity;
        motion.heading = velocity;
        let to_local = pose.parent.map(|parent| transforms.of(parent.parent()).inverse());
        if !agent.steering.moved_by_game {
            let translation = local_translation(&pose, grid.plane, to_local, [feet, target]);
            motion.translation =
                translation.is_finite().then_some([pose.transform.translation, translation]);
        }
        motion.rotation = agent
            .steering
            .facing
            .and_then(|forward| facing(forward, velocity, grid.plane, to_local));
    }
}

/// Where the feet should be after this tick, or `None` if the agent is at rest.
fn next_position(
    agent: &mut WalkerItem,
    rule: &StepRule,
    feet: DVec2,
    seconds: f64,
) -> Option<DVec2> {
    let (steering, motion) = (agent.steering, agent.motion.bypass_change_detection());
    let is_valid = steering.is_valid();
    if !is_valid && !std::mem::replace(&mut motion.has_warned, true) {
        warn!(
            "agent {} stands still: speed and arrival distance must be at least 0, and acceleration above 0, in {steering:?}",
            agent.entity
        );
    }
    let may_move = is_valid && !steering.paused;
    motion.arrives = false;
    let Some(order) = &mut agent.order else {
        let way_out = way_out(motion, rule, feet).filter(|_| may_move)?;
        return Some(feet.move_towards(way_out, f64::from(steering.speed.min(f32::MAX)) * seconds));
    };
    motion.way_out = None;
    let path = agent.path.as_mut()?;
    let (is_new, path) = (path.is_changed(), path.bypass_change_detection());
    if !is_on_track(path, rule, feet) {
        order.want(rejoin(path, rule, feet, steering.smoothing));
    }
    if !may_move || !feet.is_finite() {
        return None;
    }
    if is_new && steering.acceleration.is_some() {
        // Only the part of the old velocity that points the new way is kept.
        let heading = (path.point(path.next) - path.position).normalize_or_zero();
        motion.speed *= heading.dot(motion.heading.as_dvec2().normalize_or_zero()).max(0.0);
    }
    let before = path.position;
    motion.arrives = walk(path, steering, &mut motion.speed, rule.grid.placement.width, seconds)
        && !path.is_stale;
    Some(if path.position == before && !motion.arrives { feet } else { path.position })
}

/// Where an agent without a request should step, if it is in a wall.
fn way_out(motion: &mut Motion, rule: &StepRule, feet: DVec2) -> Option<DVec2> {
    let fits = |position| rule.fits(rule.site_at(position, 0));
    let width = rule.grid.placement.width;
    // It goes on to the centre of the open cell, unless it has been moved elsewhere meanwhile.
    let is_under_way = |target: &DVec2| {
        let distance = target.distance(feet);
        fits(*target) && distance > 0.01 * width && (distance < 2.0 * width || !fits(feet))
    };
    let target =
        motion.way_out.take().map(|target| target.as_dvec2()).filter(is_under_way).or_else(
            || {
                let is_walled = !fits(feet) && rule.grid.site_at(feet.as_vec2(), 0).is_some();
                is_walled.then(|| rule.ways_out(feet, 0).first().map(|&site| rule.centre(site)))?
            },
        )?;
    motion.way_out = Some(target.as_vec2());
    Some(target)
}

/// The translation that takes the feet from one world position to another.
fn local_translation(
    pose: &PoseItem,
    plane: NavPlane,
    to_local: Option<Affine3A>,
    [from, to]: [DVec2; 2],
) -> Vec3 {
    let translation = pose.transform.translation;
    match to_local {
        Some(to_local) => {
            translation + to_local.transform_vector3(plane.lift((to - from).as_vec2(), 0.0))
        }
        None => plane.lift(to.as_vec2() - pose.body().offset(), plane.height(translation)),
    }
}

/// The local rotation that turns `forward` along `velocity`.
fn facing(
    forward: Dir2,
    velocity: Vec2,
    plane: NavPlane,
    to_local: Option<Affine3A>,
) -> Option<Quat> {
    let heading = to_local.map_or(velocity, |to_local| {
        plane.project(to_local.transform_vector3(plane.lift(velocity, 0.0)))
    });
    let heading = heading.try_normalize()?;
    let angle = ops::atan2(forward.perp_dot(heading), forward.dot(heading));
    Some(Quat::from_axis_angle(plane.lift(Vec2::X, 0.0).cross(plane.lift(Vec2::Y, 0.0)), angle))
}

type Unsteered = (Without<Steering>, Or<(Changed<Transform>, Changed<Path>, With<ChildOf>)>);

/// Keeps what remains of a path true for agents that the game moves without `Steering`.
pub(crate) fn track_progress(
    mut agents: Query<(&mut Path, &mut Order, Pose), Unsteered>,
    transforms: WorldTransforms,
    planner: Res<Planner>,
) {
    for (mut path, mut order, pose) in &mut agents {
        let feet = pose.feet(planner.grid(), &transforms);
        if let Some(rule) = StepRule::new(planner.grid(), &pose.body())
            && !is_on_track(&path, &rule, feet)
        {
            order.want(track(path.bypass_change_detection(), &rule, feet));
        }
    }
}
