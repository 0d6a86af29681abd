//! Divides each tick's one budget among searches, fields and the index.

use bevy::prelude::*;

use super::fields::FieldTask;
use super::index_upkeep::Indexer;
use super::requests::dispatch::{JobSource, PathWorkers};
use super::tasks::background::pool;
use super::tasks::budget::Budget;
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

/// Gives a share of the budget to each kind of work that there is, and starts its tasks.
pub(crate) fn start_tasks(
    mut jobs: JobSource,
    grid_state: Single<(&mut PathWorkers, &mut FieldTask, &mut Indexer)>,
    snapshot: Single<&Snapshot>,
    settings: Res<NavSettings>,
) {
    let (mut workers, mut fields, mut indexer) = grid_state.into_inner();
    let budget = Budget::new(&settings);
    workers.update_running_jobs(&jobs);
    let search_parts = if workers.is_behind() {
        BACKLOG_PARTS
    } else if jobs.has_jobs() {
        SEARCH_PARTS
    } else {
        0
    };
    let field_parts = if fields.has_work() { FIELD_PARTS } else { 0 };
    let index_parts = if indexer.has_urgent_build(snapshot.grid()) {
        URGENT_INDEX_PARTS
    } else if indexer.has_build() {
        INDEX_PARTS
    } else {
        0
    };
    let repair_parts = if indexer.repair.is_under_way() { REPAIR_PARTS } else { 0 };
    let whole = search_parts + repair_parts + field_parts + index_parts;
    // Each thread has a budget. Searches run on all of them, but fields and the index on one each.
    let threads = if budget.is_deterministic { 1 } else { pool().thread_num().max(1) as u32 };
    let repair = indexer.repair.start(&snapshot, budget.share(repair_parts, whole));
    workers.start(&mut jobs, repair, budget.share(search_parts, whole));
    fields.start(budget.share(field_parts * threads, whole));
    indexer.start_build(budget.share(index_parts * threads, whole));
}
