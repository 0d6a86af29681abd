//! The plugin's side of one request: what it needs, and how it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::prelude::*;

use super::events::{Arrived, PathFailed};
use super::path::Path;
use super::request::PathRequest;
use crate::grid::body::NavBody;
use crate::search::error::PathError;

/// All that decides an agent's path, apart from where it stands.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Terms {
    pub(crate) request: PathRequest,
    pub(crate) body: NavBody,
    pub(crate) smooth: bool,
}

/// The search that an order is waiting for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    #[default]
    Nothing,
    /// The path is sound, but an edit may have opened a cheaper one.
    Shortcut,
    /// There is no path, or it no longer serves.
    Path,
}

/// Ties a job to the order that sent it, and tells the job when it is no longer wanted.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ticket(Arc<AtomicBool>);

impl Ticket {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn matches(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A job that is out with a worker. Dropping this cancels it.
#[derive(Debug)]
pub(crate) struct Flight {
    pub(crate) ticket: Ticket,
    pub(crate) need: Need,
    /// The terms have changed since it left.
    pub(crate) is_superseded: bool,
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.ticket.0.store(true, Ordering::Relaxed);
    }
}

/// Comes and goes with a [`PathRequest`].
#[derive(Component, Debug, Default)]
pub(crate) struct Order {
    /// `None` until the request has been seen.
    pub(crate) terms: Option<Terms>,
    pub(crate) need: Need,
    /// Whether it stands in the queue for paths, and in that for shortcuts.
    pub(crate) is_queued: [bool; 2],
    pub(crate) flight: Option<Flight>,
    /// The last search was cancelled for new terms, so the next is left to finish.
    pub(crate) is_starved: bool,
    pub(crate) has_retried: bool,
}

impl Order {
    pub(crate) fn want(&mut self, need: Need) {
        self.need = self.need.max(need);
        if need == Need::Path {
            self.flight.take_if(|flight| flight.need == Need::Shortcut);
        }
    }

    pub(crate) fn replace_terms(&mut self, terms: Terms) {
        self.flight.take_if(|_| self.terms.as_ref().is_none_or(|old| old.body != terms.body));
        self.terms = Some(terms);
        self.has_retried = false;
        self.want(Need::Path);
        // Cancelling every time would leave an agent whose goal moves every frame with no path at all.
        match &mut self.flight {
            Some(flight) if self.is_starved => flight.is_superseded = true,
            Some(_) => (self.flight, self.is_starved) = (None, true),
            None => {}
        }
    }
}

/// Ends a request and announces how, unless the game has replaced it by the time this runs.
pub(crate) fn finish(
    entity: Entity,
    request: PathRequest,
    outcome: Result<(), PathError>,
) -> impl Command {
    move |world: &mut World| {
        if world.get::<PathRequest>(entity) != Some(&request) {
            return;
        }
        world.entity_mut(entity).remove::<(PathRequest, Order, Path)>();
        match outcome {
            Ok(()) => {
                let event = Arrived { entity, request };
                world.write_message(event.clone());
                world.trigger(event);
            }
            Err(error) => {
                let event = PathFailed { entity, request, error };
                world.write_message(event.clone());
                world.trigger(event);
            }
        }
    }
}
