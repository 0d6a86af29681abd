//! Five algorithms search one map, side by side.

mod board;
#[path = "../common/mod.rs"]
mod common;
mod controls;
mod race;

use bevy::prelude::*;

fn main() -> AppExit {
    common::window::run("search visualizer", |app: &mut App| {
        app.insert_resource(ClearColor(Color::srgb_u8(32, 26, 42)))
            .init_resource::<race::Race>()
            .add_systems(Startup, (board::spawn_boards, controls::spawn_help))
            .add_systems(
                Update,
                (controls::use_mouse, controls::use_keys, race::run, board::draw).chain(),
            );
    })
}
