//! Builds the grid from bevy_ecs_tilemap tiles, and from Bevy's own `TilemapChunk`.

pub(crate) mod cache;
pub(crate) mod editor_layers;
pub(crate) mod follow_tilemaps;
pub(crate) mod follow_tiles;
pub(crate) mod geometry;
pub(crate) mod layer;
pub(crate) mod markers;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;

use self::cache::TilemapCache;
use self::editor_layers::LayerGeometry;
use self::markers::{TileCollider, TileCost};
use crate::grid::terrain::NavTerrain;
use crate::map::NavGrid;
use crate::settings::NavSettings;

/// Each of these makes an entity a map.
type Maps = (TilemapType, TilemapChunk, LayerGeometry);

/// Registers the adapter's observers, and returns its systems.
pub(crate) fn install(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    // Observers, because `RemovedComponents` forgets before a slow fixed schedule has run.
    app.init_resource::<TilemapCache>()
        .add_observer(
            revisit::<
                Remove,
                (
                    TilePos,
                    TilemapId,
                    TileTextureIndex,
                    TileCollider,
                    TileCost,
                    NavTerrain,
                    Disabled,
                ),
            >,
        )
        .add_observer(revisit::<Add, Disabled>)
        .add_observer(
            |added: On<Add, Maps>, mut mirror: ResMut<TilemapCache>, mut count: Local<u64>| {
                *count += 1;
                mirror.spawn_order.insert(added.entity, *count);
            },
        )
        .add_observer(|removed: On<Remove, Maps>, mut mirror: ResMut<TilemapCache>| {
            mirror.spawn_order.remove(&removed.entity);
        });
    (follow_tilemaps::follow_tilemaps, follow_tiles::follow_tiles, write_cells).chain()
}

fn revisit<E: EntityEvent, B: Bundle>(event: On<E, B>, mut mirror: ResMut<TilemapCache>) {
    mirror.to_revisit.push(event.event_target());
}

fn write_cells(
    settings: Res<NavSettings>,
    mut mirror: ResMut<TilemapCache>,
    mut grid: ResMut<NavGrid>,
) {
    mirror.claims.set_empty_cells_closed(settings.close_empty_cells);
    if mirror.claims.has_news() {
        mirror.claims.write_to(&mut grid);
    }
}
