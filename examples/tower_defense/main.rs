//! Waves follow one flow field round the player's towers, and no tower may seal the route.
//!
//! `waves.rs` and `building.rs` hold the pathfinding; the rest is the game around it.

mod building;
mod combat;
#[path = "../common/mod.rs"]
mod common;
mod level;
mod overlay;
mod waves;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

fn main() -> AppExit {
    common::window::run("tower defense", |app: &mut App| {
        app.add_plugins(NavGridPlugin::default())
            .add_plugins((waves::plugin, building::plugin, combat::plugin, overlay::plugin))
            .add_systems(Startup, level::spawn_level);
    })
}
