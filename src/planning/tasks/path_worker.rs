//! Runs a batch of jobs for one tick's budget, inside a task.

use std::collections::VecDeque;
use std::time::Duration;

use bevy::log::info_span;
use bevy::platform::time::Instant;

use super::background::Budget;
use super::path_job::{Job, JobOutcome, RunningSearch};
use crate::search::searcher::Searcher;
use crate::search::smoothing::Smoother;

/// A search that takes longer than this many expansions, about a millisecond, stops holding up the others.
const SHORT_SEARCH: u64 = 20_000;
/// Expansions between looks at the clock and the cancel flag.
const SLICE: u64 = 2_000;
/// Beginning a job and smoothing its route take about as long as this many expansions.
const JOB_OVERHEAD: u64 = 200;
/// With this many long searches in hand, a worker takes no new jobs.
const MAX_LONG: usize = 32;

/// The searches of one thread. Short ones finish in their batch; long ones go on from tick to tick.
#[derive(Default)]
pub(crate) struct PathWorker {
    searcher: Searcher,
    /// Holds the open list and the records of the paused search.
    long_searcher: Searcher,
    paused: Option<(Job, RunningSearch)>,
    /// Long jobs that start again once `long_searcher` is free.
    waiting: VecDeque<Job>,
    smoother: Smoother,
    /// [`JOB_OVERHEAD`] for each job begun in this tick.
    overhead: u64,
    pub(crate) report: Option<Report>,
}

/// What a worker did in one tick.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) outcomes: Vec<(Job, JobOutcome)>,
    pub(crate) expansions: u64,
    pub(crate) time: Duration,
}

impl Report {
    /// How many jobs were run to their end.
    pub(crate) fn searches(&self) -> usize {
        self.outcomes.iter().filter(|(_, outcome)| !matches!(outcome, JobOutcome::NotRun)).count()
    }
}

impl PathWorker {
    pub(crate) fn has_long_search(&self) -> bool {
        self.paused.is_some() || !self.waiting.is_empty()
    }

    /// Forgets the long jobs that nobody waits for any more.
    pub(crate) fn drop_cancelled(&mut self) {
        if self.paused.as_ref().is_some_and(|(job, _)| job.token.is_cancelled()) {
            self.paused = None;
        }
        self.waiting.retain(|job| !job.token.is_cancelled());
    }

    pub(crate) fn run(&mut self, batch: Vec<Job>, budget: Budget) {
        let _span = info_span!("search_paths", jobs = batch.len()).entered();
        let started = Instant::now();
        let expansions = self.expansions();
        let work = self.work();
        self.overhead = 0;
        let is_spent = |worker: &Self, budget: Budget| {
            budget.is_spent(started, worker.work() - work + worker.overhead)
        };
        let mut outcomes = Vec::with_capacity(batch.len());
        for (index, job) in batch.into_iter().enumerate() {
            let share = budget.divided(if self.has_long_search() { 2 } else { 1 });
            let is_late = index > 0 && is_spent(self, share);
            // The moment at which a task sees a cancellation depends on timing, so deterministic mode ignores it.
            let is_cancelled = !budget.is_deterministic && job.token.is_cancelled();
            if is_late || is_cancelled || self.waiting.len() >= MAX_LONG {
                outcomes.push((job, JobOutcome::NotRun));
            } else {
                outcomes.extend(self.try_short(job));
            }
        }
        while self.has_long_search() {
            outcomes.extend(self.continue_long());
            if !budget.is_deterministic {
                self.drop_cancelled();
            }
            if is_spent(self, budget) {
                break;
            }
        }
        let expansions = self.expansions() - expansions;
        self.report = Some(Report { outcomes, expansions, time: started.elapsed() });
    }

    fn try_short(&mut self, mut job: Job) -> Option<(Job, JobOutcome)> {
        self.overhead += JOB_OVERHEAD;
        let mut running = match job.begin(&mut self.searcher) {
            Ok(running) => running,
            Err(outcome) => return Some((job, outcome)),
        };
        if let Some(outcome) =
            job.advance(&mut running, &mut self.searcher, &mut self.smoother, SHORT_SEARCH)
        {
            return Some((job, outcome));
        }
        if self.has_long_search() {
            self.waiting.push_back(job);
        } else {
            std::mem::swap(&mut self.searcher, &mut self.long_searcher);
            self.paused = Some((job, running));
        }
        None
    }

    fn continue_long(&mut self) -> Option<(Job, JobOutcome)> {
        let (job, mut running) = match self.paused.take() {
            Some(paused) => paused,
            None => {
                let mut job = self.waiting.pop_front()?;
                match job.begin(&mut self.long_searcher) {
                    Ok(running) => (job, running),
                    Err(outcome) => return Some((job, outcome)),
                }
            }
        };

        match job.advance(&mut running, &mut self.long_searcher, &mut self.smoother, SLICE) {
            Some(outcome) => Some((job, outcome)),
            None => {
                self.paused = Some((job, running));
                None
            }
        }
    }

    fn expansions(&self) -> u64 {
        self.searcher.counter().expansions + self.long_searcher.counter().expansions
    }

    fn work(&self) -> u64 {
        self.searcher.counter().work() + self.long_searcher.counter().work()
    }
}
