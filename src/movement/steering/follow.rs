//! Decides where each agent goes this tick.

use bevy::ecs::query::{QueryData, QueryItem};
use bevy::math::DVec2;
use bevy::prelude::*;

use super::components::{DesiredVelocity, Steering};
use super::fast_path::FastPathAgent;
use super::motion::{AtPortal, Intent, Motion, PathProgress};
use super::rejoin::{heed_walls, is_on_track, rejoin};
use super::walk::walk;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::placement::NavPlane;
use crate::movement::pose::{Pose, PoseItem};
use crate::planning::path::Path;
use crate::planning::requests::active_request::{ActiveRequest, Arrival};
use crate::planning::requests::inputs::PlanInputs;
use crate::planning::requests::queue::Planner;
use crate::search::smoothing::PointKind;
use crate::transforms::WorldTransforms;

/// The most ticks that an agent waits at the end of a partial path for a search that is out.
const MAX_HESITATION: u8 = 30;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Walker {
    entity: Entity,
    pub(crate) steering: &'static Steering,
    pub(crate) motion: &'static mut Motion,
    velocity: &'static mut DesiredVelocity,
    pub(crate) order: Option<&'static mut ActiveRequest>,
    pub(crate) path: Option<&'static mut Path>,
    is_at_portal: Has<AtPortal>,
}

/// Where a tick takes an agent's feet.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub(crate) from: DVec2,
    pub(crate) walked_to: DVec2,
    /// The far end of a portal.
    pub(crate) leapt_to: Option<DVec2>,
}

type Agent<'a> = (Walker, Pose, Option<&'a mut Intent>);
type MayCruise<Other> = (With<ActiveRequest>, Without<ChildOf>, Without<Other>);
type CannotCruise<Other> =
    (Or<(Without<Path>, Without<ActiveRequest>, With<ChildOf>)>, Without<Other>);
type Agents<'w, 's, Other> = (
    Query<'w, 's, FastPathAgent, MayCruise<Other>>,
    Query<'w, 's, Agent<'static>, Without<Other>>,
    Query<'w, 's, Agent<'static>, CannotCruise<Other>>,
);

/// `Other` is a component that moves an agent in another way, and takes precedence.
pub(crate) fn steer<Other: Component>(
    mut agents: ParamSet<Agents<Other>>,
    transforms: WorldTransforms,
    planner: Res<Planner>,
    time: Res<Time>,
    mut left_over: Local<Vec<Entity>>,
) {
    let (grid, seconds) = (&**planner.grid(), time.delta_secs_f64());
    for agent in &mut agents.p0() {
        let entity = agent.entity;
        if agent.cruise(grid, seconds).is_none() {
            left_over.push(entity);
        }
    }
    let mut any = agents.p1();
    let mut rest = any.iter_many_mut(left_over.drain(..));
    while let Some(agent) = rest.fetch_next() {
        steer_one(agent, grid, &transforms, seconds);
    }
    drop(rest);
    agents.p2().iter_mut().for_each(|agent| steer_one(agent, grid, &transforms, seconds));
}

fn steer_one(
    (mut agent, pose, intent): QueryItem<Agent>,
    grid: &Grid,
    transforms: &WorldTransforms,
    tick: f64,
) {
    let (feet, floor, rule) = (pose.feet(grid, transforms), pose.floor(), pose.rule(grid));
    // A velocity must suit the whole of the step for which physics will keep it.
    let seconds =
        agent.motion.physics_step.filter(|_| tick > 0.0).map_or(tick, |step| step.max(tick));
    let mut course = None;
    let noted = intent.is_some().then_some(&mut course);
    let stride =
        rule.and_then(|rule| next_stride(&mut agent, &rule, (feet, floor), seconds, noted));
    if stride.is_none() {
        agent.motion.bypass_change_detection().speed = 0.0;
    }
    let stride = stride.unwrap_or(Stride { from: feet, walked_to: feet, leapt_to: None });
    agent.take(stride, &pose, grid.plane, transforms, seconds);
    let Some(mut intent) = intent else { return };
    let is_at_portal = agent.motion.is_at_portal() || stride.leapt_to.is_some();
    let may_move = agent.steering.is_valid() && !agent.steering.paused && !is_at_portal;
    *intent.bypass_change_detection() = Intent {
        feet: rule.map_or(Vec2::NAN, |_| feet.as_vec2()),
        floor,
        radius: rule.map_or(0.0, |rule| rule.radius as f32),
        stride: (stride.walked_to - feet).as_vec2()
            * if seconds > tick { (tick / seconds) as f32 } else { 1.0 },
        top_speed: if may_move { agent.steering.speed } else { 0.0 },
        is_arriving: agent.motion.arrival.is_some(),
        has_deviated: agent.motion.deviation.is_some(),
        course,
    };
}

