//! Divides each tick's one budget equally among the grids that have work, and then among searches, fields and the index.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::classes::{Classes, DeterministicClasses};
use super::fields::FieldTask;
use super::goal_tracker::GoalTracker;
use super::index_upkeep::Indexer;
use super::match_start::MatchPhase;
use super::requests::dispatch::JobQueries;
use super::requests::dispatch::{JobSource, PathWorkers};
use super::requests::queue::SearchQueue;
use super::tasks::background::pool;
use super::tasks::budget::Budget;
use crate::map::by_grid::GridStates;
use crate::map::grids::Grids;
use crate::map::overlays::Overlays;
use crate::map::snapshot::Snapshot;
use crate::settings::NavSettings;

/// The parts of the budget for searches that were left unfinished in the tick before.
const BACKLOG_PARTS: u32 = 8;
/// The parts for searches that are keeping up, and so are unlikely to use all of their share.
const SEARCH_PARTS: u32 = 3;
/// The parts for a repair of the index, which the searches wait for.
const REPAIR_PARTS: u32 = 3;
const FIELD_PARTS: u32 = 2;
const INDEX_PARTS: u32 = 1;
/// The parts for an index that searches lack meanwhile. It soon repays them.
const URGENT_INDEX_PARTS: u32 = 3;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct GridWork {
    phase: &'static MatchPhase,
    snapshot: &'static Snapshot,
    overlays: &'static Overlays,
    classes: &'static DeterministicClasses,
    queue: &'static mut SearchQueue,
    tracker: &'static mut GoalTracker,
    workers: &'static mut PathWorkers,
    fields: &'static mut FieldTask,
    indexer: &'static mut Indexer,
}

/// The parts of one grid's budget that each kind of work gets.
struct Parts {
    searches: u32,
    repair: u32,
    fields: u32,
    index: u32,
}

impl Parts {
    fn of(work: &GridWorkItem) -> Self {
        let grid = work.snapshot.grid();
        let searches = if work.workers.is_behind() {
            BACKLOG_PARTS
        } else if work.queue.has_jobs() && !grid.is_empty() {
            SEARCH_PARTS
        } else {
            0
        };
        let index = if work.indexer.has_urgent_build(grid) {
            URGENT_INDEX_PARTS
        } else if work.indexer.has_build() {
            INDEX_PARTS
        } else {
            0
        };
        let repair = if work.indexer.repair.is_under_way() { REPAIR_PARTS } else { 0 };
        Self {
            searches,
            repair,
            fields: if work.fields.has_work() { FIELD_PARTS } else { 0 },
            index,
        }
    }

    fn whole(&self) -> u32 {
        self.searches + self.repair + self.fields + self.index
    }
}

/// Gives a share of the budget to each kind of work that there is, and starts its tasks.
pub(crate) fn start_tasks(
    mut agents: JobQueries,
    mut states: GridStates<GridWork>,
    grids: Grids,
    settings: Res<NavSettings>,
) {
    // Grids in a lobby have a budget of their own, since the time spent there must not affect a match.
    let pool_of = |work: &GridWorkItem| usize::from(*work.phase == MatchPhase::Lobby);
    let mut busy_grids = [0; 2];
    let states = states.write().map(|_, mut work| {
        work.workers.update_running_jobs(work.snapshot, &agents);
        let parts = Parts::of(&work);
        busy_grids[pool_of(&work)] += u32::from(parts.whole() > 0);
        (work, parts)
    });
    for (owner, (mut work, parts)) in states.with_owners() {
        let whole = parts.whole();
        let Some(grid) = grids.get(owner).filter(|_| whole > 0) else { continue };
        let sharing = busy_grids[pool_of(&work)];
        let budget = Budget::new(&settings).share(1, sharing);
        // Each thread has a budget. Searches run on all of them, but fields and the index on one each.
        let threads = if budget.is_deterministic { 1 } else { pool().thread_num().max(1) as u32 };
        let snapshot = work.snapshot;
        let mut jobs = JobSource {
            queue: &mut work.queue,
            snapshot,
            overlays: work.overlays,
            tracker: &mut work.tracker,
            classes: Classes { own: work.classes, snapshot, grid, settings: &settings },
            queries: &mut agents,
        };
        let repair = work.indexer.repair.start(snapshot, budget.share(parts.repair, whole));
        work.workers.start(
            &mut jobs,
            repair,
            budget.share(parts.searches, whole),
            sharing as usize,
        );
        work.fields.start(budget.share(parts.fields * threads, whole));
        work.indexer.start_build(budget.share(parts.index * threads, whole));
    }
}
