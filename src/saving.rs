//! Registers the types that a saved game holds. Their paths and fields are frozen: see `docs/shipping.md`.

use std::any::TypeId;

use bevy::ecs::reflect::{ReflectComponentFns, from_reflect_with_fallback};
use bevy::prelude::*;

#[cfg(any(feature = "tiled", feature = "ldtk"))]
use crate::adapters::level_rules::LevelRules;
#[cfg(feature = "tilemap")]
use crate::adapters::tilemap::markers::{NavOrigin, TileBridge, TileCollider, TileCost, TileRules};
use crate::grid::agent::body::NavBody;
use crate::grid::agent::profile::NavProfile;
use crate::grid::cell_properties::NavSight;
use crate::grid::coordinates::floor::NavFloor;
use crate::grid::editing::nav_fence::NavFence;
use crate::grid::editing::nav_portal::NavPortal;
use crate::grid::layers::cost_layer::CostLayer;
use crate::grid::terrain::NavTerrain;
use crate::map::NavIgnore;
use crate::map::nav_map::{GridMembers, OnGrid};
use crate::map::sources::obstacles::NavObstacle;
use crate::movement::avoidance::components::Avoidance;
use crate::movement::facing::NavHeading;
use crate::movement::steering::components::{AddedVelocity, Steering};
use crate::movement::stepping::components::Stepping;
use crate::movement::velocity::DesiredVelocity;
use crate::planning::requests::active_request::ActiveRequest;
use crate::request::field_request::FieldRequest;
use crate::request::path_request::PathRequest;
use crate::settings::NavSettings;

pub(crate) fn register_saved_types(app: &mut App) {
    app.register_type::<AddedVelocity>()
        .register_type::<Avoidance>()
        .register_type::<CostLayer>()
        .register_type::<DesiredVelocity>()
        .register_type::<FieldRequest>()
        .register_type::<NavBody>()
        .register_type::<NavFence>()
        .register_type::<NavFloor>()
        .register_type::<NavHeading>()
        .register_type::<NavIgnore>()
        .register_type::<OnGrid>()
        .register_type::<GridMembers>()
        .register_type::<NavObstacle>()
        .register_type::<NavPortal>()
        .register_type::<NavProfile>()
        .register_type::<NavSettings>()
        .register_type::<NavSight>()
        .register_type::<NavTerrain>()
        .register_type::<PathRequest>()
        .register_type::<Steering>()
        .register_type::<Stepping>();
    #[cfg(feature = "tilemap")]
    app.register_type::<NavOrigin>()
        .register_type::<TileBridge>()
        .register_type::<TileCollider>()
        .register_type::<TileCost>()
        .register_type::<TileRules>();
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    app.register_type::<LevelRules>();

    #[cfg(feature = "serialize")]
    app.register_type::<crate::NavGrid>().register_type::<crate::NavMap>();

    load_whole::<FieldRequest>(app);
    load_whole::<NavObstacle>(app);
    load_whole::<NavProfile>(app);
    load_whole::<PathRequest>(app);
    #[cfg(feature = "tilemap")]
    load_whole::<TileRules>(app);
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    load_whole::<LevelRules>(app);
}

/// Has a loaded component replace the one that its entity has. Bevy would patch that, and so keep the tail of a
/// longer list.
fn load_whole<C: Component + FromReflect + TypePath>(app: &mut App) {
    let mut functions = ReflectComponentFns::new::<C>();
    functions.apply_or_insert_mapped = |entity, saved, registry, mut mapper, _| {
        let mut component =
            entity.world_scope(|world| from_reflect_with_fallback::<C>(saved, world, registry));
        C::map_entities(&mut component, &mut mapper);
        // An equal request would otherwise carry on from the present checkpoint, and not from the saved one.
        if TypeId::of::<C>() == TypeId::of::<PathRequest>() {
            entity.insert((component, ActiveRequest::default()));
        } else {
            entity.insert(component);
        }
    };
    let mut registry = app.world().resource::<AppTypeRegistry>().write();
    if let Some(registration) = registry.get_mut(TypeId::of::<C>()) {
        registration.insert(ReflectComponent::new(functions));
    }
}
