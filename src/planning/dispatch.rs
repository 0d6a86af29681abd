//! Sends batches of jobs to the async compute pool.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::background::{Background, Budget, pool};
use super::job::Job;
use super::order::{Flight, Need, Order, Ticket};
use super::path::Path;
use super::planner::{Line, MAX_JOBS_A_TICK, Planner};
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

/// While agents wait for paths, one job in this many still looks for a shortcut.
const SHORTCUT_SHARE: usize = 8;

/// In deterministic mode this many workers share the budget, however many threads there are.
const FIXED_WORKERS: usize = 2;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Applicant {
    order: &'static mut Order,
    path: Option<&'static Path>,
    transform: &'static Transform,
    parent: Option<&'static ChildOf>,
}

pub(crate) fn start_searches(
    mut agents: Query<Applicant>,
    transforms: WorldTransforms,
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
    for (number, worker) in workers.iter_mut().enumerate() {
        let Some(idle) = worker.at_hand() else { continue };
        // A worker left over from another mode only finishes what it has.
        let share = if number < threads { planner.queues.len().div_ceil(free) } else { 0 };
        let size = share.min(planner.batch_size).min(MAX_JOBS_A_TICK / threads);
        free = free.saturating_sub(1);
        let mut batch = Vec::new();
        while batch.len() < size && !planner.grid().is_empty() {
            let mut lines = [Line::Paths, Line::Shortcuts];
            lines.rotate_left(usize::from(batch.len() % SHORTCUT_SHARE == SHORTCUT_SHARE - 1));
            let next = lines
                .into_iter()
                .find_map(|line| Some((line, planner.queues.0[line as usize].pop_front()?)));
            let Some((line, entity)) = next else { break };
            if let Ok(mut agent) = agents.get_mut(entity) {
                agent.order.is_queued[line as usize] = false;
                batch.extend(job_for(entity, agent, planner, &transforms));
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
    mut agent: ApplicantItem,
    planner: &Planner,
    transforms: &WorldTransforms,
) -> Option<Job> {
    let order = &mut *agent.order;
    let terms = order
        .terms
        .as_ref()
        .filter(|_| order.need != Need::Nothing && order.flight.is_none())?
        .clone();
    let (need, ticket) = (std::mem::take(&mut order.need), Ticket::default());
    order.flight = Some(Flight { ticket: ticket.clone(), need, is_superseded: false });
    let to_beat = agent.path.filter(|_| need == Need::Shortcut).map(|path| {
        let here = path.route.at(path.step());
        (here.site, path.route.last().price - here.price)
    });
    let snapshot = planner.grid().clone();
    let feet = snapshot.plane.project(transforms.translation(agent.transform, agent.parent))
        + terms.body.offset();
    Some(Job { entity, ticket, snapshot, terms, feet, to_beat })
}
