//! Registers the types that a saved game holds. Their paths and fields are frozen: see `docs/shipping.md`.

use bevy::prelude::*;

#[cfg(any(feature = "tiled", feature = "ldtk"))]
use crate::adapters::level_rules::LevelRules;
#[cfg(feature = "tilemap")]
use crate::adapters::tilemap::markers::{NavOrigin, TileCollider, TileCost, TileRules};
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::coordinates::floor::NavFloor;
use crate::grid::editing::nav_fence::NavFence;
use crate::grid::editing::nav_portal::NavPortal;
use crate::grid::terrain::NavTerrain;
use crate::map::NavIgnore;
use crate::map::sources::obstacles::NavObstacle;
use crate::movement::avoidance::components::Avoidance;
use crate::movement::steering::components::Steering;
use crate::movement::stepping::components::Stepping;
use crate::movement::velocity::DesiredVelocity;
use crate::request::field_request::FieldRequest;
use crate::request::path_request::PathRequest;
use crate::settings::NavSettings;

pub(crate) fn register_saved_types(app: &mut App) {
    app.register_type::<Avoidance>()
        .register_type::<DesiredVelocity>()
        .register_type::<FieldRequest>()
        .register_type::<NavBody>()
        .register_type::<NavFence>()
        .register_type::<NavFloor>()
        .register_type::<NavIgnore>()
        .register_type::<NavObstacle>()
        .register_type::<NavPortal>()
        .register_type::<NavProfile>()
        .register_type::<NavSettings>()
        .register_type::<NavTerrain>()
        .register_type::<PathRequest>()
        .register_type::<Steering>()
        .register_type::<Stepping>();
    #[cfg(feature = "tilemap")]
    app.register_type::<NavOrigin>()
        .register_type::<TileCollider>()
        .register_type::<TileCost>()
        .register_type::<TileRules>();
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    app.register_type::<LevelRules>();
}
