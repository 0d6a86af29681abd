//! Path following for agents that move freely: from a `Path` to a velocity, and from that to a `Transform`.
//!
//! An agent runs along legs that were checked when they were made, so a tick costs no geometry. Only an
//! agent that has been moved off them looks for a new line. A *stride* is how far it goes in one tick.

pub(super) mod agent;
pub(crate) mod apply;
pub(crate) mod components;
mod door_stop;
mod fast_path;
pub(super) mod intent;
mod leave_wall;
mod path_following;
pub(crate) mod portals;
pub(super) mod rejoin;
mod speed_and_braking;
pub(crate) mod state;
mod stuck_timer;
pub(crate) mod system;
mod tick;
