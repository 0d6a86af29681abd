//! Runs a batch of path jobs for one tick's budget, inside a task.

use std::sync::Arc;
use std::time::Duration;

use bevy::log::info_span;
use bevy::platform::time::Instant;

use super::budget::Budget;
use super::index_repair::{RepairStatus, RepairTurn};
use super::path_job::{Job, JobOutcome};
use super::scheduler::Scheduler;
use crate::grid::class::class_grid::ClassGrid;

/// The searches of one thread.
///
/// Only jobs that are under way stay from tick to tick. The others go back to the queue, so that they
/// start from where their agents are by then, on the newest snapshot.
#[derive(Default)]
pub(crate) struct PathWorker {
    pub(crate) scheduler: Scheduler<Job>,
    pub(crate) report: Option<Report>,
}

/// The jobs that a worker is given for one tick.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) new_jobs: Vec<Job>,
    /// Jobs whose searches have proved long before.
    pub(crate) long_jobs: Vec<Job>,
}

/// What a worker did in one tick.
pub(crate) struct Report {
    pub(crate) outcomes: Vec<(Job, JobOutcome)>,
    /// How many jobs were run to their end.
    pub(crate) searches: usize,
    /// Whether the budget ran out before every new job was tried.
    pub(crate) has_untried_jobs: bool,
    /// The grids that were derived for the jobs.
    pub(crate) class_grids: Vec<Arc<ClassGrid>>,
    pub(crate) expansions: u64,
    pub(crate) work: u64,
    pub(crate) time: Duration,
}

impl Batch {
    pub(crate) fn is_empty(&self) -> bool {
        self.new_jobs.is_empty() && self.long_jobs.is_empty()
    }
}

impl PathWorker {
    /// `repair` is of the snapshot that the batch's jobs have.
    pub(crate) fn run(&mut self, mut batch: Batch, repair: Option<RepairTurn>, budget: Budget) {
        if let Some(RepairStatus::Complete(grid)) =
            repair.filter(|_| !batch.is_empty()).map(|turn| turn.run())
        {
            for job in batch.new_jobs.iter_mut().chain(&mut batch.long_jobs) {
                job.snapshot = grid.clone();
            }
        }
        let jobs = batch.new_jobs.len() + batch.long_jobs.len();
        let _span = info_span!("search_paths", jobs).entered();
        let started = Instant::now();
        let scheduler = &mut self.scheduler;
        batch.new_jobs.into_iter().for_each(|job| scheduler.new_jobs.push(job));
        batch.long_jobs.into_iter().for_each(|job| scheduler.long_jobs.push(job));
        // The moment at which a task sees a cancellation depends on timing, so deterministic mode ignores it.
        let is_cancelled = |job: &Job| !budget.is_deterministic && job.token.is_cancelled();
        let (expansions, work) = scheduler.run(budget, is_cancelled);

        let mut outcomes = std::mem::take(&mut scheduler.finished);
        let searches = outcomes.len();
        let has_untried_jobs = !scheduler.new_jobs.queue.is_empty();
        for (waiting, is_long) in
            [(&mut scheduler.new_jobs, false), (&mut scheduler.long_jobs, true)]
        {
            outcomes.extend(waiting.queue.drain().map(|job| (job, JobOutcome::NotRun { is_long })));
        }
        let class_grids = scheduler.take_class_grids();
        let time = started.elapsed();
        self.report = Some(Report {
            outcomes,
            searches,
            has_untried_jobs,
            class_grids,
            expansions,
            work,
            time,
        });
    }
}
