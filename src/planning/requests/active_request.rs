//! The plugin's side of one request: what it needs, and how it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::prelude::*;

use super::inputs::PlanInputs;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::planning::events::{Arrived, CheckpointReached, PathFailed, announce};
use crate::planning::path::Path;
use crate::request::error::PathError;
use crate::request::path_request::{Goal, PathRequest};

/// The most cells that a path goes round on account of other agents. The oldest are forgotten.
const MAX_DETOUR: usize = 256;

/// The search that an order is waiting for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repath {
    #[default]
    Nothing,
    /// The path is sound, but an edit may have opened a cheaper one.
    Shortcut,
    /// There is no path, or it no longer serves.
    Path,
}

/// Where an agent has arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    AtEnd,
    /// Others have the end of its path.
    Beside,
}

/// Ties a job to the order that sent it, and tells the job when it is no longer wanted.
#[derive(Debug, Clone, Default)]
pub(crate) struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A job that is out with a worker. Dropping this cancels it.
#[derive(Debug)]
pub(crate) struct InFlightJob {
    pub(crate) ticket: CancelToken,
    pub(crate) need: Repath,
    /// The terms have changed since it left.
    pub(crate) is_superseded: bool,
}

impl Drop for InFlightJob {
    fn drop(&mut self) {
        self.ticket.0.store(true, Ordering::Relaxed);
    }
}

/// Comes and goes with a [`PathRequest`].
#[derive(Component, Debug, Default)]
pub(crate) struct ActiveRequest {
    /// `None` until the request has been seen.
    pub(crate) terms: Option<PlanInputs>,
    pub(crate) need: Repath,
    /// Whether it stands in the queue for paths, and in that for shortcuts.
    pub(crate) is_queued: [bool; 2],
    pub(crate) flight: Option<InFlightJob>,
    /// The last search was cancelled for new terms, so the next is left to finish.
    pub(crate) is_starved: bool,
    pub(crate) has_retried: bool,
    /// The points or cells of the request that the agent has passed.
    pub(crate) passed: usize,
    /// The tick since which it has needed a search, while it waits for its field to catch up with that.
    pub(crate) held_since: Option<u64>,
    /// Cells where other agents are in the way, which its paths go round.
    pub(crate) detour: Vec<LatticeCoord>,
}

impl ActiveRequest {
    /// Whether it needs a search that can set out now.
    pub(crate) fn is_ready(&self) -> bool {
        self.need != Repath::Nothing && self.flight.is_none() && self.held_since.is_none()
    }

    /// Whether a search is wanted or out.
    pub(crate) fn is_pending(&self) -> bool {
        self.need != Repath::Nothing || self.flight.is_some()
    }

    pub(crate) fn chases(&self, entity: Entity) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.resolved.goals().contains(&entity.into()))
    }

    pub(crate) fn want(&mut self, need: Repath) {
        self.need = self.need.max(need);
        if need == Repath::Path {
            self.flight.take_if(|flight| flight.need == Repath::Shortcut);
        }
    }

    pub(crate) fn replace_terms(&mut self, terms: PlanInputs) {
        let old = self.terms.as_ref();
        self.flight.take_if(|_| {
            old.is_none_or(|old| !old.has_same_walls(&terms) || terms.request.has_checkpoints())
        });
        if old.is_none_or(|old| old.request != terms.request) {
            (self.passed, self.detour) = (terms.request.progress.passed as usize, Vec::new());
        }
        self.terms = Some(terms);
        self.has_retried = false;
        self.want(Repath::Path);
        // Cancelling every time would leave an agent whose goal moves every frame with no path at all.
        match &mut self.flight {
            Some(flight) if self.is_starved => flight.is_superseded = true,
            Some(_) => (self.flight, self.is_starved) = (None, true),
            None => {}
        }
    }

    /// Asks for a path round cells where other agents stand, and round those named before that are
    /// still taken. Returns whether any is new.
    pub(crate) fn go_round(
        &mut self,
        coords: impl Iterator<Item = LatticeCoord>,
        is_taken: impl Fn(LatticeCoord) -> bool,
    ) -> bool {
        self.detour.retain(|&coord| is_taken(coord));
        let known = self.detour.len();
        for coord in coords {
            if !self.detour.contains(&coord) {
                self.detour.push(coord);
            }
        }
        let has_news = self.detour.len() > known;
        self.want(if has_news { Repath::Path } else { Repath::Nothing });
        self.detour.drain(..self.detour.len().saturating_sub(MAX_DETOUR));
        has_news
    }

    /// Ends the request, as [`finish`] does.
    pub(crate) fn end(
        &self,
        entity: Entity,
        outcome: Result<Arrival, PathError>,
        commands: &mut Commands,
    ) {
        if let Some(terms) = &self.terms {
            commands.queue(finish(entity, terms.request.clone(), outcome));
        }
    }

    /// Counts and announces the checkpoints that the agent has gone by on its path.
    pub(crate) fn pass_checkpoints(
        &mut self,
        entity: Entity,
        path: &mut Path,
        commands: &mut Commands,
    ) {
        let passed = path.take_checkpoints();
        let Some(request) =
            self.terms.as_ref().map(|terms| terms.request.clone()).filter(|_| passed > 0)
        else {
            return;
        };
        for _ in 0..passed {
            let index = self.passed % request.goals().len().max(1);
            self.passed = index + 1;
            commands.queue(announce_checkpoint(entity, request.clone(), index));
        }
        // A search that is out would lead back to this point.
        if let Some(flight) = self.flight.take() {
            self.want(flight.need);
        }
        if path.is_endless && path.checkpoints_ahead() <= 1 {
            self.want(Repath::Path);
        }
    }
}

fn announce_checkpoint(entity: Entity, request: Arc<PathRequest>, index: usize) -> impl Command {
    move |world: &mut World| {
        if let Some(mut standing) =
            world.get_mut::<PathRequest>(entity).filter(|now| **now == *request)
        {
            standing.bypass_change_detection().progress.passed = index as u32 + 1;
            announce(world, CheckpointReached { entity, index });
        }
    }
}

/// Ends a request and announces how, unless the game has replaced it by the time this runs.
pub(crate) fn finish(
    entity: Entity,
    request: Arc<PathRequest>,
    outcome: Result<Arrival, PathError>,
) -> impl Command {
    move |world: &mut World| {
        if let (Goal::Through(points), Ok(_)) = (&request.goal, &outcome) {
            announce_checkpoint(entity, request.clone(), points.len() - 1).apply(world);
        }
        if world.get::<PathRequest>(entity) != Some(&request) {
            return;
        }
        let route = world.get::<Path>(entity).map(Path::route);
        let (is_partial, goal_index) =
            route.map_or((false, 0), |route| (route.is_partial, route.goal_index));
        world.entity_mut(entity).remove::<(PathRequest, ActiveRequest, Path)>();
        let mut request = Arc::unwrap_or_clone(request);
        request.progress = default();
        match outcome {
            Ok(arrival) => {
                let is_beside_others = arrival == Arrival::Beside;
                announce(
                    world,
                    Arrived { entity, request, is_partial, is_beside_others, goal_index },
                );
            }
            Err(error) => announce(world, PathFailed { entity, request, error }),
        }
    }
}
