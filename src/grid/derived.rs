//! Data that is computed from the cells to make searches fast.

pub(crate) mod move_and_jump_tables;
pub(crate) mod reachability;
pub(crate) mod regions;
mod union_find;
