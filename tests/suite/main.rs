//! Drives the crate through its public API. All modules share one binary, since Bevy links slowly.

mod support;

mod cheapest;
mod edits;
mod graphs;
mod grids;
mod indexing;
mod requests;
mod shared_data;
mod steering;
#[cfg(feature = "tilemap")]
mod tilemaps;
