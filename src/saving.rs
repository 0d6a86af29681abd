//! The types that a saved game holds. Their paths and fields are a stored format: see `docs/shipping.md`.

use bevy::prelude::*;

pub(crate) fn register_saved_types(app: &mut App) {
    app.register_type::<crate::Avoidance>()
        .register_type::<crate::DesiredVelocity>()
        .register_type::<crate::FieldRequest>()
        .register_type::<crate::NavBody>()
        .register_type::<crate::NavFence>()
        .register_type::<crate::NavFloor>()
        .register_type::<crate::NavIgnore>()
        .register_type::<crate::NavObstacle>()
        .register_type::<crate::NavPortal>()
        .register_type::<crate::NavProfile>()
        .register_type::<crate::NavSettings>()
        .register_type::<crate::NavTerrain>()
        .register_type::<crate::PathRequest>()
        .register_type::<crate::Steering>()
        .register_type::<crate::Stepping>();
    #[cfg(feature = "tilemap")]
    app.register_type::<crate::NavOrigin>()
        .register_type::<crate::TileCollider>()
        .register_type::<crate::TileCost>()
        .register_type::<crate::TileRules>();
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    app.register_type::<crate::LevelRules>();
}
