//! A Tiled map that changes while the game runs.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_navgrid::prelude::*;

use super::tiled_files::{Loaded, SQUARE, gid, layer, objects, tmx};
use super::{ASSETS, TempFile, four_way};
use crate::support::assert_cost;

impl Loaded {
    fn tile(&mut self, x: u32, y: u32) -> Entity {
        let mut tiles = self.world_mut().query::<(Entity, &TilePos)>();
        tiles.iter(self.world()).find(|(_, at)| **at == TilePos { x, y }).unwrap().0
    }
}

#[test]
fn destroying_a_wall_tile_opens_the_way() {
    let mut level = Loaded::square(&[layer("Ground", "gg#gg")]);
    let agent = level.spawn_on((0, 0), PathRequest::to((4, 0)));
    level.plan();
    assert_eq!(level.outcomes(agent), [Err(PathError::Unreachable)]);
    let wall = level.tile(2, 0);
    level.world_mut().despawn(wall);
    level.agent(agent).insert(PathRequest::to((4, 0)));
    assert_cost(level.planned_cost(agent), 4.0);
}

#[test]
fn a_tile_means_what_it_now_shows() {
    let mut level = Loaded::square(&[layer("Ground", "ggggg/ggggg")]);
    let (tile, texture) = (level.tile(2, 1), |symbol| TileTextureIndex(gid(symbol) - 1));
    assert_eq!(level.drawing_with(tile, texture('#')), "..#../.....");
    assert_eq!(level.drawing_with(tile, texture('3')), "..3../.....");
    assert_eq!(level.drawing_with(tile, texture('k')), "...../....#");
    assert_eq!(level.drawing_with(tile, TileFlip { x: true, ..default() }), "...../#....");
    assert_eq!(level.drawing_with(tile, TilePos::new(3, 1)), "...../.#...");
    assert_eq!(level.drawing_with(tile, texture('g')), "...../.....");
    assert_eq!(level.drawing_with(tile, TileCollider), "...#./.....");

    let tilemap_id = *level.world().get::<TilemapId>(tile).unwrap();
    let built = level.world_mut().spawn_empty().id();
    let wall = TileBundle { tilemap_id, texture_index: texture('s'), ..default() };
    assert_eq!(level.drawing_with(built, wall), "...#./#....");
}

#[test]
fn a_tile_of_an_image_collection_goes_by_its_id() {
    let image = format!(r#"<image source="{ASSETS}/walls.png" width="64" height="64"/>"#);
    let mut level = Loaded::text(
        &format!(
            r#"<map version="1.10" orientation="orthogonal" width="3" height="1" tilewidth="64" tileheight="64">
            <tileset firstgid="1" name="loose" tilewidth="64" tileheight="64" tilecount="2" columns="0">
            <tile id="4">{image}</tile><tile id="9" type="Wall">{image}</tile></tileset>
            <layer id="1" name="Ground" width="3" height="1"><data encoding="csv">5,10,5</data></layer></map>"#
        ),
        (),
    );
    assert_eq!(level.drawing(), ".#.");
    let tile = level.tile(0, 0);
    assert_eq!(level.drawing_with(tile, TiledTileId(9)), "##.");
}

#[test]
fn an_object_blocks_wherever_the_game_moves_it_until_it_goes() {
    let block = objects("Obstacles", &[(r#"x="0" y="0" width="16" height="16""#, "")]);
    let mut level = Loaded::square(&[layer("Ground", "ggg"), block]);
    let mut query =
        level.world_mut().query_filtered::<(Entity, &mut Transform), With<TiledObject>>();
    let (object, mut transform) = query.single_mut(level.world_mut()).unwrap();
    transform.translation.x += 32.0;
    assert_eq!(level.with(()), "..#");
    level.world_mut().despawn(object);
    assert_eq!(level.with(()), "...");
}

#[test]
fn an_agent_walks_on_through_respawns_in_any_schedule() {
    let block = objects("Obstacles", &[(r#"x="64" y="16" width="16" height="16""#, "")]);
    let file = TempFile::new("map.tmx", &tmx(SQUARE, &[layer("Ground", "gg#gggg/ggggggg"), block]));
    for plugin in
        [four_way(), four_way().in_schedule(FixedUpdate), four_way().in_schedule(PostUpdate)]
    {
        let mut level = Loaded::open(plugin.close_empty_cells(), &file.0, ());
        let request = PathRequest::to((6, 0));
        let agent = level.spawn_on((0, 1), (Steering::new(32.0), request));
        level.run_until(|game| game.path(agent).is_some());
        for _ in 0..20 {
            assert_eq!(level.with(RespawnTiledMap), "..#..../....#..");
        }
        level.assert_gets_there(agent);
    }
}

#[test]
fn a_hot_reload_sends_a_walking_agent_round_the_new_wall() {
    let map = |sketch| tmx(SQUARE, &[layer("Ground", sketch)]);
    let file = TempFile::new("map.tmx", &map("gggggg/g####g/gggggg"));
    let mut level = Loaded::open(four_way(), &file.0, ());
    let agent = level.set_off((0, 0), (5, 0));
    level.hot_reload(&file, &map("ggggggg/g####gg/ggg#ggg"), "......./.####../...#...");
    level.assert_gets_there(agent);
}

impl Loaded {
    fn layer(&mut self, name: &str) -> Entity {
        let mut layers =
            self.world_mut().query_filtered::<(Entity, &TiledName), With<TiledLayerId>>();
        layers.iter(self.world()).find(|(_, own)| own.0 == name).unwrap().0
    }
}

/// A wall of tiles in a group, and one of objects.
fn layered_level() -> Loaded {
    let group = format!(r#"<group id="?" name="House">{}</group>"#, layer("Walls", "g   "));
    let block = objects("Obstacles", &[(r#"x="48" y="0" width="16" height="16""#, "")]);
    Loaded::square(&[layer("Ground", "gggg"), group, block])
}

#[test]
fn an_ignored_layer_or_group_has_no_say() {
    let mut level = layered_level();
    for (name, without) in [("Walls", "...#"), ("House", "...#"), ("Obstacles", "#...")] {
        let layer = level.layer(name);
        assert_eq!(level.drawing_with(layer, NavIgnore), without);
        level.agent(layer).remove::<NavIgnore>();
        assert_eq!(level.with(()), "#..#");
    }
}

#[test]
fn a_layer_blocks_wherever_the_game_moves_it() {
    let mut level = layered_level();
    for (name, pixels, expected) in
        [("Walls", 3.0, "#..#"), ("Walls", 13.0, ".#.#"), ("House", 16.0, "..##")]
    {
        let layer = level.layer(name);
        level.agent(layer).get_mut::<Transform>().unwrap().translation.x += pixels;
        assert_eq!(level.with(()), expected);
    }
}

#[test]
fn a_layer_can_be_a_floor() {
    let mut level = layered_level();
    let house = level.layer("House");
    level.drawing_with(house, NavFloor(1));
    let open =
        |floor| [0, 1, 2, 3].map(|x| level.grid().is_open(NavCell::new(x, 0).on_floor(floor)));
    assert_eq!([open(0), open(1)], [[true, true, true, false], [false, true, true, true]]);
}

#[test]
fn a_tile_that_changed_while_disabled_means_what_it_shows() {
    let mut level = Loaded::square(&[layer("Ground", "ggg")]);
    let tile = level.tile(1, 0);
    level.drawing_with(tile, Disabled);
    level.drawing_with(tile, TileTextureIndex(gid('#') - 1));
    level.agent(tile).remove::<Disabled>();
    assert_eq!(level.with(()), ".#.");
}
