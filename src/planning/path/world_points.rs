//! The waypoints that a game reads, for a path that lives in the frame of a `NavMap`.

use bevy::math::DAffine2;
use bevy::prelude::*;

use super::Path;
use crate::grid::Grid;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::transforms::{Frame, WorldTransforms};

#[derive(Debug, Clone, Default)]
pub(super) struct WorldPoints {
    to_world: DAffine2,
    pub(super) points: Vec<Vec2>,
}

impl WorldPoints {
    pub(super) fn update(&mut self, local: &[Vec2]) {
        self.points.clear();
        self.points.extend(
            local.iter().map(|point| self.to_world.transform_point2(point.as_dvec2()).as_vec2()),
        );
    }
}

impl Path {
    pub(in crate::planning) fn place_in_world(
        &mut self,
        grid: &Grid,
        transforms: &WorldTransforms,
    ) {
        self.set_to_world(grid.plane.flatten(transforms.frame(grid.owner).to_world));
    }

    fn set_to_world(&mut self, to_world: DAffine2) {
        if self.world_points.as_ref().map_or(DAffine2::IDENTITY, |world| world.to_world) != to_world
        {
            let world = self.world_points.get_or_insert_default();
            world.to_world = to_world;
            world.update(&self.legs.points);
        }
    }
}

/// Carries the waypoints along with their grids.
pub(crate) fn place_paths(
    mut paths: Query<(&mut Path, &AssignedGrid)>,
    states: GridStates<(&'static Snapshot, &'static Frame)>,
) {
    let moved =
        states.read().map(|_, (snapshot, frame)| snapshot.grid().plane.flatten(frame.to_world));
    for (mut path, assigned) in &mut paths {
        if let Some(&to_world) = moved.get(Some(assigned)) {
            path.bypass_change_detection().set_to_world(to_world);
        }
    }
}
