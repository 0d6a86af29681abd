//! Drives the crate through its public API. All modules share one binary, since Bevy links slowly.

mod support;

mod areas;
mod cheapest;
mod combinations;
mod crowds;
mod edits;
mod goals;
mod graphs;
mod grids;
mod indexing;
mod passage;
#[cfg(feature = "avian2d")]
mod physics;
mod requests;
mod shapes;
mod shared_data;
mod steering;
mod stepping;
#[cfg(feature = "tilemap")]
mod tilemaps;
mod xz;
