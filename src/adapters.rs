//! Sources of cells, one feature each.

#[cfg(feature = "avian2d")]
pub(crate) mod avian;
#[cfg(feature = "ldtk")]
pub(crate) mod ldtk;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) mod level_rules;
#[cfg(feature = "tiled")]
pub(crate) mod tiled;
#[cfg(feature = "tilemap")]
pub(crate) mod tilemap;
