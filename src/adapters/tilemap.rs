//! Builds the grid from bevy_ecs_tilemap tiles, and from Bevy's own `TilemapChunk`.

mod cache;
pub(crate) mod editor_data;
mod follow_tilemaps;
pub(crate) mod geometry;
mod layer;
pub(crate) mod markers;
mod tile_changes;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;

use self::cache::TileCells;
use self::cache::TilemapCache;
use self::editor_data::LayerGeometry;
use self::markers::TileBridge;
use self::markers::{TileCollider, TileCost};
use crate::compat::{OnAdd, OnRemove};
use crate::grid::cell_properties::NavSight;
use crate::grid::terrain::NavTerrain;
use crate::map::grids::GridsMut;
use crate::map::overlays::AllOverlays;
use crate::settings::NavSettings;

/// Each of these components makes an entity a map.
type Maps = (TilemapType, TilemapChunk, LayerGeometry);

/// Losing one of these changes a tile, and no query filter shows it.
type TileComponents = (
    TilePos,
    TilemapId,
    TileTextureIndex,
    TileCollider,
    TileBridge,
    TileCost,
    NavTerrain,
    NavSight,
    Disabled,
);

/// Registers the adapter's observers, and returns its systems.
pub(crate) fn install(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    // Observers, because `RemovedComponents` forgets before a slow fixed schedule has run.
    app.init_resource::<TilemapCache>()
        .add_observer(|removed: OnRemove<TileComponents>, mut cache: ResMut<TilemapCache>| {
            cache.to_revisit.push(removed.entity)
        })
        .add_observer(|added: OnAdd<Disabled>, mut cache: ResMut<TilemapCache>| {
            cache.to_revisit.push(added.entity)
        })
        .add_observer(
            |added: OnAdd<Maps>, mut cache: ResMut<TilemapCache>, mut count: Local<u64>| {
                *count += 1;
                cache.spawn_order.insert(added.entity, *count);
            },
        )
        .add_observer(|removed: OnRemove<Maps>, mut cache: ResMut<TilemapCache>| {
            cache.spawn_order.remove(&removed.entity);
        });
    (follow_tilemaps::follow_tilemaps, tile_changes::follow_tiles, write_cells).chain()
}

fn write_cells(
    settings: Res<NavSettings>,
    mut cache: ResMut<TilemapCache>,
    mut grids: GridsMut,
    mut overlays: AllOverlays,
) {
    for (&owner, TileCells { contributions, .. }) in &mut cache.cells {
        let (Some(mut grid), Some(overlays)) = (grids.get(owner), overlays.get(owner)) else {
            continue;
        };
        contributions.set_empty_cells_closed(settings.close_empty_cells);
        let has_unwritten = contributions.has_unwritten();
        if has_unwritten {
            contributions.write_to(&mut grid);
        }
        // Contributions are dropped with no write when the game puts in a grid of its own.
        if has_unwritten || contributions.bridges.is_empty() {
            overlays.set_tile_bridges(&contributions.bridges);
        }
    }
}
