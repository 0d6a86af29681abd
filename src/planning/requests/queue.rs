//! The agents that are waiting for a search: by priority, and then first come, first served.

use bevy::prelude::*;

use super::active_request::ActiveRequest;
use super::queue_entry::{QueueEntry, QueueKind};
use super::state::Repath;
use crate::planning::tasks::priority_queue::{PriorityQueue, QueueKey, Urgency};

/// An entry may be out of date. It counts only if its request still holds the same [`QueueEntry`].
#[derive(Component, Default)]
pub(crate) struct SearchQueue {
    paths: PriorityQueue<Entity>,
    shortcuts: PriorityQueue<Entity>,
    long: PriorityQueue<Entity>,
    next_sequence: u64,
}

impl SearchQueue {
    /// Queues a request that is ready for a search, or moves its entry if its priority or need has changed.
    pub(super) fn push(&mut self, entity: Entity, request: &mut ActiveRequest) {
        let sequence = request.queued.map_or(self.next_sequence, |entry| entry.key.sequence);
        self.put_back(entity, request, sequence);
    }

    /// As [`Self::push`], for a request whose turn had come but whose search was not run.
    pub(super) fn put_back(&mut self, entity: Entity, request: &mut ActiveRequest, sequence: u64) {
        let Some(entry) = request.entry(sequence) else { return };
        if request.queued == Some(entry) {
            return;
        }
        if let Some(old) = request.queued.replace(entry) {
            self.entries(old.kind).remove(old.key);
        }
        self.entries(entry.kind).push(entry.key, entity);
        self.next_sequence = self.next_sequence.max(sequence + 1);
    }

    /// Takes the entry for the given turn of a batch. The caller must clear it from its request.
    pub(super) fn pop(&mut self, kind: QueueKind, turn: usize) -> Option<(Entity, QueueEntry)> {
        let entries = self.entries(kind);
        let key = entries.next(turn as u64)?;
        Some((entries.remove(key)?, QueueEntry { kind, key }))
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.new_count() + self.long_count() > 0
    }

    /// The number of entries whose searches have not been tried.
    pub(super) fn new_count(&self) -> usize {
        self.paths.len() + self.shortcuts.len()
    }

    pub(super) fn long_count(&self) -> usize {
        self.long.len()
    }

    pub(crate) fn clear(&mut self) {
        *self = Self { next_sequence: self.next_sequence, ..default() };
    }

    fn entries(&mut self, kind: QueueKind) -> &mut PriorityQueue<Entity> {
        match kind {
            QueueKind::Paths => &mut self.paths,
            QueueKind::Shortcuts => &mut self.shortcuts,
            QueueKind::Long => &mut self.long,
        }
    }
}

impl ActiveRequest {
    /// The entry that the request should have. `None` if no search can start now.
    #[inline(always)]
    fn entry(&self, sequence: u64) -> Option<QueueEntry> {
        let repath = self.state.ready();
        let kind = match repath {
            Repath::NotNeeded => return None,
            _ if self.state.is_long() => QueueKind::Long,
            Repath::IfCheaper => QueueKind::Shortcuts,
            Repath::Required => QueueKind::Paths,
        };
        let urgency = Urgency { is_required: repath == Repath::Required, priority: self.priority };
        Some(QueueEntry { kind, key: QueueKey { urgency, sequence } })
    }

    /// Whether [`SearchQueue::push`] would change anything.
    #[inline(always)]
    pub(super) fn needs_queueing(&self) -> bool {
        self.is_pending()
            && match self.queued {
                Some(old) => self.entry(old.key.sequence).is_some_and(|new| new != old),
                None => self.state.ready() != Repath::NotNeeded,
            }
    }
}
