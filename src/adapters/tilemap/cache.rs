//! The plugin's own record of all tilemaps and tiles.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::layer::{Layer, Tile};
use crate::map::sources::tiles::Claims;

/// All tilemaps and tiles as last seen. `TileStorage` cannot serve: it keeps despawned tiles, and
/// does not follow those that move.
#[derive(Resource, Default)]
pub(super) struct TilemapCache {
    pub(super) layers: EntityHashMap<Layer>,
    /// The tilemap of each tile.
    homes: EntityHashMap<Entity>,
    pub(super) claims: Claims,
    /// Of the grid that the claims were made on.
    pub(super) epoch: u64,
    /// Entity numbers are reused, so they do not tell which tilemap came first.
    pub(super) spawn_order: EntityHashMap<u64>,
    /// Tiles that have lost a component, or been disabled or enabled, which no query filter shows.
    pub(super) to_revisit: Vec<Entity>,
}

impl TilemapCache {
    /// Withdraws every claim, without a word to the grid.
    pub(super) fn forget_claims(&mut self) {
        self.layers.values_mut().for_each(Layer::forget_fit);
        self.claims = Claims::default();
    }

    /// Records a tile and its tilemap, or with `None` forgets it.
    pub(super) fn set_tile(&mut self, entity: Entity, tile: Option<(Entity, Tile)>) {
        let old_home = match tile {
            Some((home, _)) => self.homes.insert(entity, home).filter(|&old| old != home),
            None => self.homes.remove(&entity),
        };
        if let Some(layer) = old_home.and_then(|home| self.layers.get_mut(&home)) {
            layer.set_tile(&mut self.claims, entity, None);
        }
        if let Some((home, tile)) = tile {
            self.layers.entry(home).or_default().set_tile(&mut self.claims, entity, Some(tile));
        }
    }
}
