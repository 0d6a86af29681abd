//! A real avian simulation: its colliders are obstacles, and its rigid bodies are agents.

mod bodies;
mod colliders;

use avian2d::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

fn simulate(plugin: NavGridPlugin, grid: Grid) -> Game {
    let mut game = Game::with_plugins(plugin, PhysicsPlugins::default());
    game.insert_resource(Gravity::ZERO).insert_resource(NavGrid::from(grid)).update();
    game
}

/// A collider that fills one cell of a sketch exactly.
fn block() -> Collider {
    Collider::rectangle(1.0, 1.0)
}
