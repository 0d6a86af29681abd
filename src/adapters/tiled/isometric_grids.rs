//! The isometric `<grid>` of a tileset, on which its collision shapes are drawn.
//!
//! The `tiled` crate drops that element, so the tileset's file is read a second time.

use std::path::{Path, PathBuf};

use bevy::asset::AssetPath;
use bevy::math::DVec2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::block_on;
use bevy::tasks::futures::now_or_never;
use bevy_ecs_tiled::prelude::TiledMapAsset;
use bevy_ecs_tiled::prelude::tiled::{Orientation, Tileset};
use quick_xml::events::{BytesStart, Event};

/// The size of a diamond in pixels, by the name of its tileset.
type GridSizes = HashMap<String, DVec2>;

/// The isometric grids of one map's tilesets, by file.
#[derive(Default)]
pub(super) struct IsometricGrids(HashMap<PathBuf, GridSizes>);

impl IsometricGrids {
    /// Reads only the tilesets of an isometric map that have collision shapes.
    pub(super) fn read(
        handle: &Handle<TiledMapAsset>,
        asset: &TiledMapAsset,
        server: &AssetServer,
    ) -> Self {
        let mut grids = Self::default();
        let Some(map_path) =
            handle.path().filter(|_| asset.map.orientation == Orientation::Isometric)
        else {
            return grids;
        };
        for tileset in asset.map.tilesets() {
            if tileset.tiles().all(|(_, tile)| tile.collision.is_none()) {
                continue;
            }
            grids.0.entry(tileset.source.clone()).or_insert_with(|| {
                read_file(&tileset.source, map_path, server).unwrap_or_else(|cause| {
                    warn!(
                        "the collision shapes in {} are taken as drawn on a square grid, since the file cannot be read again: {}",
                        tileset.source.display(),
                        cause.to_string().lines().next().unwrap_or_default(),
                    );
                    default()
                })
            });
        }
        grids
    }

    pub(super) fn size_of(&self, tileset: &Tileset) -> Option<DVec2> {
        self.0.get(&tileset.source)?.get(&tileset.name).copied()
    }
}

fn read_file(file: &Path, map: &AssetPath, server: &AssetServer) -> Result<GridSizes> {
    let source = server.get_source(map.source())?;
    let reading = async {
        let mut bytes = Vec::new();
        source.reader().read(file).await?.read_to_end(&mut bytes).await?;
        parse(&bytes)
    };
    // The level must have its walls in the tick in which it appears.
    if cfg!(target_family = "wasm") {
        now_or_never(reading).ok_or("a browser cannot wait for it, unless it is embedded")?
    } else {
        block_on(reading)
    }
}

fn parse(xml: &[u8]) -> Result<GridSizes> {
    let mut reader = quick_xml::Reader::from_reader(xml);
    let mut sizes = GridSizes::default();
    let mut tileset = String::new();
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(sizes),
            _ => continue,
        };
        match tag.name().as_ref() {
            b"tileset" => tileset = attribute(&tag, "name")?,
            b"grid" if attribute(&tag, "orientation")? == "isometric" => {
                let width: u32 = attribute(&tag, "width")?.parse()?;
                let height: std::num::NonZeroU32 = attribute(&tag, "height")?.parse()?;
                sizes.insert(tileset.clone(), UVec2::new(width, height.get()).as_dvec2());
            }
            _ => {}
        }
    }
}

/// Empty if the tag has no such attribute.
fn attribute(tag: &BytesStart, name: &str) -> Result<String> {
    let Some(attribute) = tag.try_get_attribute(name)? else { return Ok(String::new()) };
    Ok(attribute.unescape_value()?.into_owned())
}
