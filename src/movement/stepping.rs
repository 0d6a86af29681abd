//! Agents that go from cell centre to cell centre, and reserve the cells that they take.
//!
//! In each tick, [`decide`] finds every [`agent`] on its route, and has those that stand still choose their
//! next cells in one round of [`pibt`]. Each then takes its [`turn`], which may bring a detour or a failure
//! by the rules in [`deadlock`]. Last, [`apply`] moves the agents along the steps that they have begun.

mod agent;
pub(crate) mod apply;
mod assign_homes;
mod blocked_step;
pub(crate) mod components;
pub(super) mod deadlock;
pub(crate) mod decide;
mod distance_cache;
mod door_queue;
mod homes;
mod pibt;
pub(crate) mod reservations;
pub(crate) mod state;
mod step_spacing;
mod swap;
mod take_turn;
