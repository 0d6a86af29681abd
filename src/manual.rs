//! Runs the snippets of the README and the manual as doctests.

#[cfg(feature = "tilemap")]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(feature = "tilemap")]
#[doc = include_str!("../docs/maps.md")]
mod maps {}

#[doc = include_str!("../docs/requests.md")]
mod requests {}

#[doc = include_str!("../docs/movement.md")]
mod movement {}

#[doc = include_str!("../docs/crowds.md")]
mod crowds {}

#[doc = include_str!("../docs/graph.md")]
mod graph {}

#[doc = include_str!("../docs/shapes.md")]
mod shapes {}

#[doc = include_str!("../docs/3d.md")]
mod in_3d {}

#[doc = include_str!("../docs/shipping.md")]
mod shipping {}

#[doc = include_str!("../docs/from-northstar.md")]
mod from_northstar {}

#[cfg(feature = "tilemap")]
#[doc = include_str!("../docs/streaming.md")]
mod streaming {}

#[cfg(feature = "debug")]
#[doc = include_str!("../docs/troubleshooting.md")]
mod troubleshooting {}

#[cfg(feature = "tiled")]
#[doc = include_str!("../docs/tiled.md")]
mod tiled {}

#[cfg(feature = "ldtk")]
#[doc = include_str!("../docs/ldtk.md")]
mod ldtk {}

#[cfg(feature = "avian2d")]
#[doc = include_str!("../docs/physics.md")]
mod physics {}
