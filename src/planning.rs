//! From a [`PathRequest`](request::PathRequest), through a task, to a [`Path`](path::Path), and again
//! whenever the map calls for it.

mod background;
pub(crate) mod collect;
pub(crate) mod dispatch;
pub(crate) mod events;
pub(crate) mod indexer;
pub(crate) mod intake;
mod job;
pub(crate) mod order;
pub(crate) mod path;
pub(crate) mod planner;
pub(crate) mod request;
mod review;
pub(crate) mod stats;
mod worker;
