//! Tiled's objects as obstacles.

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Object, ObjectAlignment, ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::{TileFlip, TiledMapAsset, TilemapAnchor};

use super::coordinates::projection;
use super::isometric_grids::IsometricGrids;
use super::labels::label;
use super::polygons::{
    FLIP_Y, PlacedPolygon, TileShapes, collision_shapes, drawing_offset, polygon_of, turn,
};
use crate::adapters::level_rules::{Label, LevelRules, RuleMatch};
use crate::grid::cell_properties::CellProperties;
use crate::map::NavIgnore;
use crate::map::overlays::Source;
use crate::map::rasterize::Polygon;
use crate::map::sources::shape_tracker::ShapeTracker;
use crate::movement::velocity::DesiredVelocity;

/// The shapes of an object that affects cells, in the space of its entity.
#[derive(Component)]
pub(super) struct ObjectShapes {
    polygons: Vec<PlacedPolygon>,
    properties: CellProperties,
}

/// What places the objects of one map.
pub(super) struct ObjectPlacement<'a> {
    pub(super) asset: &'a TiledMapAsset,
    pub(super) anchor: &'a TilemapAnchor,
    pub(super) from_pixels: DAffine2,
    pub(super) grids: &'a IsometricGrids,
}

impl ObjectPlacement<'_> {
    /// `None` for an object that has no shape, or that does nothing to cells.
    pub(super) fn shapes_of(
        &self,
        object: &Object,
        layer: &[Label],
        rules: &LevelRules,
    ) -> Option<ObjectShapes> {
        let picture = object.get_tile().and_then(|placed| {
            let flip = TileFlip { x: placed.flip_h, y: placed.flip_v, d: placed.flip_d };
            Some((placed.get_tile()?, flip))
        });
        let own = label([&object.user_type], &object.properties);
        let of_tile = picture.as_ref().map(|(tile, _)| label([&tile.user_type], &tile.properties));
        let RuleMatch { mut properties, shapes_block } =
            rules.apply([&own].into_iter().chain(&of_tile).chain(layer));
        let projection = projection(&self.asset.map);
        let mut polygons = Vec::from_iter(polygon_of(&object.shape));
        if let Some(snapped) = self.snapped_rectangle(object) {
            polygons = vec![PlacedPolygon { polygon: snapped, transform: DAffine2::IDENTITY }];
        }
        let mut to_object = DAffine2::from_mat2(projection);
        if let (Some((tile, flip)), &ObjectShape::Rect { width, height }) =
            (&picture, &object.shape)
        {
            let TileShapes { size, polygons: shapes } =
                collision_shapes(tile, *flip, self.grids.size_of(tile.tileset()));
            let given = Vec2::new(width, height).as_dvec2();
            let extent = if given == DVec2::ZERO { size } else { given };
            let top_left =
                drawing_offset(tile) - size * self.pivot(tile.tileset().object_alignment);
            to_object = DAffine2::from_scale(extent / size) * DAffine2::from_translation(top_left);
            polygons = vec![PlacedPolygon {
                polygon: Polygon::rectangle(DVec2::ZERO, size),
                transform: DAffine2::IDENTITY,
            }];
            if shapes_block && !shapes.is_empty() {
                polygons = shapes;
                properties.solid = true;
            }
        }
        let origin = projection * Vec2::new(object.x, object.y).as_dvec2();
        let to_entity =
            self.spawned_at(object).inverse() * self.from_pixels * turn(object, origin) * to_object;
        if properties == CellProperties::NONE || polygons.is_empty() {
            return None;
        }
        for placed in &mut polygons {
            placed.transform = to_entity * placed.transform;
        }
        Some(ObjectShapes { polygons, properties })
    }

    /// An upright rectangle, with each side that is within half a pixel of a grid line on that. The editor shows no gap so small.
    fn snapped_rectangle(&self, object: &Object) -> Option<Polygon> {
        let map = &self.asset.map;
        let ObjectShape::Rect { width, height } = object.shape else { return None };
        if object.rotation != 0.0 || map.orientation != Orientation::Orthogonal {
            return None;
        }
        let pitch = UVec2::new(map.tile_width, map.tile_height).as_dvec2();
        let origin = Vec2::new(object.x, object.y).as_dvec2();
        let snap = |corner: DVec2| {
            let on_lines = (corner / pitch).round() * pitch;
            DVec2::select((on_lines - corner).abs().cmplt(DVec2::splat(0.5)), on_lines, corner)
                - origin
        };
        Some(Polygon::rectangle(snap(origin), snap(origin + Vec2::new(width, height).as_dvec2())))
            .filter(Polygon::is_valid)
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

    /// The transform that the loader gives an object. The polygons follow as the game changes it.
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

/// An agent would otherwise wall itself in.
type CanBlock = (Without<NavIgnore>, Without<DesiredVelocity>);

pub(super) fn follow_objects(
    objects: Query<(NameOrEntity, Ref<ObjectShapes>), CanBlock>,
    mut shapes: ShapeTracker,
) {
    for (name, object) in &objects {
        shapes.update(Source::TiledObject, &name, object.is_changed(), |target| {
            for placed in &object.polygons {
                target.draw(&placed.polygon, placed.transform, object.properties)?;
                if object.properties.is_untagged_wall() {
                    target.fence_off(&placed.polygon, placed.transform);
                }
            }
            Ok(())
        });
    }
    shapes.remove_unseen(Source::TiledObject);
}
