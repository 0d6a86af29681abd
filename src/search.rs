//! Tuned searches on a [`Grid`](crate::Grid). The technique is chosen for the caller, and never changes the cost.

pub(crate) mod aim;
pub(crate) mod error;
pub(crate) mod field;
pub(crate) mod field_request;
pub(crate) mod flood;
mod frontier;
mod jump;
pub(crate) mod meter;
mod neighbors;
pub(crate) mod place;
mod pruning;
pub(crate) mod query;
mod queue;
pub(crate) mod request;
pub(crate) mod route;
pub(crate) mod searcher;
pub(crate) mod smooth;
pub(crate) mod survey;
mod targets;
mod textbook;
pub(crate) mod trip;
mod turns;
