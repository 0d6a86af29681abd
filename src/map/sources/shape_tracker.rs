//! Follows entities whose shapes lie over cells, whatever component gives the shape.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::name::NameOrEntityItem;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DAffine2};
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::cell_properties::CellProperties;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::NavPlane;
use crate::grid::storage::dirty_rect::overlap;
use crate::grid::storage::page::{LocalIndex, PageKey, SIDE};
use crate::map::grids::Grids;
use crate::map::membership::Membership;
use crate::map::overlays::AllOverlays;
use crate::map::overlays::{Effect, Effects, Source};
use crate::map::rasterize::{Rasterizer, Shape, TOUCH};
use crate::transforms::WorldTransforms;
use crate::warn_once::WarnOnce;

/// A shape is edge-on to the grid's plane if it keeps less than this share of its area there. After a
/// quarter turn, rounding leaves a little more than zero.
const EDGE_ON: f64 = 1e-4;

/// Where an entity is in its grid's frame.
#[derive(Clone, Copy, PartialEq)]
struct ShapePose {
    affine: Affine3A,
    floor: i32,
}

impl ShapePose {
    /// Poses that are not finite count as the same, or a NaN would be rasterised again in every tick.
    fn is_same_as(self, other: Self) -> bool {
        self == other || (!self.affine.is_finite() && !other.affine.is_finite())
    }
}

/// What is remembered of one entity's shape.
#[derive(Default)]
struct TrackedShape {
    /// The pose at the last update.
    pose: Option<ShapePose>,
    /// The cells that the shape may overlap, whether or not they are on the map.
    bounds: Option<IRect>,
    /// The entity has been updated in this tick.
    is_seen: bool,
    /// Of the grid that has its effects.
    owner: Option<Entity>,
    warning: WarnOnce,
}

#[derive(Default)]
pub(crate) struct TrackedShapes(EntityHashMap<TrackedShape>);

/// Keeps the overlays in step with the shapes of one [`Source`].
///
/// In each tick, a system calls [`Self::update`] for every shape, and then [`Self::remove_unseen`].
#[derive(SystemParam)]
pub(crate) struct ShapeTracker<'w, 's> {
    tracked: Local<'s, TrackedShapes>,
    overlays: AllOverlays<'w, 's>,
    grids: Grids<'w, 's>,
    pub(crate) membership: Membership<'w, 's>,
    transforms: WorldTransforms<'w, 's>,
}

/// Collects the cells of one entity.
pub(crate) struct RasterTarget<'a> {
    grid: &'a Grid,
    pose: ShapePose,
    bounds: Option<IRect>,
    effects: Effects,
}

impl ShapeTracker<'_, '_> {
    /// Calls `draw` if the entity's cells may have changed. An error from `draw` is logged once.
    pub(crate) fn update(
        &mut self,
        source: Source,
        name: &NameOrEntityItem,
        is_changed: bool,
        draw: impl FnOnce(&mut RasterTarget) -> Result<(), String>,
    ) {
        let owner = self.membership.of_body(name.entity);
        let Some(grid) = self.grids.get(owner) else { return };
        let tracked = self.tracked.0.entry(name.entity).or_default();
        if tracked.owner != owner {
            self.overlays.clear(tracked.owner, source, name.entity);
            tracked.owner = owner;
            tracked.pose = None;
        }
        let Some(overlays) = self.overlays.get(owner) else { return };
        let pose = ShapePose {
            affine: self.transforms.in_frame(owner, name.entity),
            floor: self.transforms.floor(name.entity),
        };
        let has_moved = !tracked.pose.is_some_and(|old| old.is_same_as(pose));
        let meets = |area: IRect| tracked.bounds.is_some_and(|bounds| overlap(area, bounds));
        let has_new_ground =
            overlays.new_extent.iter().any(|dirty| dirty.floor == pose.floor && meets(dirty.area));
        tracked.pose = Some(pose);
        tracked.is_seen = true;
        if !(has_moved || is_changed || has_new_ground || overlays.is_reset) {
            return;
        }
        let mut target = RasterTarget { grid, pose, bounds: None, effects: Effects::new() };
        if let Err(cause) = draw(&mut target) {
            tracked
                .warning
                .warn(format_args!("obstacle {name} is left out of the NavGrid: {cause}"));
        }
        target.effects.sort_by_key(|&(coord, _)| coord);
        target.effects.dedup_by(|(coord, effect), (kept_coord, kept)| {
            let is_same_cell = coord == kept_coord;
            if is_same_cell {
                kept.closed = kept.closed.or(effect.closed);
                if kept.properties.properties == CellProperties::NONE {
                    kept.properties = effect.properties;
                }
            }
            is_same_cell
        });
        tracked.bounds = target.bounds;
        overlays.set(source, name.entity, target.effects);
    }

    /// Removes the effects of the entities that have not been updated in this tick.
    pub(crate) fn remove_unseen(&mut self, source: Source) {
        self.tracked.0.retain(|&entity, tracked| {
            let was_seen = tracked.is_seen;
            tracked.is_seen = false;
            if !was_seen {
                self.overlays.clear(tracked.owner, source, entity);
            }
            was_seen
        });
    }
}

