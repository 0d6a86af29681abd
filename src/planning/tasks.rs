//! The work that runs on the async compute pool, away from the ECS.

pub(super) mod background;
pub(super) mod budget;
pub(super) mod cancel_token;
pub(super) mod class_builders;
pub(super) mod field_job;
pub(super) mod index_repair;
pub(super) mod path_job;
pub(super) mod path_worker;
pub(super) mod priority_queue;
pub(super) mod scheduler;
