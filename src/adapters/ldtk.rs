//! Reads the IntGrid layers of levels that bevy_ecs_ldtk has spawned.

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::math::DVec2;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_ecs_ldtk::assets::LdtkProjectData;
use bevy_ecs_ldtk::ldtk::{IntGridValueDefinition, LayerDefinition, Level, Type};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::level_rules::{Label, LevelRules, LevelRulesLookup};
use super::tilemap::editor_layers::{LayerGeometry, TileProperties, set_aside};
use crate::grid::coordinates::layout::CellLayout;
use crate::map::sources::shapes::Traits;

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (read_levels, follow_values).chain().distributive_run_if(resource_exists::<Assets<LdtkProject>>)
}

/// On the tilemap of an IntGrid layer: what each of its values means.
#[derive(Component, Default)]
struct TileMeanings(HashMap<i32, Traits>);

impl TileMeanings {
    fn new(layer: &LayerDefinition, rules: &LevelRules) -> Self {
        let judge = |value: &IntGridValueDefinition| rules.judge(&labels(layer, value)).0;
        Self(layer.int_grid_values.iter().map(|value| (value.value, judge(value))).collect())
    }

    fn facts(&self, value: i32) -> TileProperties {
        TileProperties { traits: self.0.get(&value).copied().unwrap_or_default(), overhang: None }
    }

    fn has_solids(&self) -> bool {
        self.0.values().any(|traits| traits.solid)
    }

    fn has_meaning(&self) -> bool {
        self.0.values().any(|&traits| traits != Traits::default())
    }
}

/// Of a value, its group and its layer.
fn labels(layer: &LayerDefinition, value: &IntGridValueDefinition) -> [Label; 3] {
    let group = layer.int_grid_values_groups.iter().find(|group| group.uid == value.group_uid);
    [
        value.identifier.iter().cloned().chain([value.value.to_string()]).collect(),
        Vec::from_iter(group.and_then(|group| group.identifier.clone())),
        vec![layer.identifier.clone()],
    ]
    .map(|names| Label { names, ..default() })
}

#[derive(SystemParam)]
struct Projects<'w, 's> {
    worlds: Query<'w, 's, &'static LdtkProjectHandle>,
    projects: Res<'w, Assets<LdtkProject>>,
    external_levels: Res<'w, Assets<LdtkExternalLevel>>,
}

impl Projects<'_, '_> {
    fn level(&self, world: Entity, level: &LevelIid) -> Option<(&[LayerDefinition], &Level)> {
        let project = self.projects.get(self.worlds.get(world).ok()?)?;
        let level = match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(level.get()),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(&self.external_levels, level.get())
            }
        };
        Some((&project.json_data().defs.layers, level?.raw()))
    }
}

/// The entities that the loader has made.
#[derive(SystemParam)]
struct Spawned<'w, 's> {
    tilemaps: Query<'w, 's, (Entity, Ref<'static, LayerMetadata>, &'static TileStorage)>,
    tiles: Query<'w, 's, (Option<&'static IntGridCell>, Option<&'static TileProperties>)>,
}

fn read_levels(
    levels: Query<(Entity, &LevelIid, &ChildOf, Ref<Children>)>,
    spawned: Spawned,
    projects: Projects,
    mut rulebook: LevelRulesLookup,
    mut commands: Commands,
) {
    rulebook.forget_unless(|level| levels.contains(level));
    let mut due = Vec::new();
    for (level, iid, world, children) in &levels {
        let is_new = children.is_changed()
            && spawned.tilemaps.iter_many(&*children).any(|(_, layer, _)| layer.is_added());
        if rulebook.has_news(level) || is_new {
            let found = projects.level(world.parent(), iid);
            due.extend(found.map(|found| (level, children.into_inner(), found)));
        }
    }
    // The first level numbers the cells, and the loader spawns levels in an order that varies.
    due.sort_by_key(|(.., (_, data))| data.uid);
    for (level, children, (definitions, data)) in due {
        let Some(rules) = rulebook.of(level) else {
            commands.entity(level).try_remove::<LayerGeometry>();
            for (tilemap, ..) in spawned.tilemaps.iter_many(children) {
                set_aside(&mut commands.entity(tilemap), true);
            }
            continue;
        };
        let all = definitions.iter().flat_map(|layer| {
            layer.int_grid_values.iter().flat_map(move |value| labels(layer, value))
        });
        rulebook.check(&rules, "the LDtk project", &Vec::from_iter(all));
        let legend = |layer: &LayerInstance| {
            let definition = definitions.iter().find(|other| other.uid == layer.layer_def_uid);
            definition.map(|definition| TileMeanings::new(definition, &rules)).unwrap_or_default()
        };
        let layers = data.layer_instances.as_deref().unwrap_or_default();
        spawned.read_layers(level, children, layers, legend, &mut commands);
    }
}