impl RasterTarget<'_> {
    /// Closes the edges that a line runs along, where it blocks neither cell. The line must have been [drawn](Self::draw).
    #[cfg(feature = "tiled")]
    pub(crate) fn fence_off(&mut self, line: &crate::map::rasterize::Polygon, to_entity: DAffine2) {
        /// Cells are grown by this share, to find those that the line only touches.
        const GROWTH: f64 = 0.1;
        let Self { grid, pose: ShapePose { affine, floor }, .. } = *self;
        let Some(to_world) = project_onto_plane(grid.plane, affine)
            .filter(|_| line.is_line())
            .map(|to_world| to_world * to_entity)
        else {
            return;
        };
        let Some(rasterizer) = Rasterizer::new(line, to_world, &grid.placement, -GROWTH) else {
            return;
        };
        let pages =
            grid.store.loaded().map(|(_, slot)| slot.key.0).filter(|corner| corner.floor == floor);
        let area = pages.fold(IRect::EMPTY, |area, corner| {
            area.union(IRect::from_corners(corner.xy, corner.xy + (SIDE as i32 - 1)))
        });
        let blocked = std::collections::BTreeSet::from_iter(
            self.effects
                .iter()
                .filter(|(_, effect)| effect.properties.properties.solid)
                .map(|&(coord, _)| coord),
        );
        let to_line = to_world.inverse();
        let centre =
            |coord: LatticeCoord| to_line.transform_point2(grid.placement.centre(coord.xy));
        rasterizer.for_each_cell(area, &mut |xy| {
            let coord = LatticeCoord { xy, floor };
            let closed = grid.lattice().faces().only(|step| {
                let ends = [coord, coord.step(step)];
                !ends.iter().any(|end| blocked.contains(end))
                    && line.crosses(ends.map(centre).into())
            });
            if closed.count() > 0 {
                self.effects.push((coord, Effect { closed, ..default() }));
            }
        });
    }

    /// Adds the cells of a shape that lies in the grid's plane. `to_entity` places the shape in the
    /// entity's own space.
    pub(crate) fn draw(
        &mut self,
        shape: &dyn Shape,
        to_entity: DAffine2,
        properties: CellProperties,
    ) -> Result<(), String> {
        let grid = self.grid;
        let ShapePose { affine, floor } = self.pose;
        let rasterizer = project_onto_plane(grid.plane, affine)
            .and_then(|to_world| {
                Rasterizer::new(shape, to_world * to_entity, &grid.placement, TOUCH)
            })
            .ok_or("its transform is zero, not finite, or edge-on to the grid's plane")?;
        self.bounds =
            Some(self.bounds.map_or(rasterizer.bounds, |bounds| bounds.union(rasterizer.bounds)));
        // Adding zero turns -0 into 0, so that both are one height.
        let height = grid.plane.height(affine.translation.into()) + 0.0;
        let effect = Effect { properties: properties.at_height(height), ..default() };
        let mut draw_page = |key: PageKey| {
            let inside = &grid.store.page_at(key).inside;
            let area = IRect { min: key.0.xy, max: key.0.xy + (SIDE as i32 - 1) };
            rasterizer.for_each_cell(area, &mut |xy| {
                if inside.get(LocalIndex::of(xy)) {
                    self.effects.push((LatticeCoord { xy, floor }, effect));
                }
            });
        };
        let [low, high] = [rasterizer.bounds.min, rasterizer.bounds.max]
            .map(|xy| PageKey::of(LatticeCoord { xy, floor }));
        let pages = (high.0.xy - low.0.xy) / SIDE as i32 + 1;
        // Visit the pages under the shape, or the loaded pages if those are fewer.
        if pages.as_i64vec2().element_product() <= grid.store.page_count() as i64 {
            for y in 0..pages.y {
                for x in 0..pages.x {
                    draw_page(low.shifted(IVec2::new(x, y)));
                }
            }
        } else {
            for (_, slot) in grid.store.loaded().filter(|(_, slot)| slot.key.0.floor == floor) {
                draw_page(slot.key);
            }
        }
        Ok(())
    }
}

/// The transform from the plane of an entity's shape to the grid's plane. `None` if the shape is edge-on.
fn project_onto_plane(plane: NavPlane, mut affine: Affine3A) -> Option<DAffine2> {
    let axes = &mut affine.matrix3;
    let steepness = |axis: Vec3A| axis.try_normalize().map(|axis| axis.y.abs());
    // What is drawn on XY, as a tilemap and its children are, is tipped over to lie on XZ.
    let is_tipped = steepness(axes.z_axis).unwrap_or(1.0) > steepness(axes.y_axis).unwrap_or(1.0);
    if plane == NavPlane::XZ && is_tipped {
        std::mem::swap(&mut axes.y_axis, &mut axes.z_axis);
    }
    let length = |axis| affine.transform_vector3(plane.lift(axis, 0.0)).as_dvec3().length();
    let flat = plane.flatten(affine);
    (flat.matrix2.determinant().abs() > EDGE_ON * length(Vec2::X) * length(Vec2::Y)).then_some(flat)
}
