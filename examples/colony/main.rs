//! Colonists who haul between rooms through slow doors, keep out of danger and mine rock, and raiders who cannot open a door.
//!
//! `land.rs`, `doors.rs` and `jobs.rs` are the game, which runs with or without `view.rs` and `controls.rs`.

#[path = "../common/mod.rs"]
mod common;
mod controls;
mod doors;
mod headless;
mod jobs;
mod land;
mod view;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use clap::Parser;

use common::window::{self, WindowFlags};
use land::Land;

#[derive(Parser)]
#[command(about = "A colony that hauls and mines. The controls are on screen.")]
struct Flags {
    /// Open no window: run 200 colonists and 5,000 items on 250 × 250 cells for 60 s, and time a tick
    #[arg(long, conflicts_with = "screenshot")]
    headless: bool,
    #[command(flatten)]
    window: WindowFlags,
}

fn main() -> AppExit {
    let flags = Flags::parse();
    if flags.headless {
        return headless::run();
    }
    if !window::has_display() {
        eprintln!("error: DISPLAY is not set; --headless needs no display");
        return AppExit::error();
    }
    window::app("colony", flags.window)
        .insert_resource(Land { size: UVec2::new(40, 23), colonists: 15, items: 40 })
        .add_plugins((game, NavGridDebugPlugin, view::plugin, controls::plugin))
        .run()
}

fn game(app: &mut App) {
    app.add_plugins((NavGridPlugin::default(), doors::plugin, jobs::plugin))
        .add_systems(Startup, (land::build, land::find_rooms, jobs::populate).chain());
}
