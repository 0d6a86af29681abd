//! Tiles that open what lies beneath them, and tiles that part sight from feet.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, at_height, game};
use crate::support::game::Game;

const WATER: NavTerrain = NavTerrain::from_bits(1);

fn opaque_columns(game: &Game) -> Vec<i32> {
    (0..4).filter(|&x| game.grid().is_opaque((x, 0))).collect()
}

#[test]
fn a_bridge_tile_hides_lower_layers_and_shapes_until_it_goes() {
    let mut game = game();
    game.spawn_level("aa3.a", TileRules::default().with_solid([1]).with_terrain([1], WATER));
    game.add((NavObstacle::circle(1.0), Transform::from_xyz(3.0 * TILE, 0.0, 0.5)));
    let deck = game.spawn_level(".bbbb", (at_height(1.0), TileRules::default().with_bridge([2])));
    game.spawn_level("    #", at_height(2.0));
    assert_eq!(game.next_frame(), "#...#");
    assert_eq!([0, 1].map(|x| game.grid().terrain((x, 0))), [WATER, NavTerrain::NONE]);
    game.edit(deck.tile(0, 0)).insert(TileBridge);
    assert_eq!(game.next_frame(), "....#");
    game.edit(deck.tile(0, 0)).remove::<TileBridge>();
    assert_eq!(game.next_frame(), "#...#");
    game.edit(deck.map).insert(at_height(-1.0));
    assert_eq!(game.next_frame(), "##3##");
}

#[test]
fn sight_comes_from_tiles_and_rules_and_a_wall_in_water_is_opaque() {
    let mut game = game();
    let ground = game.spawn_level(
        "aa.#",
        TileRules::default().with_solid([1]).with_sight([1], NavSight::SeeThrough),
    );
    game.spawn_level(" #  ", at_height(1.0));
    assert_eq!((game.next_frame(), opaque_columns(&game)), ("##.#".into(), vec![1, 3]));
    game.edit(ground.tile(2, 0)).insert(NavSight::Opaque);
    game.edit(ground.tile(3, 0)).insert(NavSight::SeeThrough);
    assert_eq!((game.next_frame(), opaque_columns(&game)), ("##.#".into(), vec![1, 2]));
    game.edit(ground.tile(2, 0)).remove::<NavSight>();
    assert_eq!((game.next_frame(), opaque_columns(&game)), ("##.#".into(), vec![1]));
}
