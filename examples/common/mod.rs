//! What the examples share, so that each can show only its own subject.

#![allow(dead_code, reason = "each example uses a part")]

pub(crate) mod cursor;
pub(crate) mod headless_assets;
pub(crate) mod island;
#[cfg(all(feature = "debug", any(feature = "tiled", feature = "ldtk")))]
pub(crate) mod level_viewer;
#[cfg(all(feature = "debug", any(feature = "tiled", feature = "ldtk")))]
pub(crate) mod level_window;
pub(crate) mod map_files;
pub(crate) mod panels;
pub(crate) mod player;
pub(crate) mod scenery;
mod screenshot;
pub(crate) mod selection;
pub(crate) mod sprites;
pub(crate) mod tileset;
pub(crate) mod window;
