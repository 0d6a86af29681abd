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
use crate::grid::Grid;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::grids::GridsMut;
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

type AnyRequest = AnyOf<(&'static ActiveRequest, &'static ActiveField)>;

/// Which requests and fields a grid has.
#[derive(Default)]
struct Demand {
    has_any: bool,
    is_under_way: bool,
}

pub(crate) fn begin_match(
    agents: Query<Ref<SpawnOrder>>,
    requests: Query<(AnyRequest, Option<&AssignedGrid>)>,
    mut states: GridStates<PlanningState>,
    mut grids: GridsMut,
    settings: Res<NavSettings>,
) {
    let mut states = states.write_all().map(|_, state| (state, Demand::default()));
    let are_agents_new = settings.deterministic && agents.iter().all(|agent| agent.is_added());
    let mut has_lobby = false;
    for (state, _) in states.values() {
        let changes = state.snapshot.changes();
        let is_in_lobby = settings.deterministic
            && (*state.phase == MatchPhase::Lobby
                || changes.is_new_map
                || changes.is_replaced
                || are_agents_new);
        *state.phase = if is_in_lobby { MatchPhase::Lobby } else { MatchPhase::Running };
        has_lobby |= is_in_lobby;
    }
    if !has_lobby {
        return;
    }
    for ((request, field), assigned) in &requests {
        let Some((_, demand)) = states.get_mut(assigned) else { continue };
        demand.has_any = true;
        demand.is_under_way |= request.is_some_and(|request| request.inputs().is_some())
            || field.is_some_and(|field| field.inputs.is_some());
    }
    for (owner, (mut state, demand)) in states.with_owners() {
        let begins = *state.phase == MatchPhase::Lobby
            && demand.has_any
            && (!demand.is_under_way || state.snapshot.changes().is_new_map);
        if begins && let Some(mut grid) = grids.get(owner) {
            start_afresh(&mut state, grid.bypass_change_detection());
        }
    }
}

fn start_afresh(state: &mut PlanningStateItem, grid: &mut Grid) {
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
        grid.set_index(index.clone());
    }
    // Without one, only the game's own queries keep an index until the next has been built.
    state.snapshot.set_index_hidden(index.is_none());
    state.snapshot.edit_index(|grid| grid.set_index(index));
}
