//! The storey that an entity is on.

use bevy::prelude::*;

/// Puts a tilemap, an obstacle or an agent on a floor. Without it, that is floor 0.
///
/// Only portals join floors. Tilemaps and obstacles also take their floor from an ancestor. An
/// agent's is updated when it steps through a portal.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavFloor(pub i32);
