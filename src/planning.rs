//! Turns requests into paths and fields in the background, and repaths when the map changes.

pub(crate) mod agents_in_walls;
pub(crate) mod budget_shares;
pub(crate) mod classes;
pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod goal_tracker;
pub(crate) mod idle_grids;
pub(crate) mod index_upkeep;
pub(crate) mod inputs;
pub(crate) mod match_start;
mod nearest_exits;
pub(crate) mod path;
pub(crate) mod positions;
pub(crate) mod pursuit;
pub(crate) mod repath_cause;
pub(crate) mod requests;
pub(crate) mod stats;
pub(crate) mod status;
mod tasks;
