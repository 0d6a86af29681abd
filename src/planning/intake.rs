//! Notices new requests and map edits, and queues the agents that need a search.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::order::{Need, Order, Terms};
use super::path::Path;
use super::planner::Planner;
use super::request::PathRequest;
use super::review::review;
use super::stats::NavStats;
use crate::grid::body::NavBody;
use crate::grid::rule::StepRule;
use crate::map::NavGrid;

/// A component that moves an agent, and so decides whether its path is smoothed.
pub(crate) trait Gait: Component {
    fn smooths(&self) -> bool;
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Requester {
    entity: Entity,
    request: Ref<'static, PathRequest>,
    order: &'static mut Order,
    body: Option<&'static NavBody>,
    path: Option<&'static mut Path>,
}

pub(crate) fn take_orders<G: Gait>(
    mut agents: Query<(Requester, Option<&G>)>,
    grid: Res<NavGrid>,
    mut planner: ResMut<Planner>,
    mut stats: ResMut<NavStats>,
    mut commands: Commands,
) {
    let planner = &mut *planner;
    let changes = planner.watch.catch_up(&grid, grid.is_changed());
    if changes.is_new_map || grid.is_empty() {
        planner.queues.clear();
    }
    stats.queued = 0;
    for (mut agent, gait) in &mut agents {
        let order = agent.order.bypass_change_detection();
        let mut path = agent.path.as_mut().map(Mut::bypass_change_detection);
        if changes.is_new_map || (order.terms.is_none() && path.is_some()) {
            *order = Order::default();
            if path.take().is_some() {
                commands.entity(agent.entity).try_remove::<Path>();
            }
        }
        let (body, smooth) =
            (agent.body.copied().unwrap_or_default(), gait.is_some_and(G::smooths));
        let is_same = |terms: &Terms| {
            terms.body == body
                && terms.smooth == smooth
                && (!agent.request.is_changed() || terms.request == *agent.request)
        };
        if !order.terms.as_ref().is_some_and(is_same) {
            if let Some(path) = &mut path {
                path.is_stale = true;
                // The legs were checked for another body.
                if order.terms.as_ref().is_none_or(|terms| terms.body != body) {
                    path.halt();
                }
            }
            order.replace_terms(Terms {
                request: PathRequest::clone(&agent.request),
                body,
                smooth,
            });
        }
        if !changes.is_empty()
            && let (Some(path), Some(terms)) = (path, &order.terms)
        {
            order.want(
                StepRule::new(&grid, &body)
                    .map_or(Need::Path, |rule| review(path, terms, &rule, &changes)),
            );
        }
        planner.queues.join(agent.entity, order);
        stats.queued += usize::from(order.need != Need::Nothing || order.flight.is_some());
    }
}

/// A disabled agent hears of no edits, so it starts over when it returns.
pub(crate) fn suspend_order(
    disabled: On<Add, Disabled>,
    mut orders: Query<&mut Order, Allow<Disabled>>,
) {
    if let Ok(mut order) = orders.get_mut(disabled.entity) {
        *order = Order::default();
    }
}

pub(crate) fn withdraw_order(removed: On<Remove, PathRequest>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut agent: EntityWorldMut| {
        // Another observer may have inserted the next request already.
        if agent.contains::<PathRequest>() {
            agent.insert(Order::default()).remove::<Path>();
        } else {
            agent.remove::<(Order, Path)>();
        }
    });
}
