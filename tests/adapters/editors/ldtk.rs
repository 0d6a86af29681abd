//! The IntGrid layers of LDtk levels.

use std::path::Path;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_navgrid::prelude::*;

use super::ldtk_files::{Layer, Level, TERRAIN, level, project};
use super::{ASSETS, TempFile, WATER, four_way, headless_assets, shared_file};
use crate::support::assert_cost;
use crate::support::game::Game;
use crate::support::warnings::{assert_one, warnings};

/// Two levels side by side, and one below the second.
const ROOMS: [Level; 3] =
    [([0, 0], &[".../.1."]), ([48, 0], &[".1./..."]), ([48, 32], &["11./..."])];
const ROOMS_DRAWING: &str = "....#./.#..../   ##./   ...";

fn game(plugin: NavGridPlugin) -> Game {
    let mut game = Game::with_plugins(plugin, (headless_assets::plugin, LdtkPlugin));
    game.world_mut().resource_mut::<LdtkSettings>().level_spawn_behavior =
        LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: false };
    game
}

fn levels(numbers: impl IntoIterator<Item = usize>) -> LevelSet {
    LevelSet::from_iids(numbers.into_iter().map(|number| format!("level{number}")))
}

impl Game {
    fn open_world(&mut self, file: &Path, level_set: LevelSet) -> Entity {
        self.open_level(file, |handle: Handle<LdtkProject>| LdtkWorldBundle {
            ldtk_handle: handle.into(),
            level_set,
            ..default()
        })
    }

    fn open_project(&mut self, layers: &[Layer], all: &[Level]) -> Entity {
        let file = TempFile::new("game.ldtk", &project(layers, all, false));
        self.open_world(&file.0, levels(0..all.len()))
    }

    fn first_with<C: Component>(&mut self) -> Entity {
        self.world_mut().query_filtered::<Entity, With<C>>().iter(self.world()).next().unwrap()
    }
}

/// A game with one level, and its world.
fn one_level(layers: &[Layer], sketches: &[&str]) -> (Game, Entity) {
    let mut game = game(four_way());
    let world = game.open_project(layers, &[([0, 0], sketches)]);
    (game, world)
}

#[test]
fn values_count_by_name_number_group_or_layer() {
    let (mut game, world) = one_level(&[TERRAIN], &["1234/.1.."]);
    assert_eq!(game.drawing(), "#.../.#..");
    let plain = LevelRules::default;
    for (rules, expected) in [
        (plain().with_solid([4]), "#..#/.#.."),
        (plain().with_solid(["WATER"]), "#.#./.#.."),
        (plain().with_solid(["wet"]), "#.#./.#.."),
        (plain().with_cost(["mud"], 3.0).with_cost([4], 5.0), "#3.5/.#.."),
        (plain().with_terrain(["Water"], WATER), "#.w./.#.."),
        (plain().with_solid(["terrain"]).with_cost([2], 2.0), "#2##/.#.."),
        (LevelRules::only_solid(["mud"]), ".#../...."),
    ] {
        assert_eq!(game.drawing_with(world, rules.clone()), expected, "{rules:?}");
    }
}

#[test]
fn a_layer_with_a_usual_name_blocks_at_its_offset() {
    let collisions = Layer { name: "Collisions", offset: 16, has_names: false, ..TERRAIN };
    let (mut game, world) = one_level(&[TERRAIN, collisions], &["1...", ".4.."]);
    assert_eq!(game.drawing(), "#.#.");
    assert_eq!(game.drawing_with(world, LevelRules::only_solid(["collisions"])), ".#..");
    // The cells are now those of the shifted layer.
    assert_eq!(
        game.grid().cell_at(Vec2::new(40.0, -8.0)).map(|at| game.grid().is_open(at)),
        Some(false)
    );
}

#[test]
fn the_layer_that_blocks_sets_the_cell_size() {
    let coarse = Layer { name: "Coarse", has_names: false, ..TERRAIN };
    let fine = Layer { name: "Fine", grid_size: 8, ..TERRAIN };
    let logged = warnings(|| {
        let (mut game, world) = one_level(&[coarse, fine], &["4.", "..../...1"]);
        assert_eq!(game.drawing(), "..../...#");
        assert_eq!(game.drawing_with(world, LevelRules::only_solid(["coarse"])), "#.");
        assert_eq!(game.grid().cell_width(), 16.0);
        let rules = LevelRules::default().with_cost(["coarse"], 2.0);
        assert_eq!(game.drawing_with(world, rules), "..../...#");
    });
    assert_one(&logged, &["Coarse", "left out"]);
}

#[derive(Component)]
struct Brick;

impl LdtkIntCell for Brick {
    fn bundle_int_cell(_: IntGridCell, _: &LayerInstance) -> Self {
        Self
    }
}

