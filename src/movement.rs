//! Moves agents along their paths: by [`steering`], with or without [`avoidance`], or by [`stepping`].
//!
//! Every kind of mover follows Detour's order in a tick: follow the path, avoid others, move, and only
//! then [`advance`] along the path. An agent with both `Steering` and `Stepping` steps.

pub(crate) mod advance;
pub(crate) mod avoidance;
pub(crate) mod doors;
pub(crate) mod facing;
pub(crate) mod global_transforms;
pub(crate) mod groups;
mod pose;
pub(crate) mod status;
pub(crate) mod steering;
pub(crate) mod stepping;
mod stuck;
pub(crate) mod sub_ticks;
pub(crate) mod unsteered;
pub(crate) mod velocity;
