//! Follows tiles as they come, change and go.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::layer::{Tile, Warning};
use super::markers::{TileCollider, TileCost};
use super::mirror::Mirror;
use super::sheet::TileFacts;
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
    facts: Option<&'static TileFacts>,
}

type Edited = Or<(
    Changed<TilePos>,
    Changed<TilemapId>,
    Changed<TileTextureIndex>,
    Changed<TileCost>,
    Changed<NavTerrain>,
    Added<TileCollider>,
    Changed<TileFacts>,
)>;

pub(super) fn follow_tiles(
    edited: Query<TileParts, Edited>,
    tiles: Query<TileParts>,
    mut mirror: ResMut<Mirror>,
) {
    for entity in std::mem::take(&mut mirror.to_revisit) {
        match tiles.get(entity) {
            Ok(parts) => record(&mut mirror, &parts),
            Err(_) => mirror.set_tile(entity, None),
        }
    }
    edited.iter().for_each(|parts| record(&mut mirror, &parts));
}

fn record(mirror: &mut Mirror, parts: &TilePartsItem) {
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
