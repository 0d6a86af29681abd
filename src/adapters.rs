//! Sources of cells, one feature each.

#[cfg(feature = "tilemap")]
pub(crate) mod tilemap;
