//! Lets the directions take turns at a passage that crowds have jammed, as traffic signals do at roadworks.
//!
//! Left alone, two crowds pack both mouths solid, and whoever is inside cannot get out. So one direction
//! flows while the others wait loosely, clear of the mouths. A signal goes once few agents need it.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::crowd::Crowd;
use super::passage::{MAX_MOUTHS, Mouth, Passage, Transit, is_narrow};
use super::state::{AvoidanceState, Signal};
use super::tuning::{
    GREEN_SECONDS, GREEN_SECONDS_A_STEP, JAM_RADII, JAM_STRIDE, KEEP_CLEAR_STEPS, LEAVING_CELLS,
    MIN_JAMMED, MIN_TRAVELLERS, NARROW_RADII, SIGNAL_INTERVAL, SIGNAL_NEAR_STEPS,
    SIGNAL_RANGE_STEPS, SIGNAL_STALLED_AFTER, SIGNAL_UNUSED_AFTER,
};
use crate::grid::Grid;
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::movement::steering::intent::Intent;
use crate::planning::match_start::MatchPhase;
use crate::planning::path::Path;

/// The passages of one grid that have a signal.
#[derive(Component, Default)]
pub(crate) struct Signals {
    passages: Vec<SignalledPassage>,
    next_update: f64,
    /// Counts the places that have been looked at for a passage, so that each jam gets its turn.
    tries: usize,
    /// Whether any agent may still have a [`Signal`].
    has_signalled: bool,
}

struct SignalledPassage {
    passage: Passage,
    /// The mouth that traffic flows to. `None` until the agents have been counted.
    flow: Option<Mouth>,
    /// Whether nobody may enter, so that the passage empties for the next direction.
    is_clearing: bool,
    /// When `flow` or `is_clearing` last changed.
    since: f64,
    /// When an agent of the flow last made progress in or near the passage.
    last_progress: f64,
    /// When an agent last had to wait.
    last_needed: f64,
    counts: [Count; MAX_MOUTHS],
}

/// The agents that are bound for one mouth.
#[derive(Default, Clone, Copy)]
struct Count {
    all: u32,
    /// In the passage, or about to be or waiting to.
    near: u32,
    inside: u32,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Traveller {
    state: &'static mut AvoidanceState,
    intent: &'static Intent,
    path: Option<&'static Path>,
    pose: Pose,
}

pub(crate) fn update_signals(
    mut agents: Query<Traveller>,
    mut states: GridStates<(
        &'static Snapshot,
        &'static MatchPhase,
        &'static Crowd,
        &'static mut Signals,
    )>,
) {
    for (snapshot, phase, crowd, mut signals) in states.write().into_values() {
        update_on_grid(snapshot, phase, crowd, &mut signals, &mut agents);
    }
}

fn update_on_grid(
    snapshot: &Snapshot,
    phase: &MatchPhase,
    crowd: &Crowd,
    signals: &mut Signals,
    agents: &mut Query<Traveller>,
) {
    let grid = &**snapshot.grid();
    let now = crowd.now;
    signals.passages.retain(|signalled| {
        *phase != MatchPhase::FirstTick && !signalled.passage.is_touched_by(snapshot.changes())
    });
    if signals.passages.is_empty() && crowd.head_on_jams.is_empty() && !signals.has_signalled {
        signals.tries = 0;
        return;
    }
    if now < signals.next_update && *phase != MatchPhase::FirstTick {
        return;
    }
    signals.next_update = now + SIGNAL_INTERVAL;
    signals.look_for_passage(crowd, agents, grid);
    signals.has_signalled = !signals.passages.is_empty();
    for mut agent in
        agents.iter_mut().filter(|agent| AssignedGrid::owner(agent.pose.assigned) == grid.owner)
    {
        agent.state.bypass_change_detection().signal = signals.signal_for(&agent, grid, now);
    }
    signals.passages.retain_mut(|signalled| signalled.advance(now));
}

/// The agent's rule, for a body of one cell.
fn ground_rule<'a>(rule: StepRule<'a>) -> StepRule<'a> {
    let tables = rule.profile.is_none().then_some(rule.grid);
    StepRule { footprint: Footprint::Cell, tables, ..rule }
}

