//! Tiled's shapes as figures. Tiled's y points down, and so does that of everything here.

use bevy::math::{DAffine2, DMat2, DVec2, ops};
use bevy_ecs_tiled::prelude::tiled::{ObjectData, ObjectShape, Tile};
use bevy_ecs_tiled::prelude::{TileFlip, tile_size};

use super::labels::label;
use crate::map::rasterize::Polygon;

/// A figure, and what places it.
pub(super) type Placed = (Polygon, DAffine2);

pub(super) const FLIP_Y: DAffine2 = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::ZERO);

fn point(x: f32, y: f32) -> DVec2 {
    DVec2::new(x.into(), y.into())
}

/// An object's shape about its own origin, unless it has no extent.
pub(super) fn figure(shape: &ObjectShape) -> Option<Placed> {
    let chain = |points: &[(f32, f32)], is_closed| {
        Polygon::chain(points.iter().map(|&(x, y)| point(x, y)), is_closed)
    };
    let mut placing = DAffine2::IDENTITY;
    let figure = match *shape {
        ObjectShape::Rect { width, height } => {
            Polygon::rectangle(DVec2::ZERO, point(width, height))
        }
        ObjectShape::Ellipse { width, height } if width.min(height) > 0.0 => {
            placing = DAffine2::from_scale(point(width, height));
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
    figure.is_sound().then_some((figure, placing))
}

/// Turns an object as the editor has, and puts its origin at `origin`.
pub(super) fn turn(object: &ObjectData, origin: DVec2) -> DAffine2 {
    let (sine, cosine) = ops::sin_cos(object.rotation.to_radians());
    DAffine2::from_cols(point(cosine, sine), point(-sine, cosine), origin)
}

/// The size of a tile's picture, after flipping, and its collision shapes about that picture's top left.
pub(super) fn collision_shapes(tile: &Tile, flip: TileFlip) -> (DVec2, Vec<Placed>) {
    let unflipped = tile_size(tile);
    let (mut size, mut flipping) = (point(unflipped.x, unflipped.y), DAffine2::IDENTITY);
    if flip.d {
        (size, flipping) =
            (DVec2::new(size.y, size.x), DAffine2::from_cols(DVec2::Y, DVec2::X, DVec2::ZERO));
    }
    let mirrored = DVec2::new(flip.x.into(), flip.y.into());
    flipping = DAffine2::from_mat2_translation(
        DMat2::from_diagonal(1.0 - 2.0 * mirrored),
        size * mirrored,
    ) * flipping;
    let place = |object: &ObjectData| {
        let is_trigger = label([], &object.properties).solid == Some(false);
        let (figure, placing) = figure(&object.shape).filter(|_| !is_trigger)?;
        Some((figure, flipping * turn(object, point(object.x, object.y)) * placing))
    };
    (
        size,
        tile.collision.iter().flat_map(|shapes| shapes.object_data()).filter_map(place).collect(),
    )
}

/// How far a tileset's pictures are drawn from their places.
pub(super) fn drawing_offset(tile: &Tile) -> DVec2 {
    DVec2::new(tile.tileset().offset_x.into(), tile.tileset().offset_y.into())
}
