//! Lays out a Tiled map's layers and objects whenever the map is spawned.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;

use super::labels::{all_labels, nested_layers};
use super::objects::ObjectFigures;
use super::tiles::Legend;
use crate::adapters::level_rules::Rulebook;
use crate::adapters::tilemap::geometry::layout_of;
use crate::adapters::tilemap::sheet::Sheet;
use crate::map::NavIgnore;

pub(super) fn read_maps(
    maps: Query<(Entity, &TiledMap, Ref<TiledMapStorage>, &TilemapAnchor)>,
    children: Query<&Children>,
    tilemaps: Query<(Entity, &TiledTilesetId), With<TiledTilemap>>,
    assets: Res<Assets<TiledMapAsset>>,
    mut rulebook: Rulebook,
    mut commands: Commands,
) {
    rulebook.forget_unless(|map| maps.contains(map));
    for (entity, handle, storage, anchor) in &maps {
        let (rules, has_new_rules) = rulebook.of(entity);
        let is_due = (has_new_rules || storage.is_changed()) && storage.layers().next().is_some();
        let Some(asset) = assets.get(&handle.0).filter(|_| is_due) else { continue };
        let (map, layers, ground) =
            (&asset.map, nested_layers(&asset.map), ground(entity, asset, anchor));
        rules.check(&map.source.to_string_lossy(), &all_labels(map, &layers));
        // The ground belongs to the map, so that it stays while the layers are spawned again.
        commands.entity(entity).try_insert(ground);

        for nested in layers {
            let parts = storage
                .get_layer_entity(nested.layer.id())
                .and_then(|layer| children.get(layer).ok());
            for (tilemap, tileset) in tilemaps.iter_many(parts.into_iter().flatten()) {
                let mut tilemap = commands.entity(tilemap);
                let offset = Vec2::new(nested.offset[0], -nested.offset[1]).as_dvec2();
                match get_tileset_from_map(map, tileset.0).filter(|_| !nested.has_parallax).cloned()
                {
                    Some(tileset) => tilemap.try_insert((
                        ground.layer_at(offset),
                        Legend { tileset, layer: nested.labels.clone(), rules: rules.clone() },
                    )),
                    None => tilemap.try_insert(NavIgnore),
                };
            }
            let objects = nested.layer.as_object_layer().filter(|_| !nested.has_parallax);
            for object in objects.into_iter().flat_map(|layer| layer.objects()) {
                let spawned = storage.get_object_entity(object.id());
                let Some(mut spawned) =
                    spawned.and_then(|spawned| commands.get_entity(spawned).ok())
                else {
                    continue;
                };
                match ObjectFigures::new(&object, map, &nested.labels, rules) {
                    Some(figures) => spawned.try_insert(figures),
                    None => spawned.try_remove::<ObjectFigures>(),
                };
            }
        }
    }
}

/// The cells lie where the loader reckons them to, which is also how it places objects.
fn ground(map: Entity, asset: &TiledMapAsset, anchor: &TilemapAnchor) -> Sheet {
    let size = UVec2::from(asset.tilemap_size);
    let origin = (size.min_element() > 0).then(|| {
        asset.tile_relative_position(&TilePos::default(), &asset.largest_tile_size, anchor)
    });
    Sheet {
        frame: map,
        layout: layout_of(tilemap_type_from_map(&asset.map)),
        size,
        cell_size: Vec2::from(grid_size_from_map(&asset.map)).as_dvec2(),
        origin: origin.unwrap_or_default().as_dvec2(),
        is_ground: true,
    }
}
