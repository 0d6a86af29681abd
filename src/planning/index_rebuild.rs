//! Builds the landmark (ALT) indexes in the background, one at a time: first the map's own, then those of
//! the classes of agent that are in use. [`backoff`] says when one is worth building again after edits.

mod backoff;

use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use self::backoff::{Backoff, Edits};
use super::classes::DeterministicClasses;
use super::tasks::background::{Background, drop_in_background};
use super::tasks::budget::Budget;
use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};
use crate::grid::changes::Changes;
use crate::grid::class::cache::ClassCache;
use crate::map::NavGrid;
use crate::map::snapshot::Snapshot;
use crate::search::landmark_builder::LandmarkBuilder;
use crate::settings::NavSettings;

/// A class gets an index once it has been asked about this often, so that one that is used once costs none.
const USES_FOR_INDEX: u64 = 4;
/// The work of one step of a build. Its flood strays over the whole map, and so misses the cache more
/// often than a search does.
const STEP_WORK: u64 = 2 * LandmarkBuilder::WORK;

/// Decides when to build which index, and holds the build that is under way.
#[derive(Component, Default)]
pub(crate) struct Indexer {
    /// The setting of `index_memory` that the rest holds for.
    memory: usize,
    build: Option<Build>,
    of_map: Backoff,
    of_classes: Vec<(AgentClass, Backoff)>,
}

/// An index under construction.
struct Build {
    class: AgentClass,
    /// The snapshot of the map when it began.
    map: Arc<Grid>,
    /// The grid that it measures: the map, or that of its class.
    measured: Arc<Grid>,
    memory: usize,
    state: Background<BuildState>,
    ticks: u32,
}

enum BuildState {
    NotBegun,
    Building(LandmarkBuilder),
    Complete(LandmarkBuilder),
    TooLarge,
}

pub(crate) fn maintain_index(
    grid_state: Single<(&mut Indexer, &mut Snapshot, &DeterministicClasses)>,
    mut grid: ResMut<NavGrid>,
    settings: Res<NavSettings>,
) {
    let (indexer, mut snapshot, own_classes) = grid_state.into_inner();
    let indexer = indexer.into_inner();
    // An index changes no answer, so the game hears nothing of it.
    let live_grid: &mut Grid = grid.bypass_change_detection();
    let memory = settings.index_memory;
    if indexer.memory != memory || snapshot.changes().is_new_map {
        drop_in_background(std::mem::replace(indexer, Indexer { memory, ..default() }));
    }
    let memory_for_indexes = own_classes.or_shared(live_grid, &settings).memory_for_indexes();
    if live_grid.index_bytes() > memory_for_indexes {
        drop_in_background((live_grid.index.take(), snapshot.edit_index(|grid| grid.index.take())));
    }

    let mut classes = own_classes.or_shared(live_grid, &settings);
    indexer.note_edits(&snapshot, &classes);
    if indexer.build.is_none() {
        indexer.build = indexer.next_build(snapshot.grid(), &classes);
    }
    let Some(mut build) = indexer.build.take() else { return };
    build.ticks += 1;
    let backoff = indexer.backoff_of(build.class.as_ref());
    match build.state.poll(Budget::new(&settings)) {
        Some(BuildState::TooLarge) => backoff.note_too_large(build.memory),
        Some(BuildState::Complete(builder)) if !build.class.as_ref().is_default() => {
            if let Some(grid) = classes.get(build.class.as_ref()).cloned() {
                classes.insert(Arc::new(grid.with_index(Some(builder.index_for(grid.grid())))));
                classes.trim_indexes(snapshot.grid().index_bytes());
                drop_in_background(grid);
            }
            backoff.note_built(build.ticks);
        }
        // If an observer has replaced the map since the snapshot, the next tick starts over.
        Some(BuildState::Complete(builder))
            if !Changes::between(snapshot.grid(), live_grid).is_new_map =>
        {
            snapshot.set_index_hidden(false);
            let old = snapshot.edit_index(|grid| builder.install(grid));
            classes.trim_indexes(snapshot.grid().index_bytes());
            drop(classes);
            drop_in_background((old, builder.install(live_grid)));
            backoff.note_built(build.ticks);
        }
        _ => return indexer.build = Some(build),
    }
    drop_in_background(build);
}

impl Indexer {
    pub(super) fn has_work(&self) -> bool {
        self.build.is_some()
    }

    /// Sends off the build that is under way, if it is idle.
    pub(super) fn start(&mut self, budget: Budget) {
        let Some(Build { measured, memory, state, .. }) = &mut self.build else { return };
        let measured = measured.clone();
        let memory = *memory;
        state.send(budget, move |state| state.advance(&measured, memory, budget));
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

    /// Advances every back-off by a tick, and abandons a build that an opening has spoilt.
    fn note_edits(&mut self, snapshot: &Snapshot, classes: &ClassCache) {
        let changes = snapshot.changes();
        let edits_for = |class: ClassRef| match changes.seen_by(class) {
            seen if seen.opens() => Edits::Opening,
            seen if seen.is_empty() => Edits::None,
            _ => Edits::Closing,
        };
        self.of_map.tick(edits_for(ClassRef::DEFAULT), snapshot.grid().landmarks().is_some());
        self.of_classes.retain_mut(|(class, backoff)| {
            let Some(grid) = classes.get(class.as_ref()) else { return false };
            backoff.tick(edits_for(class.as_ref()), grid.grid().landmarks().is_some());
            true
        });
        // Reopening a door that was open when the build began spoils nothing.
        let is_spoilt = |build: &Build| {
            let class = build.class.as_ref();
            changes.seen_by(class).opens()
                && Changes::between(&build.map, snapshot.grid()).seen_by(class).opens()
        };
        if self.build.as_ref().is_some_and(is_spoilt)
            && let Some(build) = self.build.take()
        {
            self.backoff_of(build.class.as_ref()).note_wasted();
            drop_in_background(build);
        }
    }

    /// The most important build that is due.
    fn next_build(&mut self, map: &Arc<Grid>, classes: &ClassCache) -> Option<Build> {
        let build = |class: ClassRef, measured, memory| Build {
            class: class.to_owned(),
            map: map.clone(),
            measured,
            memory,
            state: Background::new(BuildState::NotBegun),
            ticks: 0,
        };
        let memory = classes.memory_for_indexes();
        if !map.is_empty()
            && !map.is_settled()
            && self.of_map.is_due(map.landmarks().is_some(), memory)
        {
            return Some(build(ClassRef::DEFAULT, map.clone(), memory));
        }
        let free = classes.free_memory(map.index_bytes());
        classes.wanting_index(USES_FOR_INDEX).into_iter().find_map(|grid| {
            let memory = free + grid.index_bytes();
            let is_due =
                self.backoff_of(grid.class()).is_due(grid.grid().landmarks().is_some(), memory);
            is_due.then(|| build(grid.class(), Arc::new(grid.grid().cells_only()), memory))
        })
    }
}

impl BuildState {
    fn advance(&mut self, grid: &Grid, memory: usize, budget: Budget) {
        let _span = info_span!("build_index").entered();
        let started = Instant::now();
        let builder = match std::mem::replace(self, Self::TooLarge) {
            Self::Building(builder) | Self::Complete(builder) => Some(builder),
            Self::NotBegun | Self::TooLarge => LandmarkBuilder::new(grid, memory),
        };
        let Some(mut builder) = builder else { return };
        let mut work = 0;
        *self = loop {
            if builder.advance() {
                break Self::Complete(builder);
            }
            work += STEP_WORK;
            if budget.is_spent(started, work) {
                break Self::Building(builder);
            }
        };
    }
}
