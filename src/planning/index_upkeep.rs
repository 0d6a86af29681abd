//! Keeps the [indexes](crate::grid::index) up to date in the background.
//!
//! The map's index is [repaired](map_repair) after each edit. Whole builds run beside that, one at a time: first
//! the map's own, then those of the classes of agent that are in use. [`backoff`] says when one is due.

mod backoff;
mod map_repair;

use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use self::backoff::{Backoff, Edits, IndexState};
use self::map_repair::MapRepair;
use super::classes::DeterministicClasses;
use super::tasks::background::{Background, drop_in_background};
use super::tasks::budget::Budget;
use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};
use crate::grid::changes::Changes;
use crate::grid::class::cache::ClassCache;
use crate::grid::index::{Index, IndexKind};
use crate::map::by_grid::GridStates;
use crate::map::grids::GridsMut;
use crate::map::snapshot::Snapshot;
use crate::planning::classes::IndexMemory;
use crate::planning::requests::dispatch::PathWorkers;
use crate::search::index_builder::{BuildStatus, IndexBuilder};
use crate::settings::NavSettings;

/// A class gets an index once it has been asked about this often, so that one that is used once costs none.
const USES_FOR_INDEX: u64 = 4;

/// Decides when to build which index, and holds the build and the repair that are under way.
#[derive(Component, Default)]
pub(crate) struct Indexer {
    /// The share of `index_memory` that the rest holds for.
    memory: usize,
    pub(super) repair: MapRepair,
    build: Option<Build>,
    /// The map's indexes, until nothing else uses them.
    held: Vec<Arc<Index>>,
    /// The work of all searches so far.
    search_work: u64,
    of_map: Backoff,
    of_classes: Vec<(AgentClass, Backoff)>,
}

/// An index under construction.
struct Build {
    class: AgentClass,
    /// The snapshot of the map when it began.
    map: Arc<Grid>,
    /// Whether edits to the result can be repaired.
    is_repairable: bool,
    memory: usize,
    state: Background<BuildState>,
    ticks: u32,
}

struct BuildState {
    /// Tried first. It is for a class whose index no search has repaired.
    repair: Option<IndexBuilder>,
    renewal: IndexBuilder,
    status: BuildStatus,
    work: u64,
}

type Indexed = (
    &'static mut Indexer,
    &'static mut Snapshot,
    &'static DeterministicClasses,
    &'static IndexMemory,
    &'static PathWorkers,
);

pub(crate) fn maintain_index(
    mut states: GridStates<Indexed>,
    mut grids: GridsMut,
    settings: Res<NavSettings>,
) {
    for (owner, (mut indexer, mut snapshot, own_classes, memory, workers)) in
        states.write().with_owners()
    {
        let Some(mut grid) = grids.get(owner) else { continue };
        // An index changes no answer, so the game hears nothing of it.
        maintain(
            &mut indexer,
            &mut snapshot,
            grid.bypass_change_detection(),
            own_classes,
            memory.0,
            workers,
            &settings,
        );
    }
}

fn maintain(
    indexer: &mut Indexer,
    snapshot: &mut Snapshot,
    live_grid: &mut Grid,
    own_classes: &DeterministicClasses,
    memory: usize,
    workers: &PathWorkers,
    settings: &NavSettings,
) {
    if indexer.memory != memory || snapshot.changes().is_new_map {
        drop_in_background(std::mem::replace(indexer, Indexer { memory, ..default() }));
    }
    indexer.search_work = workers.work;
    indexer.hold_indexes([snapshot.grid(), live_grid]);
    indexer.repair.collect(snapshot, live_grid, Budget::new(settings));
    let memory_for_indexes = own_classes.or_shared(live_grid, settings).memory_for_indexes();
    if live_grid.index_bytes() > memory_for_indexes {
        live_grid.index_from_game = None;
        live_grid.set_index(None);
        snapshot.edit_index(|grid| grid.set_index(None));
    }
    indexer.collect_build(snapshot, live_grid, own_classes, settings);
    indexer.repair.begin(snapshot.grid());

    let classes = own_classes.or_shared(live_grid, settings);
    indexer.note_edits(snapshot, &classes);
    if indexer.build.is_none() {
        indexer.build = indexer.next_build(snapshot.grid(), &classes);
    }
}

