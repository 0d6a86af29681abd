//! Makes jobs of the queued requests, and sends them to the async compute pool in batches.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::queue::SearchQueue;
use super::queue_entry::{QueueEntry, QueueKind};
use super::state::Repath;
use crate::map::overlays::Overlays;
use crate::map::snapshot::Snapshot;
use crate::planning::agents_in_walls::WallState;
use crate::planning::classes::Classes;
use crate::planning::fields::ActiveField;
use crate::planning::goal_tracker::GoalTracker;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::positions::{GoalMovement, Positions};
use crate::planning::tasks::background::{Background, pool};
use crate::planning::tasks::budget::Budget;
use crate::planning::tasks::field_job::FieldAnswer;
use crate::planning::tasks::index_repair::RepairTurn;
use crate::planning::tasks::path_job::{Job, RouteToBeat};
use crate::planning::tasks::path_worker::{Batch, PathWorker, Report};
use crate::request::path_request::Goal;

/// Bounds the main thread's work of sending jobs out and taking paths in, for each tick.
const MAX_JOBS_A_TICK: usize = 1024;
const MIN_BATCH: usize = 64;

/// While agents wait for paths, one job in this many still looks for a shortcut.
const SHORTCUT_SHARE: usize = 8;

/// One opening can concern thousands of paths, and none of them is urgent.
const MAX_SHORTCUTS_A_TICK: usize = 128;

/// In deterministic mode this many workers share the budget, however many threads there are.
const FIXED_WORKERS: usize = 2;

/// The most long searches that a worker is offered in a tick.
const MAX_LONG_BATCH: usize = 16;

/// The main thread's work of locating one goal of a job, and perhaps beginning to track it.
const LOCATE_WORK: u64 = 4;
/// One part in this many of the budget may go on locating goals.
const LOCATE_SHARE: u32 = 2;

/// One worker for each thread of the pool.
#[derive(Component)]
pub(crate) struct PathWorkers {
    workers: Vec<Background<PathWorker>>,
    /// Follows what a worker gets through in its budget, so that few jobs come back undone.
    batch_size: usize,
    /// Whether any job has come back undone in this tick.
    has_undone_jobs: bool,
    has_reported: bool,
    /// The work of all searches so far.
    pub(in crate::planning) work: u64,
}

impl Default for PathWorkers {
    fn default() -> Self {
        Self {
            workers: Vec::new(),
            batch_size: MAX_JOBS_A_TICK,
            has_undone_jobs: false,
            has_reported: false,
            work: 0,
        }
    }
}

impl PathWorkers {
    /// The reports of the workers whose tasks have ended.
    pub(super) fn take_reports(&mut self, budget: Budget) -> Vec<Report> {
        let finished = self.workers.iter_mut().filter_map(|worker| worker.poll(budget));
        let reports: Vec<_> = finished.filter_map(|worker| worker.report.take()).collect();
        for report in &reports {
            self.work += report.work;
            let done = report.searches;
            let size = if report.has_untried_jobs {
                done + done / 2
            } else {
                self.batch_size.max(done * 2)
            };
            self.batch_size = size.clamp(MIN_BATCH, MAX_JOBS_A_TICK);
        }
        self.has_reported = !reports.is_empty();
        self.has_undone_jobs = reports.iter().any(|report| report.searches < report.outcomes.len());
        reports
    }

    /// Whether searches are left from an earlier tick.
    pub(crate) fn is_behind(&self) -> bool {
        self.has_undone_jobs || self.workers.iter().any(is_busy)
    }

    /// Tells the idle workers of cancelled jobs, new priorities and the size of the map.
    pub(crate) fn update_running_jobs(&mut self, snapshot: &Snapshot, queries: &JobQueries) {
        // What a worker holds changes only in a task.
        if !self.has_reported && snapshot.changes().is_empty() {
            return;
        }
        for worker in self.workers.iter_mut().filter_map(Background::idle) {
            worker.scheduler.retain(|job| !job.token.is_cancelled());
            worker.scheduler.shrink_to(snapshot.grid());
            for job in worker.scheduler.running_jobs() {
                if let Ok((request, _)) = queries.agents.get(job.entity) {
                    job.key.urgency.priority = request.priority;
                }
            }
        }
    }

