//! Keeps the `DistanceField` of each `FieldRequest` current, as the map is edited and its goals move.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::classes::Classes;
use super::events::{FieldFailed, announce};
use super::inputs::FieldInputs;
use super::positions::{GoalMovement, Positions};
use super::tasks::background::Background;
use super::tasks::budget::Budget;
use super::tasks::class_builders::JobClass;
use super::tasks::field_job::{FieldAnswer, FieldJob, field_urgency};
use super::tasks::priority_queue::QueueKey;
use super::tasks::scheduler::Scheduler;
use crate::compat::OnRemove;
use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::changes::Changes;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::grids::Grids;
use crate::map::snapshot::Snapshot;
use crate::planning::classes::DeterministicClasses;
use crate::request::field_request::FieldRequest;
use crate::search::field::distance_field::DistanceField;
use crate::settings::NavSettings;
use crate::spawn_order::{SpawnOrder, SpawnSorter};

/// The one worker that computes all of a grid's fields.
#[derive(Component, Default)]
pub(crate) struct FieldTask {
    worker: Background<Scheduler<FieldJob>>,
    /// How many jobs have been made.
    job_count: u64,
}

impl FieldTask {
    pub(super) fn has_work(&self) -> bool {
        self.worker.is_sent_or(Scheduler::has_work)
    }

    /// Sends the worker off, if it is idle and has something to do.
    pub(super) fn start(&mut self, budget: Budget) {
        if self.has_work() {
            self.worker.send(budget, move |worker| {
                let _span = info_span!("flood_fields").entered();
                worker.run(budget, |_| false);
            });
        }
    }
}

/// The plugin's record of one [`FieldRequest`], with which it comes and goes.
#[derive(Component, Debug, Default)]
pub(crate) struct ActiveField {
    pub(super) inputs: Option<Arc<FieldInputs>>,
    /// The latest answer, which may be for older inputs.
    pub(super) answer: Option<Arc<FieldAnswer>>,
    /// The owner of the grid that it is for.
    pub(super) grid: Option<Entity>,
    /// Something has changed since the last job started.
    is_dirty: bool,
    /// The tick in which the running job started, which identifies it.
    running_job: Option<u64>,
    /// The last tick in which the request was seen.
    tick: u64,
}

impl ActiveField {
    /// Whether the answer includes every edit up to a tick.
    pub(super) fn is_current_as_of(&self, tick: u64) -> bool {
        let is_up_to_date = !self.is_dirty && self.running_job.is_none();
        self.answer.as_ref().is_some_and(|answer| is_up_to_date || answer.job.tick >= tick)
    }

