//! Agents that go from cell centre to cell centre, and reserve the cells that they take.

pub(crate) mod advance;
pub(crate) mod agent;
pub(crate) mod components;
pub(crate) mod decide;
pub(crate) mod distance_cache;
pub(crate) mod pibt;
pub(crate) mod reservations;
pub(crate) mod swap;
