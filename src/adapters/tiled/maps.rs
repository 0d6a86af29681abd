//! Lays out a Tiled map's layers and objects whenever the map is spawned.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;

use super::coordinates::{from_pixels, ground};
use super::labels::{all_labels, nested_layers};
use super::objects::{ObjectPlacement, ObjectShapes};
use super::tileset_rules::TilesetRules;
use crate::adapters::level_rules::LevelRulesLookup;
use crate::adapters::tilemap::editor_data::{LayerGeometry, set_ignored};

/// The entities that the loader has made.
#[derive(SystemParam)]
pub(super) struct TiledEntities<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    layers: Query<'w, 's, &'static TiledLayerId>,
    objects: Query<'w, 's, &'static TiledObjectId>,
    tilemaps: Query<'w, 's, (Entity, &'static TiledTilesetId), With<TiledTilemap>>,
}

/// The layers and the objects of a map that have no id, in the file's order. Old files and generated ones
/// lack ids, and the loader's own index then holds only the last of each.
struct WithoutIds {
    layers: Vec<Entity>,
    objects: Vec<Entity>,
}

impl TiledEntities<'_, '_> {
    fn without_ids(&self, map: Entity) -> WithoutIds {
        let all = || self.children.iter_descendants_depth_first(map);
        WithoutIds {
            layers: all()
                .filter(|&entity| self.layers.get(entity).is_ok_and(|id| id.0 == 0))
                .collect(),
            objects: all()
                .filter(|&entity| self.objects.get(entity).is_ok_and(|id| id.0 == 0))
                .collect(),
        }
    }
}

pub(super) fn read_maps(
    maps: Query<(Entity, &TiledMap, Ref<TiledMapStorage>, &TilemapAnchor)>,
    spawned: TiledEntities,
    assets: Res<Assets<TiledMapAsset>>,
    mut level_rules: LevelRulesLookup,
    mut commands: Commands,
) {
    level_rules.forget_unless(|map| maps.contains(map));
    for (entity, handle, storage, anchor) in &maps {
        let has_new_rules = level_rules.refresh(entity);
        let is_due = (has_new_rules || storage.is_changed()) && storage.layers().next().is_some();
        if !is_due {
            continue;
        }
        let Some(asset) = assets.get(&handle.0) else { continue };
        let map = &asset.map;
        let layers = nested_layers(&asset.map);
        let rules = level_rules.of(entity);
        let ground = ground(entity, asset, &layers, anchor);
        let placement = ObjectPlacement { asset, anchor, from_pixels: from_pixels(map, &ground) };
        if let Some(rules) = &rules {
            level_rules.check(rules, &map.source.to_string_lossy(), &all_labels(map, &layers));
            // The ground belongs to the map, so that it stays while the layers are spawned again.
            commands.entity(entity).try_insert(ground);
        } else {
            commands.entity(entity).try_remove::<LayerGeometry>();
        }

        let mut without_ids = spawned.without_ids(entity);
        for nested in layers.iter().rev() {
            let rules = if nested.has_parallax { None } else { rules.as_ref() };
            let layer = match nested.layer.id() {
                0 => without_ids.layers.pop(),
                id => storage.get_layer_entity(id),
            };
            let parts = layer.and_then(|layer| spawned.children.get(layer).ok());
            for (tilemap, tileset) in spawned.tilemaps.iter_many(parts.into_iter().flatten()) {
                let mut tilemap = commands.entity(tilemap);
                set_ignored(&mut tilemap, rules.is_none());
                if let Some((rules, tileset)) = rules.zip(get_tileset_from_map(map, tileset.0)) {
                    let offset = Vec2::new(nested.offset.x, -nested.offset.y).as_dvec2();
                    let tileset_rules = TilesetRules {
                        tileset: tileset.clone(),
                        layer: nested.labels.clone(),
                        rules: rules.clone(),
                    };
                    tilemap.try_insert((ground.layer_at(offset), tileset_rules));
                }
            }
            let objects =
                nested.layer.as_object_layer().map(|layer| Vec::from_iter(layer.objects()));
            for object in objects.iter().flatten().rev() {
                let target = match object.id() {
                    0 => without_ids.objects.pop(),
                    id => storage.get_object_entity(id),
                };
                let Some(Ok(mut target)) = target.map(|target| commands.get_entity(target)) else {
                    continue;
                };
                match rules.and_then(|rules| placement.shapes_of(object, &nested.labels, rules)) {
                    Some(shapes) => target.try_insert(shapes),
                    None => target.try_remove::<ObjectShapes>(),
                };
            }
        }
    }
}
