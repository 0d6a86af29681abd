//! The system that solves the agents of a crowd, one after another.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::arrival::ArrivalClusters;
use super::crowd::Crowd;
use super::half_plane_solver::Constraints;
use super::state::AvoidanceState;
use super::stride::AgentSolve;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::agent::{SteeredAgent, Stride};
use crate::movement::steering::intent::Intent;
use crate::transforms::WorldTransforms;

#[derive(SystemParam)]
pub(crate) struct AvoidParams<'w, 's> {
    transforms: WorldTransforms<'w, 's>,
    snapshot: Single<'w, 's, &'static Snapshot>,
    time: Res<'w, Time>,
}

/// Replaces the preferred stride of each agent that others are near.
pub(crate) fn avoid(
    mut agents: Query<(Entity, SteeredAgent, Pose, &Intent, &mut AvoidanceState)>,
    params: AvoidParams,
    mut crowd: Single<&mut Crowd>,
    mut clusters: Single<&mut ArrivalClusters>,
    mut constraints: Local<Constraints>,
    mut commands: Commands,
) {
    let _span = info_span!("avoid").entered();
    let crowd = &mut **crowd;
    let clusters = &mut **clusters;
    let grid = &**params.snapshot.grid();
    let seconds = params.time.delta_secs();
    crowd.find_neighbors();
    clusters.begin_tick(crowd.now);
    for (entity, mut agent, pose, intent, mut state) in &mut agents {
        let index = state.index as usize;
        if !crowd.needs_solve(index, entity) {
            continue;
        }
        let Some(rule) = pose.rule(grid) else { continue };
        let state = state.bypass_change_detection();
        let mut solve = AgentSolve { crowd, index, rule, intent, state, seconds };
        let solution = solve.choose_stride(&mut constraints);
        if solution.stride != intent.stride {
            let from = intent.feet.as_dvec2();
            let stride = Stride::walk(from, from + solution.stride.as_dvec2());
            agent.set_stride(stride, &pose, grid.plane, &params.transforms, seconds.into());
        }
        solve.propose_progress(&mut agent, &solution);
        solve.update_request(&mut agent, &solution, clusters, &mut commands);
        // The agents that are solved later must avoid this one where it will be.
        let body = &mut crowd.bodies[index];
        body.feet += solution.stride;
        body.push = state.push;
        if state.retreat.is_some() {
            crowd.retreating.push(entity);
        }
    }
}
