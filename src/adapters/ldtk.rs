//! Reads the IntGrid layers of levels that bevy_ecs_ldtk has spawned.

use bevy::ecs::entity_disabling::Disabled;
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
use super::tilemap::editor_data::{
    LayerGeometry, TileProperties, note_spawn_position, set_ignored,
};
use crate::grid::cell_properties::CellProperties;
use crate::grid::coordinates::square_iso_hex::CellLayout;

/// Registers the adapter's observer, and returns its systems.
pub(crate) fn install(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    app.add_observer(note_spawn_position::<LayerMetadata>);
    (read_levels, follow_values).chain().distributive_run_if(resource_exists::<Assets<LdtkProject>>)
}

/// On the tilemap of an IntGrid layer: what each of its values means.
#[derive(Component, Default)]
struct IntGridValues(HashMap<i32, CellProperties>);

impl IntGridValues {
    fn new(layer: &LayerDefinition, rules: &LevelRules) -> Self {
        let properties =
            |value: &IntGridValueDefinition| rules.apply(&labels(layer, value)).properties;
        Self(layer.int_grid_values.iter().map(|value| (value.value, properties(value))).collect())
    }

    fn tile_properties(&self, value: i32) -> TileProperties {
        TileProperties { cell: self.0.get(&value).copied().unwrap_or_default(), overhang: None }
    }

    fn has_solids(&self) -> bool {
        self.0.values().any(|properties| properties.solid)
    }

    fn affects_cells(&self) -> bool {
        self.0.values().any(|&properties| properties != CellProperties::default())
    }
}

/// The labels of a value, its group and its layer.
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

/// A level as its project's file has it.
struct LevelData<'a> {
    definitions: &'a [LayerDefinition],
    level: &'a Level,
}

impl Projects<'_, '_> {
    fn level(&self, world: Entity, level: &LevelIid) -> Option<LevelData<'_>> {
        let project = self.projects.get(self.worlds.get(world).ok()?)?;
        let level = match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(level.get()),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(&self.external_levels, level.get())
            }
        };
        Some(LevelData { definitions: &project.json_data().defs.layers, level: level?.raw() })
    }
}

/// The entities that the loader has made.
#[derive(SystemParam)]
struct LdtkEntities<'w, 's> {
    tilemaps: Query<'w, 's, (Entity, Ref<'static, LayerMetadata>, &'static TileStorage)>,
    tiles: Query<'w, 's, (Option<&'static IntGridCell>, Option<&'static TileProperties>)>,
}

fn read_levels(
    levels: Query<(Entity, &LevelIid, &ChildOf, Ref<Children>)>,
    spawned: LdtkEntities,
    projects: Projects,
    mut level_rules: LevelRulesLookup,
    mut commands: Commands,
) {
    level_rules.forget_unless(|level| levels.contains(level));
    let mut due = Vec::new();
    for (level, iid, world, children) in &levels {
        let is_new = children.is_changed()
            && spawned.tilemaps_among(&children).any(|(_, layer, _)| layer.is_added());
        let has_new_rules = level_rules.refresh(level);
        if (has_new_rules || is_new)
            && let Some(data) = projects.level(world.parent(), iid)
        {
            due.push((level, children.into_inner(), data));
        }
    }
    // The first level numbers the cells, and the loader spawns levels in an order that varies.
    due.sort_by_key(|(.., data)| data.level.uid);
    for (level, children, data) in due {
        let Some(rules) = level_rules.of(level) else {
            commands.entity(level).try_remove::<LayerGeometry>();
            for (tilemap, ..) in spawned.tilemaps_among(children) {
                set_ignored(&mut commands.entity(tilemap), true);
            }
            continue;
        };
        let all = data.definitions.iter().flat_map(|layer| {
            layer.int_grid_values.iter().flat_map(move |value| labels(layer, value))
        });
        level_rules.check(&rules, "the LDtk project", &Vec::from_iter(all));
        let values_of = |layer: &LayerInstance| {
            let definition = data.definitions.iter().find(|other| other.uid == layer.layer_def_uid);
            definition.map(|definition| IntGridValues::new(definition, &rules)).unwrap_or_default()
        };
        let layers = data.level.layer_instances.as_deref().unwrap_or_default();
        spawned.read_layers(level, children, layers, values_of, &mut commands);
    }
}

impl LdtkEntities<'_, '_> {
    fn tilemaps_among<'a>(
        &'a self,
        children: &'a Children,
    ) -> impl Iterator<Item = (Entity, Ref<'a, LayerMetadata>, &'a TileStorage)> {
        children.iter().filter_map(|child| self.tilemaps.get(child).ok())
    }

    fn read_layers(
        &self,
        level: Entity,
        children: &Children,
        layers: &[LayerInstance],
        values_of: impl Fn(&LayerInstance) -> IntGridValues,
        commands: &mut Commands,
    ) {
        // The main layer, whose cells are the ground, is the one that matters most to paths.
        let precedence = |layer: &&LayerInstance| {
            let values = values_of(layer);
            (
                !values.has_solids(),
                !values.affects_cells(),
                layer.layer_instance_type != Type::IntGrid,
            )
        };
        let tiled = layers.iter().filter(|layer| layer.layer_instance_type != Type::Entities);
        let Some(main) = tiled.min_by_key(precedence) else { return };
        // The ground belongs to the level, so that it stays while the layers are spawned again.
        commands.entity(level).try_insert(layer_geometry(level, main, offset(main)));

        let mut read = HashSet::new();
        for (entity, metadata, storage) in self.tilemaps_among(children) {
            let Some(layer) = layers.iter().find(|layer| layer.iid == metadata.iid) else {
                continue;
            };
            let values = values_of(layer);
            let mut tilemap = commands.entity(entity);
            tilemap.try_insert(
                layer_geometry(level, layer, offset(main)).layer_at(offset(layer) - offset(main)),
            );
            set_ignored(&mut tilemap, layer.grid_size != main.grid_size && !values.affects_cells());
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
                    values.tile_properties(value).insert_if_changed(old, tile, commands);
                }
            }
            commands.entity(entity).try_insert(values);
        }
    }
}

fn offset(layer: &LayerInstance) -> DVec2 {
    DVec2::new(layer.px_total_offset_x.into(), -f64::from(layer.px_total_offset_y))
}

fn layer_geometry(level: Entity, layer: &LayerInstance, offset: DVec2) -> LayerGeometry {
    let size = IVec2::new(layer.c_wid, layer.c_hei).max(IVec2::ZERO).as_uvec2();
    let cell_size = DVec2::splat(layer.grid_size.into());
    LayerGeometry {
        frame: level,
        layout: CellLayout::Square,
        size,
        cell_size,
        origin: offset + cell_size / 2.0,
        is_ground: true,
    }
}

/// A change shows for one tick only, so one to a disabled tile cannot wait.
type ChangedValue = (Changed<IntGridCell>, Allow<Disabled>);

fn follow_values(
    cells: Query<(Entity, &IntGridCell, &TilemapId, Option<&TileProperties>), ChangedValue>,
    layers: Query<&IntGridValues, Allow<Disabled>>,
    mut commands: Commands,
) {
    for (tile, cell, tilemap, old) in &cells {
        if let Ok(values) = layers.get(tilemap.0) {
            values.tile_properties(cell.value).insert_if_changed(old, tile, &mut commands);
        }
    }
}
