//! Decides which stepping agents set out in this tick, and to where.

use std::cmp::Reverse;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::agent::{Decision, StepAgent, StepperData};
use super::pibt::{Mobility, PibtAgent, ReservationTable, Round, crossing};
use super::reservations::Reservations;
use crate::grid::agent::body::Footprint;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::planning::requests::state::Repath;
use crate::request::path_request::Goal;
use crate::transforms::WorldTransforms;

/// Keeps its memory between ticks.
#[derive(Component, Default)]
pub(crate) struct SteppingScratch {
    board: ReservationTable,
    /// The agent that each idle one's cell belongs to.
    homes: HashMap<LatticeCoord, usize>,
    /// The seconds until whoever is leaving a cell has reached the next.
    vacated: HashMap<LatticeCoord, f32>,
}

pub(crate) fn decide_steps(
    mut agents: Query<(StepperData, Pose)>,
    transforms: WorldTransforms,
    (snapshot, time): (Single<&Snapshot>, Res<Time>),
    mut reservations: ResMut<Reservations>,
    mut scratch: Single<&mut SteppingScratch>,
    mut commands: Commands,
) {
    let grid = &**snapshot.grid();
    let mut entrants = Vec::new();
    for (mut agent, pose) in &mut agents {
        let feet = pose.feet(grid, &transforms);
        let Some(rule) =
            pose.rule(grid).filter(|_| grid.coord_at(feet.as_vec2(), pose.floor()).is_some())
        else {
            *agent.footing = default();
            // The search then says what is wrong.
            if let (Some(request), Some(path)) = (&mut agent.request, &mut agent.path) {
                path.bypass_change_detection().mark_stale();
                request.repath(Repath::Required);
            }
            continue;
        };
        let (coord, translation) =
            (rule.coord_at(feet, pose.floor()), grid.plane.project(pose.transform.translation));
        let mut entrant = StepAgent {
            agent,
            rule,
            feet,
            translation,
            coord,
            state: Mobility::Fixed,
            onward: None,
        };
        entrant.find_footing(&snapshot);
        entrant.follow_path(&reservations, &mut commands);
        entrant.state = entrant.state(time.delta_secs());
        entrants.push(entrant);
    }
    if entrants.is_empty() && reservations.holders.is_empty() {
        return;
    }
    scratch.set_up(&mut entrants);
    let decisions = play_round(&mut entrants, &mut scratch.board);
    for (entrant, decision) in entrants.iter_mut().zip(&decisions) {
        entrant.act_on(decision, &mut scratch.board, &mut commands);
    }
    keep_distance(&mut entrants, &mut scratch.vacated);

    reservations.layout = grid.layout;
    reservations.holders.clear();
    for StepAgent { agent, rule, coord, .. } in entrants.iter().rev() {
        let coord = agent.footing.step.map_or(*coord, |step| step.to);
        reservations
            .holders
            .extend(rule.footprint.offsets().map(|offset| (coord.offset(offset), agent.entity)));
    }
}

impl SteppingScratch {
    /// Puts everyone on the board, and gives each idle agent a cell of its own to return to.
    fn set_up(&mut self, entrants: &mut [StepAgent]) {
        let Self { board, homes, .. } = self;
        board.standing.clear();
        board.chosen.clear();
        board.crossings.clear();
        homes.clear();
        // Of two on one cell, the one that can leave is the intruder.
        for is_free in [false, true] {
            for (who, entrant) in entrants
                .iter()
                .enumerate()
                .filter(|(_, entrant)| (entrant.state == Mobility::Free) == is_free)
            {
                let (step, footprint) = (entrant.agent.footing.step, entrant.rule.footprint);
                board.crossings.extend(step.map(|step| crossing(step.from, step.to)));
                let left = step.filter(|_| footprint != Footprint::Cell).map(|step| step.from);
                for coord in left.into_iter().chain([entrant.coord]) {
                    footprint.offsets().for_each(|offset| {
                        _ = board.standing.try_insert(coord.offset(offset), who)
                    });
                }
            }
        }
        // One that has just arrived takes the cell from whoever had it, and one with no home comes last.
        for precedence in [(true, false), (false, true), (false, false)] {
            for (who, entrant) in entrants.iter_mut().enumerate() {
                let footing = &mut *entrant.agent.footing;
                let (arrived_on, home) = (footing.arrived_on, footing.guide.home());
                if entrant.agent.request.is_some()
                    || (arrived_on.is_some(), home.is_some() && arrived_on.is_none()) != precedence
                {
                    continue;
                }
                let here =
                    (board.standing.get(&entrant.coord) == Some(&who)).then_some(entrant.coord);
                let home = footing.arrived_on.take().or(home).or(here);
                let home = home.filter(|&home| {
                    entrant.rule.fits(home) && *homes.entry(home).or_insert(who) == who
                });
                footing.guide.set_home(home);
                entrant.onward = entrant.onward.or(home.filter(|&home| home == entrant.coord));
            }
        }
    }
}

