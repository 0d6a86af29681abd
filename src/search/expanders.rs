//! Expanders, which list the successors of a node for the best-first loop.

pub(crate) mod astar;
pub(crate) mod jps;
pub(crate) mod pruning;
