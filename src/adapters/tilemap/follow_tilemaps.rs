//! Follows tilemaps as they come, move and go, and decides where the grid lies.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::sprite_render::{TilemapChunk, TilemapChunkTileData};

use super::cache::TilemapCache;
use super::editor_data::LayerMoves;
use super::geometry::{AnyShape, LayerError, TileToCell, WorldGeometry, geometry_of};
use super::layer::{Layer, Warning};
use super::markers::{NavOrigin, TileRules};
use crate::grid::Grid;
use crate::grid::coordinates::placement::NavPlane;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::map::NavIgnore;
use crate::map::grids::GridsMut;
use crate::map::membership::Membership;
use crate::map::sources::contributions::Contributions;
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
    owner: Option<Entity>,
    is_origin: bool,
    is_ground: bool,
    geometry: Result<WorldGeometry, GridError>,
}

impl TilemapSnapshot {
    fn new(
        tilemap: &TilemapItem,
        transforms: &WorldTransforms,
        moves: &LayerMoves,
        owner: Option<Entity>,
        plane: NavPlane,
    ) -> Self {
        let entity = tilemap.entity;
        let mut layer = geometry_of(entity, &tilemap.shape);
        let own = transforms.in_frame(owner, entity);
        let floor = transforms.floor(entity);
        let mut frame = own;
        if layer.frame != entity {
            frame = transforms.in_frame(owner, layer.frame);
            layer = layer.layer_at(moves.of(entity));
            // On another floor than its level's, a layer has no ground beneath it.
            layer.is_ground = floor != transforms.floor(layer.frame);
        }
        let height = plane.height(own.translation.into());
        Self {
            entity,
            owner,
            is_origin: tilemap.is_origin,
            is_ground: layer.is_ground,
            geometry: WorldGeometry::new(&layer, frame, plane, floor, height),
        }
    }

    /// Which cells of `grid` the tiles fall on.
    fn mapping(&self, grid: &Grid) -> Result<TileToCell, LayerError> {
        self.geometry.clone()?.map_onto(grid.layout, &grid.placement)
    }
}

pub(super) fn follow_tilemaps(
    tilemaps: Query<Tilemap, Without<NavIgnore>>,
    transforms: WorldTransforms,
    moves: LayerMoves,
    membership: Membership,
    mut cache: ResMut<TilemapCache>,
    mut grids: GridsMut,
) {
    let cache = &mut *cache;
    let see = |tilemap: TilemapItem| {
        let owner = membership.of_part(tilemap.entity);
        Some(TilemapSnapshot::new(&tilemap, &transforms, &moves, owner, grids.get(owner)?.plane()))
    };
    let mut seen: Vec<_> = tilemaps.iter().filter_map(see).collect();
    // The first tilemap of a grid in this order numbers its cells.
    seen.sort_by_cached_key(|map| {
        (
            map.owner,
            !map.is_origin,
            !map.is_ground,
            cache.spawn_order.get(&map.entity).copied(),
            map.entity.index_u32(),
        )
    });

    // A grid that is disabled keeps its layers, and so its cells.
    let exists = |owner: &Option<Entity>| owner.is_none_or(|owner| membership.is_grid(owner));
    for owner in Vec::from_iter(cache.cells.keys().copied()) {
        match grids.get(owner) {
            // The game has put in another grid, which any tilemaps that remain will replace.
            Some(grid) if grid.epoch != cache.cells[&owner].epoch => {
                cache.forget_contributions(owner)
            }
            None if !exists(&owner) => {
                cache.forget_contributions(owner);
                cache.cells.remove(&owner);
            }
            _ => {}
        }
    }
    let TilemapCache { layers, cells, .. } = cache;
    layers.retain(|&entity, layer| {
        let owner = tilemaps.contains(entity).then(|| membership.of_part(entity)).filter(exists);
        if owner != Some(layer.owner) {
            if let Some(cells) = cells.get_mut(&layer.owner) {
                layer.set_mapping(&mut cells.contributions, None);
            }
            layer.geometry = None;
            layer.owner = owner.flatten();
        }
        layer.has_tiles() || owner.is_some()
    });
    for seen in seen.chunk_by_mut(|a, b| a.owner == b.owner) {
        if let Some(mut grid) = grids.get(seen[0].owner) {
            place_grid(cache, seen, &mut grid);
            lay_over(&grid, seen, &tilemaps, cache);
        }
    }
}

