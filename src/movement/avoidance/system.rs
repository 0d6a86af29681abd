//! The system that solves the agents of a crowd, one after another.

use bevy::ecs::query::QueryItem;
use bevy::prelude::*;

use super::arrival::ArrivalClusters;
use super::crowd::Crowd;
use super::half_plane_solver::Constraints;
use super::state::{AvoidanceState, Signal};
use super::stride::AgentSolve;
use crate::grid::Grid;
use crate::grid::storage::page::ones;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::agent::{SteeredAgent, Stride};
use crate::movement::steering::intent::{Intent, PathProgress};
use crate::movement::sub_ticks::SubTicks;
use crate::planning::match_start::MatchPhase;
use crate::planning::path::Purpose;
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

type Agent<'a> = (SteeredAgent, Pose, &'a Intent, &'a mut AvoidanceState);

/// Replaces the preferred stride of each agent that others are near.
pub(crate) fn avoid(
    mut agents: Query<Agent>,
    transforms: WorldTransforms,
    mut states: GridStates<(
        &'static Snapshot,
        &'static MatchPhase,
        &'static mut Crowd,
        &'static mut ArrivalClusters,
    )>,
    ticks: Single<&SubTicks>,
    settings: Res<NavSettings>,
    mut constraints: Local<Constraints>,
    mut touching: Local<SetAside>,
) {
    let _span = info_span!("avoid").entered();
    let mut body_count = 0;
    let mut solvers = states.write().map(|_, (snapshot, phase, crowd, clusters)| {
        let solver = Solver {
            crowd: crowd.into_inner(),
            clusters: clusters.into_inner(),
            first_body: body_count,
            grid: snapshot.grid(),
            transforms: &transforms,
            seconds: ticks.crowd_seconds() as f32,
            stuck_time: settings.stuck_time.as_secs_f32(),
        };
        if *phase == MatchPhase::FirstTick {
            *solver.clusters = default();
            solver.crowd.neighbors.discard();
        }
        solver.crowd.find_neighbors();
        solver.clusters.begin_tick(solver.crowd.now);
        body_count += solver.crowd.bodies.len();
        solver
    });

    // Untouched agents are solved as the query gives them, and the rest afterwards, in the order of the crowds.
    let mut set_aside = Vec::with_capacity(body_count);
    let SetAside { slots, is_member } = &mut *touching;
    slots.resize(body_count, 0);
    is_member.resize(slots.len().div_ceil(WORD), 0);
    for mut item in &mut agents {
        let Some(solver) = solvers.get_mut(item.1.assigned) else { continue };
        let index = item.3.index as usize;
        if solver.crowd.needs_solve(index, item.0.entity)
            && (solver.crowd.has_contacts(index)
                || !solver.solve(&mut item, Pass::Untouched, &mut constraints))
        {
            let index = solver.first_body + index;
            slots[index] = set_aside.len() as u32;
            is_member[index / WORD] |= 1 << (index % WORD);
            set_aside.push(item);
        }
    }
    for (word, bits) in is_member.iter_mut().enumerate() {
        for bit in ones(std::mem::take(bits)) {
            let item = &mut set_aside[slots[word * WORD + bit] as usize];
            if let Some(solver) = solvers.get_mut(item.1.assigned) {
                solver.solve(item, Pass::InFull, &mut constraints);
            }
        }
    }
}

const WORD: usize = u64::BITS as usize;

/// The agents that are left for the second pass, by index among the bodies of all crowds.
#[derive(Default)]
pub(crate) struct SetAside {
    is_member: Vec<u64>,
    /// Where each is in the list of query items.
    slots: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Pass {
    Untouched,
    InFull,
}

/// What the solves of one grid share.
struct Solver<'a, 'w, 's> {
    crowd: &'a mut Crowd,
    clusters: &'a mut ArrivalClusters,
    /// How many bodies the grids before this one have.
    first_body: usize,
    grid: &'a Grid,
    transforms: &'a WorldTransforms<'w, 's>,
    seconds: f32,
    stuck_time: f32,
}

impl Solver<'_, '_, '_> {
    /// Returns false, with nothing changed, if the agent is not one for this pass.
    #[inline(always)]
    fn solve(
        &mut self,
        (agent, pose, intent, state): &mut QueryItem<Agent>,
        pass: Pass,
        constraints: &mut Constraints,
    ) -> bool {
        let Self { grid, seconds, .. } = *self;
        let intent = *intent;
        let index = state.index as usize;
        let Some(rule) = pose.rule(grid) else { return true };
        let rule = agent.doors.apply(rule);
        // No push takes an agent onto the cells that its request blocks.
        let has_own_walls = intent.progress.is_some_and(|progress| progress.has_own_walls);
        let own_walls =
            agent.path.as_ref().filter(|_| has_own_walls).and_then(|path| path.blocked.clone());
        let here = || rule.coord_at(intent.feet.as_dvec2(), intent.floor);
        let rule = rule.blocking(
            own_walls.as_deref().filter(|&cells| rule.blocking(Some(cells)).fits(here())),
        );
        let state = state.bypass_change_detection();
        let is_chasing =
            |progress: PathProgress| matches!(progress.purpose, Purpose::Chase | Purpose::Range);
        let may_touch_prey =
            matches!(pass, Pass::InFull) && intent.progress.is_some_and(is_chasing);
        let prey =
            agent.path.as_ref().filter(|_| may_touch_prey).and_then(|path| path.approach.target);
        let mut solve = AgentSolve { crowd: self.crowd, index, rule, intent, state, prey, seconds };
        let solution = match pass {
            Pass::Untouched if !solve.is_untouched() => return false,
            Pass::Untouched => solve.solve_untouched(constraints),
            Pass::InFull => solve.solve_in_full(constraints),
        };
        if solution.stride != intent.stride {
            let from = intent.feet.as_dvec2();
            let stride = Stride::walk(from, from + solution.stride.as_dvec2());
            agent.set_stride(stride, pose, grid, self.transforms, seconds.into());
        }
        solve.propose_progress(agent, &solution);
        solve.update_request(agent, &solution, self.clusters, self.stuck_time);
        if matches!(pass, Pass::Untouched) {
            return true;
        }
        if state.retreat.is_some() || matches!(state.signal, Signal::ClearWay { .. }) {
            agent.motion.bypass_change_detection().intended = solution.stride / seconds;
            if let Some(update) = &mut agent.update {
                update.walks_on = false;
            }
        }
        // The agents that are solved later must avoid this one where it will be.
        let body = &mut self.crowd.bodies[index];
        body.feet += solution.stride;
        body.push = state.push;
        if state.retreat.is_some() {
            self.crowd.retreating.push(agent.entity);
        }
        if solution.meets_oncoming && state.jam.is_wedged() {
            self.crowd.head_on_jams.push(index as u32);
        }
        true
    }
}
