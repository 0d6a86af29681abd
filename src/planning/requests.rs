//! The life of a `PathRequest`, from intake to its last event.

pub(crate) mod active_request;
pub(crate) mod collect;
pub(crate) mod dispatch;
pub(crate) mod inputs;
pub(crate) mod intake;
pub(crate) mod queue;
pub(crate) mod repath;
