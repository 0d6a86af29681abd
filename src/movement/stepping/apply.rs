//! Moves stepping agents along the steps that they have begun.

use bevy::prelude::*;

use super::components::{CellEntered, Stepping};
use super::state::{ActiveStep, StepState};
use crate::compat::OnRemove;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::doors::DoorState;
use crate::movement::pose::Pose;
use crate::movement::sub_ticks::SubTicks;
use crate::movement::velocity::DesiredVelocity;
use crate::spawn_order::{Postponed, SpawnOrder};
use crate::transforms::WorldTransforms;

/// Works out where each agent's step takes it in this tick, and at what velocity.
pub(crate) fn interpolate_steps(
    mut agents: Query<(&mut StepState, &mut DesiredVelocity, Pose), With<Stepping>>,
    transforms: WorldTransforms,
    snapshots: GridStates<&'static Snapshot>,
    ticks: Single<&SubTicks>,
) {
    let snapshots = snapshots.read();
    let seconds = ticks.stepping_seconds();
    for (mut state, mut velocity, pose) in &mut agents {
        let state = state.bypass_change_detection();
        if seconds > 0.0
            && let Some(step) = &mut state.step
            && let Some(snapshot) = snapshots.get(pose.assigned)
            && let Some(rule) = pose.rule(snapshot.grid())
        {
            let grid = rule.grid;
            step.elapsed += seconds;
            // A step ends on the nearest tick, and the next makes up the difference.
            state.overrun = 0.0;
            if step.seconds - step.elapsed < seconds / 2.0 {
                state.overrun = (step.elapsed - step.seconds).min(seconds / 2.0);
                step.seconds = step.elapsed;
            }
            let feet = pose.feet(grid, &transforms);
            let target = grid.placement.world(step.point() + rule.footprint.middle());
            state.destination =
                pose.move_feet(grid, &transforms, feet, target).map(|local| local.to);
            velocity.0 =
                if step.is_portal { Vec2::ZERO } else { (target - feet).as_vec2() / seconds };
        } else {
            state.overrun = 0.0;
            velocity.set_if_neq(DesiredVelocity(Vec2::ZERO));
        }
    }
}

type Stepper<'a> = (
    Entity,
    &'a SpawnOrder,
    Option<&'a AssignedGrid>,
    &'a mut Transform,
    &'a mut StepState,
    &'a mut Stepping,
    &'a mut DoorState,
);

/// Writes each agent's `Transform`, and announces the steps that have ended.
pub(crate) fn move_stepping_agents(
    mut agents: Query<Stepper>,
    snapshots: GridStates<&'static Snapshot>,
    mut entered: MessageWriter<CellEntered>,
    mut ended: Local<Postponed<CellEntered>>,
    mut commands: Commands,
) {
    let snapshots = snapshots.read();
    for (entity, order, assigned, mut transform, mut state, mut stepping, mut doors) in &mut agents
    {
        let Some(snapshot) = snapshots.get(assigned) else {
            stepping.bypass_change_detection().is_under_way = false;
            continue;
        };
        let grid = snapshot.grid();
        let state = state.bypass_change_detection();
        state.cancel_step_if_teleported(grid.plane.project(transform.translation));
        if let Some(destination) = state.destination.take()
            && let Some(step) = &mut state.step
        {
            transform.translation = destination;
            step.translation = grid.plane.project(destination);
            if step.is_over() {
                let ActiveStep { from, to, .. } = *step;
                state.step = None;
                // A step to the centre of the same cell enters none.
                if from != to {
                    let from = grid.layout.cell(from);
                    let to = grid.layout.cell(to);
                    ended.push(*order, CellEntered { entity, grid: grid.owner, from, to });
                }
            }
        }
        stepping.bypass_change_detection().is_under_way = state.step.is_some();
        if let Some(step) = &state.step {
            doors.bypass_change_detection().note_step_to(step.to);
        }
    }
    for event in ended.drain() {
        if event.from.floor != event.to.floor {
            commands.entity(event.entity).try_insert(NavFloor(event.to.floor));
        }
        entered.write(event.clone());
        commands.trigger(event);
    }
}

/// Stops an agent that has lost its [`Stepping`].
pub(crate) fn stop_stepping(
    removed: OnRemove<Stepping>,
    mut agents: Query<(&mut DesiredVelocity, &mut StepState)>,
) {
    if let Ok((mut velocity, mut state)) = agents.get_mut(removed.entity) {
        *velocity = default();
        *state = default();
    }
}