fn play_round(entrants: &mut [StepAgent], board: &mut ReservationTable) -> Vec<Decision> {
    let mut leaders: Vec<_> =
        (0..entrants.len()).filter(|&who| entrants[who].takes_turn()).collect();
    leaders.sort_by_key(|&who| Reverse(entrants[who].agent.footing.urgency));
    let pawns = entrants.iter_mut().map(|entrant| {
        let terms = entrant.agent.request.as_ref().and_then(|request| request.inputs());
        let path = entrant.agent.path.as_deref();
        PibtAgent {
            rule: entrant.rule,
            guide: &mut entrant.agent.footing.guide,
            path,
            coord: entrant.coord,
            state: entrant.state,
            onward: entrant.onward,
            is_strict: terms.is_some_and(|terms| matches!(terms.request.goal, Goal::Route(_))),
            next: None,
        }
    });
    let mut round = Round { pawns: pawns.collect(), board };
    leaders.iter().for_each(|&who| round.lead(who));
    leaders.iter().for_each(|&who| round.stay(who));
    let decide = |who: usize| {
        let PibtAgent { next, coord, onward, .. } = round.pawns[who];
        let wanted =
            onward.filter(|&wanted| next.is_some_and(|next| next != wanted) && wanted != coord);
        let other = wanted
            .and_then(|wanted| round.in_the_way(who, wanted).next())
            .map(|(_, other)| &round.pawns[other]);
        let has_stayed = other.is_some_and(|other| {
            other.state != Mobility::Moving && other.next.is_none_or(|next| next == other.coord)
        });
        // Of two walkers who cannot push each other, only one goes round, or they would mirror each other.
        let goes_round = |other: usize| {
            let precedence = |who: usize| (round.pawns[who].is_wide(), Reverse(who));
            let pawn = &round.pawns[other];
            pawn.state == Mobility::Fixed
                || pawn.path.is_none()
                || precedence(other) > precedence(who)
        };
        let is_barred = has_stayed
            && wanted.and_then(|wanted| round.barrier(who, wanted)).is_some_and(goes_round);
        Decision { next, thwarted: wanted.map(|wanted| (wanted, has_stayed)), is_barred }
    };
    (0..round.pawns.len()).map(decide).collect()
}

/// Slows each step that has just begun until it cannot catch up with whoever is leaving that cell.
fn keep_distance(entrants: &mut [StepAgent], vacated: &mut HashMap<LatticeCoord, f32>) {
    let mut has_slowed = true;
    while std::mem::take(&mut has_slowed) {
        vacated.clear();
        let steps = entrants.iter().filter_map(|entrant| entrant.agent.footing.step);
        vacated.extend(
            steps
                .filter(|step| step.from != step.to)
                .map(|step| (step.from, step.seconds - step.elapsed)),
        );
        for entrant in entrants.iter_mut().filter(|entrant| entrant.state == Mobility::Free) {
            if let Some(step) = &mut entrant.agent.footing.step
                && let Some(&seconds) =
                    vacated.get(&step.to).filter(|&&seconds| seconds > step.seconds)
            {
                (step.seconds, has_slowed) = (seconds, true);
            }
        }
    }
}
