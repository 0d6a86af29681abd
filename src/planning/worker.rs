//! Runs a batch of jobs for one tick's budget, inside a task.

use std::collections::VecDeque;
use std::time::Duration;

use bevy::platform::time::Instant;

use super::job::{Begun, Job, Outcome};
use crate::search::searcher::Searcher;
use crate::search::smooth::Smoother;

/// A search that needs more expansions than this, about a millisecond, stops holding up the others.
const SHORT_SEARCH: u64 = 20_000;
/// Expansions between looks at the clock and the cancel flag.
const SLICE: u64 = 2_000;
/// With this many long searches in hand, a worker takes no new jobs.
const MAX_LONG: usize = 32;

/// The searches of one thread. Short ones finish in their batch; long ones go on from tick to tick.
#[derive(Default)]
pub(super) struct Worker {
    searcher: Searcher,
    /// Holds the state of `paused`.
    long_searcher: Searcher,
    paused: Option<(Job, Begun)>,
    /// Long jobs that start again once `long_searcher` is free.
    waiting: VecDeque<Job>,
    smoother: Smoother,
}

/// What a worker did in one tick.
#[derive(Default)]
pub(super) struct Report {
    pub(super) outcomes: Vec<(Job, Outcome)>,
    pub(super) expansions: u64,
    pub(super) time: Duration,
}

impl Worker {
    pub(super) fn has_long_search(&self) -> bool {
        self.paused.is_some() || !self.waiting.is_empty()
    }

    pub(super) fn run(&mut self, batch: Vec<Job>, budget: Duration) -> Report {
        let (started, expansions) = (Instant::now(), self.expansions());
        let mut outcomes = Vec::with_capacity(batch.len());
        for (index, job) in batch.into_iter().enumerate() {
            let share = if self.has_long_search() { budget / 2 } else { budget };
            let is_late = index > 0 && started.elapsed() >= share;
            if is_late || self.waiting.len() >= MAX_LONG || job.ticket.is_cancelled() {
                outcomes.push((job, Outcome::Dropped));
            } else {
                outcomes.extend(self.try_short(job));
            }
        }
        while self.has_long_search() {
            outcomes.extend(self.continue_long());
            if started.elapsed() >= budget {
                break;
            }
        }
        Report { outcomes, expansions: self.expansions() - expansions, time: started.elapsed() }
    }

    fn try_short(&mut self, job: Job) -> Option<(Job, Outcome)> {
        let begun = match job.begin(&mut self.searcher) {
            Ok(begun) => begun,
            Err(outcome) => return Some((job, outcome)),
        };
        if let Some(outcome) =
            job.advance(&begun, &mut self.searcher, &mut self.smoother, SHORT_SEARCH)
        {
            return Some((job, outcome));
        }
        if self.has_long_search() {
            self.waiting.push_back(job);
        } else {
            std::mem::swap(&mut self.searcher, &mut self.long_searcher);
            self.paused = Some((job, begun));
        }
        None
    }

    fn continue_long(&mut self) -> Option<(Job, Outcome)> {
        let (job, begun) = match self.paused.take() {
            Some(paused) => paused,
            None => {
                let job = self.waiting.pop_front()?;
                match job.begin(&mut self.long_searcher) {
                    Ok(begun) => (job, begun),
                    Err(outcome) => return Some((job, outcome)),
                }
            }
        };
        if job.ticket.is_cancelled() {
            return Some((job, Outcome::Dropped));
        }
        match job.advance(&begun, &mut self.long_searcher, &mut self.smoother, SLICE) {
            Some(outcome) => Some((job, outcome)),
            None => {
                self.paused = Some((job, begun));
                None
            }
        }
    }

    fn expansions(&self) -> u64 {
        self.searcher.expansions() + self.long_searcher.expansions()
    }
}
