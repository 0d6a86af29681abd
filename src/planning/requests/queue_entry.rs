//! What a request knows of its place in the queue.

use crate::planning::tasks::priority_queue::QueueKey;

/// Shortcuts and long searches have queues of their own, so that they never hold up a short search
/// for an agent without a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum QueueKind {
    Paths,
    Shortcuts,
    Long,
}

/// Where a request is queued.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct QueueEntry {
    pub(super) kind: QueueKind,
    pub(super) key: QueueKey,
}
