//! Keeps the `DistanceField` of each `FieldRequest` current.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::events::{FieldFailed, announce};
use super::positions::{GoalMovement, Positions};
use super::requests::queue::Planner;
use super::tasks::background::{Background, Budget};
use super::tasks::field_worker::{FieldAnswer, FieldInputs, FieldJob, FieldWorker};
use crate::grid::Grid;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::changes::Changes;
use crate::grid::coordinates::floor::NavFloor;
use crate::request::field_request::FieldRequest;
use crate::search::field::distance_field::DistanceField;
use crate::settings::NavSettings;

/// Comes and goes with a [`FieldRequest`].
#[derive(Component, Debug, Default)]
pub(crate) struct ActiveField {
    pub(crate) terms: Option<Arc<FieldInputs>>,
    /// The latest, which may be on older terms.
    pub(crate) answer: Option<Arc<FieldAnswer>>,
    /// Something has changed since the last job set out.
    is_due: bool,
    /// The tick of the job that is out.
    job: Option<u64>,
}

impl ActiveField {
    /// Whether the answer takes in every edit up to a tick.
    pub(crate) fn is_current_as_of(&self, tick: u64) -> bool {
        let is_settled = !self.is_due && self.job.is_none();
        self.answer.as_ref().is_some_and(|answer| is_settled || answer.job.tick >= tick)
    }

    fn is_affected_by(&self, changes: &Changes, grid: &Grid) -> bool {
        let field = self.answer.as_ref().and_then(|answer| answer.field.as_ref().ok());
        let is_far = |field: &DistanceField| {
            let is_local =
                grid.portals.is_empty() && !changes.portal_removed && changes.moved.is_none();
            // A goal that was blocked, and has opened, can be anywhere.
            is_local
                && field.0.is_range
                && self.job.is_none()
                && !changes.pages.keys().any(|&page| field.0.is_near(page))
        };
        !changes.is_empty() && !field.is_some_and(is_far)
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct FieldHolder {
    entity: Entity,
    request: Ref<'static, FieldRequest>,
    order: &'static mut ActiveField,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
    has_field: Has<DistanceField>,
}

pub(crate) fn refresh_fields(
    mut holders: Query<FieldHolder>,
    positions: Positions,
    planner: Res<Planner>,
    settings: Res<NavSettings>,
    mut background: Local<Background<FieldWorker>>,
    mut commands: Commands,
) {
    let (grid, budget) = (planner.grid(), Budget::new(&settings));
    let mut worker = background.poll(budget);
    let mut answers =
        worker.as_mut().map(|worker| std::mem::take(&mut worker.answers)).unwrap_or_default();
    for mut holder in &mut holders {
        let terms = holder.take_terms(&planner);
        let (entity, order) = (holder.entity, &mut *holder.order);
        order.is_due |= order.is_affected_by(&planner.changes, grid);
        if holder.has_field && (grid.is_empty() || planner.changes.is_new_map) {
            commands.entity(entity).try_remove::<DistanceField>();
        }
        let job = order.job;
        for answer in answers
            .extract_if(.., |answer| (answer.job.entity, Some(answer.job.tick)) == (entity, job))
        {
            deliver(answer, order, &mut commands);
        }
        let goals = || positions.each_goal(grid, &terms.request.terms, terms.floor);
        if let Some(answer) = order.answer.as_ref().filter(|_| order.job.is_none()) {
            order.is_due |= GoalMovement::between(grid, &answer.job.goals, goals()).has_left_cell;
        }
        if let Some(worker) =
            worker.as_mut().filter(|_| order.is_due && order.job.is_none() && !grid.is_empty())
        {
            let (goals, snapshot, tick) = (goals().collect(), grid.clone(), planner.tick);
            worker.jobs.push_back(FieldJob { entity, terms, goals, snapshot, tick });
            (order.is_due, order.job) = (false, Some(tick));
        }
    }
    let Some(worker) = worker else { return };
    worker.retain(|job| {
        holders.get(job.entity).is_ok_and(|holder| holder.order.job == Some(job.tick))
    });
    if !worker.jobs.is_empty() {
        background.send(budget, move |worker| worker.run(budget));
    }
}

impl FieldHolderItem<'_, '_> {
    /// Notices new terms, and returns those that hold.
    fn take_terms(&mut self, planner: &Planner) -> Arc<FieldInputs> {
        if planner.changes.is_new_map {
            *self.order = ActiveField::default();
        }
        let (body, floor) =
            (self.body.copied().unwrap_or_default(), self.floor.map_or(0, |floor| floor.0));
        let profile = self.profile.filter(|profile| !profile.is_default());
        let is_same = |terms: &&Arc<FieldInputs>| {
            (terms.body, terms.floor, terms.profile.as_ref()) == (body, floor, profile)
                && (!self.request.is_changed() || terms.request == *self.request)
        };
        if let Some(terms) = self.order.terms.as_ref().filter(is_same) {
            return terms.clone();
        }
        let request = FieldRequest::clone(&self.request);
        self.order.is_due = true;
        self.order
            .terms
            .insert(Arc::new(FieldInputs { request, body, profile: profile.cloned(), floor }))
            .clone()
    }
}

/// An answer on older terms is still delivered, so that a request that changes every tick gets fields.
fn deliver(answer: FieldAnswer, order: &mut ActiveField, commands: &mut Commands) {
    let (entity, field) = (answer.job.entity, answer.field.clone());
    let old = order.answer.replace(Arc::new(answer));
    let old_error = old.and_then(|old| old.field.clone().err());
    order.job = None;
    commands.queue(move |world: &mut World| {
        let Some(mut holder) =
            world.get_entity_mut(entity).ok().filter(|holder| holder.contains::<FieldRequest>())
        else {
            return;
        };
        match field {
            Ok(field) => _ = holder.insert(field),
            Err(error) if old_error.as_ref() != Some(&error) => {
                holder.remove::<DistanceField>();
                announce(world, FieldFailed { entity, error });
            }
            Err(_) => {}
        }
    });
}

/// A disabled entity hears of no edits, so it starts over when it returns.
pub(crate) fn suspend_field(
    disabled: On<Add, Disabled>,
    mut orders: Query<&mut ActiveField, Allow<Disabled>>,
) {
    if let Ok(mut order) = orders.get_mut(disabled.entity) {
        *order = ActiveField::default();
    }
}

pub(crate) fn withdraw_field(removed: On<Remove, FieldRequest>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut holder: EntityWorldMut| {
        holder.remove::<(ActiveField, DistanceField)>();
        if holder.contains::<FieldRequest>() {
            holder.insert(ActiveField::default());
        }
    });
}
