//! What a game asks for, and why it may get no answer.

pub(crate) mod error;
pub(crate) mod field_request;
pub(crate) mod path_request;
pub(crate) mod place;
