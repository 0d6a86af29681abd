//! Sends batches of jobs to the async compute pool.

use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::{ActiveRequest, CancelToken, InFlightJob, Repath};
use super::queue::{MAX_JOBS_A_TICK, Planner, QueueKind};
use crate::planning::fields::ActiveField;
use crate::planning::path::Path;
use crate::planning::positions::Positions;
use crate::planning::tasks::background::{Background, Budget, pool};
use crate::planning::tasks::path_job::Job;
use crate::request::path_request::Goal;
use crate::settings::NavSettings;

/// While agents wait for paths, one job in this many still looks for a shortcut.
const SHORTCUT_SHARE: usize = 8;

/// One opening can concern thousands of paths, and none of them is urgent.
const MAX_SHORTCUTS_A_TICK: usize = 128;

/// In deterministic mode this many workers share the budget, however many threads there are.
const FIXED_WORKERS: usize = 2;

pub(crate) fn start_searches(
    mut agents: Query<(&mut ActiveRequest, Option<&Path>)>,
    fields: Query<&ActiveField>,
    positions: Positions,
    settings: Res<NavSettings>,
    mut planner: ResMut<Planner>,
) {
    let (planner, mut budget) = (&mut *planner, Budget::new(&settings));
    let mut threads = pool().thread_num().max(1);
    if budget.is_deterministic {
        (threads, budget) = (FIXED_WORKERS, budget.divided(FIXED_WORKERS as u32));
    }
    let mut workers = std::mem::take(&mut planner.workers);
    workers.resize_with(workers.len().max(threads), default);
    let mut free = workers[..threads].iter_mut().filter_map(Background::at_hand).count();
    let mut shortcuts = 0;
    for (number, worker) in workers.iter_mut().enumerate() {
        let Some(idle) = worker.at_hand() else { continue };
        // A worker left over from another mode only finishes what it has.
        let share = if number < threads { planner.queues.len().div_ceil(free) } else { 0 };
        let size = share.min(planner.batch_size).min(MAX_JOBS_A_TICK / threads);
        free = free.saturating_sub(1);
        let mut batch = Vec::new();
        while batch.len() < size && !planner.grid().is_empty() {
            let mut lines = [QueueKind::Paths, QueueKind::Shortcuts];
            lines.rotate_left(usize::from(batch.len() % SHORTCUT_SHARE == SHORTCUT_SHARE - 1));
            let next = lines
                .into_iter()
                .filter(|&line| line == QueueKind::Paths || shortcuts < MAX_SHORTCUTS_A_TICK)
                .find_map(|line| Some((line, planner.queues.0[line as usize].pop_front()?)));
            let Some((line, entity)) = next else { break };
            shortcuts += usize::from(line == QueueKind::Shortcuts);
            if let Ok((mut order, path)) = agents.get_mut(entity) {
                order.is_queued[line as usize] = false;
                batch.extend(job_for(entity, &mut order, path, &fields, &positions, planner));
            }
        }
        idle.drop_cancelled();
        if !batch.is_empty() || idle.has_long_search() {
            worker.send(budget, move |worker| worker.run(batch, budget));
        }
    }
    planner.workers = workers;
}

fn job_for(
    entity: Entity,
    order: &mut ActiveRequest,
    path: Option<&Path>,
    fields: &Query<&ActiveField>,
    positions: &Positions,
    planner: &Planner,
) -> Option<Job> {
    let terms = order.terms.as_ref().filter(|_| order.is_ready())?.clone();
    let snapshot = planner.grid().clone();
    let (feet, floor) = positions.feet(&snapshot, entity)?;
    let (need, ticket) = (std::mem::take(&mut order.need), CancelToken::default());
    order.flight = Some(InFlightJob { ticket: ticket.clone(), need, is_superseded: false });
    let to_beat = path.filter(|_| need == Repath::Shortcut).map(|path| {
        let here = path.route.at(path.step());
        (here.coord, path.route.last().cost - here.cost)
    });
    let mut field = None;
    match (&terms.request.goal, path.filter(|path| path.serves_request)) {
        (Goal::Route(cells), Some(path)) => {
            let left = path.route.last().step - path.step();
            order.passed = order.passed.max(cells.len().saturating_sub(left as usize + 2));
        }
        (&Goal::Field(holder), _) => {
            field = fields.get(holder).ok().and_then(|field| field.answer.clone());
            field.take_if(|answer| {
                !terms.field.as_ref().is_some_and(|own| Arc::ptr_eq(own, &answer.job.terms))
            });
            order.held_since = Some(planner.tick + 1);
        }
        _ => {}
    }
    let goals = match &field {
        Some(answer) => answer.job.goals.clone(),
        None => positions.goals(&snapshot, &terms.resolved, terms.floor),
    };
    let field = field.filter(|answer| {
        let is_in_place = answer.job.snapshot.placement == snapshot.placement;
        is_in_place && order.detour.is_empty() && terms.agrees_with(&answer.job.terms, &snapshot)
    });
    let (passed, detour) = (order.passed, order.detour.clone());
    Some(Job {
        entity,
        ticket,
        snapshot,
        terms,
        goals,
        feet,
        floor,
        passed,
        detour,
        field,
        to_beat,
    })
}
