//! A priority queue that also knows its oldest item, so that low priorities can be given a share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One turn in this many goes to work that is not the most urgent, so that nothing starves.
pub(crate) const LOW_PRIORITY_SHARE: u64 = 8;

/// How urgent a job is. Greater comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Urgency {
    /// False for a search for a shortcut, which no agent is waiting for.
    pub(crate) is_required: bool,
    pub(crate) priority: i32,
}

/// A job's place in a queue, which it keeps until it has been run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct QueueKey {
    pub(crate) urgency: Urgency,
    /// Unique, and counts up in order of arrival.
    pub(crate) sequence: u64,
}

/// Items by urgency, and then in order of arrival.
pub(crate) struct PriorityQueue<T> {
    by_urgency: BTreeMap<(Reverse<Urgency>, u64), T>,
    by_sequence: BTreeMap<u64, Urgency>,
}

impl<T> Default for PriorityQueue<T> {
    fn default() -> Self {
        Self { by_urgency: BTreeMap::new(), by_sequence: BTreeMap::new() }
    }
}

impl<T> PriorityQueue<T> {
    pub(crate) fn len(&self) -> usize {
        self.by_urgency.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_urgency.is_empty()
    }

    pub(crate) fn push(&mut self, key: QueueKey, item: T) {
        self.by_urgency.insert((Reverse(key.urgency), key.sequence), item);
        self.by_sequence.insert(key.sequence, key.urgency);
    }

    pub(crate) fn remove(&mut self, key: QueueKey) -> Option<T> {
        let item = self.by_urgency.remove(&(Reverse(key.urgency), key.sequence))?;
        self.by_sequence.remove(&key.sequence);
        Some(item)
    }

    pub(crate) fn most_urgent(&self) -> Option<QueueKey> {
        let (&(Reverse(urgency), sequence), _) = self.by_urgency.first_key_value()?;
        Some(QueueKey { urgency, sequence })
    }

    /// The item whose turn it is, when `turn` items have been taken: the most urgent, but the oldest
    /// in the second turn and in every [`LOW_PRIORITY_SHARE`] turns after.
    pub(crate) fn next(&self, turn: u64) -> Option<QueueKey> {
        if turn % LOW_PRIORITY_SHARE != 1 {
            return self.most_urgent();
        }
        let (&sequence, &urgency) = self.by_sequence.first_key_value()?;
        Some(QueueKey { urgency, sequence })
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.by_urgency.retain(|(_, sequence), item| {
            let is_kept = keep(item);
            if !is_kept {
                self.by_sequence.remove(sequence);
            }
            is_kept
        });
    }

    /// Takes out every item, the most urgent first.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = T> + use<T> {
        std::mem::take(self).by_urgency.into_values()
    }
}
