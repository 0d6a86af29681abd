//! Shares one thread among jobs that can be paused, as a multilevel feedback queue does.
//!
//! A paused job needs its scratch memory, which is as large as the map. So at most three jobs are under
//! way, each in a *lane* with its own memory:
//!
//! - Every job begins in the *short* lane. After [`SlicedJob::SHORT_WORK`] it counts as long, and leaves.
//! - The *long* lane runs one long job to its end, whatever else arrives, so nothing starves.
//! - The *urgent* lane runs a long job that is more urgent than the one in the long lane.
//!
//! A long job that finds no lane waits, and later starts again.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::sync::Arc;

use bevy::platform::time::Instant;

use super::background::drop_in_background;
use super::budget::Budget;
use super::class_builders::ClassBuilders;
use super::priority_queue::{LOW_PRIORITY_SHARE, PriorityQueue, QueueKey, Urgency};
use crate::grid::Grid;
use crate::grid::class::class_grid::ClassGrid;

/// Scratch memory is freed once it is for a map this many times as large as the present one.
const MAX_OVERSIZE: usize = 2;

/// A job that is done a slice at a time.
pub(crate) trait SlicedJob {
    /// What a paused job has done so far. The default is nothing.
    type Progress: Default;
    /// Memory that one job after another uses.
    type Scratch: Default + Send + 'static;
    type Outcome;

    /// A job that takes more work than this stops holding up the others.
    const SHORT_WORK: u64;

    fn key(&self) -> QueueKey;

    fn snapshot(&self) -> &Grid;

    /// Does a slice towards the grid of the job's class, and returns its work. `None` once that is ready.
    fn prepare(&mut self, _classes: &mut ClassBuilders) -> Option<u64> {
        None
    }

    /// Does a small part of a millisecond's work.
    fn advance(
        &mut self,
        progress: &mut Self::Progress,
        scratch: &mut Self::Scratch,
    ) -> Slice<Self::Outcome>;
}

/// The result of [`SlicedJob::advance`].
pub(crate) struct Slice<O> {
    pub(crate) work: u64,
    pub(crate) expansions: u64,
    /// Present if the job has ended.
    pub(crate) outcome: Option<O>,
}

/// Jobs that wait or are under way, and the outcomes of those that have ended.
pub(crate) struct Scheduler<J: SlicedJob> {
    /// Jobs that have not been tried.
    pub(crate) new_jobs: WaitingJobs<J>,
    /// Jobs that have proved long.
    pub(crate) long_jobs: WaitingJobs<J>,
    pub(crate) finished: Vec<(J, J::Outcome)>,
    classes: ClassBuilders,
    short: Lane<J>,
    long: Lane<J>,
    urgent: Lane<J>,
    short_or_long: WorkBalance,
    urgent_or_long: WorkBalance,
}

impl<J: SlicedJob> Default for Scheduler<J> {
    fn default() -> Self {
        Self {
            new_jobs: WaitingJobs::default(),
            long_jobs: WaitingJobs::default(),
            finished: Vec::new(),
            classes: ClassBuilders::default(),
            short: Lane::default(),
            long: Lane::default(),
            urgent: Lane::default(),
            short_or_long: WorkBalance::default(),
            urgent_or_long: WorkBalance::default(),
        }
    }
}

impl<J: SlicedJob> Scheduler<J> {
    pub(crate) fn has_work(&self) -> bool {
        self.short_urgency().is_some() || self.long_urgency().is_some()
    }

    /// The class grids that jobs have derived since this was last called.
    pub(crate) fn take_class_grids(&mut self) -> Vec<Arc<ClassGrid>> {
        self.classes.take_finished(self.has_work())
    }

    /// The jobs that are under way.
    pub(crate) fn running_jobs(&mut self) -> impl Iterator<Item = &mut J> {
        self.lanes().into_iter().filter_map(|lane| Some(&mut lane.running.as_mut()?.job))
    }

