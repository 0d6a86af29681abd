//! Agents that keep out of each other's way.
//!
//! Each swerves early round those that it would meet. Then, one after another, each takes the stride
//! nearest to its wish that leads into no body and no wall, so overlaps never arise. One that is in the
//! way of a higher rank is asked to move, and borrows that rank to ask others in turn: this is priority
//! inheritance (Okumura et al., 2022) without cells.

pub(crate) mod avoid;
pub(crate) mod avoidance;
pub(crate) mod gather;
mod jostle;
mod limits;
pub(crate) mod members;
mod neighbors;
mod patience;
mod pressure;
pub(crate) mod refuge;
mod settling;
