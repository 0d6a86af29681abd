//! From a `Path` to a desired velocity, and from that to movement.
//!
//! An agent runs along legs that were checked when they were made, so a tick costs no geometry. Only
//! one that has been moved off them looks for a new line.

pub(crate) mod components;
mod cruise;
pub(crate) mod motion;
pub(crate) mod movement;
pub(crate) mod pose;
mod rejoin;
pub(crate) mod steer;
pub(crate) mod track;
mod walk;
