//! Lays out a Tiled map's layers and objects whenever the map is spawned.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;

use super::canvas::{from_pixels, ground};
use super::labels::{all_labels, nested_layers};
use super::objects::{ObjectFigures, ObjectPlacement};
use super::tiles::TileMeanings;
use crate::adapters::level_rules::LevelRulesLookup;
use crate::adapters::tilemap::editor_layers::{LayerGeometry, set_aside};

/// The entities that the loader has made.
#[derive(SystemParam)]
pub(super) struct Spawned<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    layers: Query<'w, 's, &'static TiledLayerId>,
    objects: Query<'w, 's, &'static TiledObjectId>,
    tilemaps: Query<'w, 's, (Entity, &'static TiledTilesetId), With<TiledTilemap>>,
}

impl Spawned<'_, '_> {
    /// The layers and the objects that have no id, in the file's order. Old files and generated ones
    /// lack ids, and the loader's own index then holds only the last of each.
    fn without_ids(&self, map: Entity) -> [Vec<Entity>; 2] {
        let all = || self.children.iter_descendants_depth_first(map);
        [
            all().filter(|&entity| self.layers.get(entity).is_ok_and(|id| id.0 == 0)).collect(),
            all().filter(|&entity| self.objects.get(entity).is_ok_and(|id| id.0 == 0)).collect(),
        ]
    }
}

pub(super) fn read_maps(
    maps: Query<(Entity, &TiledMap, Ref<TiledMapStorage>, &TilemapAnchor)>,
    spawned: Spawned,
    assets: Res<Assets<TiledMapAsset>>,
    mut rulebook: LevelRulesLookup,
    mut commands: Commands,
) {
    rulebook.forget_unless(|map| maps.contains(map));
    for (entity, handle, storage, anchor) in &maps {
        let has_new_rules = rulebook.has_news(entity);
        let is_due = (has_new_rules || storage.is_changed()) && storage.layers().next().is_some();
        let Some(asset) = assets.get(&handle.0).filter(|_| is_due) else { continue };
        let (map, layers, rules) = (&asset.map, nested_layers(&asset.map), rulebook.of(entity));
        let ground = ground(entity, asset, &layers, anchor);
        let setting = ObjectPlacement { asset, anchor, from_pixels: from_pixels(map, &ground) };
        if let Some(rules) = &rules {
            rulebook.check(rules, &map.source.to_string_lossy(), &all_labels(map, &layers));
            // The ground belongs to the map, so that it stays while the layers are spawned again.
            commands.entity(entity).try_insert(ground);
        } else {
            commands.entity(entity).try_remove::<LayerGeometry>();
        }

        let [mut idless_layers, mut idless_objects] = spawned.without_ids(entity);
        for nested in layers.iter().rev() {
            let rules = rules.as_ref().filter(|_| !nested.has_parallax);
            let layer = match nested.layer.id() {
                0 => idless_layers.pop(),
                id => storage.get_layer_entity(id),
            };
            let parts = layer.and_then(|layer| spawned.children.get(layer).ok());
            for (tilemap, tileset) in spawned.tilemaps.iter_many(parts.into_iter().flatten()) {
                let mut tilemap = commands.entity(tilemap);
                set_aside(&mut tilemap, rules.is_none());
                if let Some((rules, tileset)) = rules.zip(get_tileset_from_map(map, tileset.0)) {
                    let offset = Vec2::new(nested.offset[0], -nested.offset[1]).as_dvec2();
                    let (tileset, layer) = (tileset.clone(), nested.labels.clone());
                    let legend = TileMeanings { tileset, layer, rules: rules.clone() };
                    tilemap.try_insert((ground.layer_at(offset), legend));
                }
            }
            let objects =
                nested.layer.as_object_layer().map(|layer| Vec::from_iter(layer.objects()));
            for object in objects.iter().flatten().rev() {
                let target = match object.id() {
                    0 => idless_objects.pop(),
                    id => storage.get_object_entity(id),
                };
                let Some(Ok(mut target)) = target.map(|target| commands.get_entity(target)) else {
                    continue;
                };
                match rules.and_then(|rules| setting.figures(object, &nested.labels, rules)) {
                    Some(figures) => target.try_insert(figures),
                    None => target.try_remove::<ObjectFigures>(),
                };
            }
        }
    }
}
