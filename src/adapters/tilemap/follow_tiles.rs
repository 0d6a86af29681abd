//! Follows tiles as they come, change and go.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::cache::TilemapCache;
use super::editor_layers::TileProperties;
use super::layer::{Tile, Warning};
use super::markers::{TileCollider, TileCost};
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;

#[derive(QueryData)]
pub(super) struct TileParts {
    entity: Entity,
    position: &'static TilePos,
    tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    solid: Has<TileCollider>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static NavTerrain>,
    facts: Option<&'static TileProperties>,
}

type Scan<'w, 's, Filter> = Query<'w, 's, Entity, (Filter, With<TilePos>)>;

/// Every tile is scanned in every tick, and a loop for each component is far quicker than one `Or`.
#[derive(SystemParam)]
pub(super) struct Altered<'w, 's> {
    tilemaps: Scan<'w, 's, Changed<TilemapId>>,
    textures: Scan<'w, 's, Changed<TileTextureIndex>>,
    costs: Scan<'w, 's, Changed<TileCost>>,
    terrains: Scan<'w, 's, Changed<NavTerrain>>,
    colliders: Scan<'w, 's, Added<TileCollider>>,
    facts: Scan<'w, 's, Changed<TileProperties>>,
}

impl Altered<'_, '_> {
    fn iter(&self) -> impl Iterator<Item = Entity> {
        let Self { tilemaps, textures, costs, terrains, colliders, facts } = self;
        tilemaps.iter().chain(textures).chain(costs).chain(terrains).chain(colliders).chain(facts)
    }
}

pub(super) fn follow_tiles(
    placed: Query<Entity, Changed<TilePos>>,
    altered: Altered,
    tiles: Query<TileParts>,
    mut mirror: ResMut<TilemapCache>,
) {
    for entity in std::mem::take(&mut mirror.to_revisit) {
        match tiles.get(entity) {
            Ok(parts) => record(&mut mirror, &parts),
            Err(_) => mirror.set_tile(entity, None),
        }
    }
    // On a new tile every component has changed, and it is read once.
    let edited = placed.iter().chain(altered.iter().filter(|&tile| !placed.contains(tile)));
    edited.filter_map(|tile| tiles.get(tile).ok()).for_each(|parts| record(&mut mirror, &parts));
}

fn record(mirror: &mut TilemapCache, parts: &TilePartsItem) {
    let cost = parts.cost.and_then(|cost| {
        let warn_once = |error: &_| {
            let layer = mirror.layers.entry(parts.tilemap.0).or_default();
            if layer.is_news(Warning::TileCost) {
                let (TilePos { x, y }, tilemap) = (parts.position, parts.tilemap.0);
                warn!("the TileCost at ({x}, {y}) of tilemap {tilemap} is ignored, as is any like it: {error}");
            }
        };
        CellCost::new(cost.get()).inspect_err(warn_once).ok()
    });
    let texture = parts.texture.map(|texture| texture.0);
    let mut facts = parts.facts.cloned().unwrap_or_default();
    facts.traits.solid |= parts.solid;
    facts.traits.cost = cost.or(facts.traits.cost);
    facts.traits.terrain = facts.traits.terrain | parts.terrain.copied().unwrap_or_default();
    let tile = Tile { position: parts.position.into(), texture, facts };
    mirror.set_tile(parts.entity, Some((parts.tilemap.0, tile)));
}
