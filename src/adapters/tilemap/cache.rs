//! The plugin's own record of all tilemaps and tiles.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::layer::{Layer, Tile};
use crate::map::sources::contributions::Contributions;

/// All tilemaps and tiles as last seen. `TileStorage` cannot serve: it keeps despawned tiles, and
/// does not follow those that move.
#[derive(Resource, Default)]
pub(super) struct TilemapCache {
    pub(super) layers: EntityHashMap<Layer>,
    /// The tilemap of each tile.
    tilemap_of: EntityHashMap<Entity>,
    pub(super) contributions: Contributions,
    /// The `epoch` of the grid that the contributions are for.
    pub(super) epoch: u64,
    /// Entity numbers are reused, so they do not tell which tilemap came first.
    pub(super) spawn_order: EntityHashMap<u64>,
    /// Tiles that have lost a component, or been disabled or enabled, which no query filter shows.
    pub(super) to_revisit: Vec<Entity>,
}

impl TilemapCache {
    /// Drops every contribution, and leaves the grid's cells as they are.
    pub(super) fn forget_contributions(&mut self) {
        self.layers.values_mut().for_each(Layer::forget_mapping);
        self.contributions = Contributions::default();
    }

    /// Records a tile and its tilemap, or with `None` forgets it.
    pub(super) fn set_tile(&mut self, entity: Entity, tile: Option<(Entity, Tile)>) {
        let old_tilemap = match tile {
            Some((tilemap, _)) => {
                self.tilemap_of.insert(entity, tilemap).filter(|&old| old != tilemap)
            }
            None => self.tilemap_of.remove(&entity),
        };
        if let Some(layer) = old_tilemap.and_then(|tilemap| self.layers.get_mut(&tilemap)) {
            layer.set_tile(&mut self.contributions, entity, None);
        }
        if let Some((tilemap, tile)) = tile {
            self.layers.entry(tilemap).or_default().set_tile(
                &mut self.contributions,
                entity,
                Some(tile),
            );
        }
    }
}
