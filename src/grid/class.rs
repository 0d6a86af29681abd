//! A grid for each class of agent, where a class is a footprint and a profile.
//!
//! A wide agent, or one with a profile, is a plain agent on a grid of its own: one that is eroded by its
//! footprint and has its profile's costs. That grid has move and jump tables, regions and an index like any
//! other, so every class gets the same searches.
//!
//! [`cells`] computes a class's cells from the map's, [`builder`] keeps a [`class_grid`] current with them,
//! and a [`cache`] holds the class grids that are in use, within a limit on memory. [`changes`] tells what an edit
//! means for a class.

pub(crate) mod builder;
pub(crate) mod cache;
mod cells;
pub(super) mod changes;
pub(crate) mod class_grid;
mod dilation;