#[test]
fn a_value_blocks_whatever_bundle_the_game_registers() {
    let mut game = game(four_way());
    game.register_ldtk_int_cell::<Brick>(1);
    game.open_project(&[TERRAIN], &[([0, 0], &[".1."])]);
    let brick = game.first_with::<Brick>();
    assert!(game.world().get::<IntGridCell>(brick).is_none());
    assert_eq!(game.drawing(), ".#.");
    game.world_mut().despawn(brick);
    game.update();
    assert_eq!(game.drawing(), "...");
}

#[test]
fn a_cell_follows_its_value() {
    let (mut game, _) = one_level(&[TERRAIN], &[".2."]);
    let tile = game.first_with::<IntGridCell>();
    assert_eq!(game.drawing_with(tile, IntGridCell { value: 1 }), ".#.");
    assert_eq!(game.drawing_with(tile, IntGridCell { value: 0 }), "...");
}

#[test]
fn an_ignored_world_has_no_say() {
    let (mut game, world) = one_level(&[TERRAIN], &[".1."]);
    assert_eq!(game.drawing_with(world, NavIgnore), "");
    game.agent(world).remove::<NavIgnore>();
    assert_eq!(game.drawing_with(world, ()), ".#.");
}

#[test]
fn neighbouring_levels_join_and_the_first_numbers_the_cells() {
    // The loader spawns levels in another order each time.
    for _ in 0..8 {
        let mut game = game(four_way());
        game.open_project(&[TERRAIN], &ROOMS);
        assert_eq!(game.drawing(), ROOMS_DRAWING);
        let agent = game.spawn_on((0, 0), PathRequest::to((3, -2)));
        assert_eq!(game.position(agent), Vec2::new(8.0, -24.0));
        assert_cost(game.planned_cost(agent), 11.0);
    }
}

#[test]
fn levels_come_and_go_and_an_unknown_name_gets_one_warning() {
    let logged = warnings(|| {
        let mut game = game(four_way());
        let file = TempFile::new("game.ldtk", &project(&[TERRAIN], &ROOMS, false));
        let world = game.open_world(&file.0, levels([0]));
        game.agent(world).insert(LevelRules::default().with_solid(["Lava"]));
        for (set, expected) in [(0..3, ROOMS_DRAWING), (1..2, ".#./...")] {
            game.agent(world).insert(levels(set));
            game.run_until(|game| game.drawing() == expected);
        }
        assert!(!game.grid().is_open((4, 1)) && game.grid().is_open((3, 1)));
    });
    assert_one(&logged, &[r#"["lava"]"#, "Terrain", "Wall", "Mud", "Wet", r#""4""#]);
}

#[test]
fn levels_may_be_in_files_of_their_own() {
    let file = TempFile::new("game.ldtk", &project(&[TERRAIN], &ROOMS, true));
    for (uid, room) in ROOMS.iter().enumerate() {
        let text = level(&[TERRAIN], uid, room, false);
        std::fs::write(file.0.with_file_name(format!("level{uid}.ldtkl")), text).unwrap();
    }
    let mut game = game(four_way());
    game.open_world(&file.0, levels(0..3));
    assert_eq!(game.drawing(), ROOMS_DRAWING);
}

#[test]
fn an_agent_walks_on_through_respawns_in_any_schedule() {
    for plugin in
        [four_way(), four_way().in_schedule(FixedUpdate), four_way().in_schedule(PostUpdate)]
    {
        let mut game = game(plugin);
        let world = game.open_project(&[TERRAIN], &ROOMS);
        let agent = game.spawn_on((0, 0), (Steering::new(32.0), PathRequest::to((3, -2))));
        for is_whole_world in [false, true, false, true] {
            game.run_until(|game| game.path(agent).is_some() && game.drawing() == ROOMS_DRAWING);
            let target = if is_whole_world { world } else { game.first_with::<LevelIid>() };
            let tile = game.first_with::<IntGridCell>();
            game.agent(target).insert(Respawn);
            game.run_frames(10);
            assert!(!is_whole_world || game.world().get_entity(tile).is_err());
        }
        game.assert_gets_there(agent);
        assert_eq!(game.position(agent), Vec2::new(56.0, -56.0));
    }
}

#[test]
fn a_hot_reload_sends_a_walking_agent_round_the_new_wall() {
    let text = |sketch| project(&[TERRAIN], &[([0, 0], &[sketch])], false);
    let (file, mut game) =
        (TempFile::new("game.ldtk", &text("...../.111./.....")), game(four_way()));
    game.open_world(&file.0, levels([0]));
    let agent = game.set_off((0, 0), (4, 0));
    game.hot_reload(&file, &text("...../.111./..1.."), "...../.###./..#..");
    game.assert_gets_there(agent);
}

/// The text after the first `"key":`.
fn after<'a>(text: &'a str, key: &str) -> &'a str {
    text.split_once(&format!("\"{key}\":")).unwrap().1.trim_start()
}

