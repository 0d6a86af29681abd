//! The system that solves the agents of a crowd, one after another.

use bevy::ecs::query::QueryItem;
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
use crate::movement::sub_ticks::SubTicks;
use crate::planning::match_start::MatchPhase;
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

type Agent<'a> = (SteeredAgent, Pose, &'a Intent, &'a mut AvoidanceState);

/// Replaces the preferred stride of each agent that others are near.
pub(crate) fn avoid(
    mut agents: Query<Agent>,
    transforms: WorldTransforms,
    grid_state: Single<(&Snapshot, &SubTicks, &MatchPhase, &mut Crowd, &mut ArrivalClusters)>,
    settings: Res<NavSettings>,
    mut constraints: Local<Constraints>,
    // By index in the crowd: where an agent is among those that have been set aside.
    mut slots: Local<Vec<u32>>,
) {
    let _span = info_span!("avoid").entered();
    let (snapshot, ticks, phase, crowd, clusters) = grid_state.into_inner();
    let crowd = crowd.into_inner();
    let clusters = clusters.into_inner();
    let grid = &**snapshot.grid();
    let seconds = ticks.crowd_seconds() as f32;
    let stuck_time = settings.stuck_time.as_secs_f32();
    if *phase == MatchPhase::FirstTick {
        *clusters = default();
    }
    crowd.find_neighbors();
    clusters.begin_tick(crowd.now);
    let mut solve = |crowd: &mut Crowd, (agent, pose, intent, state): &mut QueryItem<Agent>| {
        let intent = *intent;
        let entity = agent.entity;
        let index = state.index as usize;
        let Some(rule) = pose.rule(grid) else { return };
        // No push takes an agent onto the cells that its request blocks.
        let has_own_walls = intent.progress.is_some_and(|progress| progress.has_own_walls);
        let own_walls =
            agent.path.as_ref().filter(|_| has_own_walls).and_then(|path| path.blocked.clone());
        let here = || rule.coord_at(intent.feet.as_dvec2(), intent.floor);
        let rule = rule.blocking(
            own_walls.as_deref().filter(|&cells| rule.blocking(Some(cells)).fits(here())),
        );
        let state = state.bypass_change_detection();
        let mut solve = AgentSolve { crowd, index, rule, intent, state, seconds };
        let solution = solve.choose_stride(&mut constraints);
        if solution.stride != intent.stride {
            let from = intent.feet.as_dvec2();
            let stride = Stride::walk(from, from + solution.stride.as_dvec2());
            agent.set_stride(stride, pose, grid.plane, &transforms, seconds.into());
        }
        solve.propose_progress(agent, &solution);
        solve.update_request(agent, &solution, clusters, stuck_time);
        // The agents that are solved later must avoid this one where it will be.
        let body = &mut crowd.bodies[index];
        body.feet += solution.stride;
        body.push = state.push;
        if state.retreat.is_some() {
            crowd.retreating.push(entity);
        }
        if solution.meets_oncoming && state.jam.is_wedged() {
            crowd.head_on_jams.push(index as u32);
        }
    };
    // Agents are solved in the order of the crowd. Those that the query gives too early are set aside.
    let mut set_aside = Vec::with_capacity(crowd.bodies.len());
    slots.clear();
    slots.resize(crowd.bodies.len(), u32::MAX);
    let mut next = crowd.next_to_solve(0);
    for mut item in &mut agents {
        let index = item.3.index as usize;
        if !crowd.needs_solve(index, item.0.entity) {
            continue;
        } else if index != next {
            slots[index] = set_aside.len() as u32;
            set_aside.push(item);
            continue;
        }
        let mut due = Some(&mut item);
        while let Some(item) = due {
            solve(crowd, item);
            next = crowd.next_to_solve(next + 1);
            due = slots.get(next).and_then(|&slot| set_aside.get_mut(slot as usize));
        }
    }
    // The game may have taken from an agent a component that the query needs.
    for &slot in &slots[next..] {
        if let Some(item) = set_aside.get_mut(slot as usize) {
            solve(crowd, item);
        }
    }
}
