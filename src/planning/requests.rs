//! The life of a `PathRequest`, from intake to its last event.
//!
//! In each tick, [`intake`] finds the agents that need a search and puts them in the [`queue`],
//! [`collect`] takes in the answers of finished searches, and [`dispatch`] starts new ones. All three
//! move a request through the transitions of its [`state`].

pub(crate) mod active_request;
pub(crate) mod collect;
pub(crate) mod detour;
pub(crate) mod dispatch;
pub(crate) mod ending;
pub(crate) mod intake;
mod moving_goals;
pub(crate) mod queue;
mod queue_entry;
mod repath;
pub(crate) mod state;