/// The iid and the walls of each level in a file's text, where one IntGrid layer has walls of value 1.
fn walls_in(text: &str) -> Vec<(String, String)> {
    let parts = Vec::from_iter(text.split("\"layerInstances\":"));
    let level = |parts: &[&str]| {
        let head = &parts[0][..parts[0].rfind("\"worldX\"").unwrap()];
        let iid = after(&head[head.rfind("\"iid\"").unwrap()..], "iid").split('"').nth(1).unwrap();
        let layer =
            parts[1].split("\"__type\":").find(|it| it.trim_start().starts_with("\"IntGrid\""));
        let width = after(layer?, "__cWid").split(',').next()?.parse().unwrap();
        let values = after(layer?, "intGridCsv")[1..].split(']').next()?.split(',');
        let symbols =
            Vec::from_iter(values.map(|value| if value.trim() == "1" { '#' } else { '.' }));
        Some((
            iid.to_owned(),
            Vec::from_iter(symbols.chunks(width).map(String::from_iter)).join("/"),
        ))
    };
    parts.windows(2).filter_map(level).collect()
}

/// Checks each level alone, as read from the text of `sources`, and returns how many there were.
fn check_levels(file: &Path, sources: &[impl AsRef<Path>]) -> usize {
    let texts = sources.iter().map(|source| std::fs::read_to_string(source).unwrap());
    let all = Vec::from_iter(texts.flat_map(|text| walls_in(&text)));
    for (iid, expected) in &all {
        let mut game = game(four_way());
        let logged = warnings(|| _ = game.open_world(file, LevelSet::from_iids([iid])));
        assert_eq!((&game.drawing(), logged), (expected, vec![]), "{file:?} {iid}");
    }
    all.len()
}

#[test]
fn the_examples_levels_block_what_their_file_says() {
    let file = Path::new(ASSETS).join("ldtk/ruins.ldtk");
    assert_eq!(check_levels(&file, &[&file]), 2);
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn real_levels_block_what_their_files_say() {
    for (name, count) in
        [("bevy_ecs_ldtk/tile-based-game", 4), ("ldtk_samples/Typical_TopDown_example", 3)]
    {
        let file = shared_file(&format!("ldtk/{name}.ldtk"));
        assert_eq!(check_levels(&file, &[&file]), count);
    }
    let folder = shared_file("ldtk/ldtk_samples/SeparateLevelFiles");
    let sources = [0, 1, 2].map(|number| folder.join(format!("World_Level_{number}.ldtkl")));
    assert_eq!(check_levels(&folder.with_extension("ldtk"), &sources), 3);
}

#[test]
fn values_can_be_bridges_and_part_sight_from_feet() {
    let deck = Layer { name: "Deck", has_names: false, ..TERRAIN };
    // LDtk lists the top layer first.
    let (mut game, world) = one_level(&[deck, TERRAIN], &["4...", "3321"]);
    let rules = LevelRules::default()
        .with_solid(["water"])
        .with_sight(["water"], NavSight::SeeThrough)
        .with_sight(["mud"], NavSight::Opaque)
        .with_bridge(["deck"]);
    assert_eq!(game.drawing_with(world, rules), ".#.#");
    assert_eq!([0, 1, 2, 3].map(|x| game.grid().is_opaque((x, 0))), [false, false, true, true]);
}

#[test]
fn a_project_in_which_nothing_blocks_gets_one_hint() {
    let logged = warnings(|| drop(one_level(&[Layer { has_names: false, ..TERRAIN }], &["1."])));
    assert_one(&logged, &["nothing", "LevelRules", "Terrain"]);
}

#[test]
fn a_value_that_changed_while_disabled_counts() {
    let (mut game, _) = one_level(&[TERRAIN], &[".2."]);
    let tile = game.first_with::<IntGridCell>();
    game.drawing_with(tile, Disabled);
    game.drawing_with(tile, IntGridCell { value: 1 });
    game.agent(tile).remove::<Disabled>();
    assert_eq!(game.drawing_with(tile, ()), ".#.");
}

#[test]
fn a_layer_can_be_moved_ignored_or_put_on_a_floor() {
    let (mut game, _) = one_level(&[TERRAIN], &["1.."]);
    let layer = game.first_with::<LayerMetadata>();
    game.agent(layer).get_mut::<Transform>().unwrap().translation.x += 16.0;
    assert_eq!(game.drawing_with(layer, ()), ".#.");
    assert_eq!(game.drawing_with(layer, NavIgnore), "...");
    game.agent(layer).remove::<NavIgnore>().insert(NavFloor(1));
    game.update();
    let open = |floor| [1, 2].map(|x| game.grid().is_open(NavCell::new(x, 0).on_floor(floor)));
    assert_eq!([open(0), open(1)], [[true, true], [false, true]]);
}
