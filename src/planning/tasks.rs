//! The work that runs on the async compute pool.

pub(crate) mod background;
pub(crate) mod field_worker;
pub(crate) mod path_job;
pub(crate) mod path_worker;
