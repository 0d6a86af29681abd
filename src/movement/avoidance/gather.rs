//! Fills the crowd with the bodies of a tick: steered agents, and those that the game moves.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::body::{CrowdBody, GoalState, Role};
use super::components::Avoidance;
use super::crowd::Crowd;
use super::kept_place::KeptPlace;
use super::rank::{PushState, Rank};
use super::state::{AvoidanceState, Signal};
use super::tuning::{CLAIM_CELLS, CLOSENESS_PER_CELL, MAX_STRIDE_CELLS};
use crate::grid::agent::body::NavBody;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::components::Steering;
use crate::movement::steering::intent::Intent;
use crate::movement::stepping::components::Stepping;
use crate::movement::sub_ticks::SubTicks;
use crate::planning::path::Purpose;
use crate::request::field_request::FieldRequest;
use crate::spawn_order::{SpawnOrder, SpawnSorter};
use crate::transforms::WorldTransforms;

type CrowdAgent<'a> = (Entity, &'a Avoidance, &'a Intent, &'a mut AvoidanceState);
type IsSteered = (With<Steering>, Without<Stepping>);

/// Starts the tick's crowd with the steered agents, and measures their progress.
pub(crate) fn gather_agents(
    mut agents: Query<(&SpawnOrder, Option<&AssignedGrid>, CrowdAgent), IsSteered>,
    mut sorter: Local<SpawnSorter>,
    mut states: GridStates<(&'static Snapshot, &'static mut Crowd)>,
    ticks: Single<&SubTicks>,
) {
    let states = states.write();
    let seconds = ticks.crowd_seconds() as f32;
    let per_second = seconds.recip();
    // Group 0 holds the agents whose grids are missing.
    let group = |assigned| states.number(assigned).map_or(0, |number| number + 1);
    let (places, counts) =
        sorter.places(agents.iter().map(|(&order, assigned, _)| (group(assigned), order)));
    let has_time_passed = seconds > 0.0;
    let mut crowds = states.map(|number, (snapshot, crowd)| {
        let crowd = crowd.into_inner();
        let cell_width = snapshot.grid().cell_width();
        let count = counts.get(number + 1).filter(|_| has_time_passed);
        crowd.begin_tick(count.copied().unwrap_or(0), seconds, cell_width);
        (crowd, cell_width)
    });

    for ((_, assigned, agent), &place) in agents.iter_mut().zip(places) {
        let Some(&mut (ref mut crowd, cell_width)) = crowds.get_mut(assigned) else { continue };
        let (entity, &avoidance, intent, mut state) = agent;
        let state = state.bypass_change_detection();
        measure_progress(state, intent, crowd.now);
        keep_place(state, intent, cell_width);
        if !has_time_passed {
            continue;
        }
        state.index = place;
        if !intent.feet.is_finite() {
            crowd.set(place as usize, CrowdBody::absent(), false);
            continue;
        }
        let can_move = intent.top_speed > 0.0;
        let max_stride = (intent.top_speed * seconds).min(MAX_STRIDE_CELLS * cell_width);
        let stride = state.signal.stride(intent.feet, max_stride).unwrap_or(intent.stride);
        let is_waiting = state.signal.is_holding() || intent.waits_for_door;
        let role = if can_move && stride != Vec2::ZERO {
            Role::Walking
        } else if can_move && (is_waiting || !avoidance.holds_ground) {
            Role::Idle
        } else {
            Role::Fixed
        };
        let remaining = intent.progress.map_or(0.0, |progress| progress.remaining);
        let rank = Rank {
            is_walking: role == Role::Walking,
            is_cornered: state.cornered_until > crowd.now,
            is_advancing: !state.jam.is_backing_off(),
            has_right_of_way: state.signal == Signal::Go,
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
            preferred_velocity: stride * per_second,
            max_stride: if role == Role::Fixed { 0.0 } else { max_stride },
            distance_to_required_point: intent
                .progress
                .map_or(0.0, |progress| progress.distance_to_required_point),
            rank,
            push: state.push,
            avoidance,
            is_parked: role == Role::Fixed
                || intent.progress.is_none()
                || ((is_waiting || intent.is_arriving) && role == Role::Idle),
            is_waiting,
            goal: match &intent.progress {
                Some(progress) if progress.ends_in_arrival => GoalState::HeadingFor(progress.end),
                Some(progress) if intent.is_arriving => GoalState::ArrivedAt(progress.end),
                Some(_) => GoalState::None,
                None => state.arrived_at.map_or(GoalState::None, GoalState::ArrivedAt),
            },
        };

        let needs_solve = state.needs_solve | intent.has_deviated | is_waiting;
        crowd.set(place as usize, body, needs_solve);
        if intent.progress.is_some_and(|progress| progress.purpose == Purpose::Range)
            && remaining < CLAIM_CELLS
            && can_move
        {
            crowd.closing_in.push(place);
        }
        if role == Role::Fixed {
            crowd.bodies[place as usize].push = default();
        }
    }
}

