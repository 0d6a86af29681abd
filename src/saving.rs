//! The types that a saved game holds. Their paths and fields are a stored format: see `docs/shipping.md`.

use bevy::prelude::*;

#[cfg(any(feature = "tiled", feature = "ldtk"))]
use crate::adapters::level_rules::LevelRules;
#[cfg(feature = "tilemap")]
use crate::adapters::tilemap::markers::{NavOrigin, TileCollider, TileCost, TileRules};
use crate::crowd::avoidance::Avoidance;
use crate::grid::body::NavBody;
use crate::grid::fence::NavFence;
use crate::grid::floor::NavFloor;
use crate::grid::portal::NavPortal;
use crate::grid::profile::NavProfile;
use crate::grid::terrain::NavTerrain;
use crate::map::NavIgnore;
use crate::map::obstacle::NavObstacle;
use crate::search::field_request::FieldRequest;
use crate::search::request::PathRequest;
use crate::settings::NavSettings;
use crate::steering::components::{DesiredVelocity, Steering};
use crate::stepping::components::Stepping;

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
