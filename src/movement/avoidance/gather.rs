//! Lists the bodies of a tick: steered agents, and those that the game moves.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::components::Avoidance;
use super::crowd::{Crowd, GoalState, Member, Role};
use super::state::{AvoidanceState, PushState, Rank};
use crate::grid::agent::body::NavBody;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::components::Steering;
use crate::movement::steering::intent::Intent;
use crate::movement::stepping::components::Stepping;
use crate::request::field_request::FieldRequest;
use crate::transforms::WorldTransforms;

/// A body minds those that it could reach in this many seconds.
const SIGHT_SECONDS: f32 = 0.3;
/// But none that are more than this many cells, or this many of its radii, away.
const MAX_SIGHT: [f32; 2] = [1.5, 4.0];
/// In cells. A longer stride would make everybody a neighbour.
const LONGEST_STRIDE: f32 = 2.0;

fn sight(speed: f32, radius: f32, cell_width: f32) -> f32 {
    (speed * SIGHT_SECONDS).min(f32::max(MAX_SIGHT[0] * cell_width, MAX_SIGHT[1] * radius))
}

type Agent<'a> = (Entity, &'a Avoidance, &'a Intent, &'a mut AvoidanceState);

pub(crate) fn gather_agents(
    mut agents: Query<Agent, (With<Steering>, Without<Stepping>)>,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut crowd: Single<&mut Crowd>,
) {
    let (crowd, seconds, width) = (&mut **crowd, time.delta_secs(), snapshot.grid().cell_width());
    crowd.clear();
    crowd.now += f64::from(seconds);
    for (entity, &manners, intent, mut jostle) in &mut agents {
        let jostle = jostle.bypass_change_detection();
        let mut nearness = 0;
        if let Some(progress) = &intent.progress {
            // Where a halted agent is on its route is known too roughly to tell progress by.
            let is_halted =
                !progress.ends_in_arrival && intent.stride == Vec2::ZERO && !progress.is_new;
            if !is_halted && jostle.patience.measure(progress.remaining, progress.is_new) {
                jostle.bearing.hope = crowd.now;
            }
            jostle.settled_at = intent.is_arriving.then_some(progress.end);
            nearness = (progress.remaining * -16.0) as i32;
        } else {
            jostle.patience = default();
        }
        if !intent.feet.is_finite() || seconds <= 0.0 {
            continue;
        }
        let role = match (intent.top_speed > 0.0, intent.stride != Vec2::ZERO) {
            (true, true) => Role::Walking,
            (true, false) if !manners.holds_ground => Role::Idle,
            _ => Role::Fixed,
        };
        let rank = Rank {
            is_walking: role == Role::Walking,
            is_cornered: jostle.cornered_until > crowd.now,
            is_insistent: !jostle.patience.is_backing_off(),
            priority: manners.priority,
            nearness,
            seniority: !(crowd.members.len() as u32),
            loans: Rank::LOANS,
        };
        let member = Member {
            entity,
            feet: intent.feet,
            floor: intent.floor,
            radius: intent.radius,
            role,
            velocity: intent.stride / seconds,
            longest_stride: if role == Role::Fixed {
                0.0
            } else {
                (intent.top_speed * seconds).min(LONGEST_STRIDE * width)
            },
            room: intent.progress.map_or(0.0, |progress| progress.distance_to_stop),
            rank,
            bearing: if role == Role::Fixed { default() } else { jostle.bearing },
            is_parked: role == Role::Fixed || intent.progress.is_none(),
            errand: match &intent.progress {
                Some(progress) if progress.ends_in_arrival => GoalState::BoundFor(progress.end),
                Some(_) => GoalState::None,
                None => jostle.settled_at.map_or(GoalState::None, GoalState::SettledAt),
            },
        };
        let sight =
            sight(if role == Role::Walking { intent.top_speed } else { 0.0 }, intent.radius, width);
        jostle.member = crowd.members.len() as u32;
        crowd.add(member, manners, sight, jostle.is_stirred | intent.has_deviated);
    }
}

/// The body of a field's holder is only the size that the field is for.
type IsBody = Or<(With<Avoidance>, (With<NavBody>, Without<FieldRequest>))>;
type Unsteered = (IsBody, Or<(Without<Steering>, With<Stepping>)>);

pub(crate) fn gather_other_bodies(
    bodies: Query<(Entity, Pose, Option<&Avoidance>), Unsteered>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut crowd: Single<&mut Crowd>,
    mut positions: Local<[EntityHashMap<Vec2>; 2]>,
) {
    let (grid, [before, now]) = (snapshot.grid(), &mut *positions);
    std::mem::swap(before, now);
    now.clear();
    if crowd.members.is_empty() {
        return;
    }
    for (entity, pose, manners) in &bodies {
        let feet = pose.feet(grid, &transforms).as_vec2();
        let Some(rule) = pose.rule(grid).filter(|_| feet.is_finite()) else { continue };
        now.insert(entity, feet);
        let is_walked = |stride: &Vec2| stride.length() <= LONGEST_STRIDE * grid.cell_width();
        let stride =
            before.get(&entity).map(|&was| feet - was).filter(is_walked).unwrap_or_default();
        let (velocity, radius) = (stride / time.delta_secs(), rule.radius as f32);
        let member = Member {
            entity,
            feet,
            floor: pose.floor(),
            radius,
            role: Role::Fixed,
            velocity,
            longest_stride: stride.length(),
            room: 0.0,
            rank: Rank::IRRESISTIBLE,
            bearing: PushState { pressing: velocity, ..default() },
            is_parked: true,
            errand: GoalState::None,
        };
        let manners = manners.copied().unwrap_or_default();
        crowd.add(member, manners, sight(velocity.length(), radius, grid.cell_width()), false);
    }
}
