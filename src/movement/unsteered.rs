//! Follows the progress of agents that the game moves along their paths, without `Steering` or `Stepping`.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::pose::Pose;
use super::steering::components::Steering;
use super::steering::rejoin::{FOLLOWING, STRAYED, is_on_track};
use super::stepping::components::Stepping;
use crate::grid::coordinates::floor::NavFloor;
use crate::map::by_grid::GridStates;
use crate::map::snapshot::Snapshot;
use crate::planning::path::Path;
use crate::planning::path::cursor::{Cursor, PathUpdate};
use crate::planning::repath_cause::RepathCause;
use crate::planning::requests::active_request::ActiveRequest;
use crate::planning::requests::state::Repath;
use crate::search::smoothing::PointKind;
use crate::transforms::WorldTransforms;

/// Within this many cells of a checkpoint, the agent has passed it.
const AT_CHECKPOINT: f64 = 0.5;

type MayHaveMoved = Or<(Changed<Transform>, Changed<Path>, Changed<NavFloor>, With<ChildOf>)>;
type Unsteered = (Without<Steering>, Without<Stepping>, MayHaveMoved);

/// Finds each agent on its path, and asks for a new path for one that has strayed from it.
pub(crate) fn track_unsteered(
    mut agents: Query<(&mut Path, &mut PathUpdate, &mut ActiveRequest, Pose), Unsteered>,
    transforms: WorldTransforms,
    snapshots: GridStates<&'static Snapshot>,
) {
    let snapshots = snapshots.read();
    for (mut path, mut update, mut request, pose) in &mut agents {
        let Some(snapshot) = snapshots.get(pose.assigned) else { continue };
        let grid = snapshot.grid();
        let width = grid.placement.width;
        let feet = pose.feet(grid, &transforms);
        let floor = pose.floor();
        let is_in_place =
            floor == path.current_leg().floor && is_on_track(path.cursor(), width, feet);
        if is_in_place || pose.rule(grid).is_none() {
            continue;
        }
        let start = start_of_stretch(&path, width, feet, floor);
        let nearest = path.nearest(start, feet, FOLLOWING * width);
        if nearest.distance > STRAYED * width || floor != path.leg_floor(start.next) {
            update.cursor = Some(start);
            path.bypass_change_detection().mark_stale();
            request.repath(Repath::Required, RepathCause::Strayed);
        } else {
            update.cursor = Some(nearest.cursor);
        }
    }
}

/// The path's cursor, moved past each checkpoint that the agent has reached and each portal that it has taken.
fn start_of_stretch(path: &Path, cell_width: f64, feet: DVec2, floor: i32) -> Cursor {
    let mut cursor = path.cursor();
    while let Some(end) = (cursor.next..path.last_index()).find(|&index| !path.may_skip(index)) {
        let is_portal =
            path.kind(end) == PointKind::Corner && path.kind(end + 1) == PointKind::PortalExit;
        let next_start = if is_portal { end + 1 } else { end };
        let distance = path.point(next_start).distance(feet);
        let has_passed = if is_portal {
            let has_left_stretch = floor != path.leg_floor(cursor.next)
                || distance < path.nearest(cursor, feet, FOLLOWING * cell_width).distance;
            has_left_stretch && distance <= STRAYED * cell_width
        } else {
            distance <= AT_CHECKPOINT * cell_width
        };
        if !has_passed || floor != path.leg_floor(next_start + 1) {
            break;
        }
        cursor = Cursor { next: next_start + 1, position: path.point(next_start) };
    }
    cursor
}
