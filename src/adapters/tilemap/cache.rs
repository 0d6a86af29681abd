//! The plugin's own record of all tilemaps and tiles.

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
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
    /// By the owner of the grid.
    pub(super) cells: HashMap<Option<Entity>, TileCells>,
    /// Entity numbers are reused, so they do not tell which tilemap came first.
    pub(super) spawn_order: EntityHashMap<u64>,
    /// Tiles that have lost a component, or been disabled or enabled, which no query filter shows.
    pub(super) to_revisit: Vec<Entity>,
}

/// What tilemaps have made of one grid.
#[derive(Default)]
pub(super) struct TileCells {
    pub(super) contributions: Contributions,
    /// The `epoch` of the grid that the contributions are for.
    pub(super) epoch: u64,
}

impl TilemapCache {
    /// Drops every contribution to a grid, and leaves its cells as they are.
    pub(super) fn forget_contributions(&mut self, owner: Option<Entity>) {
        self.layers
            .values_mut()
            .filter(|layer| layer.owner == owner)
            .for_each(Layer::forget_mapping);
        self.cells.entry(owner).or_default().contributions = default();
    }

    /// A tilemap's layer, and the contributions to its grid.
    pub(super) fn layer(&mut self, tilemap: Entity) -> (&mut Layer, &mut Contributions) {
        let layer = self.layers.entry(tilemap).or_default();
        let cells = self.cells.entry(layer.owner).or_default();
        (layer, &mut cells.contributions)
    }

    /// Records a tile and its tilemap, or with `None` forgets it.
    pub(super) fn set_tile(&mut self, entity: Entity, tile: Option<(Entity, Tile)>) {
        let old_tilemap = match tile {
            Some((tilemap, _)) => {
                self.tilemap_of.insert(entity, tilemap).filter(|&old| old != tilemap)
            }
            None => self.tilemap_of.remove(&entity),
        };
        if let Some(tilemap) = old_tilemap {
            let (layer, contributions) = self.layer(tilemap);
            layer.set_tile(contributions, entity, None);
        }
        if let Some((tilemap, tile)) = tile {
            let (layer, contributions) = self.layer(tilemap);
            layer.set_tile(contributions, entity, Some(tile));
        }
    }
}