impl Indexer {
    pub(super) fn has_build(&self) -> bool {
        self.build.is_some()
    }

    /// Whether the build that is under way will give `map` an index that lasts, where it has none to use.
    pub(super) fn has_urgent_build(&self, map: &Grid) -> bool {
        let is_lasting = |build: &Build| build.class.as_ref().is_default() && build.is_repairable;
        self.build.as_ref().is_some_and(is_lasting)
            && map.closest_index().is_none_or(|version| !version.is_lower_bound())
            && !self.repair.is_under_way()
    }

    /// Sends off the build that is under way, if it is idle.
    pub(super) fn start_build(&mut self, budget: Budget) {
        if let Some(build) = &mut self.build {
            build.state.send(budget, move |state| state.advance(budget));
        }
    }

    /// Puts the result of a build that has ended in place.
    fn collect_build(
        &mut self,
        snapshot: &mut Snapshot,
        live_grid: &mut Grid,
        own_classes: &DeterministicClasses,
        settings: &NavSettings,
    ) {
        let Some(mut build) = self.build.take() else { return };
        build.ticks += 1;
        let class = build.class.as_ref();
        let state = build.state.poll(Budget::new(settings));
        let paid_off_at = self.search_work + state.as_ref().map_or(0, |state| state.work);
        match state.map(|state| &state.status) {
            Some(BuildStatus::Failed) => self.backoff_of(class).note_too_large(build.memory),
            // If an observer has replaced the map since the snapshot, the next tick starts over.
            Some(BuildStatus::Complete(_))
                if Changes::between(snapshot.grid(), live_grid).is_new_map => {}
            Some(BuildStatus::Complete(index)) if !class.is_default() => {
                let mut classes = own_classes.or_shared(live_grid, settings);
                if let Some(grid) = classes.get(class).cloned() {
                    classes.insert(Arc::new(grid.with_index(Some(index.clone()))));
                    classes.trim_indexes(snapshot.grid().index_bytes());
                    drop_in_background(grid);
                }
                self.backoff_of(class).note_built(build.ticks);
                self.backoff_of(class).paid_off_at = paid_off_at;
            }
            Some(BuildStatus::Complete(index)) => {
                let install = |grid: &mut Grid| grid.set_index(Some(index.clone()));
                // In deterministic mode, the next match begins with the game's index again.
                live_grid.index_from_game.take_if(|_| !settings.deterministic);
                snapshot.set_index_hidden(false);
                snapshot.edit_index(install);
                install(live_grid);
                own_classes
                    .or_shared(live_grid, settings)
                    .trim_indexes(snapshot.grid().index_bytes());
                drop_in_background(std::mem::take(&mut self.repair));
                self.of_map.note_built(build.ticks);
            }
            _ => return self.build = Some(build),
        }
        drop_in_background(build);
    }

    /// Sees to it that the last to let go of an index is a background task. Freeing one can take many milliseconds,
    /// which the main thread would otherwise spend when it dropped a finished job.
    fn hold_indexes(&mut self, grids: [&Grid; 2]) {
        for version in grids.into_iter().flat_map(Grid::index_versions) {
            if !self.held.iter().any(|held| Arc::ptr_eq(held, &version.index)) {
                self.held.push(version.index.clone());
            }
        }
        self.held
            .extract_if(.., |index| Arc::strong_count(index) == 1)
            .for_each(drop_in_background);
    }

    fn backoff_of(&mut self, class: ClassRef) -> &mut Backoff {
        if class.is_default() {
            return &mut self.of_map;
        }
        let known = self.of_classes.iter().position(|(other, _)| other.as_ref() == class);
        let index = known.unwrap_or_else(|| {
            self.of_classes.push((class.to_owned(), Backoff::default()));
            self.of_classes.len() - 1
        });
        &mut self.of_classes[index].1
    }

