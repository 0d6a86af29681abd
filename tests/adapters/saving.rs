//! A game saved as a `DynamicWorld` in mid-walk.

use std::any::TypeId;

use bevy::asset::{AssetPath, LoadFromPath};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;
use serde::de::DeserializeSeed;

use crate::support::game::Game;

/// Written by version 0.1 from [`saved_in_mid_walk`]. It must load in every later one, so never edit it.
#[cfg(feature = "tiled")]
const FIRST_FORMAT: &str = include_str!("../fixtures/mid_walk_0_1.ron");
const DOOR: NavTerrain = NavTerrain::from_bits(4);

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(&mut self, _: TypeId, path: AssetPath<'static>) -> UntypedHandle {
        panic!("the save names the asset {path}")
    }
}

fn game() -> Game {
    let mut game = Game::new(default());
    game.register_type::<Name>()
        .register_type::<ChildOf>()
        .register_type::<Children>()
        .register_type::<Transform>()
        .register_type::<TilePos>()
        .register_type::<TilemapId>()
        .register_type::<TileTextureIndex>()
        .register_type::<TilemapSize>()
        .register_type::<TilemapGridSize>()
        .register_type::<TilemapType>();
    game
}

/// A map of 20 × 12 whose column 10 is solid, apart from a door in row 1 and a gap in row 11.
fn spawn_level(world: &mut World) {
    let shape = (TilemapSize::new(20, 12), TilemapGridSize::new(1.0, 1.0), TilemapType::Square);
    let rules = TileRules::default().with_solid([1, 2]).with_terrain([2], DOOR).with_cost([3], 2.0);
    let map = world.spawn((shape, Transform::default(), NavOrigin, rules)).id();
    for (y, texture) in [(0, 1), (1, 2), (11, 3)] {
        world.spawn((TilePos::new(10, y), TilemapId(map), TileTextureIndex(texture)));
    }
    world.spawn((TilePos::new(10, 2), TilemapId(map), TileCollider, NavTerrain::from_bits(1)));
    world.spawn((TilePos::new(19, 11), TilemapId(map), TileCost::new(2.5)));
    world.spawn((shape, Transform::from_xyz(40.0, 0.0, 0.0), NavIgnore));
    world.spawn((Transform::from_xyz(10.0, 6.5, 0.0), NavObstacle::rectangle(Vec2::new(1.0, 8.0))));
    let corners = [Vec2::ZERO, Vec2::X, Vec2::Y];
    let patches =
        [NavObstacle::circle(0.4), NavObstacle::polygon(corners), NavObstacle::polyline(corners)];
    for patch in patches {
        world.spawn((Transform::from_xyz(17.0, 9.0, 0.0), NavFloor(0), patch.with_cost(3.0)));
    }
    world.spawn(NavFence::ledge((15, 0), (16, 0)));
    world.spawn(NavPortal::one_way((19, 0), (19, 5)).with_cost(2.0));
    #[cfg(feature = "tiled")]
    world.spawn(
        LevelRules::only_solid(["Trees"]).with_cost(["Mud"], 2.0).with_terrain(["Door"], DOOR),
    );
}

fn saved_in_mid_walk() -> String {
    let mut game = game();
    spawn_level(game.world_mut());
    game.world_mut().resource_mut::<NavSettings>().index_memory = 1 << 20;
    game.update();
    let well = game.spawn_on((15, 8), Name::new("well"));
    let field = game.world_mut().spawn(FieldRequest::to([well]).with_max_cost(90.0)).id();
    let shown = game.grid().find_path((0, 9), (8, 9)).unwrap();
    let options = PathRequest::to(Vec3::new(13.0, 4.0, 5.0)).allow_partial().with_fewest_turns();
    let requests = [
        ("key holder", PathRequest::to(Vec2::new(13.0, 1.0)).on_floor(0).with_max_cost(14.0)),
        ("chaser", PathRequest::to(well)),
        ("courier", PathRequest::through([(1, 3), (8, 3), (8, 5)])),
        ("follower", PathRequest::along_field(field)),
        ("stepper", options.with_blocked_cells([(5, 5)]).with_occupied_cells([(6, 6)])),
        ("guard", PathRequest::patrol([(1, 6), (6, 6)]).within(0.5)),
        (
            "archer",
            PathRequest::to((19, 7))
                .within_sight(0.0)
                .with_algorithm(Algorithm::WeightedAStar(1.5)),
        ),
        ("coward", PathRequest::away_from((0, 8), 9.0)),
        ("unit", PathRequest::along(&shown)),
    ];
    for ((name, request), y) in requests.into_iter().zip(1..) {
        let steering = Steering::new(4.0).with_acceleration(40.0).with_facing(Dir2::X);
        let agent = game.spawn_on((0, y), (Name::new(name), steering, request));
        let key = NavProfile::default().allow(DOOR).with_cost(DOOR, 1.5);
        match name {
            "key holder" => game.agent(agent).insert((
                key,
                NavBody::new(0.4),
                Avoidance::default().with_priority(2),
            )),
            "stepper" => game.agent(agent).insert(Stepping::new(4.0)),
            _ => continue,
        };
    }
    game.plan();
    game.run_frames(50);
    save(&game)
}

