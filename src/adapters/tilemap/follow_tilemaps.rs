//! Follows tilemaps as they come, move and go, and decides where the grid lies.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::sprite_render::{TilemapChunk, TilemapChunkTileData};

use super::cache::TilemapCache;
use super::geometry::{AnyShape, Geometry, Refusal, TileToCell, sheet_of};
use super::layer::Warning;
use super::markers::{NavOrigin, TileRules};
use crate::grid::Grid;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::map::{NavGrid, NavIgnore};
use crate::transforms::WorldTransforms;

#[derive(QueryData)]
pub(super) struct Tilemap {
    entity: Entity,
    name: NameOrEntity,
    shape: AnyShape,
    chunk: Option<(Ref<'static, TilemapChunk>, Ref<'static, TilemapChunkTileData>)>,
    rules: Option<Ref<'static, TileRules>>,
    is_origin: Has<NavOrigin>,
}

/// A tilemap as it is this tick.
struct TilemapSnapshot {
    entity: Entity,
    is_origin: bool,
    is_ground: bool,
    geometry: Result<Geometry, GridError>,
}

pub(super) fn follow_tilemaps(
    tilemaps: Query<Tilemap, Without<NavIgnore>>,
    transforms: WorldTransforms,
    mut mirror: ResMut<TilemapCache>,
    mut grid: ResMut<NavGrid>,
) {
    let mirror = &mut *mirror;
    let mut seen: Vec<TilemapSnapshot> = (tilemaps.iter())
        .map(|tilemap| {
            let (entity, plane, sheet) =
                (tilemap.entity, grid.plane(), sheet_of(tilemap.entity, &tilemap.shape));
            let own = transforms.of(entity);
            let frame = if sheet.frame == entity { own } else { transforms.of(sheet.frame) };
            let geometry = Geometry::new(
                &sheet,
                frame,
                plane,
                transforms.floor(entity),
                plane.height(own.translation.into()),
            );
            TilemapSnapshot {
                entity,
                is_origin: tilemap.is_origin,
                is_ground: sheet.is_ground,
                geometry,
            }
        })
        .collect();
    seen.sort_by_key(|map| {
        (
            !map.is_origin,
            !map.is_ground,
            mirror.spawn_order.get(&map.entity).copied(),
            map.entity.index_u32(),
        )
    });
    if grid.epoch != mirror.epoch {
        // The game has put in another grid, which any tilemaps that remain will replace.
        mirror.forget_claims();
    }
    place_grid(mirror, &seen, &mut grid);

    let TilemapCache { layers, claims, .. } = mirror;
    layers.retain(|&entity, layer| {
        if !tilemaps.contains(entity) {
            layer.set_fit(claims, None);
            layer.geometry = None;
        }
        layer.has_tiles() || tilemaps.contains(entity)
    });
    // Chunks that are recycled free their room before any other asks for it.
    for map in &seen {
        if let Some(layer) =
            layers.get_mut(&map.entity).filter(|layer| layer.fit() != fit(map, &grid).ok())
        {
            layer.set_fit(claims, None);
        }
    }
    seen.sort_by_key(|map| layers.get(&map.entity).is_some_and(|layer| layer.refusal.is_some()));
    for (map, tilemap) in seen.iter().filter_map(|map| Some((map, tilemaps.get(map.entity).ok()?)))
    {
        let layer = layers.entry(map.entity).or_default();
        let is_new = layer.geometry.is_none();
        match &tilemap.rules {
            Some(rules) if is_new || rules.is_changed() => {
                layer.set_rules(claims, TileRules::clone(rules))
            }
            Some(_) => {}
            None => layer.set_rules(claims, default()),
        }
        match &tilemap.chunk {
            Some((chunk, tiles)) if is_new || chunk.is_changed() || tiles.is_changed() => {
                let tiles = tiles.iter().map(|tile| tile.map(|tile| tile.tileset_index));
                layer.set_chunk(claims, chunk.chunk_size.x, tiles);
            }
            Some(_) => {}
            None => layer.set_chunk(claims, 0, std::iter::empty()),
        }
        let bad_cost = layer.rules().costs().find_map(|cost| CellCost::new(cost).err());
        if let Some(error) = bad_cost.filter(|_| layer.is_news(Warning::RuleCost)) {
            warn!("a cost in the TileRules of tilemap {} is ignored: {error}", tilemap.name);
        }

        layer.geometry = map.geometry.as_ref().ok().copied();
        let fit = fit(map, &grid).and_then(|fit| {
            let is_refused = layer.refusal == Some(GridError::Full.into()) && !claims.has_news();
            if layer.fit() == Some(fit) {
                return Ok(fit);
            }

            let has_room = !is_refused && claims.has_room_for(fit.pages().into_iter());
            if has_room { Ok(fit) } else { Err(GridError::Full.into()) }
        });
        layer.set_fit(claims, fit.as_ref().ok().copied());
        let refusal = fit.err();
        let warning = |cause: &Refusal| match cause {
            Refusal::Misaligned => Warning::Misaligned,
            Refusal::Invalid(error) => Warning::Invalid(std::mem::discriminant(error)),
        };
        if let Some(cause) = refusal.as_ref().filter(|cause| layer.is_news(warning(cause))) {
            warn!("tilemap {} is left out of the NavGrid: {cause}", tilemap.name);
        }
        layer.refusal = refusal;
    }
}

fn fit(map: &TilemapSnapshot, grid: &Grid) -> Result<TileToCell, Refusal> {
    map.geometry.clone()?.fit(grid.layout, &grid.placement)
}

/// Keeps the grid with the tilemaps that are already part of it, or starts it afresh.
fn place_grid(mirror: &mut TilemapCache, seen: &[TilemapSnapshot], grid: &mut ResMut<NavGrid>) {
    let valid = || seen.iter().filter_map(|map| Some((map, map.geometry.as_ref().ok()?)));
    let members = || {
        valid().filter_map(|(map, now)| {
            let layer =
                mirror.layers.get(&map.entity).filter(|_| map.is_ground || map.is_origin)?;
            let before = layer.geometry.filter(|before| before.layout == now.layout)?;
            Some((map, layer.fit()?, now, before.to_world != now.to_world))
        })
    };
    let Some((first, geometry)) = valid().next() else { return };
    if let Some((leader, leader_fit, now, has_moved)) = members().next() {
        // One chunk that moves among others that stay is being recycled, and takes other cells.
        if has_moved && (leader.is_origin || members().all(|(.., has_moved)| has_moved)) {
            grid.place(leader_fit.grid_to_world(now));
        }
        if !first.is_origin || fit(first, grid) != Err(Refusal::Misaligned) {
            return;
        }
    }
    let mut fresh =
        Grid::empty(geometry.layout).with_diagonals(grid.diagonals()).with_plane(grid.plane());
    fresh.place(geometry.to_world);
    mirror.forget_claims();
    mirror.epoch += 1;
    fresh.epoch = mirror.epoch;
    ***grid = fresh;
}
