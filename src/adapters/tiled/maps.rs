//! Lays out a Tiled map's layers and objects whenever the map is spawned.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;

use super::coordinates::{from_pixels, ground};
use super::isometric_grids::IsometricGrids;
use super::labels::{all_labels, nested_layers};
use super::objects::{ObjectPlacement, ObjectShapes};
use super::tileset_rules::TilesetRules;
use crate::adapters::level_rules::LevelRulesLookup;
use crate::adapters::tilemap::editor_data::{LayerGeometry, set_ignored};
use crate::compat::object_entity;
use crate::map::NavIgnore;

/// The entities that the loader has made.
#[derive(SystemParam)]
pub(super) struct TiledEntities<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    parents: Query<'w, 's, &'static ChildOf>,
    layers: Query<'w, 's, &'static TiledLayerId>,
    objects: Query<'w, 's, &'static TiledObjectId>,
    tilemaps: Query<'w, 's, (Entity, &'static TiledTilesetId), With<TiledTilemap>>,
    ignored_layers: Query<'w, 's, Entity, (With<TiledLayerId>, With<NavIgnore>)>,
}

impl TiledEntities<'_, '_> {
    fn is_under(&self, entity: Entity, map: Entity) -> bool {
        self.parents.iter_ancestors(entity).any(|ancestor| ancestor == map)
    }

    /// Whether a layer, or a group that holds it, has `NavIgnore`.
    fn is_ignored(&self, layer: Entity) -> bool {
        [layer]
            .into_iter()
            .chain(self.parents.iter_ancestors(layer))
            .any(|holder| self.ignored_layers.contains(holder))
    }
}

/// Entities by their ids, in the file's order. Old files lack ids and merged ones repeat them, and the loader's own index then
/// holds only the last of each.
#[derive(Default)]
struct ById(HashMap<u32, Vec<Entity>>);

impl ById {
    fn new(entities: impl Iterator<Item = Entity>, id_of: impl Fn(Entity) -> Option<u32>) -> Self {
        let mut by_id = Self::default();
        for (entity, id) in entities.filter_map(|entity| Some((entity, id_of(entity)?))) {
            by_id.0.entry(id).or_default().push(entity);
        }
        by_id
    }

    fn take_last(&mut self, id: u32) -> Option<Entity> {
        self.0.get_mut(&id)?.pop()
    }
}

pub(super) fn read_maps(
    maps: Query<(Entity, &TiledMap, Ref<TiledMapStorage>, &TilemapAnchor)>,
    spawned: TiledEntities,
    assets: Res<Assets<TiledMapAsset>>,
    server: Res<AssetServer>,
    mut level_rules: LevelRulesLookup,
    mut ignored_layers: Local<EntityHashSet>,
    mut commands: Commands,
) {
    let ignored = EntityHashSet::from_iter(&spawned.ignored_layers);
    let has_other_layers = ignored != *ignored_layers;
    *ignored_layers = ignored;
    level_rules.forget_unless(|map| maps.contains(map));
    for (entity, handle, storage, anchor) in &maps {
        let has_new_rules = level_rules.refresh(entity);
        let is_due = (has_new_rules || has_other_layers || storage.is_changed())
            && storage.layers().next().is_some();
        if !is_due {
            continue;
        }
        let Some(asset) = assets.get(&handle.0) else { continue };
        let map = &asset.map;
        let layers = nested_layers(&asset.map);
        let rules = level_rules.of(entity);
        let ground = ground(entity, asset, &layers, anchor);
        let grids = &IsometricGrids::read(&handle.0, asset, &server);
        let placement =
            ObjectPlacement { asset, anchor, from_pixels: from_pixels(map, &ground), grids };
        if let Some(rules) = &rules {
            level_rules.check(rules, &map.source.to_string_lossy(), &all_labels(map, &layers));
            // The ground belongs to the map, so that it stays while the layers are spawned again.
            commands.entity(entity).try_insert(ground);
        } else {
            commands.entity(entity).try_remove::<LayerGeometry>();
        }

        let all = || spawned.children.iter_descendants_depth_first(entity);
        let mut layer_entities = ById::new(all(), |layer| Some(spawned.layers.get(layer).ok()?.0));
        let mut object_entities =
            ById::new(all(), |object| Some(spawned.objects.get(object).ok()?.0));
        for nested in layers.iter().rev() {
            let layer = layer_entities.take_last(nested.layer.id());
            let is_left_out =
                nested.has_parallax || layer.is_some_and(|layer| spawned.is_ignored(layer));
            let rules = if is_left_out { None } else { rules.as_ref() };
            let parts = layer.and_then(|layer| spawned.children.get(layer).ok());
            for (tilemap, tileset) in
                parts.into_iter().flatten().filter_map(|&part| spawned.tilemaps.get(part).ok())
            {
                let mut tilemap = commands.entity(tilemap);
                set_ignored(&mut tilemap, rules.is_none());
                if let Some((rules, tileset)) = rules.zip(map.tilesets().get(tileset.0 as usize)) {
                    let offset = Vec2::new(nested.offset.x, -nested.offset.y).as_dvec2();
                    let tileset_rules = TilesetRules {
                        tileset: tileset.clone(),
                        diamond: grids.size_of(tileset),
                        layer: nested.labels.clone(),
                        rules: rules.clone(),
                    };
                    tilemap.try_insert((ground.layer_at(offset), tileset_rules));
                }
            }
            let objects =
                nested.layer.as_object_layer().map(|layer| Vec::from_iter(layer.objects()));
            for object in objects.iter().flatten().rev() {
                // The game may have given the object another parent.
                let adopted = object_entity(&storage, object.id())
                    .filter(|&target| !spawned.is_under(target, entity));
                let target = object_entities.take_last(object.id()).or(adopted);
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
