//! The components that cells, obstacles, fences and portals come from.

pub(crate) mod fences;
pub(crate) mod obstacles;
pub(crate) mod portals;
pub(crate) mod shapes;
#[cfg(feature = "tilemap")]
pub(crate) mod tiles;
