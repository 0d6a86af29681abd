//! Takes in the answers of finished searches, checked against the edits made while they ran.

use std::sync::Arc;

use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::dispatch::PathWorkers;
use super::ending::Failure;
use super::queue::SearchQueue;
use super::repath::{adapt_to_inputs, check_after_edits, check_after_opening};
use super::state::{Repath, SearchEnd};
use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::map::by_grid::GridStates;
use crate::map::grids::Grids;
use crate::map::overlays::Overlays;
use crate::map::snapshot::Snapshot;
use crate::planning::classes::Classes;
use crate::planning::classes::DeterministicClasses;
use crate::planning::events::PathEnd;
use crate::planning::path::{Path, RouteChange};
use crate::planning::positions::Positions;
use crate::planning::repath_cause::RepathCause;
use crate::planning::stats::NavStats;
use crate::planning::tasks::budget::Budget;
use crate::planning::tasks::path_job::{Job, JobOutcome};
use crate::planning::tasks::path_worker::Report;
use crate::request::error::PathError;
use crate::settings::NavSettings;

/// A follower whose leader is off the map, or that is trapped, tries again after this many ticks.
const RETRY_TICKS: u64 = 20;

type Collecting = (
    &'static Snapshot,
    &'static Overlays,
    &'static DeterministicClasses,
    &'static mut SearchQueue,
    &'static mut PathWorkers,
);

pub(crate) fn collect_paths(
    mut requests: Query<(&mut ActiveRequest, Option<&Path>)>,
    positions: Positions,
    grids: Grids,
    settings: Res<NavSettings>,
    mut states: GridStates<Collecting>,
    mut stats: ResMut<NavStats>,
    mut commands: Commands,
) {
    for (owner, (snapshot, overlays, own, mut queue, mut workers)) in states.write().with_owners() {
        let reports = workers.take_reports(Budget::new(&settings));
        let Some(grid) = grids.get(owner).filter(|_| !reports.is_empty()) else { continue };
        let classes = Classes { own, snapshot, grid, settings: &settings };
        for report in &reports {
            stats.searches += report.searches as u64;
            stats.expansions += report.expansions;
            stats.search_time += report.time;
        }
        take_in(reports, classes, overlays, &mut queue, &mut requests, &positions, &mut commands);
    }
}

/// Deals with the reports of one grid's workers.
fn take_in(
    reports: Vec<Report>,
    classes: Classes,
    overlays: &Overlays,
    queue: &mut SearchQueue,
    requests: &mut Query<(&mut ActiveRequest, Option<&Path>)>,
    positions: &Positions,
    commands: &mut Commands,
) {
    let snapshot = classes.snapshot;
    let grid = snapshot.grid();
    // The jobs of a batch share a snapshot, so one comparison serves them all.
    let mut compared_with = grid.clone();
    let mut changes = Changes::default();
    let mut paths = Vec::new();
    for report in reports {
        classes.keep(report.class_grids);

        for (job, outcome) in report.outcomes {
            let Ok((mut request, old)) = requests.get_mut(job.entity) else { continue };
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
                JobOutcome::Shortcut { exists: true } => {
                    request.cause = RepathCause::Shortcut;
                    request.route_change = request.route_change.max(RouteChange::MapOrGoal);
                    SearchEnd::Shortcut { repath: Repath::Required }
                }
                JobOutcome::Shortcut { exists: false } => SearchEnd::Shortcut {
                    repath: check_for_later_shortcut(old, &job, grid, &changes),
                },
                // The agent then waits for the others.
                outcome if job.detour.count() > 0 && !leads_round(&outcome, old) => {
                    request.detour.give_up();
                    if request.detour.has_blockers() {
                        request.route_change = request.route_change.max(RouteChange::DeadEnd);
                    }
                    SearchEnd::NoDetour
                }
                JobOutcome::Failed(_) if job.is_to_via => {
                    request.march.iter_mut().for_each(|march| march.via = None);
                    SearchEnd::NoDetour
                }
                JobOutcome::Found(mut path) => {
                    if request.detour.accept(&path, old) {
                        let repath = accept(&mut path, &job, &mut request, grid, &changes);
                        path.place_in_world(grid, &positions.transforms);
                        paths.push((job.entity, path));
                        SearchEnd::Found { repath }
                    } else {
                        SearchEnd::NoDetour
                    }
                }
                JobOutcome::Failed(error) => {
                    failure = Some(positions.explain(error, grid, &job.inputs.resolved));
                    SearchEnd::Failed { is_outdated: is_outdated(&job, &changes, grid, positions) }
                }
            };
            let has_failed = request.state.end_search(end);
            if has_failed && let Some(error) = failure {
                if job.inputs.request.follows && !error.is_final() {
                    request.retry_tick = snapshot.tick() + RETRY_TICKS;
                    commands.entity(job.entity).try_remove::<Path>();
                }
                request.end(job.entity, Err(failure_of(&job, error, overlays)), commands);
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

fn failure_of(job: &Job, error: PathError, overlays: &Overlays) -> Failure {
    let grid = &job.snapshot;
    let blocker = match error {
        PathError::StartBlocked { cell }
        | PathError::GoalBlocked { cell }
        | PathError::RouteBlocked { cell } => overlays.blocker(grid.layout.coord(cell)),
        _ => None,
    };
    let off_map =
        (error == PathError::OutsideMap).then(|| match grid.coord_at(job.feet, job.floor) {
            Some(_) => PathEnd::Goal,
            None => PathEnd::Start,
        });
    Failure { error, blocker, off_map }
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
    request.path_tick = path.tick;
    request.is_path_unchecked = true;
    let was_superseded =
        std::mem::replace(&mut request.was_path_superseded, request.state.is_superseded());
    path.fresh = Some(std::mem::take(&mut request.route_change));
    path.cause = request.cause;
    let repath = check_after_edits(path, &job.inputs, grid, changes, Repath::NotNeeded);
    if repath == Repath::Required {
        request.cause = RepathCause::MapChanged;
    }
    if repath == Repath::Required || request.state.is_superseded() {
        request.route_change = RouteChange::MapOrGoal;
    }
    if request.state.is_superseded()
        && let Some(inputs) = request.inputs()
    {
        adapt_to_inputs(path, &job.inputs, inputs, grid);
        // One change is waited out. Only a body that keeps growing has to make do with such paths.
        if !was_superseded && inputs.has_outgrown(&job.inputs, grid) {
            path.halt();
        }
        if !path.is_for_current_request {
            request.route_change = RouteChange::NewGoal;
        }
        if job.passed != request.passed {
            path.shared_checkpoints = 0;
            path.mark_stale();
        }
    }
    if request.detour.is_undecided() { Repath::Required } else { repath }
}

/// Whether a search that was to avoid other agents has come as near to the goal as the `old` path does.
fn leads_round(outcome: &JobOutcome, old: Option<&Path>) -> bool {
    let JobOutcome::Found(path) = outcome else { return false };
    !path.is_partial() || old.is_some_and(|old| old.route.last().coord == path.route.last().coord)
}

/// What a path needs when a search has found no shortcut, but on a map that has been edited since.
fn check_for_later_shortcut(
    path: Option<&Path>,
    job: &Job,
    grid: &Grid,
    changes: &Changes,
) -> Repath {
    let (Some(path), Ok(rule)) = (path, job.inputs.rule(grid)) else { return Repath::Required };
    let seen = job.inputs.relevant(changes, &rule);
    if seen.opens() {
        check_after_opening(path, &job.inputs, &rule, &seen)
    } else {
        Repath::NotNeeded
    }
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
