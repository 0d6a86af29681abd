//! Local avoidance: steered agents that keep out of each other's way.
//!
//! Path following gives each agent a preferred stride, its displacement for the tick. Then:
//!
//! 1. [`yielding`] updates the agents that are backing out of a narrow place, and [`signals`] those that take
//!    turns at a [`passage`].
//! 2. [`gather`] lists every body in the [`crowd`], whose [`neighbor_list`] gets the near pairs from a [`spatial_hash`].
//! 3. [`solve`] gives the agents their strides, one after another. Each [`swerve`]s early round those that
//!    it would meet, gives way to [contacts](contact_constraints) of a higher [`rank`], and takes the nearest [`stride`] that
//!    meets its half-plane [constraints](half_plane_solver).
//! 4. [`outcome`] applies the stride to the agent's path and request: it may count as an [`arrival`] beside
//!    others, or as a [jam](jam_policy) that calls for one of the [`detours`].
//! 5. [`surround`] sends those whose place in range of a goal is taken to another.
//!
//! Each agent sees the strides of those solved before it, so two never move into the same space. Bodies
//! may still overlap a little, and [contacts](contact_constraints) moves those apart that overlap by more. The constants
//! that shape a crowd's behaviour are in [`tuning`].

pub(crate) mod arrival;
mod body;
mod chokepoint;
pub(crate) mod components;
mod contact_constraints;
pub(crate) mod crowd;
mod detours;
pub(crate) mod door_queue;
pub(crate) mod gather;
mod half_plane_solver;
pub(super) mod jam_policy;
mod kept_place;
mod neighbor_list;
mod outcome;
mod passage;
mod rank;
mod retreat;
mod spatial_hash;
pub(crate) mod state;
mod stride;
pub(crate) mod surround;
mod swerve;
pub(crate) mod system;
pub(crate) mod traffic_signals;
mod tuning;
mod yield_spot;
pub(crate) mod yielding;
