#![doc = include_str!("../docs/graph.md")]

pub(crate) mod algorithm;
mod check_heuristic;
mod cost;
mod error;
pub(crate) mod explorer;
pub(crate) mod heuristic;
mod search;
pub(crate) mod successors;

pub use self::algorithm::Algorithm;
pub use self::check_heuristic::{HeuristicReport, check_heuristic};
pub use self::cost::Cost;
pub use self::error::SearchError;
pub use self::heuristic::Heuristic;
pub use self::search::{Search, Solution, Visit};
pub use self::successors::{Graph, from_fn};
