//! Colliders, costs and rules on any number of layers become cells.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, at_height, four_way, game, shifted};
use crate::support::assert_cost;
use crate::support::game::Game;

#[test]
fn marked_tiles_are_all_that_an_agent_needs() {
    let mut game = game();
    game.spawn_level("S.#.G/.....", ());
    let goal = Vec2::new(4.0 * TILE, 0.0);
    let agent = game.spawn_at(Vec2::ZERO, (Steering::new(90.0), PathRequest::to(goal)));
    assert_cost(game.planned_cost(agent), 6.0);
    game.walk(agent);
    assert_eq!((game.position(agent), game.outcomes(agent)), (goal, vec![Ok(())]));
}

#[test]
fn collider_on_any_layer_blocks() {
    for layers in [["S...G/.....", "  #  /     "], ["  #  /     ", "S...G/....."]] {
        let mut game = game();
        game.spawn_level(layers[0], ());
        game.spawn_level(layers[1], at_height(1.0));
        let agent = game.spawn_at(Vec2::ZERO, PathRequest::to(TilePos::new(4, 0)));
        assert_cost(game.planned_cost(agent), 6.0);
        assert!(game.path(agent).unwrap().cells().all(|cell| cell != NavCell::new(2, 0)));
    }
}

#[test]
fn cell_without_a_tile_is_open_unless_the_setting_closes_it() {
    let mut game = game();
    game.spawn_level("S. .G", ());
    let agent = game.spawn_at(Vec2::ZERO, PathRequest::to((4, 0)));
    assert_cost(game.planned_cost(agent), 4.0);

    game.world_mut().resource_mut::<NavSettings>().close_empty_cells = true;
    assert_eq!(game.next_frame(), "..#..");
    game.plan();
    assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]);

    game.world_mut().resource_mut::<NavSettings>().close_empty_cells = false;
    assert_eq!(game.next_frame(), ".....");
}

#[test]
fn tile_on_any_layer_bridges_a_closed_gap() {
    let mut game = Game::new(four_way().close_empty_cells());
    game.spawn_level(".  .", ());
    let bridge = game.spawn_level(" .. ", ());
    assert_eq!(game.next_frame(), "....");
    game.edit(bridge.tile(2, 0)).despawn();
    assert_eq!(game.next_frame(), "..#.");
}

#[test]
fn cell_stays_blocked_until_its_last_collider_goes() {
    let mut game = game();
    let layers = [game.spawn_level(".#", ()), game.spawn_level(" #", ())];
    assert_eq!(game.next_frame(), ".#");
    game.edit(layers[0].tile(1, 0)).remove::<TileCollider>();
    assert_eq!(game.next_frame(), ".#");
    game.edit(layers[1].tile(1, 0)).despawn();
    assert_eq!(game.next_frame(), "..");
}

#[test]
fn highest_layer_that_states_a_cost_decides() {
    let mut game = game();
    let road = game.spawn_level("21. ", at_height(1.0));
    game.spawn_level("5555", ());
    assert_eq!(game.next_frame(), "2.55");
    game.edit(road.map).insert(at_height(-1.0));
    assert_eq!(game.next_frame(), "5555");

    // It is the global z that counts.
    let parent = game.world_mut().spawn(at_height(2.0)).id();
    game.edit(road.map).insert(ChildOf(parent));
    assert_eq!(game.next_frame(), "2.55");
}

#[test]
fn higher_cost_wins_between_layers_of_one_height() {
    let mut game = game();
    game.spawn_level("27", at_height(0.0));
    game.spawn_level("63", at_height(-0.0));
    assert_eq!(game.next_frame(), "67");
}

#[test]
fn solid_layer_blocks_only_where_it_has_tiles() {
    let mut game = game();
    game.spawn_level(".a 3", TileRules::solid_layer());
    assert_eq!(game.next_frame(), "##.#");
}

