//! Builds the grid from bevy_ecs_tilemap tiles, and from Bevy's own `TilemapChunk`.

pub(crate) mod geometry;
mod layer;
mod layers;
pub(crate) mod markers;
mod mirror;
pub(crate) mod sheet;
mod tiles;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;

use self::markers::{TileCollider, TileCost};
use self::mirror::Mirror;
use self::sheet::Sheet;
use crate::grid::terrain::NavTerrain;
use crate::map::NavGrid;
use crate::settings::NavSettings;

/// Each of these makes an entity a map.
type Maps = (TilemapType, TilemapChunk, Sheet);

/// Registers the adapter's observers, and returns its systems.
pub(crate) fn install(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    // Observers, because `RemovedComponents` forgets before a slow fixed schedule has run.
    app.init_resource::<Mirror>()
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
        .add_observer(|added: On<Add, Maps>, mut mirror: ResMut<Mirror>, mut count: Local<u64>| {
            *count += 1;
            mirror.spawn_order.insert(added.entity, *count);
        })
        .add_observer(|removed: On<Remove, Maps>, mut mirror: ResMut<Mirror>| {
            mirror.spawn_order.remove(&removed.entity);
        });
    (layers::follow_tilemaps, tiles::follow_tiles, write_cells).chain()
}

fn revisit<E: EntityEvent, B: Bundle>(event: On<E, B>, mut mirror: ResMut<Mirror>) {
    mirror.to_revisit.push(event.event_target());
}

fn write_cells(settings: Res<NavSettings>, mut mirror: ResMut<Mirror>, mut grid: ResMut<NavGrid>) {
    mirror.claims.set_empty_cells_closed(settings.close_empty_cells);
    if mirror.claims.has_news() {
        mirror.claims.write_to(&mut grid);
    }
}
