//! Notices new requests and map edits, and queues the agents that need a search.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::active_request::{ActiveRequest, Repath};
use super::inputs::PlanInputs;
use super::queue::Planner;
use super::repath::review;
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::coordinates::floor::NavFloor;
use crate::planning::fields::ActiveField;
use crate::planning::path::Path;
use crate::planning::positions::{GoalMovement, Positions};
use crate::planning::stats::NavStats;
use crate::request::path_request::{Goal, PathRequest, RequestProgress};

/// A goal that moves is planned for again once it has gone this share of the way that is left.
const CHASE_SLACK: f32 = 1.0 / 8.0;
/// Or this many cells, when little of the way is left.
const CHASE_PRECISION: f32 = 0.1;

/// A component that moves an agent, and so decides whether its path is smoothed.
pub(crate) trait Gait: Component {
    fn smooths(&self) -> bool;
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Requester {
    entity: Entity,
    request: &'static mut PathRequest,
    body: Option<&'static NavBody>,
    profile: Option<&'static NavProfile>,
    floor: Option<&'static NavFloor>,
}

type Agent<G> =
    (Requester, &'static mut ActiveRequest, Option<&'static mut Path>, Option<&'static G>);

pub(crate) fn take_orders<G: Gait>(
    mut agents: Query<Agent<G>>,
    fields: Query<&ActiveField>,
    positions: Positions,
    mut planner: ResMut<Planner>,
    mut stats: ResMut<NavStats>,
    mut commands: Commands,
) {
    let Planner { watch, changes, queues, tick, .. } = &mut *planner;
    let (grid, has_changes) = (&*watch.snapshot, !changes.is_empty());
    stats.queued = 0;
    for (mut agent, mut order, mut path, gait) in &mut agents {
        let (order, smooth) = (order.bypass_change_detection(), gait.is_some_and(G::smooths));
        if !has_changes && agent.is_content(order, smooth) {
            continue;
        }
        let mut path = path.as_mut().map(Mut::bypass_change_detection);
        if changes.is_new_map || (order.terms.is_none() && path.is_some()) {
            *order = ActiveRequest::default();
            if path.take().is_some() {
                commands.entity(agent.entity).try_remove::<Path>();
            }
        }
        // Most requests need not be read, which saves a cache miss for each agent.
        let is_fixed = !agent.request.is_changed()
            && order.terms.as_ref().is_some_and(|terms| !terms.has_moving_goal);
        let field = match (!is_fixed).then(|| &agent.request.goal) {
            Some(&Goal::Field(holder)) => fields.get(holder).ok(),
            _ => None,
        };
        let field =
            field.filter(|field| field.terms.as_ref().is_some_and(|terms| !terms.request.is_range));
        agent.take_terms(order, path.as_deref_mut(), field, smooth);
        if let (Some(path), Some(terms)) = (path, &order.terms) {
            let mut need = if has_changes {
                review(path, terms, grid, changes, order.need)
            } else {
                Repath::Nothing
            };
            if terms.has_moving_goal && path.serves_request {
                let movement = match field.and_then(|field| field.answer.as_ref()) {
                    Some(answer) if Arc::ptr_eq(&answer.job.goals, &path.goals) => {
                        GoalMovement::default()
                    }
                    Some(answer) => {
                        GoalMovement::between(grid, &path.goals, answer.job.goals.iter().copied())
                    }
                    None => GoalMovement::between(
                        grid,
                        &path.goals,
                        positions.each_goal(grid, &terms.resolved, terms.floor),
                    ),
                };
                need = need.max(chase(path, terms, &movement));
            }
            order.want(need);
        }
        let wants_search = order.need != Repath::Nothing && order.flight.is_none();
        let since = order.held_since.filter(|_| wants_search).unwrap_or(*tick);
        order.held_since =
            field.filter(|field| !wants_search || !field.is_current_as_of(since)).map(|_| since);
        queues.join(agent.entity, order);
        stats.queued += usize::from(order.is_pending());
    }
}

impl RequesterItem<'_, '_> {
    /// Whether it has the path that it wants, on terms that still hold.
    #[inline(always)]
    fn is_content(&self, order: &ActiveRequest, smooth: bool) -> bool {
        let holds = |terms: &PlanInputs| {
            !terms.has_moving_goal && terms.suits(self.body, self.profile, smooth)
        };
        !order.is_pending() && !self.request.is_changed() && order.terms.as_ref().is_some_and(holds)
    }

    /// Notices a new request, body, profile or field.
    #[inline]
    fn take_terms(
        &mut self,
        order: &mut ActiveRequest,
        path: Option<&mut Path>,
        field: Option<&ActiveField>,
        smooth: bool,
    ) {
        let field = field.and_then(|field| field.terms.as_ref());
        let same_request = (order.terms.as_ref())
            .filter(|terms| !self.request.is_changed() || *terms.request == *self.request);
        let is_same = |terms: &PlanInputs| {
            terms.suits(self.body, self.profile, smooth)
                && terms.field.as_ref().map(Arc::as_ptr) == field.map(Arc::as_ptr)
        };
        if let Some(terms) = same_request.filter(|terms| is_same(terms)) {
            if self.request.is_changed() {
                self.request.bypass_change_detection().progress =
                    RequestProgress { passed: order.passed as u32, asked_on: Some(terms.floor) };
            }
            return;
        }
        let asked_on = &mut self.request.bypass_change_detection().progress.asked_on;
        let floor = same_request
            .map(|terms| terms.floor)
            .or(*asked_on)
            .or(self.floor.map(|floor| floor.0))
            .unwrap_or(0);
        *asked_on = Some(floor);
        let body = self.body.copied().unwrap_or_default();
        let profile = self.profile.filter(|profile| !profile.is_default());
        let terms = PlanInputs::new(&self.request, field, (body, profile), smooth, floor);
        if let Some(path) = path {
            path.is_stale = true;
            path.serves_request &= same_request.is_some();
            if order.terms.as_ref().is_none_or(|old| !old.has_same_walls(&terms)) {
                path.halt();
            }
        }
        order.replace_terms(terms);
    }
}

/// Decides whether goals that have moved call for a new path yet.
fn chase(path: &mut Path, terms: &PlanInputs, movement: &GoalMovement) -> Repath {
    let is_exact = !terms.has_reach;
    path.goal_has_moved = movement.has_left_cell && (!is_exact || movement.distance > 0.5);
    let matters = movement.has_left_cell || (is_exact && movement.distance > CHASE_PRECISION);
    let steps_left = || path.route.last().step - path.step();
    if matters && movement.distance > steps_left() as f32 * CHASE_SLACK {
        Repath::Path
    } else {
        Repath::Nothing
    }
}

/// A disabled agent hears of no edits, so it starts over when it returns.
pub(crate) fn suspend_order(
    disabled: On<Add, Disabled>,
    mut orders: Query<&mut ActiveRequest, Allow<Disabled>>,
) {
    if let Ok(mut order) = orders.get_mut(disabled.entity) {
        *order = ActiveRequest::default();
    }
}

pub(crate) fn withdraw_order(removed: On<Remove, PathRequest>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut agent: EntityWorldMut| {
        // Another observer may have inserted the next request already.
        if agent.contains::<PathRequest>() {
            agent.insert(ActiveRequest::default()).remove::<Path>();
        } else {
            agent.remove::<(ActiveRequest, Path)>();
        }
    });
}
