//! Tiled's shapes as polygons. Tiled's y points down, and so does that of everything here.

use bevy::math::{DAffine2, DMat2, DVec2, ops};
use bevy_ecs_tiled::prelude::tiled::{ObjectData, ObjectShape, Tile};
use bevy_ecs_tiled::prelude::{TileFlip, tile_size};

use super::labels::label;
use crate::map::rasterize::Polygon;

/// A polygon, and the transform from its own space to that of whatever holds it.
pub(super) struct PlacedPolygon {
    pub(super) polygon: Polygon,
    pub(super) transform: DAffine2,
}

/// The collision shapes of one tile, after flipping.
pub(super) struct TileShapes {
    /// The size of the tile's picture.
    pub(super) size: DVec2,
    /// The shapes, about the picture's top left corner.
    pub(super) polygons: Vec<PlacedPolygon>,
}

pub(super) const FLIP_Y: DAffine2 = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::ZERO);

fn point(x: f32, y: f32) -> DVec2 {
    DVec2::new(x.into(), y.into())
}

/// An object's shape about its own origin, unless it has no extent.
pub(super) fn polygon_of(shape: &ObjectShape) -> Option<PlacedPolygon> {
    let chain = |points: &[(f32, f32)], is_closed| {
        Polygon::chain(points.iter().map(|&(x, y)| point(x, y)), is_closed)
    };
    let mut transform = DAffine2::IDENTITY;
    let polygon = match *shape {
        ObjectShape::Rect { width, height } => {
            Polygon::rectangle(DVec2::ZERO, point(width, height))
        }
        ObjectShape::Ellipse { width, height } if width.min(height) > 0.0 => {
            transform = DAffine2::from_scale(point(width, height));
            Polygon::capsule([DVec2::splat(0.5); 2], 0.5)
        }
        ObjectShape::Capsule { width, height } => {
            let radius = f64::from(width.min(height)) / 2.0;
            Polygon::capsule([DVec2::splat(radius), point(width, height) - radius], radius)
        }
        ObjectShape::Polygon { ref points } => chain(points, true),
        ObjectShape::Polyline { ref points } => chain(points, false),
        _ => return None,
    };
    polygon.is_valid().then_some(PlacedPolygon { polygon, transform })
}

/// Turns an object as the editor has, and puts its origin at `origin`.
pub(super) fn turn(object: &ObjectData, origin: DVec2) -> DAffine2 {
    let (sine, cosine) = ops::sin_cos(object.rotation.to_radians());
    DAffine2::from_cols(point(cosine, sine), point(-sine, cosine), origin)
}

/// Takes coordinates on a grid of diamonds to pixels from its top corner. Both count in the diamonds' heights.
pub(super) fn isometric_projection(diamond: DVec2) -> DMat2 {
    let across = diamond.x / diamond.y / 2.0;
    DMat2::from_cols(DVec2::new(across, 0.5), DVec2::new(-across, 0.5))
}

/// `diamond` is the size of the tileset's isometric grid, if it has one.
pub(super) fn collision_shapes(tile: &Tile, flip: TileFlip, diamond: Option<DVec2>) -> TileShapes {
    let unflipped = tile_size(tile);
    let mut size = point(unflipped.x, unflipped.y);
    // The diamond lies at the foot of the picture.
    let (projection, top_corner) = match diamond {
        Some(diamond) => {
            (isometric_projection(diamond), DVec2::new(diamond.x / 2.0, size.y - diamond.y))
        }
        None => (DMat2::IDENTITY, DVec2::ZERO),
    };
    let mut flipping = DAffine2::IDENTITY;
    if flip.d {
        size = DVec2::new(size.y, size.x);
        flipping = DAffine2::from_cols(DVec2::Y, DVec2::X, DVec2::ZERO);
    }
    let flipped = DVec2::new(flip.x.into(), flip.y.into());
    flipping =
        DAffine2::from_mat2_translation(DMat2::from_diagonal(1.0 - 2.0 * flipped), size * flipped)
            * flipping;
    let place = |object: &ObjectData| {
        let is_trigger = label([], &object.properties).solid == Some(false);
        if is_trigger {
            return None;
        }
        let mut placed = polygon_of(&object.shape)?;
        let origin = top_corner + projection * point(object.x, object.y);
        placed.transform =
            flipping * turn(object, origin) * DAffine2::from_mat2(projection) * placed.transform;
        Some(placed)
    };
    let objects = tile.collision.iter().flat_map(|shapes| shapes.object_data());
    TileShapes { size, polygons: objects.filter_map(place).collect() }
}

/// How far a tileset's pictures are drawn from their places.
pub(super) fn drawing_offset(tile: &Tile) -> DVec2 {
    DVec2::new(tile.tileset().offset_x.into(), tile.tileset().offset_y.into())
}