    /// Forgets the jobs that nobody waits for any more.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&J) -> bool) {
        self.new_jobs.queue.retain(&is_wanted);
        self.long_jobs.queue.retain(&is_wanted);
        for lane in self.lanes() {
            if lane.running.as_ref().is_some_and(|running| !is_wanted(&running.job)) {
                lane.running = None;
            }
        }
    }

    /// Frees the idle scratch memory that is left from a much larger map than `grid`.
    pub(crate) fn shrink_to(&mut self, grid: &Grid) {
        for lane in self.lanes() {
            if lane.running.is_none() && lane.node_count > MAX_OVERSIZE * grid.store.node_count() {
                drop_in_background(std::mem::take(lane).scratch);
            }
        }
    }

    /// Runs at least one slice, and goes on until the budget is spent. A job that `is_cancelled` is
    /// dropped before its next slice. Returns the number of expansions, and the work.
    pub(crate) fn run(&mut self, budget: Budget, is_cancelled: impl Fn(&J) -> bool) -> (u64, u64) {
        let started = Instant::now();
        let mut work = 0;
        let mut expansions = 0;
        while let Some(short_or_long) =
            self.short_or_long.choose(self.short_urgency(), self.long_urgency())
        {
            let slice = if short_or_long.is_first {
                self.advance_short(&is_cancelled)
            } else {
                self.advance_long(&is_cancelled)
            };
            self.short_or_long.record(short_or_long, slice.work);
            work += slice.work;
            expansions += slice.expansions;
            self.finished.extend(slice.outcome);
            if budget.is_spent(started, work) {
                break;
            }
        }
        (expansions, work)
    }

    fn advance_short(&mut self, is_cancelled: impl Fn(&J) -> bool) -> Slice<(J, J::Outcome)> {
        if self.short.running.is_none() {
            self.short.begin(self.new_jobs.take_next());
        }
        let slice = self.short.advance(&mut self.classes, is_cancelled);
        if self.short.running.as_ref().is_some_and(|running| running.work >= J::SHORT_WORK) {
            self.leave_short_lane();
        }
        slice
    }

    /// Moves the short lane's job, with its progress if it is next for one of the other lanes.
    fn leave_short_lane(&mut self) {
        let urgency = self.short.urgency();
        let is_next = urgency > self.long_jobs.urgency();
        if self.long.running.is_none() && self.long_jobs.queue.is_empty() {
            std::mem::swap(&mut self.short, &mut self.long);
        } else if is_next && self.long.running.is_some() && self.takes_urgent_lane(urgency) {
            std::mem::swap(&mut self.short, &mut self.urgent);
        }
        if let Some(running) = self.short.running.take() {
            self.long_jobs.push(running.job);
        }
    }

    fn advance_long(&mut self, is_cancelled: impl Fn(&J) -> bool) -> Slice<(J, J::Outcome)> {
        if self.long.running.is_none() {
            self.long.begin(self.long_jobs.take_next());
        }
        if self.takes_urgent_lane(self.long_jobs.urgency()) {
            if let Some(preempted) = self.urgent.running.take() {
                self.long_jobs.push(preempted.job);
            }
            self.urgent.begin(self.long_jobs.take_most_urgent());
        }
        let Some(choice) = self.urgent_or_long.choose(self.urgent.urgency(), self.long.urgency())
        else {
            return Slice::NONE;
        };
        let lane = if choice.is_first { &mut self.urgent } else { &mut self.long };
        let slice = lane.advance(&mut self.classes, is_cancelled);
        self.urgent_or_long.record(choice, slice.work);
        slice
    }

    fn takes_urgent_lane(&self, urgency: Option<Urgency>) -> bool {
        urgency > self.long.urgency() && urgency > self.urgent.urgency()
    }

    fn short_urgency(&self) -> Option<Urgency> {
        self.short.urgency().max(self.new_jobs.urgency())
    }

    fn long_urgency(&self) -> Option<Urgency> {
        self.long.urgency().max(self.urgent.urgency()).max(self.long_jobs.urgency())
    }

    fn lanes(&mut self) -> [&mut Lane<J>; 3] {
        [&mut self.short, &mut self.long, &mut self.urgent]
    }
}

