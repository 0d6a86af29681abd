//! Drives the crate through its public API. All modules share one binary, since Bevy links slowly.

mod support;

mod areas;
mod bad_values;
mod cheapest;
mod combinations;
mod conventions;
mod crowds;
mod determinism;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod editors;
mod edits;
mod goals;
mod graphs;
mod grids;
mod indexing;
mod passage;
#[cfg(feature = "avian2d")]
mod physics;
mod requests;
#[cfg(feature = "tilemap")]
mod saving;
mod shapes;
mod shared_data;
#[cfg(feature = "tilemap")]
mod soak;
mod steering;
mod stepping;
#[cfg(feature = "tilemap")]
mod tilemaps;
mod xz;
