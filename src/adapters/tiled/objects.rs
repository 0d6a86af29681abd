//! Tiled's objects as obstacles.

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::TileFlip;
use bevy_ecs_tiled::prelude::tiled::{Map, Object, ObjectShape, Orientation};

use super::figures::{FLIP_Y, Placed, collision_shapes, drawing_offset, figure};
use super::labels::label;
use crate::adapters::level_rules::{Label, LevelRules};
use crate::map::NavIgnore;
use crate::map::overlays::Source;
use crate::map::shapes::{Shapes, Traits};

/// The figures of an object that matters, in the space of its entity.
#[derive(Component)]
pub(super) struct ObjectFigures(Vec<Placed>, Traits);

impl ObjectFigures {
    pub(super) fn new(
        object: &Object,
        map: &Map,
        layer: &[Label],
        rules: &LevelRules,
    ) -> Option<Self> {
        let picture = object.get_tile().and_then(|placed| {
            Some((
                placed.get_tile()?,
                TileFlip { x: placed.flip_h, y: placed.flip_v, d: placed.flip_d },
            ))
        });
        let own = label([&object.user_type], &object.properties);
        let of_tile = picture.as_ref().map(|(tile, _)| label([&tile.user_type], &tile.properties));
        let (mut traits, shapes_block) =
            rules.judge([&own].into_iter().chain(&of_tile).chain(layer));
        let (mut figures, mut placing) = (Vec::from_iter(figure(&object.shape)), FLIP_Y);
        if let (Some((tile, flip)), ObjectShape::Rect { width, height }) = (&picture, &object.shape)
        {
            // A tile's picture stands on the object's origin, where a rectangle hangs from it.
            let ((size, shapes), extent) =
                (collision_shapes(tile, *flip), Vec2::new(*width, *height).as_dvec2());
            placing *= DAffine2::from_translation(
                drawing_offset(tile) * extent / size - extent.with_x(0.0),
            );
            if shapes_block && !shapes.is_empty() {
                (figures, traits.solid) = (shapes, true);
                placing *= DAffine2::from_scale(extent / size);
            }
        } else if map.orientation == Orientation::Isometric {
            // Both of an object's axes count in tile heights there.
            let across = f64::from(map.tile_width) / f64::from(map.tile_height) / 2.0;
            placing *=
                DAffine2::from_cols(DVec2::new(across, 0.5), DVec2::new(-across, 0.5), DVec2::ZERO);
        }
        figures.iter_mut().for_each(|(_, own)| *own = placing * *own);
        (traits != Traits::default() && !figures.is_empty()).then_some(Self(figures, traits))
    }
}

pub(super) fn follow_objects(
    objects: Query<(NameOrEntity, Ref<ObjectFigures>), Without<NavIgnore>>,
    mut shapes: Shapes,
) {
    for (name, object) in &objects {
        shapes.offer(Source::TiledObject, &name, object.is_changed(), |canvas| {
            object
                .0
                .iter()
                .try_for_each(|(figure, placing)| canvas.draw(figure, *placing, object.1))
        });
    }
    shapes.forget_the_rest(Source::TiledObject);
}