impl<O> Slice<O> {
    const NONE: Self = Self { work: 0, expansions: 0, outcome: None };
}

/// Jobs that wait for a lane.
pub(crate) struct WaitingJobs<J> {
    pub(crate) queue: PriorityQueue<J>,
    /// How many jobs have been taken in turn.
    turn: u64,
}

impl<J> Default for WaitingJobs<J> {
    fn default() -> Self {
        Self { queue: PriorityQueue::default(), turn: 0 }
    }
}

impl<J: SlicedJob> WaitingJobs<J> {
    pub(crate) fn push(&mut self, job: J) {
        self.queue.push(job.key(), job);
    }

    fn urgency(&self) -> Option<Urgency> {
        self.queue.most_urgent().map(|key| key.urgency)
    }

    fn take_next(&mut self) -> Option<J> {
        let key = self.queue.next(self.turn)?;
        self.turn += 1;
        self.queue.remove(key)
    }

    fn take_most_urgent(&mut self) -> Option<J> {
        self.queue.remove(self.queue.most_urgent()?)
    }
}

/// Scratch memory, and the job that is using it.
struct Lane<J: SlicedJob> {
    running: Option<RunningJob<J>>,
    scratch: J::Scratch,
    /// The size of the largest map that `scratch` has served.
    node_count: usize,
}

struct RunningJob<J: SlicedJob> {
    job: J,
    progress: J::Progress,
    work: u64,
}

impl<J: SlicedJob> Default for Lane<J> {
    fn default() -> Self {
        Self { running: None, scratch: J::Scratch::default(), node_count: 0 }
    }
}

impl<J: SlicedJob> Lane<J> {
    fn urgency(&self) -> Option<Urgency> {
        self.running.as_ref().map(|running| running.job.key().urgency)
    }

    fn begin(&mut self, job: Option<J>) {
        let Some(job) = job else { return };
        self.node_count = self.node_count.max(job.snapshot().store.node_count());
        self.running = Some(RunningJob { job, progress: J::Progress::default(), work: 0 });
    }

    fn advance(
        &mut self,
        classes: &mut ClassBuilders,
        is_cancelled: impl Fn(&J) -> bool,
    ) -> Slice<(J, J::Outcome)> {
        let Some(running) = &mut self.running else { return Slice::NONE };
        if is_cancelled(&running.job) {
            self.running = None;
            return Slice::NONE;
        }
        let slice = match running.job.prepare(classes) {
            Some(work) => Slice { work, ..Slice::NONE },
            None => running.job.advance(&mut running.progress, &mut self.scratch),
        };
        running.work += slice.work;
        let outcome = slice.outcome.and_then(|outcome| Some((self.running.take()?.job, outcome)));
        Slice { work: slice.work, expansions: slice.expansions, outcome }
    }
}

/// Divides work between two sides: evenly if they are equally urgent, and otherwise so that the less
/// urgent gets one part in [`LOW_PRIORITY_SHARE`].
#[derive(Default)]
struct WorkBalance {
    /// The weighted work of the first side, less that of the second.
    lead: i64,
}

/// The side that runs the next slice.
#[derive(Clone, Copy)]
struct Choice {
    is_first: bool,
    /// What each unit of the slice's work adds to [`WorkBalance::lead`].
    weight: i64,
}

impl WorkBalance {
    /// A side without work has no urgency. Returns `None` if neither has any.
    fn choose(&mut self, first: Option<Urgency>, second: Option<Urgency>) -> Option<Choice> {
        if first.is_none() || second.is_none() {
            self.lead = 0;
            return first.or(second).map(|_| Choice { is_first: first.is_some(), weight: 0 });
        }
        let is_first = self.lead <= 0;
        let less_urgent = if is_first { Ordering::Less } else { Ordering::Greater };
        let weight =
            if first.cmp(&second) == less_urgent { LOW_PRIORITY_SHARE as i64 - 1 } else { 1 };
        Some(Choice { is_first, weight: if is_first { weight } else { -weight } })
    }

    fn record(&mut self, choice: Choice, work: u64) {
        self.lead += choice.weight * work as i64;
    }
}
