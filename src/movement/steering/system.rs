//! The system that gives each steered agent its stride: by the fast path if it can, or else in full.

use bevy::ecs::query::{QueryFilter, QueryItem};
use bevy::math::DVec2;
use bevy::prelude::*;

use super::agent::{SteeredAgent, SteeredAgentItem, Stride};
use super::components::{AddedVelocity, Steering};
use super::door_stop::DoorWait;
use super::fast_path::FastPathAgent;
use super::intent::{Intent, PathProgress};
use super::leave_wall::{LeavingEnds, next_point};
use super::path_following::Follower;
use super::stuck_timer::ProgressSample;
use super::tick::Tick;
use crate::grid::agent::step_rule::StepRule;
use crate::map::by_grid::{AssignedGrid, ByGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::stepping::components::Stepping;
use crate::movement::sub_ticks::SubTicks;
use crate::planning::path::cursor::{Arrival, PathUpdate};
use crate::planning::path::{Path, Purpose};
use crate::planning::repath_cause::RepathCause;
use crate::quick_pass::{Quick, QuickPass};
use crate::settings::NavSettings;
use crate::transforms::Frame;
use crate::transforms::WorldTransforms;

type Agent<'a> = (SteeredAgent, Pose, Option<&'a mut Intent>, Option<&'a AddedVelocity>);
type NeverFast = Or<(
    Without<Path>,
    Without<PathUpdate>,
    (With<ChildOf>, Without<AssignedGrid>),
    With<AddedVelocity>,
)>;
type MayBeFast = (Or<(Without<ChildOf>, With<AssignedGrid>)>, Without<AddedVelocity>);
type Agents<'w, 's, F> = (
    Query<'w, 's, FastPathAgent, (F, MayBeFast, Without<Stepping>)>,
    Query<'w, 's, Agent<'static>, Without<Stepping>>,
    Query<'w, 's, Agent<'static>, (F, NeverFast, Without<Stepping>)>,
);

/// Steers the agents that pass a filter.
pub(crate) fn steer<F: QueryFilter + 'static>(
    mut agents: ParamSet<Agents<F>>,
    transforms: WorldTransforms,
    states: GridStates<(&'static Snapshot, &'static Frame)>,
    sub_ticks: Single<&SubTicks>,
    settings: Res<NavSettings>,
    mut pass: Local<QuickPass>,
) {
    let ticks = &states.read().map(|_, (snapshot, frame)| Tick {
        grid: snapshot.grid(),
        frame,
        seconds: sub_ticks.whole_seconds(),
        crowd_seconds: sub_ticks.crowd_seconds(),
        stuck_time: settings.stuck_time.as_secs_f32(),
    });
    pass.run(
        &mut agents.p0(),
        #[inline(always)]
        |mut agent| {
            if ticks.get(agent.assigned).is_some_and(|tick| agent.try_steer(tick)) {
                Quick::Done
            } else {
                Quick::Left(agent.entity)
            }
        },
    );
    let mut any = agents.p1();
    for entity in pass.take_left() {
        if let Ok(agent) = any.get_mut(entity) {
            steer_in_full(agent, ticks, &transforms);
        }
    }
    for agent in &mut agents.p2() {
        steer_in_full(agent, ticks, &transforms);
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
    (mut agent, pose, intent, added): QueryItem<Agent>,
    ticks: &ByGrid<Tick>,
    transforms: &WorldTransforms,
) {
    let Some(tick) = ticks.get(pose.assigned) else { return };
    let grid = tick.grid;
    let tick_seconds = tick.seconds_for(intent.is_some());
    let feet = pose.feet(grid, transforms);
    let floor = pose.floor();
    let rule = pose.rule(grid);
    let doors = agent.doors.bypass_change_detection();
    let is_in_queue = doors.agent_ahead.take().is_some();
    doors.awaited_step = None;
    // A velocity must suit the whole of the step for which physics will keep it.
    let seconds = match agent.motion.physics_step {
        Some(step) if tick_seconds > 0.0 => step.seconds.max(tick_seconds) * step.rate,
        _ => tick_seconds,
    };
    let rate = agent.motion.physics_step.map_or(1.0, |step| step.rate);
    let proposal = match &rule {
        Some(rule) => {
            propose(&mut agent, rule, feet, floor, seconds, intent.is_some(), is_in_queue)
        }
        None => Proposal::default(),
    };
    let waits_for_door = agent.doors.awaited_step.is_some();
    if proposal.stride.is_none() {
        agent.motion.bypass_change_detection().speed = 0.0;
    }
    let mut stride = proposal.stride.unwrap_or(Stride::walk(feet, feet));
    let intended = if seconds > 0.0 { (stride.walked_to - feet) / seconds } else { DVec2::ZERO };
    agent.motion.bypass_change_detection().intended = intended.as_vec2();
    let is_at_portal = agent.motion.is_at_portal() || stride.portal_exit.is_some();
    let is_in_wall = agent.wall_state.is_in_wall();
    let is_trapped = is_in_wall && agent.wall_state.way_out().is_none();
    let may_move = agent.steering.is_valid()
        && !agent.steering.paused
        && !is_at_portal
        && !is_trapped
        && rate > 0.0;
    let arrives = agent.update.as_ref().is_some_and(|update| update.arrival.is_some());
    // An agent that drifted could never come to rest on its goal, or touch a checkpoint.
    let is_closing_in = |progress: PathProgress| {
        progress.distance_to_required_point <= agent.steering.stopping_distance(seconds as f32)
    };
    let may_drift = may_move
        && !is_in_wall
        && !arrives
        && !waits_for_door
        && !proposal.progress.is_some_and(is_closing_in);
    let own_stride = (stride.walked_to - feet).as_vec2();
    let added = added.map_or(Vec2::ZERO, |added| added.0);
    let mut added_speed = 0.0;
    if let Some(rule) = rule.filter(|_| may_drift && added != Vec2::ZERO && added.is_finite()) {
        let own_walls = agent.path.as_ref().filter(|path| path.has_own_walls);
        let rule =
            agent.doors.apply(rule).blocking(own_walls.and_then(|path| path.blocked.as_deref()));
        stride.walked_to = rule.push(stride.walked_to, added.as_dvec2() * seconds, floor);
        added_speed = added.length();
    }
    agent.set_stride(stride, &pose, grid, transforms, seconds);
    let tick_share = if seconds > 0.0 { (tick_seconds / seconds) as f32 } else { 1.0 };
    let tick_stride = (stride.walked_to - feet).as_vec2() * tick_share;
    if let (Some(path), Some(update)) = (&agent.path, &mut agent.update) {
        let progress = proposal.progress.as_ref();
        let expected = own_stride * tick_share * rate as f32;
        let sample = ProgressSample::new(feet.as_vec2(), expected, progress, tick_seconds * rate);
        let motion = agent.motion.bypass_change_detection();
        let update = update.bypass_change_detection();
        update.is_stuck = motion.stuck_timer.count(sample, grid.cell_width(), tick.stuck_time);
        update.walks_on = path.fresh.is_none() && motion.is_unhindered();
    }

    let Some(mut intent) = intent else { return };
    *intent.bypass_change_detection() = Intent {
        feet: if rule.is_some() { feet.as_vec2() } else { Vec2::NAN },
        floor,
        radius: rule.map_or(0.0, |rule| rule.radius as f32),
        stride: tick_stride,
        is_in_wall,
        waits_for_door,
        top_speed: if may_move { agent.steering.speed + added_speed } else { 0.0 },
        is_arriving: proposal.is_arriving,
        has_deviated: agent.motion.deviation.is_some(),
        progress: proposal.progress,
    };
}

/// Leaves any wall, and then follows the agent's path. Fills in its [`PathUpdate`].
#[inline]
fn propose(
    agent: &mut SteeredAgentItem,
    rule: &StepRule,
    feet: DVec2,
    floor: i32,
    seconds: f64,
    avoids_others: bool,
    is_in_queue: bool,
) -> Proposal {
    let steering = &Steering { moved_by_game: agent.is_moved_by_velocity(), ..*agent.steering };
    let motion = agent.motion.bypass_change_detection();
    if !steering.is_valid() {
        motion.bad_settings.warn(format_args!(
            "agent {} stands still: speed and arrival distance must be at least 0, and acceleration and turn rate above 0, in {steering:?}",
            agent.entity
        ));
    }
    let may_move = steering.is_valid() && !steering.paused;
    let waited_at = motion.portal.as_mut().and_then(|portal| portal.waits_at.take());
    let mut proposal = Proposal::default();
    if motion.is_leaving_wall || agent.wall_state.is_in_wall() {
        // Several agents may have one exit, and cannot all stand on its centre.
        let end = match (agent.request.is_some(), avoids_others) {
            (false, false) => LeavingEnds::AtCentre,
            (true, true) => LeavingEnds::InOpenCell,
            _ => LeavingEnds::ClearOfWalls,
        };
        let next = next_point(agent.wall_state, rule, feet, floor, end);
        motion.is_leaving_wall = next.is_some();
        if let Some(next) = next {
            let walked_to = feet.move_towards(next, steering.top_speed() * seconds);
            let doors = agent.doors.bypass_change_detection();
            let may_move =
                may_move && doors.may_leave(rule, agent.wall_state, rule.coord_at(feet, floor));
            proposal.stride = may_move.then_some(Stride::walk(feet, walked_to));
            return proposal;
        }
        // The wall may have gone before the agent got to the exit, where its path begins.
        if let (Some(request), Some(path)) = (&mut agent.request, &mut agent.path)
            && path.route.corners[0].coord != rule.coord_at(feet, floor)
        {
            path.bypass_change_detection().halt();
            request.plan_again(RepathCause::Strayed);
        }
    }
    let (Some(request), Some(path), Some(update)) =
        (&mut agent.request, &mut agent.path, &mut agent.update)
    else {
        return proposal;
    };

    let is_new = path.fresh.is_some();
    let path = path.bypass_change_detection();
    let cursor = path.cursor();
    let is_waiting = waited_at.is_some() && path.portal_to(cursor.next).is_some();
    let steering = &Steering {
        speed: steering.speed.min(request.speed_limit()),
        arrival_distance: match path.purpose {
            Purpose::Via => 0.0,
            _ => steering.arrival_distance.max(path.approach.stop_short),
        },
        ..*steering
    };
    let doors = agent.doors.bypass_change_detection();
    let rule = doors.apply(*rule);
    let mut follower = Follower { path, cursor, request, motion, steering, rule, feet, floor };
    if is_new {
        follower.motion.deviation = None;
    }
    let door_wait = follower.wait_for_door(doors, is_in_queue);
    if !is_waiting && door_wait != Some(DoorWait::AtDoor) {
        follower.return_to_path(avoids_others);
    }
    proposal.progress = Some(follower.progress());
    let mut arrives = false;
    if may_move && feet.is_finite() && door_wait.is_none() {
        if is_new {
            follower.turn_onto_new_path();
        }
        let walk = follower.walk(seconds);
        let released_at = if agent.is_at_portal { None } else { waited_at };
        let portal_exit = follower.cross_portal(released_at, seconds);
        proposal.stride = Some(Stride { from: feet, walked_to: walk.to, portal_exit });
        arrives = walk.arrives;
        proposal.is_arriving = arrives || (walk.rests && follower.path.purpose == Purpose::Follow);
    } else if is_waiting {
        follower.motion.portal.get_or_insert_default().waits_at = waited_at;
    }
    *update.bypass_change_detection() = PathUpdate {
        cursor: Some(follower.cursor),
        arrival: arrives.then_some(Arrival::AtEnd),
        ..default()
    };
    proposal
}
