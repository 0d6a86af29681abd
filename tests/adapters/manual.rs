//! Runs the README, and the pages of the manual that need a feature or the renderer, as doctests.
//!
//! The other pages are in `src/manual_tests.rs`.

#[cfg(doctest)]
#[cfg(feature = "tilemap")]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(doctest)]
#[cfg(feature = "tilemap")]
#[doc = include_str!("../../docs/maps.md")]
mod maps {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/3d.md")]
mod in_3d {}

#[cfg(doctest)]
#[cfg(feature = "tilemap")]
#[doc = include_str!("../../docs/streaming.md")]
mod streaming {}

#[cfg(doctest)]
#[cfg(feature = "debug")]
#[doc = include_str!("../../docs/troubleshooting.md")]
mod troubleshooting {}

#[cfg(doctest)]
#[cfg(feature = "tiled")]
#[doc = include_str!("../../docs/tiled.md")]
mod tiled {}

#[cfg(doctest)]
#[cfg(feature = "ldtk")]
#[doc = include_str!("../../docs/ldtk.md")]
mod ldtk {}

#[cfg(doctest)]
#[cfg(feature = "avian2d")]
#[doc = include_str!("../../docs/physics.md")]
mod physics {}
