//! Decides which stepping agents set out in this tick, and to where.

use std::cmp::Reverse;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::agent::{AgentComponents, AgentComponentsItem, StepAgent};
use super::followers::{AgentStep, slow_followers};
use super::home::assign_homes;
use super::pibt::{Crossing, Mobility, PibtAgent, PibtState, ReservationTable, Round};
use super::reservations::Reservations;
use super::turn::{Decision, DeniedCell};
use crate::grid::agent::body::Footprint;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::wall_exits::{FailedScans, WallExits};
use crate::planning::requests::state::Repath;
use crate::request::path_request::Goal;
use crate::transforms::WorldTransforms;

/// What [`decide_steps`] keeps for one grid. The hash maps are filled afresh in each tick, and keep their memory.
#[derive(Component, Default)]
pub(crate) struct StepPlanner {
    pibt: PibtState,
    /// The index of the idle agent that has each home cell.
    home_owners: HashMap<LatticeCoord, usize>,
    /// The index of the step that leaves each cell.
    leaving: HashMap<LatticeCoord, usize>,
    failed_scans: FailedScans,
}

/// Runs one round of PIBT, begins the steps that it chooses, and brings [`Reservations`] up to date.
pub(crate) fn decide_steps(
    mut query: Query<(AgentComponents, Pose)>,
    transforms: WorldTransforms,
    snapshot: Single<&Snapshot>,
    time: Res<Time>,
    mut reservations: ResMut<Reservations>,
    mut planner: Single<&mut StepPlanner>,
    mut commands: Commands,
) {
    let grid = &**snapshot.grid();
    let StepPlanner { pibt, home_owners, leaving, failed_scans } = &mut **planner;
    let mut exits = WallExits::new(failed_scans, &snapshot);
    let mut agents = Vec::new();
    for (mut components, pose) in &mut query {
        let feet = pose.feet(grid, &transforms);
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
        agent.notice_changes(&snapshot);
        agent.follow_path(&reservations, &mut exits, &mut commands);
        agent.update_mobility(time.delta_secs());
        agents.push(agent);
    }
    if agents.is_empty() && reservations.holders.is_empty() {
        return;
    }
    fill_table(&mut pibt.table, &agents);
    assign_homes(&mut agents, &pibt.table, home_owners);
    let decisions = run_pibt(&mut agents, pibt);
    for (agent, decision) in agents.iter_mut().zip(&decisions) {
        agent.take_turn(decision, pibt, &mut commands);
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
    if let (Some(request), Some(path)) = (&mut components.request, &mut components.path) {
        path.bypass_change_detection().mark_stale();
        request.repath(Repath::Required);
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
    let agents = agents.iter_mut().map(|agent| {
        let inputs = agent.components.request.as_ref().and_then(|request| request.inputs());
        PibtAgent {
            rule: agent.rule,
            distances: &mut agent.components.state.distances,
            path: agent.components.path.as_deref(),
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
        denied: denied_cell(&round, index),
    };
    (0..round.agents.len()).map(decision).collect()
}

/// The cell that an agent preferred, if the round has given it another.
fn denied_cell(round: &Round, index: usize) -> Option<DeniedCell> {
    let agent = &round.agents[index];
    let coord = agent.preferred?;
    if coord == agent.next? || coord == agent.coord {
        return None;
    }
    let has_occupant_stayed = round.occupants(index, coord).next().is_some_and(|other| {
        let other = &round.agents[other];
        other.mobility != Mobility::Moving && other.next.is_none_or(|next| next == other.coord)
    });
    // Of two agents with paths that cannot push each other, only one goes round, or they would mirror
    // each other.
    let right_of_way = |index: usize| (round.agents[index].is_wide(), Reverse(index));
    let must_go_round = |other: usize| {
        round.agents[other].mobility == Mobility::Fixed
            || round.agents[other].path.is_none()
            || right_of_way(other) > right_of_way(index)
    };
    let needs_detour =
        has_occupant_stayed && round.unpushable_occupant(index, coord).is_some_and(must_go_round);
    Some(DeniedCell { coord, has_occupant_stayed, needs_detour })
}

/// The steps that are under way or have just begun, in the order of their agents.
fn steps_of<'a>(agents: &'a mut [StepAgent]) -> Vec<AgentStep<'a>> {
    let steps = agents.iter_mut().filter_map(|agent| {
        let is_new = agent.mobility == Mobility::Free;
        agent.components.state.step.as_mut().map(|step| AgentStep { step, is_new })
    });
    steps.collect()
}