fn save(game: &Game) -> String {
    let (world, registry) = (game.world(), game.world().resource::<AppTypeRegistry>().read());
    let mut things =
        world.try_query_filtered::<Entity, Without<bevy::ecs::resource::IsResource>>().unwrap();
    let builder = DynamicWorldBuilder::from_world(world, &registry)
        .deny_all_resources()
        .allow_resource::<NavSettings>();
    #[cfg(feature = "serialize")]
    let builder = builder.allow_resource::<NavGrid>();
    builder
        .extract_entities(things.iter(world))
        .extract_resources()
        .remove_empty_entities()
        .build()
        .serialize(&registry)
        .unwrap()
}

/// Loads a save into a new game.
fn load(save: &str) -> Game {
    let mut game = game();
    // So that no entity keeps its number.
    game.world_mut().spawn_batch([(); 50]);
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let reader =
        WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut NoAssets };
    let saved = reader.deserialize(&mut ron::Deserializer::from_str(save).unwrap()).unwrap();
    let (world, mut renamed) = (game.world_mut(), EntityHashMap::new());
    saved.write_to_world(world, &mut renamed).unwrap();
    // bevy_ecs_tilemap does not map this itself.
    world.query::<&mut TilemapId>().iter_mut(world).for_each(|mut map| map.0 = renamed[&map.0]);
    game
}

fn assert_carries_on(save: &str) {
    let mut game = load(save);
    assert_eq!(game.world().resource::<NavSettings>().index_memory, 1 << 20);

    let mut names = game.world_mut().query::<(Entity, &Name)>();
    let names: Vec<_> =
        names.iter(game.world()).map(|(entity, name)| (entity, name.to_string())).collect();
    let named = |wanted| names.iter().find(|(_, name)| name == wanted).unwrap().0;
    let (courier, guard) = (named("courier"), named("guard"));
    assert!(game.position(courier).x > 2.0, "it is past its first point");
    game.run_until(|game| {
        assert!(game.position(courier).x > 2.0, "it has gone back to its first point");
        game.all_outcomes().len() == 8
    });
    assert!(
        game.all_outcomes().iter().all(|(_, outcome)| outcome.is_ok()),
        "{:?}",
        game.all_outcomes()
    );
    let ends = [
        ("key holder", 13, 1),
        ("chaser", 15, 8),
        ("courier", 8, 5),
        ("follower", 15, 8),
        ("stepper", 13, 4),
        ("archer", 19, 7),
        ("unit", 8, 9),
    ];
    for (name, x, y) in ends {
        assert_eq!(game.position(named(name)), IVec2::new(x, y).as_vec2(), "{name}");
    }
    assert!(game.position(named("coward")).distance(Vec2::new(0.0, 8.0)) >= 9.0);
    assert!(game.path(guard).is_some());

    let grid = game.grid();
    let walls: Vec<_> = (0..11).map(|y| NavCell::new(10, y)).collect();
    assert_eq!(
        (grid.cells().count(), grid.cells().filter(|&cell| !grid.is_open(cell)).collect()),
        (240, walls)
    );
    assert_eq!(
        [(10, 11), (19, 11), (17, 9)].map(|cell| grid.cost(cell)),
        [2.0, 2.5, 3.0].map(Some)
    );
    assert_eq!(grid.find_path((19, 0), (19, 5)).unwrap().cost(), 2.0);
    assert_eq!(grid.find_path((16, 0), (15, 0)).unwrap().cost(), 3.0);
}

#[test]
fn a_saved_game_carries_on() {
    let save = saved_in_mid_walk();

    assert!(!save.contains("bevy_navgrid::Path\""));
    assert_eq!(save.contains("NavGrid\""), cfg!(feature = "serialize"));
    assert_carries_on(&save);
}

#[test]
#[cfg(feature = "tiled")]
fn a_save_of_the_first_release_carries_on() {
    assert_carries_on(FIRST_FORMAT);
}

