//! A village to walk through and wall up, while the villagers find new ways round.
//!
//! `tiles.rs`, `walls.rs`, `people.rs` and `animals.rs` hold the pathfinding; the rest is the game around it.

mod animals;
mod camera;
#[path = "../common/mod.rs"]
mod common;
mod headless;
mod hud;
mod level;
mod people;
mod tiles;
mod walls;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use clap::{Parser, value_parser};

use common::{
    map_files, player,
    window::{self, WindowFlags},
};
use level::Level;

#[derive(Parser)]
#[command(about = "A village to walk through and wall up. The controls are on screen.")]
struct Flags {
    /// Play on a Moving AI `.map` file in place of the village
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// How many villagers to start with
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = value_parser!(u32).range(..=100_000))]
    agents: u32,
    /// Open no window: send each villager to one goal, and fail unless all arrive
    #[arg(long, conflicts_with = "screenshot")]
    headless: bool,
    #[command(flatten)]
    window: WindowFlags,
}

fn main() -> AppExit {
    let flags = Flags::parse();
    let level = match flags.map.map(map_files::read_map) {
        None => Level::village(),
        Some(Ok(map)) => Level::from_map(&map),
        Some(Err(error)) => {
            eprintln!("error: {error}");
            return AppExit::error();
        }
    };
    let agents = flags.agents as usize;
    if flags.headless {
        return headless::run(level, agents);
    }
    if !window::has_display() {
        eprintln!("No display was found (DISPLAY is not set), so running headless.");
        if let Some(file) = flags.window.screenshot {
            eprintln!("{} will not be written.", file.display());
        }
        return headless::run(level, agents);
    }
    window::app("top down", flags.window)
        .insert_resource(level)
        .insert_resource(people::Newcomers(agents))
        .add_plugins((NavGridPlugin::default(), NavGridDebugPlugin))
        .add_plugins((animals::plugin, camera::plugin, hud::plugin, people::plugin))
        .add_plugins((player::plugin, walls::plugin))
        .add_systems(Startup, (tiles::spawn_ground, tiles::spawn_props))
        .run()
}