impl WalkerItem<'_, '_> {
    #[inline]
    fn is_moved_by_others(&self) -> bool {
        self.steering.moved_by_game | self.motion.physics_step.is_some()
    }

    /// Writes the velocity, and leaves the rest for the move. A second call overrules the first.
    #[inline(always)]
    pub(crate) fn take(
        &mut self,
        Stride { from, walked_to, leapt_to }: Stride,
        pose: &PoseItem,
        plane: NavPlane,
        transforms: &WorldTransforms,
        seconds: f64,
    ) {
        let is_moved_by_others = self.is_moved_by_others();
        let motion = self.motion.bypass_change_detection();
        // False for feet that are nowhere, too.
        let has_walked =
            walked_to.as_vec2().distance_squared(from.as_vec2()) > 0.0 && seconds > 0.0;
        motion.translation = match leapt_to {
            Some(target) => pose.step(plane, transforms, [from, target]),
            None if has_walked && !is_moved_by_others => {
                pose.step(plane, transforms, [from, walked_to])
            }
            None => None,
        };
        motion.rotation = None;
        if !has_walked || (leapt_to.is_some() && is_moved_by_others) {
            self.velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
            return;
        }
        let velocity = ((walked_to - from) / seconds).as_vec2();
        (self.velocity.0, motion.heading) = (velocity, velocity);
        if let Some(forward) = self.steering.facing {
            motion.rotation = pose.facing(plane, transforms, forward, velocity);
        }
    }
}

