//! From a request, through a task, to a `Path` or a field, and again whenever the map calls for it.

mod background;
pub(crate) mod collect;
pub(crate) mod dispatch;
pub(crate) mod events;
mod field_worker;
pub(crate) mod fields;
pub(crate) mod indexer;
pub(crate) mod intake;
mod job;
pub(crate) mod order;
mod outline;
pub(crate) mod path;
pub(crate) mod planner;
mod review;
pub(crate) mod stats;
pub(crate) mod terms;
mod whereabouts;
mod worker;
