//! Obstacles block, tag and set the cost of the cells that their shapes overlap.

mod following;
mod overlapping;
mod refusals;
