//! Takes in the answers of finished tasks, checked against the edits made since they set out.

use std::sync::Arc;

use bevy::prelude::*;

use super::background::Budget;
use super::job::{Job, Outcome};
use super::order::{Need, Order, finish};
use super::path::Path;
use super::planner::{MAX_JOBS_A_TICK, MIN_BATCH, Planner};
use super::review::review;
use super::stats::NavStats;
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::grid::rule::StepRule;
use crate::settings::NavSettings;
use crate::transforms::WorldTransforms;

pub(crate) fn collect_paths(
    mut orders: Query<&mut Order>,
    transforms: WorldTransforms,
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
            .filter(|(_, outcome)| !matches!(outcome, Outcome::Dropped))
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
            order.is_starved &= flight.is_superseded || matches!(outcome, Outcome::Dropped);
            match outcome {
                Outcome::Dropped => {
                    order.want(flight.need);
                    planner.queues.rejoin(job.entity, &mut order);
                }
                Outcome::Shortcut { exists } => {
                    order.want(if exists { Need::Path } else { Need::Nothing })
                }
                Outcome::Found(mut path) => {
                    let rule = StepRule::new(&grid, &job.terms.body);
                    let need = rule
                        .map_or(Need::Path, |rule| review(&mut path, &job.terms, &rule, changes));
                    path.is_stale |= flight.is_superseded;
                    order.need = if flight.is_superseded { Need::Path } else { need };
                    order.has_retried = false;
                    paths.push((job.entity, path));
                }
                Outcome::Failed(_) if flight.is_superseded => {}
                Outcome::Failed(_)
                    if !order.has_retried && is_outdated(&job, changes, &grid, &transforms) =>
                {
                    order.has_retried = true;
                    order.want(Need::Path);
                }
                Outcome::Failed(error) => {
                    order.need = Need::Nothing;
                    commands.queue(finish(job.entity, job.terms.request, Err(error)));
                }
            }
            planner.queues.join(job.entity, &mut order);
        }
    }
    if !paths.is_empty() {
        commands.queue(|world: &mut World| {
            paths.into_iter().rev().for_each(|(entity, path)| deliver(world, entity, path))
        });
    }
}

/// A door may have opened since the snapshot, or the agent been moved, so the failure proves nothing.
fn is_outdated(job: &Job, changes: &Changes, grid: &Grid, transforms: &WorldTransforms) -> bool {
    let feet =
        grid.plane.project(transforms.of(job.entity).translation.into()) + job.terms.body.offset();
    !changes.better.is_empty()
        || changes.moved.is_some()
        || grid.cell_at(feet) != grid.cell_at(job.feet)
}

fn deliver(world: &mut World, entity: Entity, path: Path) {
    // The request may have been removed since this command was queued.
    if let Ok(mut agent) = world.get_entity_mut(entity)
        && agent.get::<Order>().is_some_and(|order| order.terms.is_some())
    {
        agent.insert(path);
    }
}