#[test]
fn rules_give_colliders_and_costs_by_texture() {
    let mut game = game();
    let rules = TileRules::default().with_solid(1..3).with_cost([3, 4], 4.0);
    let level = game.spawn_level(".abcde", rules);
    game.edit(level.tile(4, 0)).insert(TileCost::new(7.0));
    assert_eq!(game.next_frame(), ".##47.");

    game.edit(level.map).insert(TileRules::default().with_solid([5]).with_cost([0], 2.0));
    assert_eq!(game.next_frame(), "2...7#");
    game.edit(level.map).remove::<TileRules>();
    assert_eq!(game.next_frame(), "....7.");
}

#[test]
fn ignored_tilemap_neither_blocks_nor_numbers_cells() {
    let mut game = game();
    game.spawn_level("###", (NavIgnore, shifted(-0.5, 0.0)));
    game.spawn_level(".3", ());
    assert_eq!(game.next_frame(), ".3");
    assert_eq!(game.grid().position_of((0, 0)), Vec2::ZERO);
}

#[test]
fn chunks_join_into_one_map_in_every_direction() {
    let mut game = game();
    game.spawn_level("../.#", ());
    game.spawn_level("../3.", shifted(-2.0, 0.0));
    game.spawn_level("..", shifted(-2.0, -1.0));
    assert_eq!(game.next_frame(), "..  /..../3..#");
    assert_cost(game.grid().find_path((1, 0), (-2, -1)).unwrap().cost(), 4.0);
}

#[test]
fn ignored_tilemap_leaves_the_games_own_grid_alone() {
    let mut game = Game::on(Grid::from_drawing(CellLayout::Square, ".#3").unwrap());
    let backdrop = game.spawn_level("####", NavIgnore);
    assert_eq!(game.next_frame(), ".#3");
    game.edit(backdrop.map).despawn();
    assert_eq!(game.next_frame(), ".#3");
}

#[test]
fn games_own_grid_can_take_over_from_tilemaps_in_one_frame() {
    let mut game = game();
    let level = game.spawn_level("#.", ());
    game.update();
    game.edit(level.map).despawn();
    game.insert_resource(NavGrid::from(Grid::from_drawing(CellLayout::Square, ".#3").unwrap()));
    assert_eq!(game.next_frame(), ".#3");
}

#[test]
fn tilemaps_fill_a_grid_that_the_game_has_reset() {
    let mut game = game();
    game.spawn_level("#.3", ());
    game.update();
    game.insert_resource(NavGrid::default());
    assert_eq!(game.next_frame(), "#.3");
}

#[test]
fn stacked_storeys_do_not_merge() {
    let mut game = game();
    game.spawn_level(".#.", ());
    let upper_floor = game.world_mut().spawn(NavFloor(1)).id();
    game.spawn_level("#..", ChildOf(upper_floor));
    assert_eq!(game.next_frame(), ".#.");
    let is_open_upstairs = |x| game.grid().is_open(NavCell::new(x, 0).on_floor(1));
    assert_eq!([0, 1, 2].map(is_open_upstairs), [false, true, true]);
    assert!(!game.grid().is_reachable((2, 0), NavCell::new(2, 0).on_floor(1)));
}

#[test]
fn a_cell_has_the_terrain_of_all_its_tiles() {
    let [water, reeds] = [1, 2].map(NavTerrain::from_bits);
    let mut game = game();
    game.spawn_level("a.", TileRules::default().with_terrain([1], water));
    let plants = game.spawn_level("..", ());
    game.edit(plants.tile(0, 0)).insert(reeds);
    game.update();
    assert_eq!([0, 1].map(|x| game.grid().terrain((x, 0))), [water | reeds, NavTerrain::NONE]);
    game.edit(plants.tile(0, 0)).remove::<NavTerrain>();
    game.update();
    assert_eq!(game.grid().terrain((0, 0)), water);
    game.edit(plants.tile(1, 0)).insert(reeds);
    game.update();
    assert_eq!(game.grid().terrain((1, 0)), reeds);
}
