//! Searches on a [`Grid`](crate::Grid): A*, jump point search (JPS), landmarks (ALT) and floods.
//!
//! A path request passes through these modules, from the outside in:
//!
//! 1. [`multi_stage`] runs one search for each stage of the request, and joins their routes.
//! 2. [`goal_set`] works out the *ends* of a stage: the cells on which its path may stop.
//! 3. [`path_search`] runs one stage, by the technique that [`technique`] chooses. That choice
//!    never changes the cost of the path, unless the request names an algorithm.
//! 4. [`by_index`] answers most stages. For the rest, [`best_first`] is the A* loop. It takes one of the
//!    [`expanders`] and one of the [`heuristics`], and its open list is a [`bucket_queue`].
//! 5. [`smoothing`] turns the route into straight legs.
//!
//! [`field`] and [`landmark_builder`] run the same loop with no heuristic, as Dijkstra's algorithm.
//! Every search can pause after a given amount of work, and resume later.

mod best_first;
mod bucket_queue;
mod by_index;
mod expanders;
mod fewest_turns;
pub(crate) mod field;
mod flee;
mod given_route;
pub(crate) mod goal_set;
mod heuristics;
pub(crate) mod index_builder;
mod landmark_builder;
pub(crate) mod multi_stage;
pub(crate) mod nearby_cells;
pub(crate) mod obstruction;
mod options;
mod partial_path;
mod path_search;
pub(crate) mod query;
pub(crate) mod searcher;
pub(crate) mod smoothing;
mod status;
mod stop_cells;
mod technique;
mod textbook_algorithms;
pub(crate) mod way_out;
pub(crate) mod work_counter;
