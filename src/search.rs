//! Tuned searches on a [`Grid`](crate::Grid). The technique is chosen for the caller, and never changes the cost.

pub(crate) mod best_first;
pub(crate) mod bucket_queue;
pub(crate) mod expanders;
pub(crate) mod fewest_turns;
pub(crate) mod field;
pub(crate) mod generic;
pub(crate) mod goal_set;
pub(crate) mod heuristics;
pub(crate) mod landmark_builder;
pub(crate) mod multi_stage;
pub(crate) mod query;
pub(crate) mod searcher;
pub(crate) mod smoothing;
pub(crate) mod work_counter;
