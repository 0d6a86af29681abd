//! Grid pathfinding and steering for Bevy.

mod adapters;
#[cfg(feature = "debug")]
mod debug;
pub mod graph;
mod grid;
mod map;
mod planning;
mod plugin;
mod search;
mod settings;
mod steering;
mod transforms;

#[cfg(feature = "tilemap")]
pub use crate::adapters::tilemap::markers::{
    NavIgnore, NavOrigin, TileCollider, TileCost, TileRules,
};
#[cfg(feature = "debug")]
pub use crate::debug::{NavDebug, NavGridDebugPlugin};
pub use crate::grid::Grid;
pub use crate::grid::body::NavBody;
pub use crate::grid::cell::NavCell;
pub use crate::grid::error::GridError;
pub use crate::grid::lattice::Diagonals;
pub use crate::grid::layout::CellLayout;
pub use crate::grid::placement::NavPlane;
pub use crate::map::{NavGrid, NavGridChanged, nav_grid_ready};
pub use crate::planning::events::{Arrived, PathFailed};
pub use crate::planning::path::Path;
pub use crate::planning::request::{NavPlace, PathRequest};
pub use crate::planning::stats::NavStats;
pub use crate::plugin::{NavGridPlugin, NavSystems};
pub use crate::search::error::PathError;
pub use crate::search::route::Route;
pub use crate::settings::NavSettings;
pub use crate::steering::components::{DesiredVelocity, Steering};

/// What a game needs: `use bevy_navgrid::prelude::*;`.
pub mod prelude {
    pub use crate::{
        Arrived, CellLayout, DesiredVelocity, Diagonals, Grid, GridError, NavBody, NavCell,
        NavGrid, NavGridChanged, NavGridPlugin, NavPlace, NavPlane, NavSettings, NavStats,
        NavSystems, Path, PathError, PathFailed, PathRequest, Route, Steering, nav_grid_ready,
    };
    #[cfg(feature = "debug")]
    pub use crate::{NavDebug, NavGridDebugPlugin};
    #[cfg(feature = "tilemap")]
    pub use crate::{NavIgnore, NavOrigin, TileCollider, TileCost, TileRules};
}
