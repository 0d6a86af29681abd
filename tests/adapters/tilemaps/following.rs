//! Each way in which tiles and tilemaps come, change and go shows in the grid in that frame.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, at_height, four_way, game, shifted, tile, tilemap};
use crate::support::assert_cost;
use crate::support::game::Game;

/// What is done, to which tile of `#3a.`, and the grid that follows. Texture 1 is solid.
type TileEdit = (&'static str, i32, fn(EntityWorldMut), &'static str);

const TILE_EDITS: [TileEdit; 17] = [
    ("despawn", 0, |tile| tile.despawn(), ".3#."),
    ("clear", 0, |mut tile| _ = tile.clear(), ".3#."),
    ("disable", 0, |mut tile| _ = tile.insert(Disabled), ".3#."),
    ("remove the collider", 0, |mut tile| _ = tile.remove::<TileCollider>(), ".3#."),
    ("remove the position", 0, |mut tile| _ = tile.remove::<TilePos>(), ".3#."),
    ("remove the tilemap id", 0, |mut tile| _ = tile.remove::<TilemapId>(), ".3#."),
    ("remove the cost", 1, |mut tile| _ = tile.remove::<TileCost>(), "#.#."),
    ("remove the texture", 2, |mut tile| _ = tile.remove::<TileTextureIndex>(), "#3.."),
    ("add a collider", 3, |mut tile| _ = tile.insert(TileCollider), "#3##"),
    ("add a cost", 3, |mut tile| _ = tile.insert(TileCost::new(5.0)), "#3#5"),
    ("change the cost", 1, |mut tile| *tile.get_mut().unwrap() = TileCost::new(5.0), "#5#."),
    ("retexture", 2, |mut tile| tile.get_mut::<TileTextureIndex>().unwrap().0 = 0, "#3.."),
    ("move", 0, |mut tile| tile.get_mut::<TilePos>().unwrap().x = 3, ".3##"),
    ("move off the map", 0, |mut tile| tile.get_mut::<TilePos>().unwrap().x = u32::MAX, ".3#."),
    ("hide", 0, |mut tile| _ = tile.insert(TileVisible(false)), "#3#."),
    (
        "remove and add",
        0,
        |mut tile| _ = tile.remove::<TileCollider>().insert(TileCollider),
        "#3#.",
    ),
    (
        "add and remove",
        3,
        |mut tile| _ = tile.insert(TileCollider).remove::<TileCollider>(),
        "#3#.",
    ),
];

#[test]
fn tile_edits_show_in_the_same_frame() {
    for (name, x, edit, expected) in TILE_EDITS {
        let mut game = game();
        let level = game.spawn_level("#3a.", TileRules::default().with_solid([1]));
        assert_eq!(game.next_frame(), "#3#.");
        edit(game.edit(level.tile(x, 0)));
        assert_eq!(game.next_frame(), expected, "{name}");
    }
}

#[test]
fn tile_edits_wait_for_a_fixed_tick_however_late() {
    for (name, x, edit, expected) in TILE_EDITS {
        let mut game = Game::new(four_way().in_schedule(FixedUpdate));
        let level = game.spawn_level("#3a.", TileRules::default().with_solid([1]));
        game.run_until(|game| !game.grid().is_empty());

        game.insert_resource(TimeUpdateStrategy::FixedTimesteps(0));
        edit(game.edit(level.tile(x, 0)));
        // Bevy's record of removed components lasts two frames.
        game.run_frames(5);
        assert_eq!(game.next_frame(), "#3#.", "{name}");
        game.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
        assert_eq!(game.next_frame(), expected, "{name}");
    }
}

#[test]
fn edit_by_a_system_before_the_map_stage_shows_in_that_frame() {
    let mut game = game();
    let door = game.spawn_level("..", ()).tile(1, 0);
    game.update();
    let shut = move |mut commands: Commands| _ = commands.entity(door).insert(TileCollider);
    game.add_systems(Update, shut.before(NavSystems::Map));
    assert_eq!(game.next_frame(), ".#");
}

#[test]
fn enabled_tile_returns_as_it_now_is() {
    let mut game = game();
    let tile = game.spawn_level("#.", ()).tile(0, 0);
    game.update();
    game.edit(tile).insert(Disabled).insert(TilePos::new(1, 0));
    game.run_frames(3);
    game.edit(tile).remove::<Disabled>();
    assert_eq!(game.next_frame(), ".#");
}

#[test]
fn tile_can_change_tilemaps() {
    let mut game = game();
    let (left, right) = (game.spawn_level("#.", ()), game.spawn_level("  ", shifted(2.0, 0.0)));
    assert_eq!(game.next_frame(), "#...");
    game.edit(left.tile(0, 0)).insert(TilemapId(right.map));
    assert_eq!(game.next_frame(), "..#.");
}

#[test]
fn tiles_may_come_before_or_after_their_tilemap() {
    let mut game = game();
    let map = game.world_mut().spawn_empty().id();
    game.world_mut().spawn((tile(map, 0, 0), TileCollider));
    game.run_frames(3);
    game.edit(map).insert(tilemap(3, 1));
    assert_eq!(game.next_frame(), "#..");
    game.world_mut().spawn((tile(map, 2, 0), TileCollider));
    assert_eq!(game.next_frame(), "#.#");
}

