//! Reads the maps that bevy_ecs_tiled has spawned.

mod coordinates;
mod labels;
mod maps;
mod objects;
mod polygons;
mod tileset_rules;

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::TiledMapAsset;

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (maps::read_maps, tileset_rules::read_tiles)
        .chain()
        .distributive_run_if(resource_exists::<Assets<TiledMapAsset>>)
}

pub(crate) fn shape_systems() -> ScheduleConfigs<ScheduleSystem> {
    objects::follow_objects.into_configs()
}
