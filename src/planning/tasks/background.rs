//! Work that runs in a task for one budget at a time, and comes back to the main thread in between.

use std::time::Duration;

use bevy::platform::time::Instant;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task, TaskPool, block_on};

use crate::settings::NavSettings;

/// In deterministic mode, an expansion counts as this long.
const NANOS_AN_EXPANSION: u64 = 50;

/// How much a task may do in one tick.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    length: Duration,
    /// Whether work is counted and not timed, and results are waited for.
    pub(crate) is_deterministic: bool,
}

impl Budget {
    pub(crate) fn new(settings: &NavSettings) -> Self {
        Self { length: settings.search_budget, is_deterministic: settings.deterministic }
    }

    pub(crate) fn divided(self, ways: u32) -> Self {
        Self { length: self.length / ways, ..self }
    }

    /// Whether a task that began at `started`, and has done `work` expansions since, must stop.
    pub(crate) fn is_spent(self, started: Instant, work: u64) -> bool {
        let counted = Duration::from_nanos(work.saturating_mul(NANOS_AN_EXPANSION));
        self.length <= if self.is_deterministic { counted } else { started.elapsed() }
    }
}

pub(crate) fn pool() -> &'static AsyncComputeTaskPool {
    AsyncComputeTaskPool::get_or_init(TaskPool::new)
}

/// A value that is either idle on the main thread, or being worked on in a task.
pub(crate) struct Background<T> {
    value: Option<Box<T>>,
    task: Option<Task<Box<T>>>,
}

impl<T: Default + Send + 'static> Default for Background<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Send + 'static> Background<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(Box::new(value)), task: None }
    }

    /// The value, unless its task is still running.
    pub(crate) fn poll(&mut self, budget: Budget) -> Option<&mut T> {
        if let Some(task) = &mut self.task {
            self.value =
                Some(if budget.is_deterministic { block_on(task) } else { check_ready(task)? });
            self.task = None;
        }
        self.idle()
    }

    /// The value, if an earlier poll has brought it back.
    pub(crate) fn idle(&mut self) -> Option<&mut T> {
        self.value.as_deref_mut()
    }

    /// Sends the value away to be worked on, if it is idle.
    pub(crate) fn send(&mut self, budget: Budget, work: impl FnOnce(&mut T) + Send + 'static) {
        let Some(mut value) = self.value.take() else { return };
        // A browser runs tasks only between frames, so waiting for one would never end.
        if budget.is_deterministic && cfg!(target_family = "wasm") {
            work(&mut value);
            self.value = Some(value);
        } else {
            self.task = Some(pool().spawn(async move {
                work(&mut value);
                value
            }));
        }
    }
}

/// Frees a large value on another thread, since returning its memory can take milliseconds.
pub(crate) fn drop_in_background(value: impl Send + 'static) {
    pool().spawn(async move { drop(value) }).detach();
}
