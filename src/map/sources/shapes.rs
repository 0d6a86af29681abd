//! Follows entities whose shapes lie over cells, whatever component gives the shape.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::name::NameOrEntityItem;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DAffine2};
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::changes::overlap;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::NavPlane;
use crate::grid::cost::{CellCost, LayeredCost};
use crate::grid::storage::page::{LocalIndex, PageKey, SIDE};
use crate::grid::terrain::NavTerrain;
use crate::map::NavGrid;
use crate::map::overlays::{Effect, Effects, Overlays, Source};
use crate::map::rasterize::{Rasterizer, Shape, TOUCH};
use crate::transforms::WorldTransforms;

/// Rounding keeps a quarter turn from flattening a shape altogether, but leaves it less than this share.
const EDGE_ON: f64 = 1e-4;

/// What a shape or a tile does to its cells.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Traits {
    pub(crate) solid: bool,
    pub(crate) cost: Option<CellCost>,
    pub(crate) terrain: NavTerrain,
}

#[derive(Default)]
struct Record {
    /// The world transform and the floor with which it was last drawn.
    stance: Option<(Affine3A, i32)>,
    bounds: Option<IRect>,
    is_seen: bool,
    has_warned: bool,
}

#[derive(Default)]
pub(crate) struct Records(EntityHashMap<Record>);

/// In each tick, a system offers every entity that is a shape, and then calls [`Self::forget_the_rest`].
#[derive(SystemParam)]
pub(crate) struct Shapes<'w, 's> {
    records: Local<'s, Records>,
    overlays: Single<'w, 's, &'static mut Overlays>,
    grid: Res<'w, NavGrid>,
    transforms: WorldTransforms<'w, 's>,
}

/// Collects the cells of one entity.
pub(crate) struct Canvas<'a> {
    grid: &'a Grid,
    affine: Affine3A,
    floor: i32,
    bounds: Option<IRect>,
    effects: Effects,
}

impl Shapes<'_, '_> {
    /// Has `draw` called if the entity's cells may differ. Its error is the warning.
    pub(crate) fn offer(
        &mut self,
        source: Source,
        name: &NameOrEntityItem,
        is_changed: bool,
        draw: impl FnOnce(&mut Canvas) -> Result<(), String>,
    ) {
        let (record, overlays) =
            (self.records.0.entry(name.entity).or_default(), &mut **self.overlays);
        let (affine, floor) = (self.transforms.of(name.entity), self.transforms.floor(name.entity));
        let is_in_place = record.stance.replace((affine, floor)).is_some_and(|stance| {
            stance == (affine, floor) || !(affine.is_finite() || stance.0.is_finite())
        });
        let meets = |area: IRect| record.bounds.is_some_and(|bounds| overlap(area, bounds));
        let has_new_ground =
            overlays.new_extent.iter().any(|dirty| dirty.floor == floor && meets(dirty.area));
        record.is_seen = true;
        if is_in_place && !(is_changed || has_new_ground || overlays.is_reset) {
            return;
        }
        let mut canvas =
            Canvas { grid: &self.grid, affine, floor, bounds: None, effects: Effects::new() };
        if let Some(cause) =
            draw(&mut canvas).err().filter(|_| !std::mem::replace(&mut record.has_warned, true))
        {
            warn!("obstacle {name} is left out of the NavGrid: {cause}");
        }
        canvas.effects.sort_by_key(|&(coord, _)| coord);
        canvas.effects.dedup_by_key(|&mut (coord, _)| coord);
        record.bounds = canvas.bounds;
        overlays.set(source, name.entity, canvas.effects);
    }

    pub(crate) fn forget_the_rest(&mut self, source: Source) {
        self.records.0.retain(|&entity, record| {
            if !record.is_seen {
                self.overlays.set(source, entity, Effects::new());
            }
            std::mem::take(&mut record.is_seen)
        });
    }
}

impl Canvas<'_> {
    /// Lays a shape that is in the grid's plane. `to_entity` places it in the entity's own space.
    pub(crate) fn draw(
        &mut self,
        shape: &dyn Shape,
        to_entity: DAffine2,
        traits: Traits,
    ) -> Result<(), String> {
        let (grid, floor) = (self.grid, self.floor);
        let stencil = footing(grid.plane, self.affine)
            .and_then(|to_world| {
                Rasterizer::new(shape, to_world * to_entity, &grid.placement, TOUCH)
            })
            .ok_or("its transform is zero, not finite, or edge-on to the grid's plane")?;
        self.bounds =
            Some(self.bounds.map_or(stencil.bounds, |bounds| bounds.union(stencil.bounds)));
        let height = grid.plane.height(self.affine.translation.into()) + 0.0;
        let effect = Effect {
            solid: traits.solid,
            cost: traits.cost.map(|cost| LayeredCost { height, cost }),
            terrain: traits.terrain,
            ..default()
        };
        let mut trace = |key: PageKey| {
            let inside = &grid.store.page_at(key).inside;
            stencil.trace(IRect { min: key.0.xy, max: key.0.xy + (SIDE as i32 - 1) }, &mut |xy| {
                self.effects.extend(
                    inside.get(LocalIndex::of(xy)).then_some((LatticeCoord { xy, floor }, effect)),
                );
            });
        };
        let [low, high] = [stencil.bounds.min, stencil.bounds.max]
            .map(|xy| PageKey::of(LatticeCoord { xy, floor }));
        let pages = (high.0.xy - low.0.xy) / SIDE as i32 + 1;
        if pages.as_i64vec2().element_product() <= grid.store.page_count() as i64 {
            (0..pages.y)
                .for_each(|y| (0..pages.x).for_each(|x| trace(low.shifted(IVec2::new(x, y)))));
        } else {
            grid.store
                .loaded()
                .filter(|(_, slot)| slot.key.0.floor == floor)
                .for_each(|(_, slot)| trace(slot.key));
        }
        Ok(())
    }
}

/// From the plane of an entity's shape to the grid's, unless the first is seen edge-on from the second.
fn footing(plane: NavPlane, mut affine: Affine3A) -> Option<DAffine2> {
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
