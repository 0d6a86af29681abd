//! Makes obstacles of avian's static colliders, and steers its rigid bodies through their velocity.

pub(crate) mod bodies;
pub(crate) mod colliders;
mod placement;
