//! Takes in the answers of finished searches, checked against the edits made while they ran.

use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::dispatch::PathWorkers;
use super::queue::SearchQueue;
use super::repath::check_after_edits;
use super::state::{Repath, SearchEnd};
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::snapshot::Snapshot;
use crate::planning::classes::Classes;
use crate::planning::path::Path;
use crate::planning::positions::Positions;
use crate::planning::stats::NavStats;
use crate::planning::tasks::budget::Budget;
use crate::planning::tasks::path_job::{Job, JobOutcome};
use crate::settings::NavSettings;

pub(crate) fn collect_paths(
    mut requests: Query<&mut ActiveRequest>,
    positions: Positions,
    classes: Classes,
    settings: Res<NavSettings>,
    grid_state: Single<(&Snapshot, &mut SearchQueue, &mut PathWorkers)>,
    mut stats: ResMut<NavStats>,
    mut commands: Commands,
) {
    let (snapshot, mut queue, mut workers) = grid_state.into_inner();
    let grid = snapshot.grid();
    // The jobs of a batch share a snapshot, so one comparison serves them all.
    let mut compared_with = grid.clone();
    let mut changes = Changes::default();
    let mut paths = Vec::new();
    for report in workers.take_reports(Budget::new(&settings)) {
        stats.searches += report.searches as u64;
        stats.expansions += report.expansions;
        stats.search_time += report.time;
        classes.keep(report.class_grids);

        for (job, outcome) in report.outcomes {
            let Ok(mut request) = requests.get_mut(job.entity) else { continue };
            if !request.state.awaits(&job.token) {
                continue;
            }
            if !Arc::ptr_eq(&compared_with, &job.snapshot) {
                compared_with = job.snapshot.clone();
                changes = Changes::between(&job.snapshot, grid);
            }
            let mut failure = None;
            let end = match outcome {
                JobOutcome::NotRun { is_long } => SearchEnd::NotRun { is_long },
                JobOutcome::Shortcut { exists } => SearchEnd::Shortcut { exists },
                JobOutcome::Found(mut path) => {
                    let repath = accept(&mut path, &job, &mut request, grid, &changes);
                    paths.push((job.entity, path));
                    SearchEnd::Found { repath }
                }
                // The agent then waits for the others on the direct path.
                JobOutcome::Failed(_)
                    if !job.detour.is_empty() && !request.state.is_superseded() =>
                {
                    request.detour.clear();
                    SearchEnd::NoDetour
                }
                JobOutcome::Failed(error) => {
                    failure = Some(error);
                    SearchEnd::Failed { is_outdated: is_outdated(&job, &changes, grid, &positions) }
                }
            };
            let has_failed = request.state.end_search(end);
            if has_failed && let Some(error) = failure {
                request.end(job.entity, Err(error), &mut commands);
            } else if matches!(end, SearchEnd::NotRun { .. }) {
                queue.put_back(job.entity, &mut request, job.key.sequence);
            } else {
                queue.push(job.entity, &mut request);
            }
        }
    }
    if !paths.is_empty() {
        commands.queue(|world: &mut World| {
            for (entity, path) in paths {
                deliver(world, entity, *path);
            }
        });
    }
}

/// Brings a new path up to date with the map and the request. Returns whether it needs a successor.
fn accept(
    path: &mut Path,
    job: &Job,
    request: &mut ActiveRequest,
    grid: &Grid,
    changes: &Changes,
) -> Repath {
    request.announced_to = 0;
    if let Some(tracked) = &mut request.tracked_goals {
        tracked.checked_tick = job.tick;
    }
    path.is_for_current_request =
        request.inputs().is_some_and(|inputs| Arc::ptr_eq(&inputs.request, &job.inputs.request));
    if request.state.is_superseded() {
        path.mark_stale();
    }
    check_after_edits(path, &job.inputs, grid, changes, Repath::NotNeeded)
}

/// Whether a failure proves nothing, since a door may have opened or the agent been moved meanwhile.
fn is_outdated(job: &Job, changes: &Changes, grid: &Grid, positions: &Positions) -> bool {
    let cell = |(feet, floor)| grid.coord_at(feet, floor);
    job.inputs.rule(grid).is_ok_and(|rule| job.inputs.relevant(changes, &rule).opens())
        || changes.moved.is_some()
        || positions.feet(grid, job.entity).and_then(cell) != cell((job.feet, job.floor))
}

fn deliver(world: &mut World, entity: Entity, path: Path) {
    // The request may have been removed since this command was queued.
    if let Ok(mut agent) = world.get_entity_mut(entity)
        && agent.get::<ActiveRequest>().is_some_and(|request| request.inputs().is_some())
    {
        agent.insert(path);
    }
}
