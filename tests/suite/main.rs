//! Drives the crate through its public API. All modules share one binary, since Bevy links slowly.

mod support;

mod areas;
mod cheapest;
mod combinations;
mod crowds;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod editors;
mod edits;
mod goals;
mod graphs;
mod grids;
mod indexing;
mod passage;
mod requests;
mod shared_data;
mod steering;
mod stepping;
#[cfg(feature = "tilemap")]
mod tilemaps;
