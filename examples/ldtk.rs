//! Click to walk across two LDtk levels, whose IntGrid values give the walls and costs.
//!
//! Name a project to open its first level: `cargo run --features ldtk --example ldtk -- FILE`.

mod common;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_navgrid::prelude::*;

use common::level_viewer::{Editor, LevelFile, LevelFlags};

fn main() -> AppExit {
    Editor { name: "ldtk", own_level: "ldtk/ruins.ldtk", plugin, check, layers: int_grids }.run()
}

fn plugin(app: &mut App) {
    app.add_plugins((LdtkPlugin, NavGridPlugin::default()))
        .insert_resource(LdtkSettings {
            // Without this, all levels lie on top of each other.
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation {
                load_level_neighbors: false,
            },
            ..default()
        })
        .add_systems(Update, spawn_world.run_if(not(any_with_component::<LevelSet>)));
}

/// Spawns the first level once the project has loaded, and in a window those beside it too.
fn spawn_world(
    mut commands: Commands,
    file: Res<LevelFile<LdtkProject>>,
    projects: Res<Assets<LdtkProject>>,
    flags: Res<LevelFlags>,
) {
    let Some(project) = projects.get(&file.0) else { return };
    let Some(first) = project.iter_raw_levels().next() else { return };
    let beside = (first.neighbours.iter().filter(|_| !flags.headless))
        .filter_map(|neighbor| project.get_raw_level_by_iid(&neighbor.level_iid))
        .filter(|level| level.world_depth == first.world_depth)
        // A linear layout gives every level the same place.
        .filter(|level| (level.world_x, level.world_y) != (first.world_x, first.world_y));
    // A value named "Wall" blocks with no rule.
    let rules = LevelRules::default()
        .with_solid(["Water"])
        .with_cost(["Mud"], 4.0)
        .with_cost(["Road"], 0.7);
    commands.spawn((
        LdtkWorldBundle {
            ldtk_handle: file.0.clone().into(),
            level_set: LevelSet::from_iids(beside.chain([first]).map(|level| &level.iid)),
            ..default()
        },
        flags.rules(rules),
    ));
}

/// Names what the loader would refuse with no hint of the cure.
fn check(file: &std::path::Path) -> Result<(), String> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
    let project: serde_json::Value =
        serde_json::from_str(&text).map_err(|error| format!("it is not JSON: {error}"))?;
    if let Err(error) = serde_json::from_str::<bevy_ecs_ldtk::ldtk::LdtkJson>(&text) {
        return Err(match project["jsonVersion"].as_str() {
            Some(version) if !version.starts_with("1.5.") => {
                format!(
                    "it is from LDtk {version}, and bevy_ecs_ldtk reads 1.5; save it in that ({error})"
                )
            }
            _ => error.to_string(),
        });
    }
    for tileset in project["defs"]["tilesets"].as_array().into_iter().flatten() {
        let picture = tileset["relPath"].as_str().unwrap_or_default();
        if [".ase", ".aseprite"].iter().any(|ending| picture.to_lowercase().ends_with(ending)) {
            return Err(format!(
                "Bevy does not read {picture}; export it as PNG, and choose that in LDtk"
            ));
        }
    }
    Ok(())
}

fn int_grids(project: &LdtkProject) -> Result<Vec<String>, String> {
    for layer in project.iter_raw_levels().flat_map(|level| level.layer_instances.iter().flatten())
    {
        let (values, cells) =
            (layer.int_grid_csv.len(), i64::from(layer.c_wid) * i64::from(layer.c_hei));
        if values > 0 && values as i64 != cells {
            return Err(format!(
                "layer {} has {values} values for {cells} cells",
                layer.identifier
            ));
        }
    }
    let layers = project.json_data().defs.layers.iter();
    let int_grids = layers.filter(|layer| !layer.int_grid_values.is_empty());
    Ok(int_grids.map(|layer| layer.identifier.clone()).collect())
}