    /// Only a movement range can ignore far edits. A flow field may have a blocked goal anywhere.
    fn is_affected_by(&self, changes: &Changes, grid: &Grid) -> bool {
        let field = self.answer.as_ref().and_then(|answer| answer.field.as_ref().ok());
        let is_out_of_range = |field: &DistanceField| {
            let are_edits_local =
                grid.portals.is_empty() && !changes.portal_removed && changes.moved.is_none();
            are_edits_local
                && field.0.is_range
                && self.running_job.is_none()
                && !changes.edited_cells().any(|(page, _)| field.0.is_near(page))
        };
        let changes_nothing = |inputs: &Arc<FieldInputs>| {
            inputs.rule(grid).is_ok_and(|rule| changes.seen_by(rule.class()).is_empty())
        };
        !changes.is_empty()
            && !field.is_some_and(is_out_of_range)
            && !self.inputs.as_ref().is_some_and(changes_nothing)
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct FieldHolder {
    entity: Entity,
    request: &'static mut FieldRequest,
    assigned: Option<&'static AssignedGrid>,
    active: &'static mut ActiveField,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
    has_field: Has<DistanceField>,
}

pub(crate) fn refresh_fields(
    mut holders: Query<(&SpawnOrder, FieldHolder)>,
    mut sorter: Local<SpawnSorter>,
    positions: Positions,
    grids: Grids,
    mut states: GridStates<(
        &'static Snapshot,
        &'static DeterministicClasses,
        &'static mut FieldTask,
    )>,
    settings: Res<NavSettings>,
    mut commands: Commands,
) {
    let mut states = states.write().map(|_, state| (state, Vec::new()));
    let mut items: Vec<_> =
        holders.iter_mut().map(|(order, holder)| (order, Some(holder))).collect();
    for &index in sorter.indices(&items) {
        if let Some(holder) = items[index as usize].1.take()
            && let Some((_, holders)) = states.get_mut(holder.assigned)
        {
            holders.push(holder);
        }
    }
    for (owner, ((snapshot, own, mut task), mut holders)) in states.with_owners() {
        if holders.is_empty() && !task.has_work() && snapshot.changes().is_empty() {
            continue;
        }
        let Some(grid) = grids.get(owner) else { continue };
        refresh_on_grid(
            &mut holders,
            &mut task,
            Classes { own, snapshot, grid, settings: &settings },
            &positions,
            &mut commands,
        );
    }
}

fn refresh_on_grid(
    holders: &mut [FieldHolderItem],
    FieldTask { worker, job_count }: &mut FieldTask,
    classes: Classes,
    positions: &Positions,
    commands: &mut Commands,
) {
    let snapshot = classes.snapshot;
    let grid = snapshot.grid();
    let changes = snapshot.changes();
    let mut worker = worker.poll(Budget::new(classes.settings));
    if let Some(worker) = &mut worker {
        classes.keep(worker.take_class_grids());
    }
    let finished = worker.iter_mut().flat_map(|worker| worker.finished.drain(..));
    let mut answers: Vec<_> = finished
        .map(|(job, field)| {
            // An answer outlives the class's grid.
            FieldAnswer { job: FieldJob { class: JobClass::Unavailable, ..job }, field }
        })
        .collect();
    for holder in &mut *holders {
        let entity = holder.entity;
        // A request that was disabled has missed edits.
        if changes.is_new_map
            || holder.active.tick + 1 != snapshot.tick()
            || holder.active.grid != grid.owner
        {
            *holder.active = ActiveField { grid: grid.owner, ..default() };
        }
        holder.active.tick = snapshot.tick();
        let inputs = holder.update_inputs(grid, positions);
        let active = &mut *holder.active;
        active.is_dirty |= active.is_affected_by(changes, grid);
        if holder.has_field && (grid.is_empty() || changes.is_new_map) {
            commands.entity(entity).try_remove::<DistanceField>();
        }
        let is_awaited = |answer: &FieldAnswer| {
            answer.job.entity == entity && active.running_job == Some(answer.job.tick)
        };
        if let Some(index) = answers.iter().position(is_awaited) {
            let mut answer = answers.swap_remove(index);
            answer.field = answer
                .field
                .map_err(|error| positions.explain(error, grid, &answer.job.inputs.request.terms));
            deliver(answer, active, commands);
        }
        if active.running_job.is_some() {
            continue;
        }
        let goals = || positions.goals(grid, &inputs.request.terms, inputs.floor);
        if let Some(answer) = &active.answer {
            active.is_dirty |=
                GoalMovement::between(grid, &answer.job.goals, goals()).has_left_cell;
        }
        if active.is_dirty
            && !grid.is_empty()
            && let Some(worker) = &mut worker
        {
            let goals = goals().collect();
            let tick = snapshot.tick();
            let key = QueueKey { urgency: field_urgency(&inputs, grid), sequence: *job_count };
            *job_count += 1;
            let class = classes.for_job(inputs.rule(grid));
            worker.new_jobs.push(FieldJob {
                class,
                entity,
                inputs,
                goals,
                snapshot: grid.clone(),
                tick,
                key,
            });
            active.is_dirty = false;
            active.running_job = Some(tick);
        }
    }
    let Some(worker) = worker else { return };
    let running = EntityHashMap::from_iter(
        holders.iter().filter_map(|holder| Some((holder.entity, holder.active.running_job?))),
    );
    worker.retain(|job| running.get(&job.entity) == Some(&job.tick));
    worker.shrink_to(grid);
}

impl FieldHolderItem<'_, '_> {
    /// Notices a new request, body, profile or floor, and returns the inputs that hold now.
    fn update_inputs(&mut self, grid: &Grid, positions: &Positions) -> Arc<FieldInputs> {
        // An equal request keeps its goals where they were fixed.
        if let Some(old) = &self.active.inputs
            && self.request.is_changed()
            && old.request == *self.request
        {
            self.request.bypass_change_detection().terms.progress =
                old.request.terms.progress.clone();
        }

        let body = self.body.copied().unwrap_or_default();
        let floor = self.floor.map_or(0, |floor| floor.0);
        let profile = self.profile.filter(|profile| !profile.is_default());
        if let Some(old) = &self.active.inputs
            && (old.body, old.floor, old.profile.as_ref()) == (body, floor, profile)
            && (!self.request.is_changed() || old.request == *self.request)
        {
            return old.clone();
        }
        positions.pin(grid, &mut self.request.bypass_change_detection().terms);
        let request = FieldRequest::clone(&self.request);
        let inputs = Arc::new(FieldInputs { request, body, profile: profile.cloned(), floor });
        self.active.inputs = Some(inputs.clone());
        self.active.is_dirty = true;
        inputs
    }
}

/// An answer for older inputs is still delivered, so that a request that changes every tick gets fields.
fn deliver(answer: FieldAnswer, active: &mut ActiveField, commands: &mut Commands) {
    let entity = answer.job.entity;
    let field = answer.field.clone();
    let grid = active.grid;
    let old = active.answer.replace(Arc::new(answer));
    let old_error = old.and_then(|old| old.field.clone().err());
    active.running_job = None;
    commands.queue(move |world: &mut World| {
        let Ok(mut holder) = world.get_entity_mut(entity) else { return };
        if !holder.contains::<FieldRequest>() {
            return;
        }
        match field {
            Ok(field) => _ = holder.insert(field),
            Err(error) if old_error.as_ref() != Some(&error) => {
                holder.remove::<DistanceField>();
                announce(world, FieldFailed { entity, grid, error });
            }
            Err(_) => {}
        }
    });
}

/// Removes the field when the game removes its request.
pub(crate) fn withdraw_field(removed: OnRemove<FieldRequest>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut holder: EntityWorldMut| {
        holder.remove::<(ActiveField, DistanceField)>();
        // An observer may have despawned the entity, or inserted the next request already.
        if !holder.is_despawned() && holder.contains::<FieldRequest>() {
            holder.insert(ActiveField::default());
        }
    });
}
