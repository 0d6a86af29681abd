//! Grids that are entities, beside the `NavGrid`.

mod membership;
mod moving;
mod sharing;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

/// Where a ship is after so many ticks. It sails and turns in each.
fn voyage(tick: u32) -> Transform {
    let time = tick as f32 / 20.0;
    Transform::from_xyz(300.0 + 90.0 * time, 40.0 * time.sin(), 2.0)
        .with_rotation(Quat::from_rotation_z(0.4 + time))
}

/// A game with these grids as entities, all in one place, and none as the resource.
fn game_with<const N: usize>(grids: [Grid; N]) -> (Game, [Entity; N]) {
    let mut game = Game::repeatable(default());
    let owners = grids.map(|grid| game.add(NavMap::from(grid)));
    (game, owners)
}

fn searches(game: &Game) -> u64 {
    game.world().resource::<NavStats>().searches()
}
