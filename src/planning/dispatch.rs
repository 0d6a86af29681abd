//! Sends batches of jobs to the async compute pool.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, TaskPool};

use super::job::Job;
use super::order::{Flight, Need, Order, Ticket};
use super::path::Path;
use super::planner::{Line, MAX_JOBS_A_TICK, Planner};
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

/// While agents wait for paths, one job in this many still looks for a shortcut.
const SHORTCUT_SHARE: usize = 8;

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
    let pool = AsyncComputeTaskPool::get_or_init(TaskPool::new);
    let threads = pool.thread_num().max(1);
    let planner = &mut *planner;
    if planner.idle.len() + planner.busy.len() < threads {
        planner.idle.resize_with(threads - planner.busy.len(), default);
    }
    for mut worker in std::mem::take(&mut planner.idle) {
        let waiting: usize = planner.queues.0.iter().map(|line| line.len()).sum();
        let free_threads = threads.saturating_sub(planner.busy.len()).max(1);
        let size =
            waiting.div_ceil(free_threads).min(planner.batch_size).min(MAX_JOBS_A_TICK / threads);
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
        if batch.is_empty() && !worker.has_long_search() {
            planner.idle.push(worker);
        } else {
            let budget = settings.search_budget;
            planner.busy.push(pool.spawn(async move {
                let report = worker.run(batch, budget);
                (worker, report)
            }));
        }
    }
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
