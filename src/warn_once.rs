//! Warnings about bad input that a system meets again in every tick.

use std::fmt::Display;

use bevy::log::warn;

/// Logs the first warning that it is given, and drops the rest.
///
/// Keep one for each thing that can be wrong, such as an entity. Bevy's `warn_once!` counts by call site,
/// so it would name only the first bad entity.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct WarnOnce {
    has_warned: bool,
}

impl WarnOnce {
    /// Pass `format_args!`, so that a dropped warning is not formatted.
    pub(crate) fn warn(&mut self, message: impl Display) {
        if !self.has_warned {
            self.has_warned = true;
            warn!("{message}");
        }
    }
}
