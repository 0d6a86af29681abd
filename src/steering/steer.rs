//! Decides where each agent goes this tick.

use bevy::ecs::query::QueryData;
use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::{AtPortal, DesiredVelocity, Motion, Steering};
use super::pose::Pose;
use super::rejoin::{is_on_track, rejoin, track};
use super::walk::walk;
use crate::grid::floor::NavFloor;
use crate::grid::rule::StepRule;
use crate::planning::order::Order;
use crate::planning::path::Path;
use crate::planning::planner::Planner;
use crate::transforms::WorldTransforms;

/// The most ticks that an agent waits at the end of a partial path for a search that is out.
const MAX_HESITATION: u32 = 30;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    entity: Entity,
    steering: &'static Steering,
    motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    order: Option<&'static mut Order>,
    path: Option<&'static mut Path>,
    is_at_portal: Has<AtPortal>,
}

/// Where a tick takes an agent's feet.
struct Stride {
    walked_to: DVec2,
    /// The far end of a portal.
    leapt_to: Option<DVec2>,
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
        let stride = pose
            .rule(grid)
            .and_then(|rule| next_stride(&mut agent, &rule, feet, pose.floor(), seconds));
        let motion = agent.motion.bypass_change_detection();
        let Some(Stride { walked_to, leapt_to }) = stride else {
            motion.speed = 0.0;
            agent.velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            continue;
        };
        let has_walked = walked_to.as_vec2() != feet.as_vec2() && seconds > 0.0;
        let target =
            leapt_to.or((has_walked && !agent.steering.moved_by_game).then_some(walked_to));
        motion.translation =
            target.and_then(|target| pose.step(grid.plane, &transforms, [feet, target]));
        if !has_walked || (leapt_to.is_some() && agent.steering.moved_by_game) {
            agent.velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            continue;
        }
        let velocity = ((walked_to - feet) / seconds).as_vec2();
        (agent.velocity.0, motion.heading) = (velocity, velocity);
        motion.rotation = agent
            .steering
            .facing
            .and_then(|forward| pose.facing(grid.plane, &transforms, forward, velocity));
    }
}

/// `None` if the agent is at rest.
fn next_stride(
    agent: &mut WalkerItem,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    seconds: f64,
) -> Option<Stride> {
    let (steering, motion) = (agent.steering, agent.motion.bypass_change_detection());
    let is_valid = steering.is_valid();
    if !is_valid && !std::mem::replace(&mut motion.has_warned, true) {
        warn!(
            "agent {} stands still: speed and arrival distance must be at least 0, and acceleration above 0, in {steering:?}",
            agent.entity
        );
    }
    let (may_move, waited_at) = (is_valid && !steering.paused, motion.portal[0].take());
    motion.arrives = false;
    let Some(order) = &mut agent.order else {
        let way_out = way_out(motion, rule, feet, floor).filter(|_| may_move)?;
        let walked_to =
            feet.move_towards(way_out, f64::from(steering.speed.min(f32::MAX)) * seconds);
        return Some(Stride { walked_to, leapt_to: None });
    };
    motion.way_out = None;
    let path = agent.path.as_mut()?;
    let (is_new, path) = (path.is_changed(), path.bypass_change_detection());
    let is_waiting = waited_at.is_some() && path.portal_ahead().is_some();
    if !is_waiting && (floor != path.floor() || !is_on_track(path, rule, feet)) {
        let blocked = path.blocked.clone();
        let smooth = order.terms.as_ref().is_some_and(|terms| terms.smooth);
        order.want(rejoin(path, &rule.blocking(blocked.as_deref()), feet, floor, smooth));
    }
    if !may_move || !feet.is_finite() {
        motion.portal[0] = waited_at.filter(|_| is_waiting);
        return None;
    }
    if is_new && steering.acceleration.is_some() {
        // Only the part of the old velocity that points the new way is kept.
        let heading = (path.point(path.next) - path.position).normalize_or_zero();
        motion.speed *= heading.dot(motion.heading.as_dvec2().normalize_or_zero()).max(0.0);
    }
    let before = (path.position, path.next);
    let is_at_end = walk(path, steering, &mut motion.speed, rule.grid.placement.width, seconds);
    let may_go_farther = is_at_end && path.is_partial() && order.is_pending();
    motion.hesitation = if may_go_farther { motion.hesitation + 1 } else { 0 };
    motion.arrives =
        is_at_end && path.ends_in_arrival() && !(1..=MAX_HESITATION).contains(&motion.hesitation);
    let walked_to = if path.position == before.0 && !motion.arrives { feet } else { path.position };

    let layout = rule.grid.layout;
    let portal = path
        .portal_ahead()
        .map(|[from, to]| AtPortal { from: layout.cell(from), to: layout.cell(to) });
    let is_released = !steering.waits_at_portals || (portal == waited_at && !agent.is_at_portal);
    let leapt_to = portal.filter(|_| is_released && seconds > 0.0).map(|portal| {
        (path.position, path.next) = (path.point(path.next), path.next + 1);
        motion.new_floor = (portal.to.floor != floor).then_some(portal.to.floor);
        path.position
    });
    motion.portal[0] = portal.filter(|_| steering.waits_at_portals && leapt_to.is_none());
    motion.has_passed_point |= path.next != before.1;
    Some(Stride { walked_to, leapt_to })
}

/// Where an agent without a request should step, if it is in a wall.
fn way_out(motion: &mut Motion, rule: &StepRule, feet: DVec2, floor: i32) -> Option<DVec2> {
    let fits = |position| rule.fits(rule.site_at(position, floor));
    let width = rule.grid.placement.width;
    // It goes on to the centre of the open cell, unless it has been moved elsewhere meanwhile.
    let is_under_way = |target: &DVec2| {
        let distance = target.distance(feet);
        fits(*target) && distance > 0.01 * width && (distance < 2.0 * width || !fits(feet))
    };
    let target =
        motion.way_out.take().map(|target| target.as_dvec2()).filter(is_under_way).or_else(
            || {
                let is_walled = !fits(feet) && rule.grid.site_at(feet.as_vec2(), floor).is_some();
                is_walled
                    .then(|| rule.ways_out(feet, floor).first().map(|&site| rule.centre(site)))?
            },
        )?;
    motion.way_out = Some(target.as_vec2());
    Some(target)
}

type Unsteered =
    (Without<Steering>, Or<(Changed<Transform>, Changed<Path>, Changed<NavFloor>, With<ChildOf>)>);

/// Keeps what remains of a path true for agents that the game moves without `Steering`.
pub(crate) fn track_progress(
    mut agents: Query<(Entity, &mut Path, &mut Order, Pose), Unsteered>,
    transforms: WorldTransforms,
    planner: Res<Planner>,
    mut commands: Commands,
) {
    for (entity, mut path, mut order, pose) in &mut agents {
        let (path, feet) = (path.bypass_change_detection(), pose.feet(planner.grid(), &transforms));
        if let Some(rule) = pose.rule(planner.grid())
            && (pose.floor() != path.floor() || !is_on_track(path, &rule, feet))
        {
            order.want(track(path, &rule, feet, pose.floor()));
            order.pass_checkpoints(entity, path, &mut commands);
        }
    }
}
