//! Makes jobs of the queued requests, and sends them to the async compute pool in batches.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::queue::{QueueKind, SearchQueue, mark_dequeued};
use super::state::Repath;
use crate::map::snapshot::Snapshot;
use crate::planning::fields::ActiveField;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::positions::Positions;
use crate::planning::tasks::background::{Background, Budget, pool};
use crate::planning::tasks::field_worker::FieldAnswer;
use crate::planning::tasks::path_job::{Job, RouteToBeat};
use crate::planning::tasks::path_worker::{PathWorker, Report};
use crate::request::path_request::Goal;
use crate::settings::NavSettings;

/// Bounds the main thread's work of sending jobs out and taking paths in, for each tick.
const MAX_JOBS_A_TICK: usize = 1024;
const MIN_BATCH: usize = 64;

/// While agents wait for paths, one job in this many still looks for a shortcut.
const SHORTCUT_SHARE: usize = 8;

/// One opening can concern thousands of paths, and none of them is urgent.
const MAX_SHORTCUTS_A_TICK: usize = 128;

/// In deterministic mode this many workers share the budget, however many threads there are.
const FIXED_WORKERS: usize = 2;

/// One worker for each thread of the pool.
#[derive(Component)]
pub(crate) struct PathWorkers {
    workers: Vec<Background<PathWorker>>,
    /// Follows what a worker gets through in its budget, so that few jobs come back undone.
    batch_size: usize,
}

impl Default for PathWorkers {
    fn default() -> Self {
        Self { workers: Vec::new(), batch_size: MAX_JOBS_A_TICK }
    }
}

impl PathWorkers {
    /// The reports of the workers whose tasks have ended.
    pub(super) fn take_reports(&mut self, budget: Budget) -> Vec<Report> {
        let finished = self.workers.iter_mut().filter_map(|worker| worker.poll(budget));
        let reports: Vec<_> = finished.filter_map(|worker| worker.report.take()).collect();
        for report in &reports {
            let done = report.searches();
            let size = if done < report.outcomes.len() {
                done + done / 2
            } else {
                self.batch_size.max(done * 2)
            };
            self.batch_size = size.clamp(MIN_BATCH, MAX_JOBS_A_TICK);
        }
        reports
    }
}

pub(crate) fn start_searches(
    mut jobs: JobSource,
    mut workers: Single<&mut PathWorkers>,
    settings: Res<NavSettings>,
) {
    let PathWorkers { workers, batch_size } = &mut **workers;
    let mut budget = Budget::new(&settings);
    let mut threads = pool().thread_num().max(1);
    if budget.is_deterministic {
        threads = FIXED_WORKERS;
        budget = budget.divided(FIXED_WORKERS as u32);
    }
    workers.resize_with(workers.len().max(threads), default);
    let mut free = workers[..threads].iter_mut().filter_map(Background::idle).count();
    let mut shortcuts_left = MAX_SHORTCUTS_A_TICK;
    for (number, worker) in workers.iter_mut().enumerate() {
        let Some(idle) = worker.idle() else { continue };
        // A worker left over from another mode only finishes what it has.
        let share = if number < threads { jobs.queue.len().div_ceil(free) } else { 0 };
        let size = share.min(*batch_size).min(MAX_JOBS_A_TICK / threads);
        free = free.saturating_sub(1);
        let batch = jobs.take_batch(size, &mut shortcuts_left);
        idle.drop_cancelled();
        if !batch.is_empty() || idle.has_long_search() {
            worker.send(budget, move |worker| worker.run(batch, budget));
        }
    }
}

/// The queue, and all that is needed to make jobs of its entries.
#[derive(SystemParam)]
pub(crate) struct JobSource<'w, 's> {
    queue: Single<'w, 's, &'static mut SearchQueue>,
    snapshot: Single<'w, 's, &'static Snapshot>,
    agents: Query<'w, 's, (&'static mut ActiveRequest, Option<&'static Path>)>,
    fields: Query<'w, 's, &'static ActiveField>,
    positions: Positions<'w, 's>,
}

impl JobSource<'_, '_> {
    fn take_batch(&mut self, size: usize, shortcuts_left: &mut usize) -> Vec<Job> {
        let mut batch = Vec::new();
        while batch.len() < size && !self.snapshot.grid().is_empty() {
            let kinds: &[QueueKind] = if *shortcuts_left == 0 {
                &[QueueKind::Paths]
            } else if batch.len() % SHORTCUT_SHARE == SHORTCUT_SHARE - 1 {
                &[QueueKind::Shortcuts, QueueKind::Paths]
            } else {
                &[QueueKind::Paths, QueueKind::Shortcuts]
            };
            let next = kinds.iter().find_map(|&kind| Some((kind, self.queue.pop(kind)?)));
            let Some((kind, entity)) = next else { break };
            if kind == QueueKind::Shortcuts {
                *shortcuts_left -= 1;
            }
            batch.extend(self.start_job(entity, kind));
        }
        batch
    }

    /// `None` if the entity, which has just left a queue, needs no search after all.
    fn start_job(&mut self, entity: Entity, queue: QueueKind) -> Option<Job> {
        let (mut request, path) = self.agents.get_mut(entity).ok()?;
        mark_dequeued(&mut request, queue);
        let purpose = request.state.ready();
        if purpose == Repath::NotNeeded {
            return None;
        }
        let inputs = request.inputs()?.clone();
        let snapshot = self.snapshot.grid().clone();
        let (feet, floor) = self.positions.feet(&snapshot, entity)?;
        if let (Goal::Route(cells), Some(path)) = (&inputs.request.goal, path)
            && path.is_for_current_request
        {
            let passed = cells.len().saturating_sub(path.steps_left() as usize + 2);
            request.passed = request.passed.max(passed);
        }
        let to_beat = path.filter(|_| purpose == Repath::IfCheaper).map(|path| {
            let here = path.route.at(path.step());
            RouteToBeat { start: here.coord, cost: path.route.last().cost - here.cost }
        });
        let field = followed_field(&inputs, &self.fields);
        let goals = match &field {
            Some(answer) => answer.job.goals.clone(),
            None => self.positions.goals(&snapshot, &inputs.resolved, inputs.floor).collect(),
        };
        let holds_the_route = |answer: &Arc<FieldAnswer>| {
            answer.job.snapshot.placement == snapshot.placement
                && request.detour.is_empty()
                && inputs.agrees_with(&answer.job.inputs, &snapshot)
        };
        let field = field.filter(holds_the_route);
        Some(Job {
            entity,
            token: request.state.start(),
            snapshot,
            inputs,
            goals,
            feet,
            floor,
            passed: request.passed,
            detour: request.detour.clone(),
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
