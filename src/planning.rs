//! From a request, through a task, to a `Path` or a field, and again whenever the map calls for it.

pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod index_rebuild;
pub(crate) mod path;
pub(crate) mod positions;
pub(crate) mod requests;
pub(crate) mod stats;
pub(crate) mod tasks;
