//! Building a grid, and changing its cells, fences and portals.

pub(crate) mod batch;
pub(crate) mod build;
mod chunks;
pub(crate) mod grid_edit;
pub(crate) mod nav_fence;
pub(crate) mod nav_portal;
mod single_edits;
