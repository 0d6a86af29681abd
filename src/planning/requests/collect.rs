//! Takes in the answers of finished tasks, checked against the edits made since they set out.

use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::{ActiveRequest, Repath, finish};
use super::queue::{MAX_JOBS_A_TICK, MIN_BATCH, Planner};
use super::repath::review;
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::planning::path::Path;
use crate::planning::positions::Positions;
use crate::planning::stats::NavStats;
use crate::planning::tasks::background::Budget;
use crate::planning::tasks::path_job::{Job, JobOutcome};
use crate::settings::NavSettings;

pub(crate) fn collect_paths(
    mut orders: Query<&mut ActiveRequest>,
    positions: Positions,
    settings: Res<NavSettings>,
    mut planner: ResMut<Planner>,
    mut stats: ResMut<NavStats>,
    mut commands: Commands,
) {
    let planner = &mut *planner;
    let workers =
        planner.workers.iter_mut().filter_map(|worker| worker.poll(Budget::new(&settings)));
    let reports: Vec<_> = workers.filter_map(|worker| worker.report.take()).collect();
    let grid = planner.grid().clone();
    let mut since = (grid.clone(), Changes::default());
    let mut paths = Vec::new();
    for report in reports {
        let done = report
            .outcomes
            .iter()
            .filter(|(_, outcome)| !matches!(outcome, JobOutcome::Dropped))
            .count();
        let size = if done < report.outcomes.len() {
            done + done / 2
        } else {
            planner.batch_size.max(done * 2)
        };
        planner.batch_size = size.clamp(MIN_BATCH, MAX_JOBS_A_TICK);
        stats.searches += done as u64;
        stats.expansions += report.expansions;
        stats.search_time += report.time;

        // Backwards, so that undone jobs regain their places in the queue.
        for (job, outcome) in report.outcomes.into_iter().rev() {
            let Ok(mut order) = orders.get_mut(job.entity) else { continue };
            let Some(flight) = order.flight.take_if(|flight| flight.ticket.matches(&job.ticket))
            else {
                continue;
            };
            if !Arc::ptr_eq(&since.0, &job.snapshot) {
                since = (job.snapshot.clone(), Changes::between(&job.snapshot, &grid));
            }
            let changes = &since.1;
            order.is_starved &= flight.is_superseded || matches!(outcome, JobOutcome::Dropped);
            match outcome {
                JobOutcome::Dropped => {
                    order.want(flight.need);
                    planner.queues.rejoin(job.entity, &mut order);
                }
                JobOutcome::Shortcut { exists } => {
                    order.want(if exists { Repath::Path } else { Repath::Nothing })
                }
                JobOutcome::Found(mut path) => {
                    let need = review(&mut path, &job.terms, &grid, changes, Repath::Nothing);
                    path.serves_request = order
                        .terms
                        .as_ref()
                        .is_some_and(|terms| Arc::ptr_eq(&terms.request, &job.terms.request));
                    path.is_stale |= flight.is_superseded;
                    order.need = if flight.is_superseded { Repath::Path } else { need };
                    order.has_retried = false;
                    paths.push((job.entity, path));
                }
                JobOutcome::Failed(_) if flight.is_superseded => {}
                // There is no way round the others, so it waits for them on the direct one.
                JobOutcome::Failed(_) if !job.detour.is_empty() => {
                    order.detour.clear();
                    order.want(Repath::Path);
                }
                JobOutcome::Failed(_)
                    if !order.has_retried && is_outdated(&job, changes, &grid, &positions) =>
                {
                    order.has_retried = true;
                    order.want(Repath::Path);
                }
                JobOutcome::Failed(error) => {
                    order.need = Repath::Nothing;
                    commands.queue(finish(job.entity, job.terms.request, Err(error)));
                }
            }
            planner.queues.join(job.entity, &mut order);
        }
    }
    if !paths.is_empty() {
        commands.queue(|world: &mut World| {
            paths.into_iter().rev().for_each(|(entity, path)| deliver(world, entity, *path))
        });
    }
}

/// A door may have opened since the snapshot, or the agent been moved, so the failure proves nothing.
fn is_outdated(job: &Job, changes: &Changes, grid: &Grid, positions: &Positions) -> bool {
    let cell = |(feet, floor)| grid.coord_at(feet, floor);
    job.terms.rule(grid).is_ok_and(|rule| changes.seen_by(&rule).opens())
        || changes.moved.is_some()
        || positions.feet(grid, job.entity).and_then(cell) != cell((job.feet, job.floor))
}

fn deliver(world: &mut World, entity: Entity, path: Path) {
    // The request may have been removed since this command was queued.
    if let Ok(mut agent) = world.get_entity_mut(entity)
        && agent.get::<ActiveRequest>().is_some_and(|order| order.terms.is_some())
    {
        agent.insert(path);
    }
}
