//! Captures what the plugin logs.

use std::cell::RefCell;
use std::fmt::Debug;
use std::sync::Once;

use bevy::log::Level;
use bevy::log::tracing::field::Field;
use bevy::log::tracing::{Event, Subscriber, callsite, subscriber};
use bevy::log::tracing_subscriber::layer::{Context, SubscriberExt};
use bevy::log::tracing_subscriber::{Layer, registry};

thread_local! {
    /// Each test runs its systems on its own thread.
    static LOGGED: RefCell<Vec<String>> = RefCell::default();
}

struct Capture;

impl<S: Subscriber> Layer<S> for Capture {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let source = event.metadata();
        if *source.level() == Level::WARN && source.target().starts_with("bevy_navgrid") {
            event.record(&mut |_: &Field, message: &dyn Debug| {
                LOGGED.with_borrow_mut(|logged| logged.push(format!("{message:?}")));
            });
        }
    }
}

/// The warnings that the plugin logs on this thread during `run`.
pub(crate) fn warnings(run: impl FnOnce()) -> Vec<String> {
    // Global, since a thread without a subscriber could switch a call site off for all the others.
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        subscriber::set_global_default(registry().with(Capture)).unwrap();
        callsite::rebuild_interest_cache();
    });
    LOGGED.take();
    run();
    LOGGED.take()
}

/// Asserts that there is exactly one warning, and that it has all these words.
#[track_caller]
pub(crate) fn assert_one(logged: &[String], words: &[&str]) {
    let is_right = matches!(logged, [only] if words.iter().all(|word| only.contains(word)));
    assert!(is_right, "expected one warning with {words:?}, got {logged:?}");
}
