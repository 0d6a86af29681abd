//! Builds the landmark (ALT) index in the background, and again after edits when that is worth the work.
//!
//! An edit that opens a way makes the index unusable, and spoils a build that is under way. So builds
//! back off: each one that is wasted doubles the quiet time that the next one waits for.

use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::tasks::background::{Background, drop_in_background};
use super::tasks::budget::Budget;
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::NavGrid;
use crate::map::snapshot::Snapshot;
use crate::search::landmark_builder::LandmarkBuilder;
use crate::settings::NavSettings;

/// An index that new walls have only made less tight is built again after this many ticks without an edit.
const LONG_QUIET: u32 = 30;
/// The longest back-off, in ticks.
const MAX_BACKOFF: u32 = 240;
/// The work of one step of a build. Its flood strays over the whole map, and so misses the cache more
/// often than a search does.
const STEP_WORK: u64 = 2 * LandmarkBuilder::WORK;

/// Decides when to build the index, and holds the build that is under way.
#[derive(Component, Default)]
pub(crate) struct Indexer {
    /// The setting of `index_memory` that the rest holds for.
    memory: usize,
    build: Option<Build>,
    ticks_since_edit: u32,
    ticks_since_opening: u32,
    /// The ticks without an opening that a build waits for.
    backoff: u32,
    /// A build counts as wasted unless its index lasts as long as it took. This many ticks of that are left.
    ticks_to_pay_off: u32,
    /// No index of the present grid fits in `memory`.
    is_too_large: bool,
}

/// An index under construction.
struct Build {
    /// The snapshot that it measures.
    basis: Arc<Grid>,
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
    grid_state: Single<(&mut Indexer, &mut Snapshot)>,
    mut grid: ResMut<NavGrid>,
    settings: Res<NavSettings>,
) {
    let (indexer, mut snapshot) = grid_state.into_inner();
    let indexer = indexer.into_inner();
    // An index changes no answer, so the game hears nothing of it.
    let live_grid: &mut Grid = grid.bypass_change_detection();
    let memory = settings.index_memory;
    if indexer.memory != memory || snapshot.changes().is_new_map {
        drop_in_background(std::mem::replace(indexer, Indexer { memory, ..default() }));
        if live_grid.index.as_ref().is_some_and(|index| index.bytes() > memory) {
            live_grid.index = None;
            snapshot.edit_index(|grid| grid.index = None);
        }
    }
    indexer.note_edits(snapshot.changes(), snapshot.grid());

    if indexer.build.is_none() && indexer.is_due(snapshot.grid()) {
        let state = Background::new(BuildState::NotBegun);
        indexer.build = Some(Build { basis: snapshot.grid().clone(), state, ticks: 0 });
    }
    let Some(build) = &mut indexer.build else { return };
    build.ticks += 1;
    match build.state.poll(Budget::new(&settings)) {
        None | Some(BuildState::NotBegun | BuildState::Building(_)) => {}
        // An observer has replaced the map since the snapshot. The next tick starts over.
        Some(BuildState::Complete(_))
            if Changes::between(snapshot.grid(), live_grid).is_new_map => {}
        Some(BuildState::Complete(builder)) => {
            let replaced =
                [builder.install(live_grid), snapshot.edit_index(|grid| builder.install(grid))];
            indexer.ticks_to_pay_off = build.ticks;
            drop_in_background((replaced, indexer.build.take()));
        }
        Some(BuildState::TooLarge) => {
            indexer.build = None;
            indexer.is_too_large = true;
        }
    }
}

impl Indexer {
    pub(super) fn has_work(&self) -> bool {
        self.build.is_some()
    }

    /// Sends off the build that is under way, if it is idle.
    pub(super) fn start(&mut self, budget: Budget) {
        let Some(build) = &mut self.build else { return };
        let basis = build.basis.clone();
        let memory = self.memory;
        build.state.send(budget, move |state| state.advance(&basis, memory, budget));
    }

    /// Counts the quiet ticks, abandons a build that an opening has spoilt, and adjusts the back-off.
    fn note_edits(&mut self, changes: &Changes, grid: &Grid) {
        self.ticks_since_edit = self.ticks_since_edit.saturating_add(1);
        self.ticks_since_opening = self.ticks_since_opening.saturating_add(1);
        if !changes.is_empty() {
            self.ticks_since_edit = 0;
            self.is_too_large = false;
        }
        let mut is_wasted = self.ticks_to_pay_off > 0 && grid.landmarks().is_none();
        if changes.opens() {
            self.ticks_since_opening = 0;
            // Reopening a door that was open when the build began spoils nothing.
            if self.build.as_ref().is_some_and(|build| Changes::between(&build.basis, grid).opens())
            {
                drop_in_background(self.build.take());
                is_wasted = true;
            }
        }
        if is_wasted {
            self.backoff = (2 * self.backoff).clamp(2, MAX_BACKOFF);
            self.ticks_to_pay_off = 0;
        } else if self.ticks_to_pay_off > 0 {
            self.ticks_to_pay_off -= 1;
            if self.ticks_to_pay_off == 0 {
                self.backoff /= 4;
            }
        }
    }

    fn is_due(&self, grid: &Grid) -> bool {
        let has_waited = match grid.landmarks() {
            Some(_) => self.ticks_since_edit >= LONG_QUIET.max(self.backoff),
            None => self.ticks_since_opening >= self.backoff,
        };
        has_waited
            && self.memory > 0
            && !self.is_too_large
            && !grid.is_empty()
            && !grid.is_settled()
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
