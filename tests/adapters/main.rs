//! The tests of the public API that need the renderer, an editor's loader or physics.
//!
//! `examples/Cargo.toml` builds them, since that package has those dependencies.

#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "these tests use a part, and `tests/suite` uses the rest")]
mod support;

#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod editors;
#[cfg(feature = "debug")]
mod gizmos;
#[cfg(feature = "avian2d")]
mod physics;
#[cfg(feature = "serialize")]
mod saved_grids;
#[cfg(feature = "tilemap")]
mod saving;
#[cfg(feature = "tilemap")]
mod soak;
#[cfg(feature = "tilemap")]
mod tilemaps;