#[test]
fn an_agent_that_was_saved_at_a_door_waits_again_and_heeds_its_layer() {
    let mut game = game();
    spawn_level(game.world_mut());
    game.update();
    let mut fire = CostLayer::default();
    fire.ban((11, 1)).and(fire.set_cost((9, 1), 0.125)).unwrap();
    let layer = game.add(fire.clone());
    let profile = NavProfile::default().allow(DOOR).wait_at(DOOR, 2.0).heed(layer);
    let agent = game.spawn_on((7, 1), (profile, Steering::new(4.0), PathRequest::to((10, 1))));
    game.run_until(|game| game.world().get::<AtDoor>(agent).is_some());
    let save = save(&game);
    // The format of a layer, which is frozen.
    let format = r#""bevy_navgrid::CostLayer":(false,[(9,1,0,Some(0.125)),(11,1,0,None),])"#;
    assert!(save.replace(char::is_whitespace, "").contains(format), "{save}");

    let mut game = load(&save);
    let mut waiting = game.world_mut().query_filtered::<&NavProfile, With<AtDoor>>();
    game.run_until(|game| waiting.single(game.world()).is_ok());
    let layer = waiting.single(game.world()).unwrap().layers()[0];
    assert_eq!(game.grid().layer(layer), Some(&fire));
}

#[test]
fn no_saved_type_is_named_after_a_private_module() {
    let game = game();
    let registry = game.world().resource::<AppTypeRegistry>().read();
    let is_saved = |kind: &&bevy::reflect::TypeRegistration| kind.contains::<ReflectComponent>();
    let paths = registry.iter().filter(is_saved).map(|kind| kind.type_info().type_path());
    let ours: Vec<_> = paths.filter_map(|path| path.strip_prefix("bevy_navgrid::")).collect();
    assert!(ours.len() >= 19 && ours.iter().all(|name| !name.contains("::")), "{ours:?}");
}

#[test]
fn a_save_that_is_loaded_onto_the_same_entities_replaces_their_requests() {
    let saved = PathRequest::through([(3, 0), (6, 0), (9, 0)]);
    for later in [
        saved.clone(),
        saved.clone().with_blocked_cells([(4, 0)]),
        PathRequest::through([(3, 0), (6, 0), (9, 0), (0, 0)]),
    ] {
        let mut game = game();
        game.insert_resource(NavGrid::from(
            Grid::from_drawing(default(), "..........\n..........").unwrap(),
        ));
        let agent = game.spawn_on((0, 0), (Steering::new(6.0), saved.clone()));
        game.run_until(|game| game.position(agent).x > 4.6);
        let registry = game.world().resource::<AppTypeRegistry>().clone();
        let save = DynamicWorldBuilder::from_world(game.world(), &registry.read())
            .extract_entity(agent)
            .build();
        game.agent(agent).insert(later);
        game.run_until(|game| game.position(agent).x > 7.0);

        save.write_to_world(game.world_mut(), &mut [(agent, agent)].into_iter().collect()).unwrap();
        assert_eq!(game.world().get(agent), Some(&saved));
        let mut checkpoints =
            game.world().resource::<Messages<CheckpointReached>>().get_cursor_current();
        let mut reached = Vec::new();
        game.run_until(|game| {
            reached.extend(checkpoints.read(game.world().resource()).map(|reached| reached.index));
            !game.outcomes(agent).is_empty()
        });
        assert_eq!(reached, [1, 2]);
    }
}

#[test]
#[cfg(feature = "serialize")]
fn grids_that_the_game_built_are_saved_with_their_agents_and_a_goal_stays_on_its_deck() {
    let mut game = game();
    let grid = Grid::from_drawing(default(), "..........\n....#.....").unwrap();
    game.insert_resource(NavGrid::from(grid.clone()));
    let ship = game.add((NavMap::from(grid), Transform::from_xyz(50.0, 0.0, 0.0)));
    game.spawn_at(Vec2::ZERO, (Steering::new(4.0), PathRequest::to((9, 0))));
    game.spawn_at(Vec2::X * 50.0, (OnGrid(ship), Steering::new(4.0), PathRequest::to((7, 1))));
    game.spawn_aboard(ship, (0, 0), (Steering::new(4.0), PathRequest::to(Vec2::new(58.0, 0.0))));
    game.run_frames(30);
    game.agent(ship).insert(Transform::from_xyz(48.0, 0.0, 0.0));

    let mut game = load(&save(&game));
    game.run_until(|game| game.all_outcomes().len() == 3);
    let mut ends = Vec::from_iter(
        game.all_outcomes()
            .iter()
            .map(|&(agent, _)| game.position(agent).round().as_ivec2().to_array()),
    );
    ends.sort();
    assert_eq!(ends, [[8, 0], [9, 0], [55, 1]]);
}
