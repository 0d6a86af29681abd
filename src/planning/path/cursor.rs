//! How far along its path an agent is, and where a tick's movement takes it.

use bevy::math::DVec2;
use bevy::prelude::*;

/// A place on a path.
///
/// Whatever moves an agent works on a copy of the path's cursor, and leaves the result in a
/// [`PathUpdate`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cursor {
    /// Where the agent's feet should be.
    pub(crate) position: DVec2,
    /// The index of the waypoint ahead, which is at least 1.
    pub(crate) next: usize,
}

/// Where an agent has arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    AtEnd,
    /// Next to other bodies, which stand on the end of its path.
    BesideOthers,
}

/// What this tick's movement does to a path. Path following proposes it, avoidance may replace it, and
/// `advance_paths` applies it once the agent has moved.
#[derive(Component, Debug, Default)]
pub(crate) struct PathUpdate {
    pub(crate) cursor: Option<Cursor>,
    pub(crate) arrival: Option<Arrival>,
    pub(crate) is_stuck: bool,
    /// Whether a steered agent walks on along the same path, unhindered. It saves working out its status.
    pub(crate) walks_on: bool,
}