    /// Advances every back-off by a tick, and abandons a build that an edit has spoilt.
    fn note_edits(&mut self, snapshot: &Snapshot, classes: &ClassCache) {
        let map = snapshot.grid();
        let changes = snapshot.changes();
        let has_new_pages =
            snapshot.grid_before().is_some_and(|before| !before.store.has_same_slots(&map.store));
        let edits_for = |class: ClassRef, is_repairable: bool| match changes.seen_by(class) {
            seen if seen.opens() && (has_new_pages || !is_repairable) => Edits::Spoiling,
            seen if seen.is_empty() => Edits::None,
            _ => Edits::Harmless,
        };
        self.of_map.tick(
            edits_for(ClassRef::DEFAULT, is_repairable(map)),
            state_of(map, self.repair.is_under_way()),
        );
        self.of_classes.retain_mut(|(class, backoff)| {
            let Some(grid) = classes.get(class.as_ref()).map(|grid| grid.grid()) else {
                return false;
            };
            backoff.tick(edits_for(class.as_ref(), is_repairable(grid)), state_of(grid, false));
            true
        });
        // Reopening a door that was open when the build began spoils nothing.
        let is_spoilt = |build: &Build| {
            let class = build.class.as_ref();
            edits_for(class, build.is_repairable) == Edits::Spoiling
                && Changes::between(&build.map, map).seen_by(class).opens()
        };
        if let Some(build) = self.build.take_if(|build| is_spoilt(build)) {
            self.backoff_of(build.class.as_ref()).note_wasted();
            drop_in_background(build);
        }
    }

    /// The most important build that is due.
    fn next_build(&mut self, map: &Arc<Grid>, classes: &ClassCache) -> Option<Build> {
        let build = |class: ClassRef, grid: &Grid, repair, memory| Build {
            class: class.to_owned(),
            map: map.clone(),
            is_repairable: is_repairable(grid),
            memory,
            state: Background::new(BuildState {
                repair,
                renewal: IndexBuilder::renew(
                    grid,
                    memory,
                    state_of(grid, false) == IndexState::Worn,
                ),
                status: BuildStatus::Paused,
                work: 0,
            }),
            ticks: 0,
        };
        let memory = classes.memory_for_indexes();
        if !map.is_empty() && self.of_map.is_due(state_of(map, self.repair.is_under_way()), memory)
        {
            return Some(build(ClassRef::DEFAULT, map, None, memory));
        }
        let free = classes.free_memory(map.index_bytes());
        classes.wanting_index(USES_FOR_INDEX).into_iter().find_map(|class_grid| {
            let grid = class_grid.grid();
            let memory = free + grid.index_bytes();
            let search_work = self.search_work;
            let backoff = self.backoff_of(class_grid.class());
            let is_due =
                search_work >= backoff.paid_off_at && backoff.is_due(state_of(grid, false), memory);
            is_due.then(|| build(class_grid.class(), grid, IndexBuilder::repair(grid), memory))
        })
    }
}

/// Whether the grid's index, or the one that it is likely to get, can be repaired.
fn is_repairable(grid: &Grid) -> bool {
    let kind = grid.closest_index().map(|version| version.index.kind());
    [kind, Some(IndexKind::of(grid))].iter().all(|&kind| kind != Some(IndexKind::CellLandmarks))
}

fn state_of(grid: &Grid, is_being_repaired: bool) -> IndexState {
    match grid.closest_index() {
        _ if grid.is_settled() => IndexState::Settled,
        Some(version) if version.index.is_worn() => IndexState::Worn,
        Some(version) if version.is_lower_bound() || is_being_repaired => IndexState::Usable,
        _ => IndexState::Unusable,
    }
}

impl BuildState {
    fn advance(&mut self, budget: Budget) {
        let _span = info_span!("build_index").entered();
        let started = Instant::now();
        if matches!(self.status, BuildStatus::Paused) {
            let builder = self.repair.as_mut().unwrap_or(&mut self.renewal);
            let (status, work) = builder.advance(|work| budget.is_spent(started, work));
            self.status = status;
            self.work += work;
            if matches!(self.status, BuildStatus::Failed) && self.repair.take().is_some() {
                self.status = BuildStatus::Paused;
            }
        }
    }
}
