//! Crowds in the places where they jam, moving freely or from cell to cell.

#[path = "../common/mod.rs"]
mod common;
mod orders;
mod people;
mod scenes;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use clap::{Parser, ValueEnum};

use common::{
    panels::help,
    window::{self, WindowFlags},
};
use people::Movement;
use scenes::Layout;

const CONTROLS: &str = "1 door   2 corridor   3 crossing   4 circle   5 send   M: kind of movement   R: restart\n\
                        Left drag: select   Right click: send the selected there";

#[derive(Parser)]
#[command(about = "Crowds in the places where they jam. The controls are on screen.")]
struct Flags {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    window: WindowFlags,
}

/// Any change starts the scene again.
#[derive(Resource, clap::Args)]
struct Choice {
    /// The scene to start with
    #[arg(long, value_enum, default_value_t = Layout::Door)]
    scene: Layout,
    /// The kind of movement to start with
    #[arg(long, value_enum, default_value_t = Movement::Steering)]
    movement: Movement,
}

/// Marks what goes when the scene does.
#[derive(Component)]
struct InScene;

fn main() -> AppExit {
    let flags = Flags::parse();
    if !window::has_display() {
        eprintln!("error: this example needs a display, and DISPLAY is not set");
        return AppExit::error();
    }
    let start = (clear_scene, scenes::build, people::spawn).chain();
    window::app("crowd", flags.window)
        .insert_resource(flags.choice)
        .add_plugins((NavGridPlugin::default(), orders::plugin, people::plugin))
        .add_systems(Startup, (spawn_view, scenes::spawn_lawn))
        .add_systems(
            Update,
            (choose, start.run_if(resource_changed::<Choice>)).chain().before(NavSystems::Map),
        )
        .run()
}

fn spawn_view(mut commands: Commands) {
    commands.spawn(window::camera(2.0));
    commands.spawn(help(CONTROLS));
}

fn choose(keys: Res<ButtonInput<KeyCode>>, mut choice: ResMut<Choice>) {
    use KeyCode::{Digit1, Digit2, Digit3, Digit4, Digit5, KeyM, KeyR};
    let scenes = [Digit1, Digit2, Digit3, Digit4, Digit5].into_iter().zip(Layout::value_variants());
    for (_, &scene) in scenes.filter(|&(key, _)| keys.just_pressed(key)) {
        choice.scene = scene;
    }
    if keys.just_pressed(KeyM) {
        choice.movement = match choice.movement {
            Movement::Steering => Movement::Stepping,
            Movement::Stepping => Movement::Steering,
        };
    }
    if keys.just_pressed(KeyR) {
        choice.set_changed();
    }
}

fn clear_scene(mut commands: Commands, old: Query<Entity, With<InScene>>) {
    old.iter().for_each(|entity| commands.entity(entity).despawn());
}
