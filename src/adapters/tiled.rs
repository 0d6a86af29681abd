//! Reads the maps that bevy_ecs_tiled has spawned.

mod coordinates;
mod isometric_grids;
mod labels;
mod maps;
mod objects;
mod polygons;
mod tileset_rules;

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::{TiledLayerId, TiledMapAsset};

use super::tilemap::editor_data::note_spawn_position;

/// Registers the adapter's observer, and returns its systems.
pub(crate) fn install(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    app.add_observer(note_spawn_position::<TiledLayerId>);
    (maps::read_maps, tileset_rules::read_tiles)
        .chain()
        .distributive_run_if(resource_exists::<Assets<TiledMapAsset>>)
}

pub(crate) fn shape_systems() -> ScheduleConfigs<ScheduleSystem> {
    objects::follow_objects.into_configs()
}
