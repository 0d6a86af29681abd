//! Follows tiles as they come, change and go.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::cache::TilemapCache;
use super::editor_data::TileProperties;
use super::layer::{Tile, Warning};
use super::markers::TileBridge;
use super::markers::{TileCollider, TileCost};
use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;

#[derive(QueryData)]
pub(super) struct TileParts {
    entity: Entity,
    position: &'static TilePos,
    tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    solid: Has<TileCollider>,
    is_bridge: Has<TileBridge>,
    sight: Option<&'static NavSight>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static NavTerrain>,
    properties: Option<&'static TileProperties>,
}

type Scan<'w, 's, Filter> = Query<'w, 's, Entity, (Filter, With<TilePos>)>;

/// The tiles that have changed in anything but their position.
///
/// Every tile is scanned in every tick, and a loop for each component is far quicker than one `Or`.
#[derive(SystemParam)]
pub(super) struct ChangedTiles<'w, 's> {
    tilemaps: Scan<'w, 's, Changed<TilemapId>>,
    textures: Scan<'w, 's, Changed<TileTextureIndex>>,
    costs: Scan<'w, 's, Changed<TileCost>>,
    terrains: Scan<'w, 's, Changed<NavTerrain>>,
    colliders: Scan<'w, 's, Added<TileCollider>>,
    bridges: Scan<'w, 's, Added<TileBridge>>,
    sights: Scan<'w, 's, Changed<NavSight>>,
    properties: Scan<'w, 's, Changed<TileProperties>>,
}

impl ChangedTiles<'_, '_> {
    fn iter(&self) -> impl Iterator<Item = Entity> {
        let Self { tilemaps, textures, costs, terrains, colliders, bridges, sights, properties } =
            self;
        tilemaps
            .iter()
            .chain(textures)
            .chain(costs)
            .chain(terrains)
            .chain(colliders)
            .chain(bridges)
            .chain(sights)
            .chain(properties)
    }
}

pub(super) fn follow_tiles(
    placed: Query<Entity, Changed<TilePos>>,
    changed: ChangedTiles,
    tiles: Query<TileParts>,
    mut cache: ResMut<TilemapCache>,
) {
    for entity in std::mem::take(&mut cache.to_revisit) {
        match tiles.get(entity) {
            Ok(parts) => record(&mut cache, &parts),
            Err(_) => cache.set_tile(entity, None),
        }
    }
    // On a new tile every component has changed, and it is read once.
    let edited = placed.iter().chain(changed.iter().filter(|&tile| !placed.contains(tile)));
    edited.filter_map(|tile| tiles.get(tile).ok()).for_each(|parts| record(&mut cache, &parts));
}

fn record(cache: &mut TilemapCache, parts: &TilePartsItem) {
    let tilemap = parts.tilemap.0;
    let cost = match parts.cost.map(|cost| CellCost::new(cost.get())).transpose() {
        Ok(cost) => cost,
        Err(error) => {
            let TilePos { x, y } = parts.position;
            let place = format!("({x}, {y}) of tilemap {tilemap}");
            cache.layers.entry(tilemap).or_default().warn_once(
                Warning::TileCost,
                format_args!("the TileCost at {place} is ignored, as is any like it: {error}"),
            );
            None
        }
    };
    let terrain = parts.terrain.copied().unwrap_or_default();
    // The game's own components count for more than what a level editor says.
    let mut properties = parts.properties.cloned().unwrap_or_default();
    properties.cell = CellProperties {
        solid: parts.solid,
        cost,
        terrain,
        sight: parts.sight.copied(),
        is_bridge: parts.is_bridge,
    }
    .or(properties.cell);
    let texture = parts.texture.map(|texture| texture.0);
    let tile = Tile { position: parts.position.into(), texture, properties };
    cache.set_tile(parts.entity, Some((tilemap, tile)));
}
