//! From a `Path` to a desired velocity, and from that to movement.
//!
//! An agent runs along legs that were checked when they were made, so a tick costs no geometry. Only
//! one that has been moved off them looks for a new line.

pub(crate) mod apply;
pub(crate) mod components;
pub(crate) mod fast_path;
pub(crate) mod follow;
pub(crate) mod motion;
pub(crate) mod rejoin;
pub(crate) mod walk;
