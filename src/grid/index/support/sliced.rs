//! Runs a long computation a slice at a time.
//!
//! The computation is an `async fn` that reports its work to a [`Meter`], and pauses there when its slice is
//! over. So it reads as plain loops, and needs no state machine. It waits for nothing else, and needs no executor.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

/// The nominal time of a slice.
const SLICE_NANOS: u64 = 100_000;

/// Adds up nominal time: nanoseconds in an optimised build, estimated from counts and never from a clock. So a
/// computation pauses at the same places on every machine.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<Readings>);

#[derive(Default)]
struct Readings {
    spent: AtomicU64,
    pause_at: AtomicU64,
}

impl Meter {
    pub(crate) fn spent(&self) -> u64 {
        self.0.spent.load(Relaxed)
    }

    /// Counts work that has been done, and pauses if that ends the slice.
    #[inline]
    pub(crate) fn spend(&self, nanos: usize) -> impl Future<Output = ()> {
        self.0.spent.store(self.spent() + nanos as u64, Relaxed);
        std::future::poll_fn(|_| {
            if self.spent() < self.0.pause_at.load(Relaxed) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
    }
}

/// A computation that has not ended.
pub(crate) struct Sliced<T> {
    future: Pin<Box<dyn Future<Output = T> + Send + Sync>>,
    meter: Meter,
}

impl<T> Sliced<T> {
    pub(crate) fn new<F>(computation: impl FnOnce(Meter) -> F) -> Self
    where
        F: Future<Output = T> + Send + Sync + 'static,
    {
        let meter = Meter::default();
        Self { future: Box::pin(computation(meter.clone())), meter }
    }

    /// The nominal time so far.
    pub(crate) fn nanos(&self) -> u64 {
        self.meter.spent()
    }

    /// Runs one slice. It must not be called again once it has given the result.
    pub(crate) fn advance(&mut self) -> Option<T> {
        self.meter.0.pause_at.store(self.nanos() + SLICE_NANOS, Relaxed);
        match self.future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        }
    }

    /// Runs all that is left.
    pub(crate) fn finish(mut self) -> T {
        loop {
            if let Some(result) = self.advance() {
                return result;
            }
        }
    }
}