impl Signals {
    /// Looks ahead of one of the agents that are jammed head-on, if several more are beside it.
    fn look_for_passage(
        &mut self,
        crowd: &Crowd,
        agents: &Query<Traveller>,
        grid: &Grid,
    ) -> Option<()> {
        let jams = &crowd.head_on_jams;
        self.tries += 1;
        let jammed = &crowd.bodies
            [*jams.get(self.tries.wrapping_mul(JAM_STRIDE) % jams.len().max(1))? as usize];
        let reach = JAM_RADII * jammed.radius;
        let others = jams.iter().map(|&index| &crowd.bodies[index as usize]);
        if others
            .filter(|other| other.floor == jammed.floor && other.feet.distance(jammed.feet) < reach)
            .count()
            < MIN_JAMMED
        {
            return None;
        }
        let agent = agents.get(jammed.entity).ok()?;
        let rule = ground_rule(agent.pose.rule(grid)?);
        let path = agent.path?;
        let max_width = (NARROW_RADII * jammed.radius / grid.cell_width()).ceil() as usize;
        let mut ahead = path.route.coords_from(path.step()).take(SIGNAL_NEAR_STEPS);
        let start = ahead.find(|&coord| is_narrow(&rule, coord, max_width))?;
        if self.passages.iter().any(|known| known.passage.contains(start)) {
            return None;
        }
        self.passages.push(SignalledPassage {
            passage: Passage::around(&rule, start, max_width)?,
            flow: None,
            is_clearing: false,
            since: crowd.now,
            last_progress: crowd.now,
            last_needed: crowd.now,
            counts: default(),
        });
        Some(())
    }

    /// Counts an agent at the next passage on its route, and tells it what to do.
    fn signal_for(&mut self, agent: &TravellerItem, grid: &Grid, now: f64) -> Signal {
        let intent = agent.intent;
        let old = agent.state.signal;
        let (Some(path), Some(rule), true) =
            (agent.path, agent.pose.rule(grid), intent.top_speed > 0.0 && intent.feet.is_finite())
        else {
            return Signal::None;
        };
        let rule = ground_rule(rule);
        let here = rule.coord_at(intent.feet.as_dvec2(), intent.floor);
        let is_within = |passage: &Passage, steps: usize| {
            passage.floor == here.floor && passage.bounds.inflate(steps as i32).contains(here.xy)
        };
        let is_leaving = old == Signal::Go
            && self.passages.iter().any(|known| is_within(&known.passage, LEAVING_CELLS));
        let transits = self
            .passages
            .iter_mut()
            .filter(|known| is_within(&known.passage, SIGNAL_RANGE_STEPS))
            .filter_map(|known| {
                let route = path.route.coords_from(path.step());
                Some((
                    known.passage.transit(
                        route,
                        known.passage.contains(here),
                        SIGNAL_RANGE_STEPS,
                    )?,
                    known,
                ))
            });
        let Some((Transit { steps_to_entry, exit }, signalled)) =
            transits.min_by_key(|(transit, _)| transit.steps_to_entry)
        else {
            return if is_leaving { Signal::Go } else { Signal::None };
        };

        let is_inside = signalled.passage.contains(here);
        let is_near = steps_to_entry <= SIGNAL_NEAR_STEPS;
        let count = &mut signalled.counts[exit];
        count.all += 1;
        count.near += u32::from(is_near || old.is_holding());
        count.inside += u32::from(is_inside);
        let Some(flow) = signalled.flow else { return Signal::None };
        if exit == flow && (is_inside || !signalled.is_clearing) {
            if is_near {
                signalled.last_progress =
                    signalled.last_progress.max(agent.state.push.last_progress_time);
            }
            return if is_inside { Signal::Go } else { Signal::None };
        }
        let is_moving = now - signalled.last_progress < SIGNAL_STALLED_AFTER;
        if let Some(next) = signalled.passage.step_out_of_way(&rule, here, flow) {
            Signal::ClearWay { to: rule.centre(next).as_vec2(), is_moving }
        } else if old.is_holding() || steps_to_entry <= usize::from(KEEP_CLEAR_STEPS) + 2 {
            Signal::Wait { is_moving }
        } else {
            Signal::Approach
        }
    }
}

impl SignalledPassage {
    /// Changes the signal if that is due, by the counts since the last call. Returns whether it is still needed.
    fn advance(&mut self, now: f64) -> bool {
        let counts = std::mem::take(&mut self.counts);
        let fullest =
            || (0..MAX_MOUTHS).max_by_key(|&mouth| (counts[mouth].inside, counts[mouth].near));
        let Some(flow) = self.flow.or_else(fullest) else { return false };
        self.flow = Some(flow);
        let next = (1..MAX_MOUTHS)
            .map(|turn| (flow + turn) % MAX_MOUTHS)
            .find(|&mouth| counts[mouth].near > 0);
        if next.is_some() {
            self.last_needed = now;
        }
        let is_stalled = now - self.last_progress.max(self.since) > SIGNAL_STALLED_AFTER;
        let is_turn_over = now - self.since
            > GREEN_SECONDS + GREEN_SECONDS_A_STEP * f64::from(self.passage.length);
        if self.is_clearing && (counts[flow].inside == 0 || is_stalled || is_turn_over) {
            self.flow = next.or(self.flow);
            self.is_clearing = false;
            self.since = now;
        } else if !self.is_clearing
            && next.is_some()
            && (counts[flow].near == 0 || is_stalled || is_turn_over)
        {
            self.is_clearing = true;
            self.since = now;
        }
        counts.iter().map(|count| count.all).sum::<u32>() >= MIN_TRAVELLERS
            && now - self.last_needed < SIGNAL_UNUSED_AFTER
    }
}
