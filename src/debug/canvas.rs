//! Takes what is drawn from a grid's frame to the world.

use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DVec2};
use bevy::prelude::*;

use super::NavDebug;
use crate::grid::Grid;
use crate::map::by_grid::{ByGrid, GridStates};
use crate::map::grids::Grids;
use crate::map::snapshot::Snapshot;
use crate::transforms::WorldTransforms;

/// One grid, where it is now.
#[derive(Clone, Copy)]
pub(super) struct Canvas<'a> {
    pub(super) owner: Option<Entity>,
    pub(super) grid: &'a Grid,
    pub(super) snapshot: &'a Grid,
    pub(super) to_world: Affine3A,
    height: f32,
}

impl Canvas<'_> {
    pub(super) fn lift(&self, position: DVec2) -> Vec3 {
        self.to_world.transform_point3(self.grid.plane.lift(position.as_vec2(), self.height))
    }
}

#[derive(SystemParam)]
pub(super) struct Canvases<'w, 's> {
    snapshots: GridStates<'w, 's, &'static Snapshot>,
    grids: Grids<'w, 's>,
    transforms: WorldTransforms<'w, 's>,
    debug: Res<'w, NavDebug>,
}

impl Canvases<'_, '_> {
    pub(super) fn all(&self) -> ByGrid<Option<Canvas<'_>>> {
        self.snapshots.read_all().map(|_, snapshot| {
            let snapshot = &**snapshot.grid();
            let owner = snapshot.owner;
            let to_world = owner.map_or(Affine3A::IDENTITY, |owner| self.transforms.of(owner));
            Some(Canvas {
                owner,
                grid: self.grids.get(owner)?,
                snapshot,
                to_world,
                height: self.debug.height,
            })
        })
    }
}
