//! When an agent that is pushed in a narrow place begins to retreat, and when it comes out again.

use bevy::prelude::*;

use super::body::CrowdBody;
use super::chokepoint::is_narrower_than;
use super::contact_constraints::Push;
use super::crowd::Crowd;
use super::retreat::{PassingAgent, Retreat};
use super::state::AvoidanceState;
use super::tuning::{CORNERED_SECONDS, RETREAT_CHECK_INTERVAL};
use super::yield_spot::YieldSpotSearch;
use crate::grid::agent::step_rule::StepRule;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::movement::pose::Pose;
use crate::planning::path::Path;
use crate::planning::path::cursor::PathUpdate;
use crate::transforms::WorldTransforms;

/// Begins a retreat if the agent is pushed against its will and cannot step aside.
///
/// `is_pinned` says that a wall has stopped it.
pub(super) fn consider_retreat(
    state: &mut AvoidanceState,
    body: &CrowdBody,
    rule: &StepRule,
    push: &Push,
    is_pinned: bool,
    now: f64,
) {
    if !push.is_opposed || now < state.next_retreat_check || push.source == body.entity {
        return;
    }
    if state.retreat.as_ref().is_some_and(|retreat| retreat.yields_to == push.source) {
        return;
    }
    state.next_retreat_check = now + RETREAT_CHECK_INTERVAL;
    let pusher_width = push.direction.perp() * (2.0 * push.radius);
    if is_pinned || is_narrower_than(rule, body.feet.as_dvec2(), body.floor, pusher_width) {
        state.retreat = Some(Box::new(Retreat::new(push.source, push.rank, now)));
    }
}

/// Finds yield spots for new retreats, and ends the retreats that are no longer needed.
pub(crate) fn update_retreats(
    mut agents: Query<(&mut AvoidanceState, Pose)>,
    paths: Query<(&Path, &PathUpdate, Pose)>,
    transforms: WorldTransforms,
    mut states: GridStates<(&'static Snapshot, &'static mut Crowd)>,
    mut search: Local<YieldSpotSearch>,
) {
    for (snapshot, mut crowd) in
        states.write().into_values().filter(|(_, crowd)| !crowd.retreating.is_empty())
    {
        let grid = snapshot.grid();
        let now = crowd.now;
        let retreats =
            crowd.retreating.iter().filter_map(|&agent| agents.get(agent).ok()?.0.retreat.as_ref());
        search.taken.clear();
        search.taken.extend(retreats.filter_map(|retreat| retreat.spot).map(|spot| spot.coord));
        for entity in crowd.retreating.drain(..) {
            let Ok((mut state, pose)) = agents.get_mut(entity) else { continue };
            let state = state.bypass_change_detection();
            let Some(retreat) = &mut state.retreat else { continue };
            let passing = paths.get(retreat.yields_to).ok().and_then(|(path, update, pose)| {
                let cursor = update.cursor.unwrap_or(path.cursor());
                Some(PassingAgent { path, cursor, footprint: pose.rule(grid)?.footprint })
            });
            let (Some(passing), Some(rule)) = (passing, pose.rule(grid)) else {
                state.retreat = None;
                continue;
            };
            if retreat.spot.is_none() {
                let start = rule.coord_at(pose.feet(grid, &transforms), pose.floor());
                if !search.plan(retreat, &rule, start, passing, paths.contains(entity)) {
                    state.cornered_until = now + CORNERED_SECONDS;
                    state.is_at_impasse = retreat.rank.is_cornered && !search.has_met_taken;
                }
            }
            if !retreat.keep_waiting(passing, now) {
                state.retreat = None;
            }
        }
    }
}
