//! The components that cells, obstacles, fences and portals come from.

#[cfg(feature = "tilemap")]
pub(crate) mod contributions;
pub(crate) mod cost_layers;
pub(crate) mod fences;
pub(crate) mod obstacles;
pub(crate) mod portals;
pub(crate) mod shape_tracker;
