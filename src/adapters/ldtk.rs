//! Reads the IntGrid layers of levels that bevy_ecs_ldtk has spawned.

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::math::DVec2;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_ecs_ldtk::assets::LdtkProjectData;
use bevy_ecs_ldtk::ldtk::{LayerDefinition, Type};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::level_rules::{Label, LevelRules, Rulebook};
use super::tilemap::sheet::{Sheet, TileFacts};
use crate::grid::layout::CellLayout;
use crate::map::NavIgnore;
use crate::map::shapes::Traits;

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (read_levels, follow_values).chain().distributive_run_if(resource_exists::<Assets<LdtkProject>>)
}

/// On the tilemap of an IntGrid layer: what each of its values means.
#[derive(Component, Default)]
struct Legend(HashMap<i32, Traits>);

impl Legend {
    fn new(layer: &LayerDefinition, rules: &LevelRules) -> Self {
        let of_layer = layer_label(layer);
        Self(
            value_labels(layer)
                .map(|(value, label)| (value, rules.judge([&label, &of_layer]).0))
                .collect(),
        )
    }

    fn facts(&self, value: i32) -> TileFacts {
        TileFacts { traits: self.0.get(&value).copied().unwrap_or_default(), overhang: None }
    }

    fn has_meaning(&self) -> bool {
        self.0.values().any(|&traits| traits != Traits::default())
    }
}

fn layer_label(layer: &LayerDefinition) -> Label {
    Label { names: vec![layer.identifier.clone()], ..default() }
}

fn value_labels(layer: &LayerDefinition) -> impl Iterator<Item = (i32, Label)> {
    layer.int_grid_values.iter().map(|value| {
        let names = value.identifier.iter().cloned().chain([value.value.to_string()]).collect();
        (value.value, Label { names, ..default() })
    })
}

#[derive(SystemParam)]
struct Projects<'w, 's> {
    worlds: Query<'w, 's, &'static LdtkProjectHandle>,
    projects: Res<'w, Assets<LdtkProject>>,
    external_levels: Res<'w, Assets<LdtkExternalLevel>>,
}

impl Projects<'_, '_> {
    fn layers(
        &self,
        world: Entity,
        level: &LevelIid,
    ) -> Option<(&[LayerDefinition], &[LayerInstance])> {
        let project = self.projects.get(self.worlds.get(world).ok()?)?;
        let level = match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(level.get()),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(&self.external_levels, level.get())
            }
        };
        Some((&project.json_data().defs.layers, level?.raw().layer_instances.as_deref()?))
    }
}

fn read_levels(
    levels: Query<(Entity, &LevelIid, &ChildOf, Ref<Children>)>,
    tilemaps: Query<(Ref<LayerMetadata>, &TileStorage)>,
    tiles: Query<(Option<&IntGridCell>, Option<&TileFacts>)>,
    projects: Projects,
    mut rulebook: Rulebook,
    mut commands: Commands,
) {
    rulebook.forget_unless(|level| levels.contains(level));
    let mut checked = HashSet::new();
    for (level, iid, world, children) in &levels {
        let (rules, has_new_rules) = rulebook.of(level);
        let is_new = children.is_changed()
            && tilemaps.iter_many(&*children).any(|(layer, _)| layer.is_added());
        let Some((definitions, layers)) =
            projects.layers(world.parent(), iid).filter(|_| is_new || has_new_rules)
        else {
            continue;
        };
        if checked.insert(world.parent()) {
            let int_grids = definitions.iter().filter(|layer| !layer.int_grid_values.is_empty());
            let labels = int_grids.flat_map(|layer| {
                value_labels(layer).map(|(_, label)| label).chain([layer_label(layer)])
            });
            rules.check("the LDtk project", &labels.collect::<Vec<_>>());
        }
        let legend = |layer: &LayerInstance| {
            let definition =
                definitions.iter().find(|definition| definition.uid == layer.layer_def_uid);
            definition.map(|definition| Legend::new(definition, rules)).unwrap_or_default()
        };
        let precedence = |layer: &&LayerInstance| {
            (!legend(layer).has_meaning(), layer.layer_instance_type != Type::IntGrid)
        };
        let Some(main) = layers
            .iter()
            .filter(|layer| layer.layer_instance_type != Type::Entities)
            .min_by_key(precedence)
        else {
            continue;
        };
        // The ground belongs to the level, so that it stays while the layers are spawned again.
        commands.entity(level).try_insert(sheet(level, main, offset(main)));

        let mut read = HashSet::new();
        for entity in children.iter() {
            let Ok((metadata, storage)) = tilemaps.get(entity) else { continue };
            let Some(layer) = layers.iter().find(|layer| layer.iid == metadata.iid) else {
                continue;
            };
            let (legend, mut tilemap) = (legend(layer), commands.entity(entity));
            tilemap.try_insert(
                sheet(level, layer, offset(main)).layer_at(offset(layer) - offset(main)),
            );
            if layer.grid_size != main.grid_size && !legend.has_meaning() {
                tilemap.try_insert(NavIgnore);
            }
            // Auto-tiles that overlap make further tilemaps, which hold no values.
            if !read.insert(&layer.iid) {
                continue;
            }
            let rows = layer.int_grid_csv.chunks(layer.c_wid.max(1) as usize).rev().zip(0..);
            for (position, &value) in
                rows.flat_map(|(row, y)| (0..).map(move |x| TilePos::new(x, y)).zip(row))
            {
                let Some(tile) = storage.checked_get(&position) else { continue };
                if let Ok((cell, old)) = tiles.get(tile) {
                    legend.facts(cell.map_or(value, |cell| cell.value)).replace(
                        old,
                        tile,
                        &mut commands,
                    );
                }
            }
            commands.entity(entity).try_insert(legend);
        }
    }
}

fn offset(layer: &LayerInstance) -> DVec2 {
    DVec2::new(layer.px_total_offset_x.into(), -f64::from(layer.px_total_offset_y))
}

fn sheet(level: Entity, layer: &LayerInstance, offset: DVec2) -> Sheet {
    let (size, cell_size) = (
        IVec2::new(layer.c_wid, layer.c_hei).max(IVec2::ZERO).as_uvec2(),
        DVec2::splat(layer.grid_size.into()),
    );
    Sheet {
        frame: level,
        layout: CellLayout::Square,
        size,
        cell_size,
        origin: offset + cell_size / 2.0,
        is_ground: true,
    }
}

fn follow_values(
    cells: Query<(Entity, &IntGridCell, &TilemapId, Option<&TileFacts>), Changed<IntGridCell>>,
    legends: Query<&Legend>,
    mut commands: Commands,
) {
    for (tile, cell, tilemap, old) in &cells {
        if let Ok(legend) = legends.get(tilemap.0) {
            legend.facts(cell.value).replace(old, tile, &mut commands);
        }
    }
}
