//! Agents that keep out of each other's way.
//!
//! Each swerves early round those that it would meet. Then, one after another, each takes the stride
//! nearest to its wish that leads into no body and no wall, so overlaps never arise. One that is in the
//! way of a higher rank is asked to move, and borrows that rank to ask others in turn: this is priority
//! inheritance (Okumura et al., 2022) without cells.

pub(crate) mod arrival;
pub(crate) mod components;
pub(crate) mod constraints;
pub(crate) mod contacts;
pub(crate) mod crowd;
pub(crate) mod gather;
pub(crate) mod solve;
pub(crate) mod spatial_hash;
pub(crate) mod state;
pub(crate) mod yielding;
