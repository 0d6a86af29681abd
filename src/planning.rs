//! Turns requests into paths and fields in the background, and repaths when the map changes.

pub(crate) mod budget_shares;
pub(crate) mod classes;
pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod footing;
pub(crate) mod goal_tracker;
pub(crate) mod index_rebuild;
pub(crate) mod inputs;
pub(crate) mod lockstep;
mod nearest_exits;
pub(crate) mod path;
mod positions;
pub(crate) mod requests;
pub(crate) mod stats;
mod tasks;
