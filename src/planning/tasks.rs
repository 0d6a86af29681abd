//! The work that runs on the async compute pool, away from the ECS.

pub(super) mod background;
pub(super) mod cancel_token;
pub(super) mod field_worker;
pub(super) mod path_job;
pub(super) mod path_worker;
