//! Keeps the landmark index up to date in the background, when that is worth the work.

use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::requests::queue::Planner;
use super::tasks::background::{Background, Budget, discard};
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::{GridWatch, NavGrid};
use crate::search::landmark_builder::LandmarkBuilder;
use crate::settings::NavSettings;

/// An index that edits have only blunted is built again after this many ticks without one.
const LONG_QUIET: u32 = 30;
/// The longest wait for quiet, in ticks, however many builds have come to nothing.
const MAX_PATIENCE: u32 = 240;

/// An index under construction.
struct Build {
    basis: Arc<Grid>,
    progress: Background<BuildState>,
    ticks: u32,
}

enum BuildState {
    NotBegun,
    Surveying(LandmarkBuilder),
    Complete(LandmarkBuilder),
    /// No index fits in the memory allowed.
    TooLarge,
}

#[derive(Default)]
pub(crate) struct Indexer {
    watch: GridWatch,
    memory: usize,
    build: Option<Build>,
    /// Ticks since any edit, and since one that opened something.
    quiet: [u32; 2],
    /// The ticks without an opening that a build waits for. It grows while builds are wasted.
    patience: u32,
    /// The ticks that the present index has yet to serve to be worth its build.
    debt: u32,
    is_too_large: bool,
}

pub(crate) fn maintain_index(
    mut indexer: Local<Indexer>,
    mut grid: ResMut<NavGrid>,
    mut planner: ResMut<Planner>,
    settings: Res<NavSettings>,
) {
    let indexer = &mut *indexer;
    let changes = indexer.watch.catch_up(&grid, grid.is_changed());
    // An index changes no answer, so the game hears nothing of it.
    let grid: &mut Grid = grid.bypass_change_detection();
    let memory = settings.index_memory;
    if std::mem::replace(&mut indexer.memory, memory) != memory || changes.is_new_map {
        discard(std::mem::take(indexer));
        (indexer.memory, indexer.watch.snapshot) = (memory, Arc::new(grid.clone()));
        if grid.index.take_if(|index| index.bytes() > memory).is_some() {
            Arc::make_mut(&mut planner.watch.snapshot).index = None;
        }
    }
    indexer.note(&changes, grid);

    let budget = Budget::new(&settings);
    if indexer.build.is_none() && indexer.is_due(grid) {
        let progress = Background::new(BuildState::NotBegun);
        indexer.build = Some(Build { basis: Arc::new(grid.clone()), progress, ticks: 0 });
    }
    let Some(build) = &mut indexer.build else { return };
    build.ticks += 1;
    let Some(progress) = build.progress.poll(budget) else { return };
    match progress {
        BuildState::Complete(builder) => {
            let planned = Arc::make_mut(&mut planner.watch.snapshot);
            let old = [grid, planned].map(|grid| builder.install(grid));
            indexer.debt = build.ticks;
            discard((old, indexer.build.take()));
        }
        BuildState::TooLarge => (indexer.build, indexer.is_too_large) = (None, true),
        BuildState::NotBegun | BuildState::Surveying(_) => {
            // Searches come first where both want the thread.
            let budget = budget.divided(if planner.is_behind() { 4 } else { 1 });
            let basis = build.basis.clone();
            build.progress.send(budget, move |progress| progress.advance(&basis, memory, budget));
        }
    }
}

impl Indexer {
    fn note(&mut self, changes: &Changes, grid: &Grid) {
        self.is_too_large &= changes.is_empty();
        for (ticks, ended) in self.quiet.iter_mut().zip([!changes.is_empty(), changes.opens()]) {
            *ticks = if ended { 0 } else { ticks.saturating_add(1) };
        }
        let is_spoilt = |build: &mut Build| Changes::between(&build.basis, grid).opens();
        let spoilt = self.build.take_if(|build| changes.opens() && is_spoilt(build));
        if spoilt.is_some() || (self.debt > 0 && grid.landmarks().is_none()) {
            (self.patience, self.debt) = ((2 * self.patience).clamp(2, MAX_PATIENCE), 0);
            discard(spoilt);
        } else if self.debt > 0 {
            self.debt -= 1;
            self.patience /= if self.debt == 0 { 4 } else { 1 };
        }
    }

    fn is_due(&self, grid: &Grid) -> bool {
        let [since_edit, since_opening] = self.quiet;
        let has_waited = match grid.landmarks() {
            Some(_) => since_edit >= LONG_QUIET.max(self.patience),
            None => since_opening >= self.patience,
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
            Self::Surveying(builder) | Self::Complete(builder) => Some(builder),
            Self::NotBegun | Self::TooLarge => LandmarkBuilder::new(grid, memory),
        };
        let Some(mut builder) = builder else { return };
        let mut work = 0;
        *self = loop {
            if builder.advance() {
                break Self::Complete(builder);
            }
            work += LandmarkBuilder::WORK;
            if budget.is_spent(started, work) {
                break Self::Surveying(builder);
            }
        };
    }
}
