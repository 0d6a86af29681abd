//! Decides which stepping agents set out in this tick, and to where.

use std::cmp::Reverse;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::agent::{AgentComponents, AgentComponentsItem, StepAgent};
use super::assign_homes::assign_homes;
use super::blocked_step::{AgentSummary, blocked_step};
use super::door_queue::queue_at_doors;
use super::homes::Homes;
use super::pibt::{Crossing, Mobility, PibtAgent, PibtState, ReservationTable, Round};
use super::reservations::Reservations;
use super::step_spacing::{AgentStep, slow_followers};
use super::take_turn::Decision;
use crate::grid::agent::body::Footprint;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::pose::PoseItem;
use crate::movement::sub_ticks::SubTicks;
use crate::planning::repath_cause::RepathCause;
use crate::planning::requests::state::Repath;
use crate::request::path_request::Goal;
use crate::rng::Rng;
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

/// What [`decide_steps`] keeps for one grid. The hash maps are filled afresh in each tick, and keep their memory.
#[derive(Component, Default)]
pub(crate) struct StepPlanner {
    pibt: PibtState,
    homes: Homes,
    /// The index of the step that leaves each cell.
    leaving: HashMap<LatticeCoord, usize>,
}

/// Runs one round of PIBT, begins the steps that it chooses, and brings [`Reservations`] up to date.
pub(crate) fn decide_steps(
    mut query: Query<(AgentComponents, Pose)>,
    transforms: WorldTransforms,
    mut states: GridStates<(&'static Snapshot, &'static mut StepPlanner)>,
    ticks: Single<&SubTicks>,
    settings: Res<NavSettings>,
    mut reservations: ResMut<Reservations>,
    mut commands: Commands,
) {
    let mut states = states.write().map(|_, state| (state, Vec::new()));
    for (components, pose) in &mut query {
        if let Some((_, members)) = states.get_mut(pose.assigned) {
            members.push((components, pose));
        }
    }
    let mut before = std::mem::take(&mut reservations.bypass_change_detection().others);
    let context = StepContext {
        ticks: &ticks,
        transforms: &transforms,
        stuck_time: settings.stuck_time.as_secs_f32(),
    };
    for (owner, ((snapshot, mut planner), members)) in states.with_owners() {
        let own = match owner {
            None if members.is_empty() && reservations.holders.is_empty() => continue,
            None => &mut *reservations,
            Some(_) if members.is_empty() => continue,
            Some(owner) => reservations
                .others
                .entry(owner)
                .or_insert(before.remove(&owner).unwrap_or_default()),
        };
        decide_on_grid(members, snapshot, &mut planner, own, context, &mut commands);
    }
}

/// What is the same for every grid.
#[derive(Clone, Copy)]
struct StepContext<'a, 'w, 's> {
    ticks: &'a SubTicks,
    transforms: &'a WorldTransforms<'w, 's>,
    stuck_time: f32,
}

fn decide_on_grid<'a>(
    mut in_order: Vec<(AgentComponentsItem<'a, 'a>, PoseItem<'a, 'a>)>,
    snapshot: &'a Snapshot,
    StepPlanner { pibt, homes, leaving }: &mut StepPlanner,
    reservations: &mut Reservations,
    StepContext { ticks, transforms, stuck_time }: StepContext,
    commands: &mut Commands,
) {
    let grid = &**snapshot.grid();
    in_order.sort_by_cached_key(|(components, _)| *components.order);
    let mut agents = Vec::with_capacity(in_order.len());
    for (mut components, pose) in in_order {
        let feet = pose.feet(grid, transforms);
        let is_on_map = grid.coord_at(feet.as_vec2(), pose.floor()).is_some();
        let rule = match pose.rule(grid) {
            Some(rule) if is_on_map => rule,
            _ => {
                reset_invalid_agent(&mut components);
                continue;
            }
        };
        let mut agent = StepAgent {
            components,
            rule,
            feet,
            translation: grid.plane.project(pose.transform.translation),
            coord: rule.coord_at(feet, pose.floor()),
            mobility: Mobility::Fixed,
            preferred: None,
        };
        agent.notice_changes((!ticks.is_later_part()).then(|| snapshot.changes()));
        agent.follow_path(reservations, homes, commands);
        agent.update_mobility(ticks.stepping_seconds());
        agent.notice_command(snapshot.tick());
        agents.push(agent);
    }
    if agents.is_empty() && reservations.holders.is_empty() {
        return;
    }
    fill_table(&mut pibt.table, &agents);
    queue_at_doors(&mut agents, &pibt.table);
    assign_homes(&mut agents, &pibt.table, homes);
    let decisions = run_pibt(&mut agents, pibt);
    for (agent, decision) in agents.iter_mut().zip(decisions) {
        agent.take_turn(decision, stuck_time, commands);
    }
    slow_followers(&mut steps_of(&mut agents), leaving);

    reservations.layout = grid.layout;
    reservations.holders.clear();
    // In reverse, so that the first of two agents on one cell holds it.
    for StepAgent { components, rule, coord, .. } in agents.iter().rev() {
        let coord = components.state.step.map_or(*coord, |step| step.to);
        let covered = rule.footprint.offsets().map(|offset| coord.offset(offset));
        reservations.holders.extend(covered.map(|coord| (coord, components.entity)));
    }
}

