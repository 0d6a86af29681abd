//! A turn-based skirmish: movement ranges, the path that was shown, a giant, a flier, fences and stairs.
//!
//! `level.rs` and `turns.rs` hold the pathfinding; the rest is the game around it.

#[path = "../common/mod.rs"]
mod common;
mod level;
mod overlay;
mod turns;
mod units;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

fn main() -> AppExit {
    common::window::run("tactics", |app: &mut App| {
        // The upper floor has tiles only where there is something to stand on.
        let navigation =
            NavGridPlugin::default().with_diagonals(Diagonals::Never).close_empty_cells();
        app.add_plugins((navigation, turns::plugin, overlay::plugin))
            .add_systems(Startup, (level::spawn_floors, level::spawn_stairs, level::spawn_fences))
            .add_systems(Startup, units::spawn_units);
    })
}
