//! Grid pathfinding and steering for Bevy.
//!
//! Add [`NavGridPlugin`], mark the solid tiles with `TileCollider`, and give an agent a [`PathRequest`].
//! The plugin builds the [`NavGrid`], finds the cheapest [`Path`] in the background, and finds another when
//! the map changes. With [`Steering`] or [`Stepping`], the agent walks it.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_navgrid::prelude::*;
//!
//! fn spawn_agent(mut commands: Commands) {
//!     let request = PathRequest::to(Vec2::new(200.0, 40.0));
//!     commands
//!         .spawn((Steering::new(90.0), Avoidance::default(), request))
//!         .observe(|_: On<Arrived>| info!("here"))
//!         .observe(|failed: On<PathFailed>| warn!("{}", failed.error));
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, NavGridPlugin::default()))
//!     .add_systems(Startup, spawn_agent)
//!     .update();
//! ```
//!
//! A *cell* is a grid address, a *position* is a point in the world, and a *tile* is an entity of a tilemap.
//! A plain [`Grid`] needs no `App`, and [`graph`] searches anything that is not a grid. The [`manual`] has a
//! recipe for each task.
//!
//! | Feature | Adds |
//! |---|---|
//! | `tilemap` (default) | Cells from bevy_ecs_tilemap, and from Bevy's `TilemapChunk` |
//! | `debug` (default) | `NavGridDebugPlugin` |
//! | `tiled`, `ldtk` | Cells from those editors' levels, by `LevelRules` |
//! | `avian2d` | Static colliders as obstacles, and rigid bodies as agents |
//! | `serialize` | Saving and loading a [`Grid`] with serde |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod adapters;
mod compat;
#[cfg(feature = "debug")]
mod debug;
pub mod graph;
mod grid;
mod grid_state;
mod grid_transfer;
#[cfg(doctest)]
mod manual_tests;
mod map;
mod movement;
mod planning;
mod plugin;
mod quick_pass;
mod request;
mod rng;
mod route;
mod saving;
mod search;
mod settings;
mod spawn_order;
mod transforms;
mod warn_once;

#[cfg(feature = "avian2d")]
pub use crate::adapters::avian::colliders::NavColliderLayers;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub use crate::adapters::level_rules::LevelRules;
#[cfg(feature = "tilemap")]
pub use crate::adapters::tilemap::markers::{
    NavOrigin, TileBridge, TileCollider, TileCost, TileRules,
};
#[cfg(feature = "debug")]
pub use crate::debug::{NavDebug, NavGridDebugPlugin};
pub use crate::grid::Grid;
pub use crate::grid::agent::body::NavBody;
pub use crate::grid::agent::profile::NavProfile;
pub use crate::grid::cell_properties::NavSight;
pub use crate::grid::coordinates::cell::NavCell;
pub use crate::grid::coordinates::diagonals::Diagonals;
pub use crate::grid::coordinates::floor::NavFloor;
pub use crate::grid::coordinates::placement::NavPlane;
pub use crate::grid::coordinates::square_iso_hex::CellLayout;
pub use crate::grid::editing::grid_edit::GridEdit;
pub use crate::grid::editing::nav_fence::NavFence;
pub use crate::grid::editing::nav_portal::NavPortal;
pub use crate::grid::error::GridError;
pub use crate::grid::layers::CostLayerId;
pub use crate::grid::layers::cost_layer::CostLayer;
pub use crate::grid::line_of_sight::RayHit;
pub use crate::grid::nav_regions::NavRegions;
pub use crate::grid::terrain::NavTerrain;
pub use crate::map::nav_map::{GridMembers, NavMap, OnGrid};
pub use crate::map::sources::obstacles::{NavObstacle, ObstacleShape};
pub use crate::map::{NavGrid, NavGridChanged, NavIgnore, nav_grid_ready};
pub use crate::movement::avoidance::components::Avoidance;
pub use crate::movement::doors::AtDoor;
pub use crate::movement::facing::NavHeading;
pub use crate::movement::groups::formation::Formation;
pub use crate::movement::groups::order::GroupOrder;
pub use crate::movement::steering::components::{AddedVelocity, Steering};
pub use crate::movement::steering::portals::AtPortal;
pub use crate::movement::stepping::components::{CellEntered, Stepping};
pub use crate::movement::stepping::reservations::Reservations;
pub use crate::movement::velocity::DesiredVelocity;
pub use crate::planning::events::{
    Arrived, CheckpointReached, FieldFailed, PathEnd, PathFailed, Trapped,
};
pub use crate::planning::path::Path;
pub use crate::planning::repath_cause::RepathCause;
pub use crate::planning::stats::NavStats;
pub use crate::planning::status::{NavActivity, NavStatus};
pub use crate::plugin::{NavGridPlugin, NavSystems};
pub use crate::request::error::PathError;
pub use crate::request::field_request::FieldRequest;
pub use crate::request::path_request::PathRequest;
pub use crate::request::place::NavPlace;
pub use crate::route::{Route, RouteStep};
pub use crate::search::field::distance_field::DistanceField;
pub use crate::search::obstruction::Obstruction;
pub use crate::search::query::NavQuery;
pub use crate::settings::NavSettings;

/// The manual. Start with [maps](manual::maps), [requests](manual::requests) and [movement](manual::movement).
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}

/// What a game needs: `use bevy_navgrid::prelude::*;`.
pub mod prelude {
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub use crate::LevelRules;
    #[cfg(feature = "avian2d")]
    pub use crate::NavColliderLayers;
    pub use crate::{
        AddedVelocity, Arrived, AtDoor, AtPortal, Avoidance, CellEntered, CellLayout,
        CheckpointReached, CostLayer, DesiredVelocity, Diagonals, DistanceField, FieldFailed,
        FieldRequest, Formation, Grid, GridError, GroupOrder, NavActivity, NavBody, NavCell,
        NavFence, NavFloor, NavGrid, NavGridChanged, NavGridPlugin, NavHeading, NavIgnore, NavMap,
        NavObstacle, NavPlace, NavPlane, NavPortal, NavProfile, NavSettings, NavSight, NavStats,
        NavStatus, NavSystems, NavTerrain, OnGrid, Path, PathError, PathFailed, PathRequest,
        Reservations, Route, Steering, Stepping, Trapped, nav_grid_ready,
    };
    #[cfg(feature = "debug")]
    pub use crate::{NavDebug, NavGridDebugPlugin};
    #[cfg(feature = "tilemap")]
    pub use crate::{NavOrigin, TileBridge, TileCollider, TileCost, TileRules};
}