impl Spawned<'_, '_> {
    fn read_layers(
        &self,
        level: Entity,
        children: &Children,
        layers: &[LayerInstance],
        legend: impl Fn(&LayerInstance) -> TileMeanings,
        commands: &mut Commands,
    ) {
        let precedence = |layer: &&LayerInstance| {
            let legend = legend(layer);
            (
                !legend.has_solids(),
                !legend.has_meaning(),
                layer.layer_instance_type != Type::IntGrid,
            )
        };
        let tiled = layers.iter().filter(|layer| layer.layer_instance_type != Type::Entities);
        let Some(main) = tiled.min_by_key(precedence) else { return };
        // The ground belongs to the level, so that it stays while the layers are spawned again.
        commands.entity(level).try_insert(sheet(level, main, offset(main)));

        let mut read = HashSet::new();
        for (entity, metadata, storage) in self.tilemaps.iter_many(children) {
            let Some(layer) = layers.iter().find(|layer| layer.iid == metadata.iid) else {
                continue;
            };
            let (legend, mut tilemap) = (legend(layer), commands.entity(entity));
            tilemap.try_insert(
                sheet(level, layer, offset(main)).layer_at(offset(layer) - offset(main)),
            );
            set_aside(&mut tilemap, layer.grid_size != main.grid_size && !legend.has_meaning());
            // Auto-tiles that overlap make further tilemaps, which hold no values.
            if !read.insert(&layer.iid) {
                continue;
            }
            let rows = layer.int_grid_csv.chunks(layer.c_wid.max(1) as usize).rev().zip(0..);
            for (position, &value) in
                rows.flat_map(|(row, y)| (0..).map(move |x| TilePos::new(x, y)).zip(row))
            {
                let Some(tile) = storage.checked_get(&position) else { continue };
                if let Ok((cell, old)) = self.tiles.get(tile) {
                    let value = cell.map_or(value, |cell| cell.value);
                    legend.facts(value).replace(old, tile, commands);
                }
            }
            commands.entity(entity).try_insert(legend);
        }
    }
}

fn offset(layer: &LayerInstance) -> DVec2 {
    DVec2::new(layer.px_total_offset_x.into(), -f64::from(layer.px_total_offset_y))
}

fn sheet(level: Entity, layer: &LayerInstance, offset: DVec2) -> LayerGeometry {
    let (size, cell_size) = (
        IVec2::new(layer.c_wid, layer.c_hei).max(IVec2::ZERO).as_uvec2(),
        DVec2::splat(layer.grid_size.into()),
    );
    LayerGeometry {
        frame: level,
        layout: CellLayout::Square,
        size,
        cell_size,
        origin: offset + cell_size / 2.0,
        is_ground: true,
    }
}

fn follow_values(
    cells: Query<(Entity, &IntGridCell, &TilemapId, Option<&TileProperties>), Changed<IntGridCell>>,
    legends: Query<&TileMeanings>,
    mut commands: Commands,
) {
    for (tile, cell, tilemap, old) in &cells {
        if let Ok(legend) = legends.get(tilemap.0) {
            legend.facts(cell.value).replace(old, tile, &mut commands);
        }
    }
}
