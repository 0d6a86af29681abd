//! Why an agent did not get the cell that it preferred, and whom it would have to go round.

use std::cmp::Reverse;

use bevy::prelude::*;

use super::pibt::{Mobility, Round};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::planning::requests::detour::{Blocker, MAX_BLOCKERS};

/// What a round does not know of an agent that may be in another's way.
pub(super) struct AgentSummary {
    pub(super) entity: Entity,
    pub(super) seconds_deadlocked: f32,
}

/// What has kept an agent from its preferred cell.
pub(super) struct BlockedStep {
    /// The agent that stands there.
    pub(super) by: Option<Entity>,
    /// If another agent stands there and has not moved: how long that one has been deadlocked, which is for ever
    /// if it is not trying to get anywhere.
    pub(super) deadlock_ahead: Option<f32>,
    /// The agents that will never make way, so that this one must go round.
    pub(super) blockers: Vec<Blocker>,
}

/// `None` if the agent has got its preferred cell, or has had no turn.
pub(super) fn blocked_step(
    round: &Round,
    index: usize,
    summaries: &[AgentSummary],
) -> Option<BlockedStep> {
    let agent = &round.agents[index];
    let coord = agent.preferred?;
    if coord == agent.next? || coord == agent.coord {
        return None;
    }
    let stayer = round.occupants(index, coord).next().filter(|&other| {
        let other = &round.agents[other];
        other.mobility != Mobility::Moving && other.next.is_none_or(|next| next == other.coord)
    });
    let is_parked = |other: usize| {
        round.agents[other].mobility == Mobility::Fixed || round.agents[other].path.is_none()
    };
    // Of two agents with paths that cannot push each other, only one goes round, or they would mirror
    // each other.
    let right_of_way = |index: usize| (round.agents[index].is_wide(), Reverse(index));
    let must_go_round =
        |other: usize| is_parked(other) || right_of_way(other) > right_of_way(index);
    let needs_detour =
        stayer.is_some() && round.unpushable_occupant(index, coord).is_some_and(must_go_round);
    let in_the_way = if needs_detour { line_from(round, index, coord) } else { Vec::new() };
    let blocker = |other: usize| {
        let agent = &round.agents[other];
        let feet = agent.rule.centre(agent.coord).as_vec2();
        let cells =
            agent.rule.footprint.offsets().map(|offset| agent.coord.offset(offset)).collect();
        Blocker { entity: summaries[other].entity, feet, floor: agent.coord.floor, cells }
    };
    Some(BlockedStep {
        by: round.occupants(index, coord).next().map(|other| summaries[other].entity),
        deadlock_ahead: stayer.map(|other| {
            if is_parked(other) { f32::INFINITY } else { summaries[other].seconds_deadlocked }
        }),
        blockers: in_the_way.into_iter().map(blocker).collect(),
    })
}

/// The agents on `coord`, and the whole of any line of fixed agents that those are in.
fn line_from(round: &Round, index: usize, coord: LatticeCoord) -> Vec<usize> {
    let mut line: Vec<_> = round.occupants(index, coord).collect();
    line.sort_unstable();
    line.dedup();
    let mut next = 0;
    while line.len() < MAX_BLOCKERS
        && let Some(agent) = line.get(next).map(|&other| &round.agents[other])
    {
        next += 1;
        for offset in agent.rule.footprint.offsets() {
            for step in Directions::ALL {
                if let Some(&other) =
                    round.table.occupied.get(&agent.coord.offset(offset).step(step))
                    && round.agents[other].mobility == Mobility::Fixed
                    && other != index
                    && !line.contains(&other)
                {
                    line.push(other);
                }
            }
        }
    }
    line
}
