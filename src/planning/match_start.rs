//! Starts each match of deterministic mode from the same state.
//!
//! An index, a class's grid or a worker's turn changes which of two equal paths wins, and on which tick. None of
//! them may depend on the time spent in a lobby, or on an earlier match.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::classes::DeterministicClasses;
use super::fields::{ActiveField, FieldTask};
use super::index_upkeep::Indexer;
use super::requests::active_request::ActiveRequest;
use super::requests::dispatch::PathWorkers;
use super::requests::queue::SearchQueue;
use super::tasks::background::drop_in_background;
use crate::map::NavGrid;
use crate::map::snapshot::Snapshot;
use crate::settings::NavSettings;
use crate::spawn_order::SpawnOrder;

/// A match begins with the first request after the map, or every agent, has been replaced.
#[derive(Component, Debug, Default, PartialEq)]
pub(crate) enum MatchPhase {
    #[default]
    Lobby,
    FirstTick,
    Running,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct PlanningState {
    phase: &'static mut MatchPhase,
    snapshot: &'static mut Snapshot,
    queue: &'static mut SearchQueue,
    workers: &'static mut PathWorkers,
    fields: &'static mut FieldTask,
    indexer: &'static mut Indexer,
    classes: &'static mut DeterministicClasses,
}

pub(crate) fn begin_match(
    agents: Query<Ref<SpawnOrder>>,
    requests: Query<&ActiveRequest>,
    fields: Query<&ActiveField>,
    mut state: Single<PlanningState>,
    mut grid: ResMut<NavGrid>,
    settings: Res<NavSettings>,
) {
    if !settings.deterministic {
        *state.phase = MatchPhase::Running;
        return;
    }
    let changes = state.snapshot.changes();
    let is_new_map = changes.is_new_map;
    if is_new_map || changes.is_replaced || agents.iter().all(|agent| agent.is_added()) {
        *state.phase = MatchPhase::Lobby;
    }
    if *state.phase != MatchPhase::Lobby {
        *state.phase = MatchPhase::Running;
        return;
    }
    let is_under_way = requests.iter().any(|request| request.inputs().is_some())
        || fields.iter().any(|field| field.inputs.is_some());
    if (requests.is_empty() && fields.is_empty()) || (is_under_way && !is_new_map) {
        return;
    }
    *state.phase = MatchPhase::FirstTick;
    state.queue.clear();
    let classes = DeterministicClasses::starting_on(state.snapshot.tick());
    drop_in_background((
        std::mem::take(&mut *state.workers),
        std::mem::take(&mut *state.fields),
        std::mem::take(&mut *state.indexer),
        std::mem::replace(&mut *state.classes, classes),
    ));
    // The game's own index is repaired for the edits since, which gives the same on every machine.
    let index = grid.index_from_game.clone();
    if index.is_some() {
        // The snapshot is a copy of the grid, so both must drop what the lobby has left.
        grid.bypass_change_detection().set_index(index.clone());
    }
    // Without one, only the game's own queries keep an index until the next has been built.
    state.snapshot.set_index_hidden(index.is_none());
    state.snapshot.edit_index(|grid| grid.set_index(index));
}
