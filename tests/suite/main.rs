//! The tests of the public API that need no renderer.
//!
//! All modules share one binary, since Bevy links slowly.

#[path = "../../src/compat.rs"]
#[allow(dead_code, unused_imports, reason = "these tests use a part")]
mod compat;
#[path = "../support/mod.rs"]
mod support;

mod areas;
mod bad_values;
mod behaviours;
mod bevy_ways;
mod budget;
mod cheapest;
mod classes;
mod combinations;
mod conventions;
mod cost_layers;
mod crowds;
mod determinism;
mod doors;
mod edits;
mod entity_goals;
mod goals;
mod graphs;
mod grids;
mod index_repairs;
mod indexing;
mod lockstep;
mod many_grids;
mod own_grids;
mod passage;
mod priorities;
mod promises;
mod reading;
mod requests;
mod saved_format;
mod shapes;
mod shared_data;
mod status;
mod steering;
mod stepping;
mod stepping_pace;
mod stranded;
mod walls;
mod xz;