/// Brings the layers of one grid up to date.
fn lay_over(
    grid: &Grid,
    seen: &mut [TilemapSnapshot],
    tilemaps: &Query<Tilemap, Without<NavIgnore>>,
    cache: &mut TilemapCache,
) {
    let TilemapCache { layers, cells, .. } = cache;
    let contributions = &mut cells.entry(seen[0].owner).or_default().contributions;
    // Chunks that are recycled free their room before any other asks for it.
    for map in &*seen {
        if let Some(layer) =
            layers.get_mut(&map.entity).filter(|layer| layer.mapping() != map.mapping(grid).ok())
        {
            layer.set_mapping(contributions, None);
        }
    }
    // Tilemaps that were left out before ask for room last.
    seen.sort_by_key(|map| layers.get(&map.entity).is_some_and(|layer| layer.error.is_some()));
    for map in &*seen {
        let Ok(tilemap) = tilemaps.get(map.entity) else { continue };
        let layer = layers.entry(map.entity).or_default();
        layer.owner = map.owner;
        update_rules_and_chunk(layer, contributions, &tilemap);
        update_mapping(layer, contributions, map, grid);
        if let Some(cause) = layer.error.clone() {
            let kind = match &cause {
                LayerError::Misaligned => Warning::Misaligned,
                LayerError::Invalid(error) => Warning::Invalid(std::mem::discriminant(error)),
            };
            let name = &tilemap.name;
            layer.warn_once(
                kind,
                format_args!("tilemap {name} is left out of the NavGrid: {cause}"),
            );
        }
    }
}

/// Copies a tilemap's rules, and the tiles of its `TilemapChunk`, if they have changed.
fn update_rules_and_chunk(
    layer: &mut Layer,
    contributions: &mut Contributions,
    tilemap: &TilemapItem,
) {
    let is_new = layer.geometry.is_none();
    match &tilemap.rules {
        Some(rules) if is_new || rules.is_changed() => {
            layer.set_rules(contributions, TileRules::clone(rules))
        }
        Some(_) => {}
        None => layer.set_rules(contributions, default()),
    }
    match &tilemap.chunk {
        Some((chunk, tiles)) if is_new || chunk.is_changed() || tiles.is_changed() => {
            let tiles = tiles.iter().map(|tile| tile.map(|tile| tile.tileset_index));
            layer.set_chunk(contributions, chunk.chunk_size.x, tiles);
        }
        Some(_) => {}
        None => layer.set_chunk(contributions, 0, std::iter::empty()),
    }
    let bad_cost = layer.rules().costs().find_map(|cost| CellCost::new(cost).err());
    if let Some(error) = bad_cost {
        let name = &tilemap.name;
        layer.warn_once(
            Warning::RuleCost,
            format_args!("a cost in the TileRules of tilemap {name} is ignored: {error}"),
        );
    }
}

/// Lays a layer over the grid, or records why it is left out.
fn update_mapping(
    layer: &mut Layer,
    contributions: &mut Contributions,
    map: &TilemapSnapshot,
    grid: &Grid,
) {
    layer.geometry = map.geometry.as_ref().ok().copied();
    let mapping = map.mapping(grid).and_then(|mapping| {
        if layer.mapping() == Some(mapping) {
            return Ok(mapping);
        }
        // A grid that was full stays full until some contribution changes.
        let is_still_full =
            layer.error == Some(GridError::Full.into()) && !contributions.has_unwritten();
        let has_room = !is_still_full && contributions.has_room_for(mapping.pages().into_iter());
        if has_room { Ok(mapping) } else { Err(GridError::Full.into()) }
    });
    layer.set_mapping(contributions, mapping.as_ref().ok().copied());
    layer.error = mapping.err();
}

/// A tilemap that is part of the grid already, and that the grid may move with.
struct PlacedTilemap<'a> {
    is_origin: bool,
    mapping: TileToCell,
    geometry: &'a WorldGeometry,
    has_moved: bool,
}

/// Keeps the grid with the tilemaps that are already part of it, or starts it afresh.
fn place_grid(cache: &mut TilemapCache, seen: &[TilemapSnapshot], grid: &mut Mut<Grid>) {
    let valid = || seen.iter().filter_map(|map| Some((map, map.geometry.as_ref().ok()?)));
    let placed = || {
        valid().filter(|(map, _)| map.is_ground || map.is_origin).filter_map(|(map, now)| {
            let layer = cache.layers.get(&map.entity)?;
            let before = layer.geometry.filter(|before| before.layout == now.layout)?;
            Some(PlacedTilemap {
                is_origin: map.is_origin,
                mapping: layer.mapping()?,
                geometry: now,
                has_moved: before.to_world != now.to_world,
            })
        })
    };
    let Some((first, geometry)) = valid().next() else { return };
    if let Some(leader) = placed().next() {
        // A chunk that moves among others that stay is being recycled, and takes other cells.
        if leader.has_moved && (leader.is_origin || placed().all(|map| map.has_moved)) {
            grid.place(leader.mapping.grid_to_world(leader.geometry));
        }
        if !first.is_origin || first.mapping(grid) != Err(LayerError::Misaligned) {
            return;
        }
    }
    let mut fresh =
        Grid::empty(geometry.layout).with_diagonals(grid.diagonals()).with_plane(grid.plane());
    fresh.place(geometry.to_world);
    cache.forget_contributions(first.owner);
    let cells = cache.cells.entry(first.owner).or_default();
    cells.epoch = cells.epoch.max(grid.epoch) + 1;
    fresh.epoch = cells.epoch;
    **grid = fresh;
}