#[test]
fn tiles_that_outlive_their_tilemap_count_for_nothing() {
    let mut game = game();
    game.spawn_level("..", ());
    let map = game.world_mut().spawn(tilemap(3, 1)).id();
    let orphan = game.world_mut().spawn((tile(map, 0, 0), TileCollider)).id();
    assert_eq!(game.next_frame(), "#..");
    game.edit(map).despawn();
    assert_eq!(game.next_frame(), "..");
    game.edit(orphan).despawn();
    assert_eq!(game.next_frame(), "..");
}

#[test]
fn tilemap_that_leaves_returns_with_the_edits_made_meanwhile() {
    type Step = fn(EntityWorldMut);
    let ways: [(Step, Step); 3] = [
        (|mut map| _ = map.insert(Disabled), |mut map| _ = map.remove::<Disabled>()),
        (|mut map| _ = map.insert(NavIgnore), |mut map| _ = map.remove::<NavIgnore>()),
        (|mut map| _ = map.remove::<TilemapType>(), |mut map| _ = map.insert(TilemapType::Square)),
    ];
    for (leave, come_back) in ways {
        let mut game = game();
        game.spawn_level("..", ());
        let level = game.spawn_level("#a#", ());
        assert_eq!(game.next_frame(), "#.#");
        leave(game.edit(level.map));
        assert_eq!(game.next_frame(), "..");

        game.edit(level.tile(0, 0)).despawn();
        game.edit(level.map).insert(TileRules::default().with_cost([1], 4.0));
        assert_eq!(game.next_frame(), "..");
        come_back(game.edit(level.map));
        assert_eq!(game.next_frame(), ".4#");
    }
}

#[test]
fn resized_tilemap_gains_and_loses_cells() {
    let mut game = game();
    let level = game.spawn_level(".3#", ());
    game.update();
    game.edit(level.map).insert(TilemapSize::new(2, 1));
    assert_eq!(game.next_frame(), ".3");
    game.edit(level.map).insert(TilemapSize::new(4, 2));
    assert_eq!(game.next_frame(), ".3#./....");
}

#[test]
fn replacing_every_map_in_one_frame_starts_afresh() {
    let mut game = game();
    let old = game.spawn_level("......", ());
    let agent = game.spawn_at(Vec2::new(2.0 * TILE, 0.0), PathRequest::to((3, 0)));
    assert_cost(game.planned_cost(agent), 1.0);

    game.edit(old.map).despawn();
    game.spawn_level("......", shifted(2.0, 0.0));
    assert_eq!(game.next_frame(), "......");
    assert_eq!(game.grid().position_of((0, 0)), Vec2::new(2.0 * TILE, 0.0));
    assert_eq!(game.grid().diagonals(), Diagonals::Never);
    assert!(game.path(agent).is_none(), "a path of the old map is left");
    assert_cost(game.planned_cost(agent), 3.0);
}

#[test]
fn direct_edit_holds_until_the_tiles_say_something_new_of_the_same_thing() {
    let mut game = game();
    let level = game.spawn_level("..a", ());
    game.update();
    game.grid_mut().set_blocked((0, 0), true).unwrap();

    game.edit(level.tile(1, 0)).insert(TileCost::new(2.0));
    game.edit(level.tile(0, 0)).insert(TileTextureIndex(7));
    assert_eq!(game.next_frame(), "#2.", "a neighbour, and a texture that means nothing");
    game.edit(level.map).insert(TileRules::default().with_cost([1], 4.0));
    assert_eq!(game.next_frame(), "#24", "rules for other tiles");
    game.edit(level.map).insert(Transform::from_xyz(3.0, 3.0, 3.0));
    assert_eq!(game.next_frame(), "#24", "the map moves and rises");
    game.edit(level.map).insert((at_height(0.0), TilemapSize::new(4, 1)));
    assert_eq!(game.next_frame(), "#24.", "the map grows");
    let layer = game.spawn_level("   #", ());
    assert_eq!(game.next_frame(), "#24#", "a layer with no tile there comes");
    game.edit(layer.map).despawn();
    assert_eq!(game.next_frame(), "#24.", "and goes");

    game.edit(level.tile(0, 0)).insert(TileCost::new(3.0));
    assert_eq!(game.next_frame(), "#24.", "a cost says nothing of blocking");
    game.edit(level.tile(0, 0)).insert(TileCollider);
    game.update();
    game.edit(level.tile(0, 0)).remove::<TileCollider>();
    assert_eq!(game.next_frame(), "324.");
}

#[test]
fn toggling_one_tile_of_a_large_map_disturbs_nothing_else() {
    let mut game = game();
    let map = game.world_mut().spawn(tilemap(512, 512)).id();
    let door = game.world_mut().spawn(tile(map, 300, 300)).id();
    let agent = game.spawn_at(Vec2::ZERO, PathRequest::to((511, 0)));
    assert_cost(game.planned_cost(agent), 511.0);
    // A rebuild of the map, or of the door's surroundings, would wipe these.
    let marks = [(301, 300), (10, 500)];
    marks.iter().for_each(|&cell| game.grid_mut().set_cost(cell, 9.0).unwrap());
    game.plan();

    let searches = game.world().resource::<NavStats>().searches();
    for shut in [true, false].repeat(10) {
        if shut {
            game.edit(door).insert(TileCollider);
        } else {
            game.edit(door).remove::<TileCollider>();
        }
        game.update();
        assert_eq!(game.grid().is_open((300, 300)), !shut);
        assert!(!game.path(agent).unwrap().is_stale());
    }
    game.plan();
    assert_eq!(game.world().resource::<NavStats>().searches(), searches);
    assert_eq!(marks.map(|cell| game.grid().cost(cell)), [Some(9.0); 2]);
}
