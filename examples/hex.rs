//! Click to walk across a hex map, whose walls and costs are given by texture index.

mod common;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use common::{
    island::{self, FOREST, MOUNTAIN, SAND, WATER},
    panels::help,
    player::{self, Player},
    sprites::Sprites,
    window,
};

fn main() -> AppExit {
    window::run("hex", |app: &mut App| {
        app.add_plugins((NavGridPlugin::default(), player::plugin))
            .insert_resource(island::SEA)
            .add_systems(Startup, (spawn_island, spawn_player));
    })
}

fn spawn_island(mut commands: Commands, assets: Res<AssetServer>) {
    let map = island::spawn(&mut commands, &assets);
    commands.entity(map).insert(
        TileRules::default()
            .with_solid([WATER, MOUNTAIN])
            .with_cost([SAND], 2.0)
            .with_cost([FOREST], 4.0),
    );
}

fn spawn_player(mut commands: Commands, sprites: Res<Sprites>) {
    commands.spawn(window::camera(2.0));
    commands.spawn(help(
        "Left click: walk there\nGrass costs 1, sand 2 and forest 4. Water and mountains block.",
    ));
    commands.spawn((
        Player,
        sprites.player(),
        Transform::from_xyz(-203.0, 0.0, 0.0),
        Steering::new(80.0),
        PathRequest::to(TilePos::new(20, 8)),
    ));
}
