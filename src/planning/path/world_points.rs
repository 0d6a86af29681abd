//! The waypoints that a game reads, for a path that lives in the frame of a `NavMap`.

use std::sync::OnceLock;

use bevy::math::DAffine2;
use bevy::prelude::*;

use super::Path;
use crate::grid::Grid;
use crate::map::by_grid::{AssignedGrid, GridStates};
use crate::map::snapshot::Snapshot;
use crate::transforms::{Frame, WorldTransforms};

/// They are worked out when they are read, since a ship moves in every tick and few paths are looked at.
#[derive(Debug, Clone, Default)]
pub(super) struct WorldPoints {
    to_world: DAffine2,
    points: OnceLock<Vec<Vec2>>,
}

impl WorldPoints {
    pub(super) fn of<'a>(&'a self, local: &'a [Vec2]) -> &'a [Vec2] {
        self.points.get_or_init(|| {
            local
                .iter()
                .map(|point| self.to_world.transform_point2(point.as_dvec2()).as_vec2())
                .collect()
        })
    }

    pub(super) fn forget(&mut self) {
        self.points.take();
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
        let known = self.world_points.as_ref().map_or(DAffine2::IDENTITY, |points| points.to_world);
        if known != to_world {
            **self.world_points.get_or_insert_default() = WorldPoints { to_world, ..default() };
        }
    }
}

/// Carries the waypoints along with the grids that have moved.
pub(crate) fn place_paths(
    mut paths: Query<(&mut Path, &AssignedGrid)>,
    states: GridStates<(&'static Snapshot, Ref<'static, Frame>)>,
) {
    let moved = states.read().map(|_, (snapshot, frame)| {
        frame.is_changed().then(|| snapshot.grid().plane.flatten(frame.to_world))
    });
    for (mut path, assigned) in &mut paths {
        if let Some(&Some(to_world)) = moved.get(Some(assigned)) {
            path.bypass_change_detection().set_to_world(to_world);
        }
    }
}
