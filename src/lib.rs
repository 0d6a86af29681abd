//! Grid pathfinding and steering for Bevy.

mod adapters;
mod crowd;
#[cfg(feature = "debug")]
mod debug;
pub mod graph;
mod grid;
mod map;
mod planning;
mod plugin;
mod saving;
mod search;
mod settings;
mod steering;
mod stepping;
mod transforms;

#[cfg(feature = "avian2d")]
pub use crate::adapters::avian::colliders::NavColliderLayers;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub use crate::adapters::level_rules::LevelRules;
#[cfg(feature = "tilemap")]
pub use crate::adapters::tilemap::markers::{NavOrigin, TileCollider, TileCost, TileRules};
pub use crate::crowd::avoidance::Avoidance;
#[cfg(feature = "debug")]
pub use crate::debug::{NavDebug, NavGridDebugPlugin};
pub use crate::grid::Grid;
pub use crate::grid::body::NavBody;
pub use crate::grid::cell::NavCell;
pub use crate::grid::error::GridError;
pub use crate::grid::fence::NavFence;
pub use crate::grid::floor::NavFloor;
pub use crate::grid::lattice::Diagonals;
pub use crate::grid::layout::CellLayout;
pub use crate::grid::placement::NavPlane;
pub use crate::grid::portal::NavPortal;
pub use crate::grid::profile::NavProfile;
pub use crate::grid::terrain::NavTerrain;
pub use crate::map::obstacle::NavObstacle;
pub use crate::map::{NavGrid, NavGridChanged, NavIgnore, nav_grid_ready};
pub use crate::planning::events::{Arrived, CheckpointReached, FieldFailed, PathFailed};
pub use crate::planning::path::Path;
pub use crate::planning::stats::NavStats;
pub use crate::plugin::{NavGridPlugin, NavSystems};
pub use crate::search::error::PathError;
pub use crate::search::field::DistanceField;
pub use crate::search::field_request::FieldRequest;
pub use crate::search::place::NavPlace;
pub use crate::search::query::NavQuery;
pub use crate::search::request::PathRequest;
pub use crate::search::route::{Route, RouteStep};
pub use crate::settings::NavSettings;
pub use crate::steering::components::{DesiredVelocity, Steering};
pub use crate::steering::motion::AtPortal;
pub use crate::stepping::components::{CellEntered, Stepping};
pub use crate::stepping::reservations::Reservations;

/// What a game needs: `use bevy_navgrid::prelude::*;`.
pub mod prelude {
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub use crate::LevelRules;
    #[cfg(feature = "avian2d")]
    pub use crate::NavColliderLayers;
    pub use crate::{
        Arrived, AtPortal, Avoidance, CellEntered, CellLayout, CheckpointReached, DesiredVelocity,
        Diagonals, DistanceField, FieldFailed, FieldRequest, Grid, GridError, NavBody, NavCell,
        NavFence, NavFloor, NavGrid, NavGridChanged, NavGridPlugin, NavIgnore, NavObstacle,
        NavPlace, NavPlane, NavPortal, NavProfile, NavSettings, NavStats, NavSystems, NavTerrain,
        Path, PathError, PathFailed, PathRequest, Reservations, Route, Steering, Stepping,
        nav_grid_ready,
    };
    #[cfg(feature = "debug")]
    pub use crate::{NavDebug, NavGridDebugPlugin};
    #[cfg(feature = "tilemap")]
    pub use crate::{NavOrigin, TileCollider, TileCost, TileRules};
}
