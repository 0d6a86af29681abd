//! Building a grid, and changing its cells, fences and portals.

pub(crate) mod batch;
pub(crate) mod build;
pub(crate) mod fence;
pub(crate) mod portal;
mod single_edits;