    /// Sends off each idle worker that has something to do. `budget` is for each thread or, in
    /// deterministic mode, for all together.
    pub(in crate::planning) fn start(
        &mut self,
        jobs: &mut JobSource,
        repair: Option<RepairTurn>,
        budget: Budget,
        busy_grids: usize,
    ) {
        let threads =
            if budget.is_deterministic { FIXED_WORKERS } else { pool().thread_num().max(1) };
        self.workers.resize_with(self.workers.len().max(threads), default);
        let mut limits = BatchLimits {
            new_jobs: self.batch_size.min(MAX_JOBS_A_TICK.div_ceil(threads * busy_grids)),
            locate_work: budget.share(1, LOCATE_SHARE * threads as u32).work(),
            shortcuts_left: MAX_SHORTCUTS_A_TICK,
        };
        let (current, left_over) = self.workers.split_at_mut(threads);
        let mut idle: Vec<_> = current.iter_mut().filter(|worker| worker.is_idle()).collect();
        // The most urgent jobs go to workers whose lanes are free.
        idle.sort_by_key(|worker| is_busy(worker));
        let mut starting = Vec::new();
        for (free, worker) in (1..=idle.len()).rev().zip(idle) {
            let batch = jobs.take_batch(free, &mut limits);
            if !batch.is_empty() || is_busy(worker) {
                starting.push((worker, batch));
            }
        }
        // A worker left over from another mode only finishes what it has.
        for worker in left_over.iter_mut().filter(|worker| is_busy(worker)) {
            starting.push((worker, Batch::default()));
        }
        let sharing = if budget.is_deterministic { starting.len() as u32 } else { 1 };
        let budget = budget.share(1, sharing);
        for (worker, batch) in starting {
            let repair = repair.clone();
            worker.send(budget, move |worker| worker.run(batch, repair, budget));
        }
    }
}

fn is_busy(worker: &Background<PathWorker>) -> bool {
    worker.is_sent_or(|idle| idle.scheduler.has_work())
}

/// What the batches of one tick may hold.
struct BatchLimits {
    /// For each batch.
    new_jobs: usize,
    /// For the new jobs of each batch, and again for its long ones.
    locate_work: u64,
    /// For all batches together.
    shortcuts_left: usize,
}

/// What jobs are made from, whatever their grid.
#[derive(SystemParam)]
pub(crate) struct JobQueries<'w, 's> {
    agents: Query<'w, 's, (&'static mut ActiveRequest, Option<&'static Path>)>,
    wall_states: Query<'w, 's, &'static WallState>,
    fields: Query<'w, 's, &'static ActiveField>,
    positions: Positions<'w, 's>,
}

/// One grid's queue, and all that is needed to make jobs of its entries.
pub(in crate::planning) struct JobSource<'a, 'w, 's> {
    pub(crate) queue: &'a mut SearchQueue,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) overlays: &'a Overlays,
    pub(crate) tracker: &'a mut GoalTracker,
    pub(crate) classes: Classes<'a>,
    pub(crate) queries: &'a mut JobQueries<'w, 's>,
}

