//! The agents that are waiting for a search, first come, first served.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::state::Repath;

/// Shortcuts have a queue of their own, so that they never hold up an agent without a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum QueueKind {
    Paths,
    Shortcuts,
}

/// An entry may be out of date. The request's state decides what to do when its turn comes.
#[derive(Component, Default)]
pub(crate) struct SearchQueue {
    paths: VecDeque<Entity>,
    shortcuts: VecDeque<Entity>,
}

impl SearchQueue {
    /// Queues a request, if it is ready for a search and is not queued yet.
    pub(super) fn push_back(&mut self, entity: Entity, request: &mut ActiveRequest) {
        if let Some(kind) = mark_queued(request) {
            self.entries(kind).push_back(entity);
        }
    }

    /// As [`Self::push_back`], for a request whose turn had come but whose search was not run.
    pub(super) fn push_front(&mut self, entity: Entity, request: &mut ActiveRequest) {
        if let Some(kind) = mark_queued(request) {
            self.entries(kind).push_front(entity);
        }
    }

    /// The caller must [`mark_dequeued`] the entity's request, if it still has one.
    pub(super) fn pop(&mut self, kind: QueueKind) -> Option<Entity> {
        self.entries(kind).pop_front()
    }

    pub(super) fn len(&self) -> usize {
        self.paths.len() + self.shortcuts.len()
    }

    pub(super) fn clear(&mut self) {
        self.paths.clear();
        self.shortcuts.clear();
    }

    /// After dispatch: whether agents need paths for which this tick had no room.
    pub(crate) fn has_backlog(&self) -> bool {
        !self.paths.is_empty()
    }

    fn entries(&mut self, kind: QueueKind) -> &mut VecDeque<Entity> {
        match kind {
            QueueKind::Paths => &mut self.paths,
            QueueKind::Shortcuts => &mut self.shortcuts,
        }
    }
}

pub(super) fn mark_dequeued(request: &mut ActiveRequest, kind: QueueKind) {
    *is_queued(request, kind) = false;
}

/// Returns the queue that a request belongs in, unless it is there already.
fn mark_queued(request: &mut ActiveRequest) -> Option<QueueKind> {
    let kind = match request.state.ready() {
        Repath::NotNeeded => return None,
        Repath::IfCheaper => QueueKind::Shortcuts,
        Repath::Required => QueueKind::Paths,
    };
    let was_queued = std::mem::replace(is_queued(request, kind), true);
    (!was_queued).then_some(kind)
}

fn is_queued(request: &mut ActiveRequest, kind: QueueKind) -> &mut bool {
    match kind {
        QueueKind::Paths => &mut request.queued.for_path,
        QueueKind::Shortcuts => &mut request.queued.for_shortcut,
    }
}
