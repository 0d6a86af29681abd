//! Tells a running search that its answer is no longer wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The job's half of a cancellation flag.
#[derive(Debug)]
pub(crate) struct CancelToken(Arc<AtomicBool>);

/// The request's half. Dropping it cancels the job, so a despawned agent needs no clean-up.
#[derive(Debug, Default)]
pub(crate) struct CancelOnDrop(Arc<AtomicBool>);

impl CancelToken {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl CancelOnDrop {
    pub(crate) fn token(&self) -> CancelToken {
        CancelToken(self.0.clone())
    }

    /// Whether `token` came from this guard.
    pub(crate) fn issued(&self, token: &CancelToken) -> bool {
        Arc::ptr_eq(&self.0, &token.0)
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
