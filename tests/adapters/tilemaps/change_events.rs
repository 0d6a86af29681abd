//! `NavGridChanged` and `nav_grid_ready`.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{game, shifted};
use crate::support::game::Game;

#[derive(Resource, Default)]
struct Observed(Vec<NavGridChanged>);

fn listening_game() -> Game {
    let mut game = game();
    game.init_resource::<Observed>().add_observer(
        |change: On<NavGridChanged>, mut observed: ResMut<Observed>| {
            observed.0.push(change.clone())
        },
    );
    game
}

/// Runs one frame and returns its change, which must come once as an event and once as a message.
#[track_caller]
fn next_change(game: &mut Game) -> Option<NavGridChanged> {
    game.update();
    let messages = game.world_mut().resource_mut::<Messages<NavGridChanged>>().drain().count();
    let mut observed = game.world_mut().resource_mut::<Observed>();
    assert!(messages <= 1 && messages == observed.0.len());
    observed.0.pop()
}

#[test]
fn grid_is_ready_while_it_has_a_map() {
    let is_ready = |game: &mut Game| {
        game.update();
        game.world_mut().run_system_once(nav_grid_ready).unwrap()
    };
    let mut game = game();
    assert!(!is_ready(&mut game));
    let level = game.spawn_level("#", ());
    assert!(is_ready(&mut game));
    game.edit(level.map).despawn();
    assert!(!is_ready(&mut game));
}

#[test]
fn map_that_comes_is_replaced_or_goes_is_new() {
    let mut game = listening_game();
    assert!(next_change(&mut game).is_none());
    let first = game.spawn_level("..", ());
    assert!(next_change(&mut game).unwrap().is_new_map());

    game.edit(first.map).despawn();
    let second = game.spawn_level("..", shifted(0.5, 0.0));
    let replaced = next_change(&mut game).unwrap();
    assert!(replaced.is_new_map() && !replaced.has_moved());

    game.edit(second.map).despawn();
    assert!(next_change(&mut game).unwrap().is_new_map());
    assert!(next_change(&mut game).is_none());
}

#[test]
fn news_names_exactly_the_cells_that_changed() {
    let mut game = listening_game();
    let level = game.spawn_level("#...", ());
    next_change(&mut game);
    game.edit(level.tile(0, 0)).despawn();
    game.edit(level.tile(2, 0)).insert(TileCost::new(2.0));
    game.spawn_level(".", shifted(4.0, 0.0));
    let change = next_change(&mut game).unwrap();
    assert_eq!((0..6).filter(|&x| change.touches((x, 0))).collect::<Vec<_>>(), [0, 2, 4]);
    assert!(!change.is_new_map() && !change.has_moved());
}

#[test]
fn moving_the_map_touches_no_cell() {
    let mut game = listening_game();
    let level = game.spawn_level("#.", ());
    next_change(&mut game);
    game.edit(level.map).insert(shifted(0.3, 7.0));
    let change = next_change(&mut game).unwrap();
    assert!(change.has_moved() && !change.is_new_map() && !change.touches((0, 0)));
}

#[test]
fn edit_that_changes_no_cell_is_no_news() {
    let mut game = listening_game();
    let level = game.spawn_level("#.", ());
    next_change(&mut game);
    game.spawn_level("#.", ());
    game.edit(level.tile(1, 0)).insert(TileCost::new(1.0));
    assert!(next_change(&mut game).is_none());

    let last_change = |game: &Game| game.world().resource_ref::<NavGrid>().last_changed();
    let before = last_change(&game);
    game.run_frames(3);
    assert_eq!(last_change(&game), before, "an idle frame marks the resource as changed");
}
