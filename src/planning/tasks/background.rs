//! Work that runs in a task for one budget at a time, and comes back to the main thread in between.

use std::sync::{Arc, Mutex};

use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task, TaskPool, block_on};

use super::budget::Budget;

pub(crate) fn pool() -> &'static AsyncComputeTaskPool {
    AsyncComputeTaskPool::get_or_init(TaskPool::new)
}

/// A value that is either idle on the main thread, or being worked on in a task.
pub(crate) struct Background<T> {
    value: Option<Box<T>>,
    sent: Option<SentWork<T>>,
}

struct SentWork<T> {
    work: Arc<UnstartedWork<T>>,
    /// Gives `None` if the main thread took the work first.
    task: Task<Option<Box<T>>>,
}

type Work<T> = Box<dyn FnOnce() -> Box<T> + Send>;

/// Work that is run by whichever thread comes to it first.
struct UnstartedWork<T>(Mutex<Option<Work<T>>>);

impl<T> UnstartedWork<T> {
    /// `None` if another thread has begun the work.
    fn run(&self) -> Option<Box<T>> {
        let work = self.0.lock().ok()?.take()?;
        Some(work())
    }
}

impl<T: Default + Send + 'static> Default for Background<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Send + 'static> Background<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(Box::new(value)), sent: None }
    }

    /// The value, unless its task is still running. Deterministic mode always gets the value.
    pub(crate) fn poll(&mut self, budget: Budget) -> Option<&mut T> {
        if let Some(SentWork { work, task }) = &mut self.sent {
            self.value = if budget.is_deterministic {
                // The game's own tasks may keep every thread of the pool busy for seconds.
                work.run().or_else(|| block_on(task))
            } else {
                check_ready(task)?
            };
            self.sent = None;
        }
        self.idle()
    }

    /// The value, if an earlier poll has brought it back.
    pub(crate) fn idle(&mut self) -> Option<&mut T> {
        self.value.as_deref_mut()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.value.is_some()
    }

    /// Whether the value is in a task, or is idle and passes the test.
    pub(crate) fn is_sent_or(&self, test: impl FnOnce(&T) -> bool) -> bool {
        self.value.as_deref().is_none_or(test)
    }

    /// Sends the value away to be worked on, if it is idle.
    pub(crate) fn send(&mut self, budget: Budget, work: impl FnOnce(&mut T) + Send + 'static) {
        let Some(mut value) = self.value.take() else { return };
        let work = move || {
            work(&mut value);
            value
        };
        // A browser runs tasks only between frames, so waiting for one would never end.
        if budget.is_deterministic && cfg!(target_family = "wasm") {
            self.value = Some(work());
            return;
        }
        let work = Arc::new(UnstartedWork(Mutex::new(Some(Box::new(work)))));
        let shared = work.clone();
        let task = pool().spawn(async move { shared.run() });
        self.sent = Some(SentWork { work, task });
    }
}

/// Frees a large value on another thread, since returning its memory can take milliseconds.
pub(crate) fn drop_in_background(value: impl Send + 'static) {
    pool().spawn(async move { drop(value) }).detach();
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;
    use crate::settings::NavSettings;

    #[test]
    fn deterministic_poll_runs_work_that_no_thread_has_begun() {
        let (began, has_begun) = channel();
        let mut releases = Vec::new();
        for _ in 0..pool().thread_num() {
            let (release, released) = channel::<()>();
            let began = began.clone();
            let occupy = async move {
                began.send(()).unwrap();
                _ = released.recv_timeout(Duration::from_secs(30));
            };
            pool().spawn(occupy).detach();
            has_begun.recv().unwrap();
            releases.push(release);
        }
        let budget = Budget::new(&NavSettings { deterministic: true, ..NavSettings::default() });
        let mut threads = Background::new(Vec::new());
        threads.send(budget, |threads| threads.push(std::thread::current().id()));
        assert_eq!(threads.poll(budget).unwrap(), &[std::thread::current().id()]);
    }
}