impl JobSource<'_, '_, '_> {
    /// Takes one worker's part of the queue, when `workers` are still without a batch.
    fn take_batch(&mut self, workers: usize, limits: &mut BatchLimits) -> Batch {
        if !self.queue.has_jobs() || self.snapshot.grid().is_empty() {
            return Batch::default();
        }
        let new_count = self.queue.new_count().div_ceil(workers).min(limits.new_jobs);
        let long_count = self.queue.long_count().div_ceil(workers).min(MAX_LONG_BATCH);
        let pop_new = |queue: &mut SearchQueue, turn: usize| {
            let kinds: &[QueueKind] = if limits.shortcuts_left == 0 {
                &[QueueKind::Paths]
            } else if turn % SHORTCUT_SHARE == SHORTCUT_SHARE - 1 {
                &[QueueKind::Shortcuts, QueueKind::Paths]
            } else {
                &[QueueKind::Paths, QueueKind::Shortcuts]
            };
            let (entity, entry) = kinds.iter().find_map(|&kind| match kind {
                QueueKind::Shortcuts => {
                    queue.pop(kind, MAX_SHORTCUTS_A_TICK - limits.shortcuts_left)
                }
                _ => queue.pop(kind, turn),
            })?;
            if entry.kind == QueueKind::Shortcuts {
                limits.shortcuts_left -= 1;
            }
            Some((entity, entry))
        };
        let pop_long = |queue: &mut SearchQueue, turn| queue.pop(QueueKind::Long, turn);
        Batch {
            new_jobs: self.take_jobs(new_count, limits.locate_work, pop_new),
            long_jobs: self.take_jobs(long_count, limits.locate_work, pop_long),
        }
    }

    /// Makes up to `count` jobs, and fewer if their lists of goals take over `max_work` to locate.
    fn take_jobs(
        &mut self,
        count: usize,
        max_work: u64,
        mut pop: impl FnMut(&mut SearchQueue, usize) -> Option<(Entity, QueueEntry)>,
    ) -> Vec<Job> {
        let mut jobs = Vec::new();
        let mut work = 0;
        // The first two turns are those of the most urgent and of the oldest.
        while jobs.len() < count && (work <= max_work || jobs.len() < 2) {
            let Some((entity, entry)) = pop(self.queue, jobs.len()) else { break };
            if let Some(job) = self.start_job(entity, entry) {
                work += LOCATE_WORK * job.inputs.request.goals().len().saturating_sub(1) as u64;
                jobs.push(job);
            }
        }
        jobs
    }

    /// `None` if the entity, which has just left a queue, needs no search after all.
    fn start_job(&mut self, entity: Entity, entry: QueueEntry) -> Option<Job> {
        let JobQueries { agents, wall_states, fields, positions } = &mut *self.queries;
        let (mut request, path) = agents.get_mut(entity).ok()?;
        // An agent that has gone to another grid may have a like entry there.
        if request.queued != Some(entry) || request.grid != self.snapshot.grid().owner {
            return None;
        }
        request.queued = None;
        let purpose = request.state.ready();
        if purpose == Repath::NotNeeded {
            return None;
        }
        let via = request.via();
        let inputs = request.inputs()?;
        let inputs = if via.is_some() { inputs.to_via_point() } else { inputs.clone() };
        let snapshot = self.snapshot.grid().clone();
        let (feet, floor) = positions.feet(&snapshot, entity)?;
        let wall_state = wall_states.get(entity).ok()?;
        let way_out = wall_state.search_result().cloned();
        if wall_state.is_in_wall() && way_out.is_none() {
            return None;
        }
        if let (Goal::Route(cells), Some(path)) = (&inputs.request.goal, path)
            && path.is_for_current_request
        {
            let passed =
                cells.len().saturating_sub((path.steps_left() + path.route.steps_cut) as usize + 2);
            request.passed = request.passed.max(passed);
        }
        let to_beat = path.filter(|_| purpose == Repath::IfCheaper).map(|path| {
            let here = path.route.at(path.step());
            RouteToBeat { start: here.coord, cost: path.route.last().cost - here.cost }
        });
        if inputs.chooses_among_entities() && request.tracked_goals.is_none() {
            let tracked = self.tracker.track(inputs.request.goals(), &snapshot, positions);
            request.tracked_goals = Some(Box::new(tracked));
        }
        let field = followed_field(&inputs, fields);
        let goals = match (&field, via) {
            (Some(answer), _) => answer.job.goals.clone(),
            (None, Some(via)) => [via].into(),
            (None, None) => positions.goals(&snapshot, &inputs.resolved, inputs.floor).collect(),
        };
        let has_moved = |path: &&Path| {
            GoalMovement::between(&snapshot, &path.goals, goals.iter().copied()).distance > 0.0
        };
        let chased = path.filter(|_| inputs.request.flees()).filter(has_moved);
        let behind = field.as_ref().filter(|_| request.is_field_behind);
        let goals_tick = behind.map_or(self.snapshot.tick(), |answer| answer.job.tick);
        let detour = request.detour.begin_search();
        let holds_the_route = |answer: &Arc<FieldAnswer>| {
            answer.job.snapshot.placement == snapshot.placement
                && detour.count() == 0
                && inputs.agrees_with(&answer.job.inputs, &snapshot)
        };
        let field = field.filter(holds_the_route);
        Some(Job {
            entity,
            token: request.state.start(),
            key: entry.key,
            tick: self.snapshot.tick(),
            goals_tick,
            class: self.classes.for_job(inputs.rule(&snapshot)),
            outlines: positions.outlines(&snapshot, self.overlays, &inputs.resolved),
            is_to_via: via.is_some(),
            chased_along: chased
                .map(|path| path.point(path.cursor().next) - path.cursor().position),
            snapshot,
            inputs,
            goals,
            feet,
            floor,
            passed: request.passed,
            detour,
            way_out,
            field,
            to_beat,
        })
    }
}

/// The flow field that a request follows, if it has been computed for the goals that `inputs` has.
fn followed_field(inputs: &PlanInputs, fields: &Query<&ActiveField>) -> Option<Arc<FieldAnswer>> {
    let Goal::Field(holder) = inputs.request.goal else { return None };
    let answer = fields.get(holder).ok()?.answer.as_ref()?;
    Arc::ptr_eq(inputs.field.as_ref()?, &answer.job.inputs).then(|| answer.clone())
}