/// `None` if the agent is at rest. `course` is where to note its place on its path.
#[inline]
fn next_stride(
    agent: &mut WalkerItem,
    rule: &StepRule,
    (feet, floor): (DVec2, i32),
    seconds: f64,
    course: Option<&mut Option<PathProgress>>,
) -> Option<Stride> {
    let steering = &Steering { moved_by_game: agent.is_moved_by_others(), ..*agent.steering };
    let (motion, width) = (agent.motion.bypass_change_detection(), rule.grid.placement.width);
    let is_valid = steering.is_valid();
    if !is_valid && !std::mem::replace(&mut motion.has_warned, true) {
        warn!(
            "agent {} stands still: speed and arrival distance must be at least 0, and acceleration above 0, in {steering:?}",
            agent.entity
        );
    }
    let may_move = is_valid && !steering.paused;
    let waited_at =
        motion.portal_state.as_mut().and_then(|portal_state| portal_state.waits_at.take());
    motion.arrival = None;
    let Some(order) = &mut agent.order else {
        let way_out = way_out(motion, rule, feet, floor).filter(|_| may_move)?;
        let walked_to = feet.move_towards(way_out, steering.top_speed() * seconds);
        return Some(Stride { from: feet, walked_to, leapt_to: None });
    };
    motion.way_out = None;
    let path = agent.path.as_mut()?;
    let (is_new, path) = (path.is_changed(), path.bypass_change_detection());
    let is_waiting = waited_at.is_some() && path.portal_ahead().is_some();
    motion.deviation.take_if(|_| is_new);
    let is_due = motion.deviation.is_some_and(|deviation| {
        deviation.seconds_to_check <= 0.0 || course.is_none() || steering.waits_at_portals
    });
    if !is_waiting && (is_due || floor != path.floor() || !is_on_track(path, width, feet)) {
        let (blocked, deviation) = (path.blocked.clone(), motion.deviation.take());
        if let Some(deviation) = deviation {
            path.position = deviation.anchor.as_dvec2();
            motion.has_passed_point |= brush_checkpoint(path, rule, feet);
        }
        // In a crowd, nobody can be sure of touching a corner.
        let smooth = deviation.is_some() || order.terms.as_ref().is_some_and(PlanInputs::is_smooth);
        // One that has been pushed onto a cell that it is to go round keeps to its legs.
        let is_astray =
            blocked.as_ref().is_some_and(|cells| cells.contains(rule.coord_at(feet, floor)));
        let rule = rule.blocking(blocked.as_deref().filter(|_| !is_astray));
        order.want(rejoin(path, &rule, feet, floor, smooth && !is_astray));
    }
    if path.is_leaving_wall {
        order.want(heed_walls(path, rule, feet, floor));
    }
    if let Some(course) = course {
        let leg = *path.leg();
        *course = Some(PathProgress::of(path, &leg, width, is_new));
    }
    if !may_move || !feet.is_finite() {
        if is_waiting {
            motion.portal_state.get_or_insert_default().waits_at = waited_at;
        }
        return None;
    }
    if is_new && steering.acceleration.is_some() {
        // Only the part of the old velocity that points the new way is kept.
        let heading = (path.point(path.next) - path.position).normalize_or_zero();
        motion.speed *= heading.dot(motion.heading.as_dvec2().normalize_or_zero()).max(0.0);
    }
    let before = (path.position, path.next);
    let is_at_end = walk(path, steering, &mut motion.speed, width, seconds);
    let may_go_farther = is_at_end && path.is_partial() && order.is_pending();
    motion.hesitation = if may_go_farther { motion.hesitation.saturating_add(1) } else { 0 };
    let arrives =
        is_at_end && path.ends_in_arrival() && !(1..=MAX_HESITATION).contains(&motion.hesitation);
    motion.arrival = arrives.then_some(Arrival::AtEnd);
    let walked_to = if path.position == before.0 && !arrives { feet } else { path.position };

    let layout = rule.grid.layout;
    let portal = path
        .portal_ahead()
        .map(|[from, to]| AtPortal { from: layout.cell(from), to: layout.cell(to) });
    let is_released = !steering.waits_at_portals || (portal == waited_at && !agent.is_at_portal);
    let leapt_to = portal.filter(|_| is_released && seconds > 0.0).map(|portal| {
        (path.position, path.next) = (path.point(path.next), path.next + 1);
        motion.portal_state.get_or_insert_default().new_floor =
            (portal.to.floor != floor).then_some(portal.to.floor);
        path.position
    });
    if portal.is_some() && steering.waits_at_portals && leapt_to.is_none() {
        motion.portal_state.get_or_insert_default().waits_at = portal;
    }
    motion.has_passed_point |= path.next != before.1;
    path.leg();
    Some(Stride { from: feet, walked_to, leapt_to })
}

/// Passes a checkpoint that a jostled agent is as near to as it could be with another standing on it.
fn brush_checkpoint(path: &mut Path, rule: &StepRule, feet: DVec2) -> bool {
    let point = path.point(path.next);
    let is_passed = path.kind(path.next) == PointKind::Checkpoint
        && path.next < path.last_point()
        && point.distance(feet) <= 2.5 * rule.radius
        && rule.is_clear(feet, point, path.floor());
    if is_passed {
        (path.position, path.next) = (point, path.next + 1);
    }
    is_passed
}

/// Where an agent without a request should step, if it is in a wall.
fn way_out(motion: &mut Motion, rule: &StepRule, feet: DVec2, floor: i32) -> Option<DVec2> {
    let fits = |position| rule.fits(rule.coord_at(position, floor));
    let width = rule.grid.placement.width;
    // It goes on to the centre of the open cell, unless it has been moved elsewhere meanwhile.
    let is_under_way = |target: &DVec2| {
        let distance = target.distance(feet);
        fits(*target) && distance > 0.01 * width && (distance < 2.0 * width || !fits(feet))
    };
    let target =
        motion.way_out.take().map(|target| target.as_dvec2()).filter(is_under_way).or_else(
            || {
                let is_walled = !fits(feet) && rule.grid.coord_at(feet.as_vec2(), floor).is_some();
                is_walled.then(|| {
                    rule.exits_from_wall(feet, floor).first().map(|&coord| rule.centre(coord))
                })?
            },
        )?;
    // The first open cell will do, and the line to any other may pass a wall.
    let target = if fits(feet) { rule.centre(rule.coord_at(feet, floor)) } else { target };
    motion.way_out = Some(target.as_vec2());
    Some(target)
}
