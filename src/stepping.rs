//! Agents that go from cell centre to cell centre, and reserve the cells that they take.

pub(crate) mod advance;
pub(crate) mod components;
pub(crate) mod decide;
mod entrant;
mod guide;
pub(crate) mod reservations;
mod round;
mod swap;