/// Stops an agent that is off the map or has an invalid body. A new search then reports what is wrong.
fn reset_invalid_agent(components: &mut AgentComponentsItem) {
    *components.state = default();
    components.stepping.bypass_change_detection().is_commanded = false;
    if let (Some(request), Some(path)) = (&mut components.request, &mut components.path) {
        path.bypass_change_detection().mark_stale();
        request.repath(Repath::Required, RepathCause::Strayed);
    }
}

/// Starts the table afresh with the cells that agents occupy, and the steps that are under way.
fn fill_table(table: &mut ReservationTable, agents: &[StepAgent]) {
    table.clear();
    // Of two agents on one cell, the one that cannot leave keeps it.
    for is_free in [false, true] {
        for (index, agent) in agents.iter().enumerate() {
            if (agent.mobility == Mobility::Free) != is_free {
                continue;
            }
            let footprint = agent.rule.footprint;
            if let Some(step) = agent.components.state.step {
                table.crossings.insert(Crossing::of(step.from, step.to));
                // A wide body keeps the cells that it is leaving until its step is over.
                if footprint != Footprint::Cell {
                    table.occupy(step.from, footprint, index);
                } else {
                    table.being_left.insert(step.from, index);
                }
            }
            table.occupy(agent.coord, footprint, index);
        }
    }
}

/// Returns a decision for each agent.
fn run_pibt(agents: &mut [StepAgent], pibt: &mut PibtState) -> Vec<Decision> {
    let mut ready: Vec<_> = (0..agents.len()).filter(|&index| agents[index].is_ready()).collect();
    ready.sort_by_key(|&index| Reverse(agents[index].components.state.priority));
    let summaries: Vec<_> = agents
        .iter()
        .map(|agent| AgentSummary {
            entity: agent.components.entity,
            seconds_deadlocked: agent.components.state.deadlock.seconds_deadlocked(),
        })
        .collect();
    let agents = agents.iter_mut().enumerate().map(|(index, agent)| {
        let AgentComponentsItem { request, state, path, stepping, .. } = &mut agent.components;
        let inputs = request.as_ref().and_then(|request| request.inputs());
        PibtAgent {
            rule: agent.rule,
            rate: stepping
                .steady_rate()
                .filter(|_| path.is_some() && agent.mobility != Mobility::Fixed),
            rng: Rng::from_values([index as u64, state.turns.into()]),
            pushes_idlers: state.deadlock.pushes_idlers(),
            distances: &mut state.distances,
            path: path.as_deref(),
            coord: agent.coord,
            mobility: agent.mobility,
            preferred: agent.preferred,
            keeps_to_route: inputs
                .is_some_and(|inputs| matches!(inputs.request.goal, Goal::Route(_))),
            next: None,
        }
    });
    let mut round = Round::new(agents.collect(), pibt);
    round.run(&ready);
    let decision = |index: usize| Decision {
        next: round.agents[index].next,
        blocked: blocked_step(&round, index, &summaries),
        pushed_by: round.pusher_of(index).map(|other| summaries[other].entity),
        rng: round.agents[index].rng.clone(),
    };
    (0..summaries.len()).map(decision).collect()
}

/// The steps that are under way or have just begun, in the order of their agents.
fn steps_of<'a>(agents: &'a mut [StepAgent]) -> Vec<AgentStep<'a>> {
    let steps = agents.iter_mut().filter_map(|agent| {
        let is_new = agent.mobility == Mobility::Free;
        agent.components.state.step.as_mut().map(|step| AgentStep { step, is_new })
    });
    steps.collect()
}
