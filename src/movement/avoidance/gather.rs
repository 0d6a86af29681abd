//! Fills the crowd with the bodies of a tick: steered agents, and those that the game moves.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::body::{CrowdBody, GoalState, Role};
use super::components::Avoidance;
use super::crowd::Crowd;
use super::rank::{PushState, Rank};
use super::state::AvoidanceState;
use crate::grid::agent::body::NavBody;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::components::Steering;
use crate::movement::steering::intent::Intent;
use crate::movement::stepping::components::Stepping;
use crate::request::field_request::FieldRequest;
use crate::transforms::WorldTransforms;

/// A body looks for others as far ahead as it could go in this many seconds.
const LOOK_AHEAD_SECONDS: f32 = 0.3;
/// A small body looks at most this many cells ahead, however fast it is.
const MAX_LOOK_AHEAD_CELLS: f32 = 1.5;
/// A large body looks at most this many of its radii ahead, however fast it is.
const MAX_LOOK_AHEAD_RADII: f32 = 4.0;
/// The longest stride among others, in cells. A longer one would make everybody a neighbour.
const MAX_STRIDE_CELLS: f32 = 2.0;
/// A rank tells distances to the goal apart to one part in this many of a cell.
const CLOSENESS_PER_CELL: f32 = 16.0;

fn look_ahead(speed: f32, radius: f32, cell_width: f32) -> f32 {
    let limit = f32::max(MAX_LOOK_AHEAD_CELLS * cell_width, MAX_LOOK_AHEAD_RADII * radius);
    (speed * LOOK_AHEAD_SECONDS).min(limit)
}

type IsSteered = (With<Steering>, Without<Stepping>);

/// Starts the tick's crowd with the steered agents, and measures their progress.
pub(crate) fn gather_agents(
    mut agents: Query<(Entity, &Avoidance, &Intent, &mut AvoidanceState), IsSteered>,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut crowd: Single<&mut Crowd>,
) {
    let crowd = &mut **crowd;
    let seconds = time.delta_secs();
    let cell_width = snapshot.grid().cell_width();
    crowd.clear();
    crowd.now += f64::from(seconds);
    for (entity, &avoidance, intent, mut state) in &mut agents {
        let state = state.bypass_change_detection();
        measure_progress(state, intent, crowd.now);
        if !intent.feet.is_finite() || seconds <= 0.0 {
            continue;
        }
        let can_move = intent.top_speed > 0.0;
        let role = if can_move && intent.stride != Vec2::ZERO {
            Role::Walking
        } else if can_move && !avoidance.holds_ground {
            Role::Idle
        } else {
            Role::Fixed
        };
        state.index = crowd.bodies.len() as u32;
        let remaining = intent.progress.map_or(0.0, |progress| progress.remaining);
        let rank = Rank {
            is_walking: role == Role::Walking,
            is_cornered: state.cornered_until > crowd.now,
            is_advancing: !state.jam.is_backing_off(),
            priority: avoidance.priority,
            closeness_to_goal: (remaining * -CLOSENESS_PER_CELL) as i32,
            tie_break: u32::MAX - state.index,
            hops_left: Rank::MAX_HOPS,
        };
        let body = CrowdBody {
            entity,
            feet: intent.feet,
            floor: intent.floor,
            radius: intent.radius,
            role,
            preferred_velocity: intent.stride / seconds,
            max_stride: if role == Role::Fixed {
                0.0
            } else {
                (intent.top_speed * seconds).min(MAX_STRIDE_CELLS * cell_width)
            },
            distance_to_required_point: intent
                .progress
                .map_or(0.0, |progress| progress.distance_to_required_point),
            rank,
            push: if role == Role::Fixed { default() } else { state.push },
            is_parked: role == Role::Fixed || intent.progress.is_none(),
            goal: match &intent.progress {
                Some(progress) if progress.ends_in_arrival => GoalState::HeadingFor(progress.end),
                Some(_) => GoalState::None,
                None => state.arrived_at.map_or(GoalState::None, GoalState::ArrivedAt),
            },
        };
        let speed = if role == Role::Walking { intent.top_speed } else { 0.0 };
        let look_ahead = look_ahead(speed, intent.radius, cell_width);
        crowd.add(body, avoidance, look_ahead, state.needs_solve | intent.has_deviated);
    }
}

#[inline(always)]
fn measure_progress(state: &mut AvoidanceState, intent: &Intent, now: f64) {
    let Some(progress) = &intent.progress else {
        state.jam = default();
        return;
    };
    // Where a halted agent is on its route is known too roughly to tell progress by.
    let is_halted = !progress.ends_in_arrival && intent.stride == Vec2::ZERO && !progress.is_new;
    if !is_halted && state.jam.measure(progress.remaining, progress.is_new) {
        state.push.last_progress_time = now;
    }
    state.arrived_at = intent.is_arriving.then_some(progress.end);
}

/// Where the bodies that avoidance does not move have been, from which their velocities follow.
#[derive(Component, Default)]
pub(crate) struct OtherBodyPositions {
    last_tick: EntityHashMap<Vec2>,
    this_tick: EntityHashMap<Vec2>,
}

/// A `NavBody` beside a `FieldRequest` is only the size that the field is for.
type IsBody = Or<(With<Avoidance>, (With<NavBody>, Without<FieldRequest>))>;
type IsOtherBody = (IsBody, Or<(Without<Steering>, With<Stepping>)>);

/// Adds the bodies that agents must avoid but cannot move, such as a player or a stepping agent.
pub(crate) fn gather_other_bodies(
    bodies: Query<(Entity, Pose, Option<&Avoidance>), IsOtherBody>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut crowd: Single<&mut Crowd>,
    mut positions: Single<&mut OtherBodyPositions>,
) {
    let grid = snapshot.grid();
    let OtherBodyPositions { last_tick, this_tick } = &mut **positions;
    std::mem::swap(last_tick, this_tick);
    this_tick.clear();
    if crowd.bodies.is_empty() {
        return;
    }
    for (entity, pose, avoidance) in &bodies {
        let Some(rule) = pose.rule(grid) else { continue };
        let feet = pose.feet(grid, &transforms).as_vec2();
        if !feet.is_finite() {
            continue;
        }
        this_tick.insert(entity, feet);
        let moved = last_tick.get(&entity).map_or(Vec2::ZERO, |&before| feet - before);
        // A longer move is a teleport, which says nothing of where the body goes next.
        let has_walked = moved.length() <= MAX_STRIDE_CELLS * grid.cell_width();
        let stride = if has_walked { moved } else { Vec2::ZERO };
        let velocity = stride / time.delta_secs();
        let radius = rule.radius as f32;
        let body = CrowdBody {
            entity,
            feet,
            floor: pose.floor(),
            radius,
            role: Role::Fixed,
            preferred_velocity: velocity,
            max_stride: stride.length(),
            distance_to_required_point: 0.0,
            rank: Rank::HIGHEST,
            push: PushState { velocity, ..default() },
            is_parked: true,
            goal: GoalState::None,
        };
        let look_ahead = look_ahead(velocity.length(), radius, grid.cell_width());
        crowd.add(body, avoidance.copied().unwrap_or_default(), look_ahead, false);
    }
}
