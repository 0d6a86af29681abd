//! Where the cells and the points of Tiled's own picture of a map lie in the map entity's space.
//!
//! The loader centres each tile's picture where Tiled stands it on a corner of its cell, and it
//! misplaces objects on isometric maps and under some anchors. So all of this is computed from the
//! pictures as they are drawn, and the same file gives the same cells under every anchor.

use bevy::math::{DAffine2, DMat2, DVec2};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{ChunkData, Map, Orientation, StaggerAxis, TileLayer};
use bevy_ecs_tiled::prelude::*;

use super::labels::NestedLayer;
use super::polygons::{FLIP_Y, isometric_projection};
use crate::adapters::tilemap::editor_data::LayerGeometry;
use crate::adapters::tilemap::geometry::layout_of;

/// The cells of a map, under the tiles that are nearest to a cell in size.
pub(super) fn ground(
    map: Entity,
    asset: &TiledMapAsset,
    layers: &[NestedLayer],
    anchor: &TilemapAnchor,
) -> LayerGeometry {
    let size = UVec2::from(asset.tilemap_size);
    let cell = tile_pitch(&asset.map);
    let mut is_used = vec![false; asset.map.tilesets().len()];
    for layer in layers.iter().filter_map(|nested| nested.layer.as_tile_layer()) {
        asset.for_each_tile(&layer, |tile, _, _, _| is_used[tile.tileset_index()] = true);
    }
    let picture = asset
        .map
        .tilesets()
        .iter()
        .zip(is_used)
        .filter(|&(_, is_used)| is_used)
        .map(|(tileset, _)| UVec2::new(tileset.tile_width, tileset.tile_height).as_dvec2())
        .min_by(|a, b| a.distance(cell).total_cmp(&b.distance(cell)))
        .unwrap_or(cell);
    // The anchor of a map with no cells underflows.
    let centre = if size.min_element() > 0 {
        asset.tile_relative_position(&TilePos::default(), &picture.as_vec2().into(), anchor)
    } else {
        Vec2::ZERO
    };
    LayerGeometry {
        frame: map,
        layout: layout_of(tilemap_type_from_map(&asset.map)),
        size,
        cell_size: cell,
        origin: centre.as_dvec2() - (picture - cell) / 2.0,
        is_ground: true,
    }
}

/// Takes Tiled's pixels to the map entity's space. On an isometric map they count from the top corner.
pub(super) fn from_pixels(map: &Map, ground: &LayerGeometry) -> DAffine2 {
    let cell = ground.cell_size;
    let top = ground.size.y as i32 - 1;
    let centre = |x: i32, y: i32| {
        ground.origin + ground.layout.basis(cell) * ground.layout.coord((x, y).into()).xy.as_dvec2()
    };
    let mut pitch = cell;
    let mut stretch = DVec2::ONE;
    if map.orientation == Orientation::Hexagonal {
        // The loader spaces hexes as regular ones, whatever the length of their sides.
        let axis = usize::from(map.stagger_axis == StaggerAxis::Y);
        pitch[axis] = (cell[axis] + map.hex_side_length.map_or(cell[axis] / 2.0, f64::from)) / 2.0;
        stretch[axis] = 0.75 * cell[axis] / pitch[axis];
    }
    let (corner, first) = if map.orientation == Orientation::Isometric {
        (centre(0, top) + cell.with_x(0.0) / 2.0, projection(map) * (first_cell(map) * cell.y))
    } else {
        // Every other row or column of hexes is set back.
        let left = centre(0, top).x.min(centre(0, top - 1).x) - cell.x / 2.0;
        let high = centre(0, top).y.max(centre(1, top).y) + cell.y / 2.0;
        (DVec2::new(left, high), first_cell(map) * pitch)
    };
    DAffine2::from_scale_angle_translation(stretch, 0.0, corner)
        * FLIP_Y
        * DAffine2::from_translation(-first)
}

/// Takes an object's coordinates to pixels. On an isometric map both count in tile heights.
pub(super) fn projection(map: &Map) -> DMat2 {
    if map.orientation != Orientation::Isometric {
        return DMat2::IDENTITY;
    }
    isometric_projection(tile_pitch(map))
}

fn tile_pitch(map: &Map) -> DVec2 {
    UVec2::new(map.tile_width, map.tile_height).as_dvec2()
}

/// Tiled's number for the top left cell. The loader bounds an infinite map by its ungrouped layers.
fn first_cell(map: &Map) -> DVec2 {
    let first_chunks = map.layers().filter_map(|layer| match layer.as_tile_layer()? {
        TileLayer::Infinite(layer) => {
            layer.chunks().map(|(chunk, _)| IVec2::from(chunk)).reduce(IVec2::min)
        }
        TileLayer::Finite(_) => None,
    });
    first_chunks.reduce(IVec2::min).unwrap_or_default().as_dvec2()
        * UVec2::new(ChunkData::WIDTH, ChunkData::HEIGHT).as_dvec2()
}
