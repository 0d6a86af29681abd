//! Local avoidance: steered agents that keep out of each other's way.
//!
//! Path following gives each agent a preferred stride, its displacement for the tick. Then:
//!
//! 1. [`yielding`] updates the agents that are backing out of a narrow place.
//! 2. [`gather`] lists every body in the [`crowd`], which finds the near pairs with a [`spatial_hash`].
//! 3. [`solve`] gives the agents their strides, one after another. Each [`swerve`]s early round those that
//!    it would meet, gives way to [`contacts`] of a higher [`rank`], and takes the nearest [`stride`] that
//!    meets its half-plane [`constraints`].
//! 4. [`outcome`] applies the stride to the agent's path and request: it may count as an [`arrival`] beside
//!    others, or as a [`jam`].
//!
//! Each agent sees the strides of those solved before it, so two never move into the same space. Bodies
//! may still overlap a little, and [`contacts`] moves those apart that overlap by more.

pub(crate) mod arrival;
mod body;
pub(crate) mod components;
mod constraints;
mod contacts;
pub(crate) mod crowd;
pub(crate) mod gather;
pub(super) mod jam;
mod outcome;
mod passage;
mod rank;
mod retreat;
pub(crate) mod solve;
mod spatial_hash;
mod state;
mod stride;
mod swerve;
mod yield_spot;
pub(crate) mod yielding;
