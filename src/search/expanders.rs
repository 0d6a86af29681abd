//! Expanders, which generate the successors of a node for the best-first loop.
//!
//! Each implements [`Expander`](super::best_first::Expander), and is dispatched statically, so that
//! the loop is compiled once for each pair of an expander and a heuristic.
//! [`choose_technique`](super::technique::choose_technique) says which is used when.

pub(super) mod astar_by_rule;
pub(super) mod astar_by_table;
pub(super) mod backward_flood;
pub(super) mod blocked_cells;
pub(super) mod jps;
pub(super) mod landmark_flood;
pub(super) mod portals;
pub(super) mod pruning;
pub(super) mod table_flood;
