//! The system that gives each steered agent its stride: by the fast path if it can, or else in full.

use bevy::ecs::query::QueryItem;
use bevy::math::DVec2;
use bevy::prelude::*;

use super::agent::{SteeredAgent, SteeredAgentItem, Stride};
use super::components::Steering;
use super::fast_path::FastPathAgent;
use super::intent::{Intent, PathProgress};
use super::leave_wall::wall_exit;
use super::path_following::Follower;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::stepping::components::Stepping;
use crate::movement::wall_exits::{FailedScans, WallExits};
use crate::planning::path::Path;
use crate::planning::path::cursor::{Arrival, PathUpdate};
use crate::transforms::WorldTransforms;

type Agent<'a> = (SteeredAgent, Pose, Option<&'a mut Intent>);
type NeverFast = Or<(Without<Path>, Without<PathUpdate>, With<ChildOf>)>;
type Agents<'w, 's> = (
    Query<'w, 's, FastPathAgent, (Without<ChildOf>, Without<Stepping>)>,
    Query<'w, 's, Agent<'static>, Without<Stepping>>,
    Query<'w, 's, Agent<'static>, (NeverFast, Without<Stepping>)>,
);

pub(crate) fn steer(
    mut agents: ParamSet<Agents>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut left_over: Local<Vec<Entity>>,
    mut failed_scans: Local<FailedScans>,
) {
    let grid = &**snapshot.grid();
    let seconds = time.delta_secs_f64();
    for agent in &mut agents.p0() {
        let entity = agent.entity;
        if !agent.try_steer(grid, seconds) {
            left_over.push(entity);
        }
    }
    let mut exits = WallExits::new(&mut failed_scans, &snapshot);
    let mut any = agents.p1();
    let mut rest = any.iter_many_mut(left_over.drain(..));
    while let Some(agent) = rest.fetch_next() {
        steer_in_full(agent, grid, &transforms, &mut exits, seconds);
    }
    drop(rest);
    for agent in &mut agents.p2() {
        steer_in_full(agent, grid, &transforms, &mut exits, seconds);
    }
}

/// What an agent would do in a tick, apart from avoiding others.
#[derive(Default)]
struct Proposal {
    /// `None` if the agent is at rest.
    stride: Option<Stride>,
    progress: Option<PathProgress>,
    is_arriving: bool,
}

fn steer_in_full(
    (mut agent, pose, intent): QueryItem<Agent>,
    grid: &Grid,
    transforms: &WorldTransforms,
    exits: &mut WallExits,
    tick_seconds: f64,
) {
    let feet = pose.feet(grid, transforms);
    let floor = pose.floor();
    let rule = pose.rule(grid);
    // A velocity must suit the whole of the step for which physics will keep it.
    let seconds = match agent.motion.physics_step {
        Some(step) if tick_seconds > 0.0 => step.max(tick_seconds),
        _ => tick_seconds,
    };
    let proposal = match &rule {
        Some(rule) => propose(&mut agent, exits, rule, feet, floor, seconds, intent.is_some()),
        None => Proposal::default(),
    };
    if proposal.stride.is_none() {
        agent.motion.bypass_change_detection().speed = 0.0;
    }
    let stride = proposal.stride.unwrap_or(Stride::walk(feet, feet));
    agent.set_stride(stride, &pose, grid.plane, transforms, seconds);

    let Some(mut intent) = intent else { return };
    let is_at_portal = agent.motion.is_at_portal() || stride.portal_exit.is_some();
    let may_move = agent.steering.is_valid() && !agent.steering.paused && !is_at_portal;
    let tick_share = if seconds > tick_seconds { (tick_seconds / seconds) as f32 } else { 1.0 };
    *intent.bypass_change_detection() = Intent {
        feet: if rule.is_some() { feet.as_vec2() } else { Vec2::NAN },
        floor,
        radius: rule.map_or(0.0, |rule| rule.radius as f32),
        stride: (stride.walked_to - feet).as_vec2() * tick_share,
        top_speed: if may_move { agent.steering.speed } else { 0.0 },
        is_arriving: proposal.is_arriving,
        has_deviated: agent.motion.deviation.is_some(),
        progress: proposal.progress,
    };
}

/// Follows the agent's path or, without a request, steps out of any wall. Fills in its [`PathUpdate`].
#[inline]
fn propose(
    agent: &mut SteeredAgentItem,
    exits: &mut WallExits,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    seconds: f64,
    avoids_others: bool,
) -> Proposal {
    let steering = &Steering { moved_by_game: agent.is_moved_by_velocity(), ..*agent.steering };
    let motion = agent.motion.bypass_change_detection();
    if !steering.is_valid() {
        motion.bad_settings.warn(format_args!(
            "agent {} stands still: speed and arrival distance must be at least 0, and acceleration above 0, in {steering:?}",
            agent.entity
        ));
    }
    let may_move = steering.is_valid() && !steering.paused;
    let waited_at = motion.portal.as_mut().and_then(|portal| portal.waits_at.take());
    let mut proposal = Proposal::default();
    let (Some(request), Some(update)) = (&mut agent.request, &mut agent.update) else {
        let exit = wall_exit(motion.wall_exit, exits, rule, feet, floor);
        motion.wall_exit = exit.map(|exit| exit.as_vec2());
        if may_move && let Some(exit) = exit {
            let walked_to = feet.move_towards(exit, steering.top_speed() * seconds);
            proposal.stride = Some(Stride::walk(feet, walked_to));
        }
        return proposal;
    };
    motion.wall_exit = None;
    let Some(path) = &mut agent.path else { return proposal };

    let is_new = path.is_changed();
    let path = path.bypass_change_detection();
    let cursor = path.cursor();
    let is_waiting = waited_at.is_some() && path.portal_to(cursor.next).is_some();
    let mut follower = Follower { path, cursor, request, motion, steering, rule, feet, floor };
    if is_new {
        follower.motion.deviation = None;
    }
    if !is_waiting {
        follower.return_to_path(avoids_others);
    }
    follower.finish_leaving_wall();
    if avoids_others {
        proposal.progress = Some(follower.progress(is_new));
    }
    if may_move && feet.is_finite() {
        if is_new {
            follower.turn_onto_new_path();
        }
        let walk = follower.walk(seconds);
        let released_at = if agent.is_at_portal { None } else { waited_at };
        let portal_exit = follower.cross_portal(released_at, seconds);
        proposal.stride = Some(Stride { from: feet, walked_to: walk.to, portal_exit });
        proposal.is_arriving = walk.arrives;
    } else if is_waiting {
        follower.motion.portal.get_or_insert_default().waits_at = waited_at;
    }
    *update.bypass_change_detection() = PathUpdate {
        cursor: Some(follower.cursor),
        arrival: proposal.is_arriving.then_some(Arrival::AtEnd),
    };
    proposal
}
