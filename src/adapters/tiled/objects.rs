//! Tiled's objects as obstacles.

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Object, ObjectAlignment, ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::{TileFlip, TiledMapAsset, TilemapAnchor};

use super::canvas::projection;
use super::figures::{FLIP_Y, Placed, collision_shapes, drawing_offset, figure, turn};
use super::labels::label;
use crate::adapters::level_rules::{Label, LevelRules};
use crate::map::NavIgnore;
use crate::map::overlays::Source;
use crate::map::rasterize::Polygon;
use crate::map::sources::shapes::{Shapes, Traits};

/// The figures of an object that matters, in the space of its entity.
#[derive(Component)]
pub(super) struct ObjectFigures(Vec<Placed>, Traits);

/// What places the objects of one map.
pub(super) struct ObjectPlacement<'a> {
    pub(super) asset: &'a TiledMapAsset,
    pub(super) anchor: &'a TilemapAnchor,
    pub(super) from_pixels: DAffine2,
}

impl ObjectPlacement<'_> {
    pub(super) fn figures(
        &self,
        object: &Object,
        layer: &[Label],
        rules: &LevelRules,
    ) -> Option<ObjectFigures> {
        let picture = object.get_tile().and_then(|placed| {
            let flip = TileFlip { x: placed.flip_h, y: placed.flip_v, d: placed.flip_d };
            Some((placed.get_tile()?, flip))
        });
        let own = label([&object.user_type], &object.properties);
        let of_tile = picture.as_ref().map(|(tile, _)| label([&tile.user_type], &tile.properties));
        let (mut traits, shapes_block) =
            rules.judge([&own].into_iter().chain(&of_tile).chain(layer));
        let projection = projection(&self.asset.map);
        let (mut figures, mut placing) =
            (Vec::from_iter(figure(&object.shape)), DAffine2::from_mat2(projection));
        if let (Some((tile, flip)), &ObjectShape::Rect { width, height }) =
            (&picture, &object.shape)
        {
            let ((size, shapes), given) =
                (collision_shapes(tile, *flip), Vec2::new(width, height).as_dvec2());
            let extent = if given == DVec2::ZERO { size } else { given };
            let top_left =
                drawing_offset(tile) - size * self.pivot(tile.tileset().object_alignment);
            placing = DAffine2::from_scale(extent / size) * DAffine2::from_translation(top_left);
            figures = vec![(Polygon::rectangle(DVec2::ZERO, size), DAffine2::IDENTITY)];
            if shapes_block && !shapes.is_empty() {
                (figures, traits.solid) = (shapes, true);
            }
        }
        let origin = projection * Vec2::new(object.x, object.y).as_dvec2();
        let to_entity =
            self.spawned_at(object).inverse() * self.from_pixels * turn(object, origin) * placing;
        figures.iter_mut().for_each(|(_, own)| *own = to_entity * *own);
        (traits != Traits::default() && !figures.is_empty())
            .then_some(ObjectFigures(figures, traits))
    }

    fn is_isometric(&self) -> bool {
        self.asset.map.orientation == Orientation::Isometric
    }

    /// The point of a tile's picture that is on its object's origin, as a share of its size.
    fn pivot(&self, alignment: ObjectAlignment) -> DVec2 {
        DVec2::from(match alignment {
            ObjectAlignment::TopLeft => (0.0, 0.0),
            ObjectAlignment::Top => (0.5, 0.0),
            ObjectAlignment::TopRight => (1.0, 0.0),
            ObjectAlignment::Left => (0.0, 0.5),
            ObjectAlignment::Center => (0.5, 0.5),
            ObjectAlignment::Right => (1.0, 0.5),
            ObjectAlignment::Unspecified if self.is_isometric() => (0.5, 1.0),
            ObjectAlignment::Unspecified | ObjectAlignment::BottomLeft => (0.0, 1.0),
            ObjectAlignment::Bottom => (0.5, 1.0),
            ObjectAlignment::BottomRight => (1.0, 1.0),
        })
    }

    /// The transform that the loader gives an object. The figures follow as the game changes it.
    fn spawned_at(&self, object: &Object) -> DAffine2 {
        let mut position = self.asset.object_relative_position(object, self.anchor);
        if let (ObjectShape::Rect { width, .. }, Some(_)) = (&object.shape, object.tile_data())
            && self.is_isometric()
        {
            position.x -= width / 2.0;
        }
        DAffine2::from_translation(position.as_dvec2())
            * FLIP_Y
            * turn(object, DVec2::ZERO)
            * FLIP_Y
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