#[inline(always)]
fn measure_progress(state: &mut AvoidanceState, intent: &Intent, now: f64) {
    let Some(progress) = &intent.progress else {
        state.jam = default();
        state.signal = Signal::None;
        return;
    };
    // Where a halted agent is on its route is known too roughly to tell progress by.
    let is_halted =
        !progress.ends_in_arrival && intent.stride == Vec2::ZERO && progress.new_path.is_none();
    if !is_halted && state.jam.measure(progress.remaining, progress.new_path) {
        state.push.last_progress_time = now;
    }
    state.arrived_at = intent.is_arriving.then_some(progress.end);
}

#[inline(always)]
fn keep_place(state: &mut AvoidanceState, intent: &Intent, cell_width: f32) {
    match &intent.progress {
        Some(progress)
            if intent.is_arriving
                && matches!(progress.purpose, Purpose::Range | Purpose::Place) =>
        {
            state.kept_place = Some(Box::new(KeptPlace::new(intent.feet + intent.stride)));
        }
        progress => {
            let is_idle = progress.is_none() && intent.stride == Vec2::ZERO;
            state
                .kept_place
                .take_if(|place| !is_idle || !place.holds(intent.feet, intent.radius, cell_width));
        }
    }
}

/// Where the bodies that avoidance does not move have been, from which their velocities follow.
#[derive(Component, Default)]
pub(crate) struct OtherBodyPositions {
    last_tick: EntityHashMap<Vec2>,
    this_tick: EntityHashMap<Vec2>,
}

/// A `NavBody` beside a `FieldRequest` is only the size that the field is for.
type IsBody = Or<(With<Avoidance>, (With<NavBody>, Without<FieldRequest>))>;
type OtherBody<'a> = (Entity, Pose, Option<&'a Avoidance>);
type IsOtherBody = (IsBody, Or<(Without<Steering>, With<Stepping>)>);

/// Adds the bodies that agents must avoid but cannot move, such as a player or a stepping agent.
pub(crate) fn gather_other_bodies(
    bodies: Query<(&SpawnOrder, OtherBody), IsOtherBody>,
    mut sorter: Local<SpawnSorter>,
    transforms: WorldTransforms,
    mut states: GridStates<(
        &'static Snapshot,
        &'static mut Crowd,
        &'static mut OtherBodyPositions,
    )>,
    ticks: Single<&SubTicks>,
) {
    let mut states = states.write().map(|_, (snapshot, crowd, positions)| {
        let OtherBodyPositions { last_tick, this_tick } = positions.into_inner();
        if !ticks.is_later_part() {
            std::mem::swap(last_tick, this_tick);
        }
        this_tick.clear();
        (!crowd.bodies.is_empty()).then_some((&**snapshot.grid(), crowd, last_tick, this_tick))
    });
    if states.values().all(|state| state.is_none()) {
        return;
    }
    let bodies: Vec<_> = bodies.iter().collect();
    for &index in sorter.indices(&bodies) {
        let (entity, ref pose, avoidance) = bodies[index as usize].1;
        let Some(Some((grid, crowd, last_tick, this_tick))) = states.get_mut(pose.assigned) else {
            continue;
        };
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
        let velocity = stride / ticks.whole_seconds() as f32;
        let radius = rule.radius as f32;
        let body = CrowdBody {
            entity,
            feet,
            floor: pose.floor(),
            radius,
            role: Role::Fixed,
            preferred_velocity: velocity,
            max_stride: velocity.length() * ticks.crowd_seconds() as f32,
            distance_to_required_point: 0.0,
            rank: Rank::HIGHEST,
            push: PushState { velocity, ..default() },
            is_parked: true,
            is_waiting: false,
            goal: GoalState::None,
            avoidance: avoidance.copied().unwrap_or_default(),
        };
        crowd.add(body, false);
    }
}
