//! What blocks in a Tiled map, and what gives costs and terrain.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::WATER;
use super::tiled_files::{Loaded, SQUARE, csv, gid, layer, layer_with, objects, tmx};
use crate::support::warnings::{assert_one, warnings};

const FIRST_CELL: &str = r#"x="0" y="0" width="16" height="16""#;

fn property(name: &str, value: &str) -> String {
    format!(r#"<properties><property name="{name}" value="{value}"/></properties>"#)
}

#[test]
fn shapes_and_properties_need_no_rules() {
    assert_eq!(Loaded::square(&[layer("Ground", "g#s3/.otT")]).drawing(), ".##3/...#");
}

#[test]
fn a_shape_follows_each_flip_of_its_tile() {
    // Tiled swaps the axes first, then mirrors. The flags are horizontal, vertical and diagonal.
    let targets = [(2, 1), (1, 2), (2, -1), (1, -2), (-2, 1), (-1, 2), (-2, -1), (-1, -2)];
    for (flags, (right, down)) in (0u32..).zip(targets) {
        let sketch = "...../...../..k../...../.....";
        let flipped =
            csv(sketch).replace(&gid('k').to_string(), &(gid('k') | flags << 29).to_string());
        let level = Loaded::square(&[layer("Ground", sketch).replace(&csv(sketch), &flipped)]);
        let blocked = Vec::from_iter(level.grid().cells().filter(|&at| !level.grid().is_open(at)));
        assert_eq!(blocked, [NavCell::new(2 + right, 2 - down)], "flags {flags:03b}");
    }
}

#[test]
fn a_shape_that_barely_strays_leaves_the_next_cell_open() {
    assert_eq!(Loaded::square(&[layer("Ground", ".n..")]).drawing(), ".##.");
}

#[test]
fn layers_block_by_a_usual_name_a_class_or_a_property_even_when_hidden() {
    let mut level = Loaded::square(&[
        layer("Ground", "gggggg"),
        layer_with("WALLS", r#"visible="0""#, "g....o"),
        layer_with("Hedges", r#"class="Obstacle""#, ".g...."),
        layer("Roofs", "..g...").replace("<data", &(property("collision", "True") + "<data")),
        layer("Trees", "...g.."),
    ]);
    assert_eq!(level.drawing(), "###...");
    assert_eq!(level.with(LevelRules::default().with_solid([" tREES"])), "####..");
}

#[test]
fn only_the_named_layer_blocks_and_each_of_its_tiles_one_cell() {
    let mut level = Loaded::square(&[
        layer("Walls", "g#s..../......."),
        layer("Mine", "...ko../......."),
        objects("Collisions", &[(r#"x="0" y="16" width="16" height="16""#, "")]),
    ]);
    assert_eq!(level.drawing(), "###..../#....#.");
    assert_eq!(level.with(LevelRules::only_solid(["mine"])), "...##../.......");
    assert_eq!(level.with(LevelRules::only_solid(["collisions"])), "......./#......");
}

#[test]
fn trigger_zones_stay_open_until_they_are_named() {
    let door = r#"type="Door" x="16" y="0" width="16" height="16""#;
    let zones = objects("Triggers", &[(FIRST_CELL, ""), (door, "")]);
    let mut level = Loaded::square(&[layer("Ground", "ggg"), zones]);
    assert_eq!(level.drawing(), "...");
    assert_eq!(level.with(LevelRules::default().with_solid(["door"])), ".#.");
    assert_eq!(level.with(LevelRules::default().with_solid(["triggers"])), "##.");
}

#[test]
fn objects_of_each_shape_block_what_they_overlap() {
    let open = property("solid", "false");
    for (tag, body, expected) in [
        (r#"x="16" y="0" width="32" height="16""#, "", ".##./..../...."),
        (r#"x="32" y="0" width="32" height="16" rotation="90""#, "", ".#../.#../...."),
        (r#"x="14" y="14" width="20" height="20""#, "<ellipse/>", ".#../###./.#.."),
        (r#"x="0" y="18" width="64" height="12""#, "<capsule/>", "..../####/...."),
        (r#"x="0" y="0""#, r#"<polygon points="0,0 48,0 0,48"/>"#, "###./##../#..."),
        (r#"x="8" y="8""#, r#"<polyline points="0,0 48,0 48,32"/>"#, "####/...#/...#"),
        (r#"gid="1" x="16" y="48" width="32" height="32""#, "", "..../.##./.##."),
        (r#"gid="17" x="0" y="48" width="48" height="48""#, "", "..../..../##.."),
        (r#"gid="17" x="0" y="48""#, "", "..../..../##.."),
        (r#"gid="2147483665" x="0" y="48" width="48" height="48""#, "", "..../..../.##."),
        (r#"x="8" y="8""#, "<point/>", "..../..../...."),
        (FIRST_CELL, &open, "..../..../...."),
    ] {
        let layers = [layer("Ground", "gggg/gggg/gggg"), objects("Collisions", &[(tag, body)])];
        assert_eq!(Loaded::square(&layers).drawing(), expected, "{tag} {body}");
    }
}

#[test]
fn a_tile_object_obeys_the_alignment_of_its_tileset() {
    let tile = objects("Things", &[(r#"gid="2" x="16" y="16" width="16" height="16""#, "")]);
    let text = tmx(SQUARE, &[layer("Ground", "gg/gg"), tile]);
    for (alignment, expected) in
        [("topleft", "../.#"), ("center", "##/##"), ("bottomright", "#./.."), ("top", "../##")]
    {
        let text =
            text.replace("<tileset ", &format!(r#"<tileset objectalignment="{alignment}" "#));
        assert_eq!(Loaded::text(&text, ()).drawing(), expected, "{alignment}");
    }
}

#[test]
fn costs_and_terrain_come_from_properties_and_from_names() {
    let swamp = objects("Zones", &[(FIRST_CELL, &property("Cost", " 7.0"))]);
    let mut level = Loaded::square(&[layer("Ground", "33wL3g"), layer("Roads", "....g."), swamp]);
    assert_eq!(level.drawing(), "73..3.");
    let rules = LevelRules::default().with_cost(["lava"], 9.0).with_cost(["roads"], 2.0);
    assert_eq!(level.with(rules.with_terrain(["water"], WATER)), "73w92.");
}

#[test]
fn a_group_gives_its_name_and_its_offset_to_what_it_holds() {
    let inner = layer_with("Inner", r#"offsetx="15" offsety="16""#, "g.../....")
        + &objects("Things", &[(FIRST_CELL, "")]);
    let group = format!(r#"<group id="?" name="Walls" offsetx="16">{inner}</group>"#);
    assert_eq!(Loaded::square(&[layer("Ground", "gggg/gggg"), group]).drawing(), ".#../..#.");
}

#[test]
fn a_layer_with_parallax_is_scenery() {
    let clouds = layer_with("Clouds", r#"parallaxx="0.5""#, "#s.");
    assert_eq!(Loaded::square(&[layer("Ground", "gg#"), clouds]).drawing(), "..#");
}

#[test]
fn layers_and_objects_without_ids_are_told_apart() {
    let third = r#"type="wall" x="32" y="0" width="16" height="16""#;
    let layers = [
        layer("Ground", "gggg"),
        format!(r#"<group name="All">{}</group>"#, layer("Walls", ".g..")),
        objects("Things", &[(third, ""), (FIRST_CELL, "")]),
        layer("Flowers", "...g"),
    ];
    assert_eq!(
        Loaded::square(&layers.map(|layer| layer.replace(r#"id="?""#, ""))).drawing(),
        ".##."
    );
}

#[test]
fn an_unknown_name_gets_one_warning_that_lists_the_others() {
    let logged = warnings(|| {
        let text = tmx(SQUARE, &[layer("Ground", "gg"), layer("Trees", "g.")]);
        let mut level = Loaded::text(&text, LevelRules::default().with_solid(["Tres", "ground"]));
        assert_eq!(level.with(bevy_ecs_tiled::prelude::RespawnTiledMap), "##");
    });
    assert_one(&logged, &["map.tmx", r#"["tres"]"#, "Ground", "Trees", "Lava", r#""Water""#]);
}

#[test]
fn a_cost_that_is_no_cost_gets_one_warning_and_is_ignored() {
    for cost in ["lots", "-2", "1,5"] {
        let zone = objects("Zones", &[(FIRST_CELL, &property("cost", cost))]);
        let layers = [layer("Ground", "3g"), zone];
        assert_one(&warnings(|| assert_eq!(Loaded::square(&layers).drawing(), "3.")), &["cost"]);
    }
}

#[test]
fn an_ignored_map_has_no_say() {
    let mut level = Loaded::square(&[layer("Ground", "gg#")]);
    let walls =
        [layer("Walls", "g..."), objects("Walls", &[(r#"x="16" width="16" height="16""#, "")])];
    let file = super::TempFile::new("minimap.tmx", &tmx(SQUARE, &walls));
    let minimap =
        level.open_level(&file.0, |map| (bevy_ecs_tiled::prelude::TiledMap(map), NavIgnore));
    level.run_until(|game| game.world().get::<Children>(minimap).is_some());
    assert_eq!(level.drawing(), "..#");
    level.agent(minimap).remove::<NavIgnore>();
    assert_eq!(level.drawing_with(minimap, ()), "###.");
    assert_eq!(level.drawing_with(minimap, NavIgnore), "..#");
}

#[test]
fn layers_and_objects_can_be_bridges_and_part_sight_from_feet() {
    let plank = objects("Planks", &[(FIRST_CELL, "")]);
    let mut level = Loaded::square(&[
        layer("Ground", "ggggg"),
        layer("River", "gggg."),
        layer("Bridge", ".gg.."),
        plank,
        layer("Walls", "..g.."),
        layer("Smoke", "....g"),
    ]);
    let rules = LevelRules::default()
        .with_solid(["river"])
        .with_sight(["river"], NavSight::SeeThrough)
        .with_sight(["smoke"], NavSight::Opaque)
        .with_bridge(["bridge", "planks"]);
    assert_eq!(level.with(rules), "..##.");
    assert_eq!(
        [0, 1, 2, 3, 4].map(|x| level.grid().is_opaque((x, 0))),
        [false, false, true, false, true]
    );
}

#[test]
fn layers_and_objects_with_the_same_id_are_told_apart() {
    let layers = [
        layer("Ground", "gggg"),
        layer("Walls", "...g"),
        objects("Collisions", &[(FIRST_CELL, "")]),
        objects("Signs", &[(r#"x="16" width="16" height="16""#, "")]),
    ];
    assert_eq!(Loaded::square(&layers.map(|layer| layer.replace('?', "7"))).drawing(), "#..#");
}

#[test]
fn an_object_that_walks_and_a_sensor_do_not_block() {
    let sensor = property("Sensor", "true");
    let player = objects("People", &[(r#"gid="2" x="0" y="16" width="16" height="16""#, "")]);
    let mut level = Loaded::square(&[
        layer("Ground", "ggg"),
        player,
        objects("Walls", &[(r#"x="16" width="16" height="16""#, &sensor)]),
    ]);
    assert_eq!(level.drawing(), "#..");
    let mut all = level.world_mut().query::<(Entity, &bevy_ecs_tiled::prelude::TiledObjectId)>();
    let (player, _) = all.iter(level.world()).min_by_key(|(_, id)| id.0).unwrap();
    assert_eq!(level.drawing_with(player, Steering::new(9.0)), "...");
}

#[test]
fn a_line_along_the_edges_of_cells_is_a_fence() {
    let line =
        objects("Collisions", &[(r#"x="32" y="0""#, r#"<polyline points="0,0 0,32 -16,32"/>"#)]);
    let level = Loaded::square(&[layer("Ground", "ggg/ggg/ggg"), line]);
    let mut fences = Vec::from_iter(
        level
            .grid()
            .fences()
            .map(|fence| (fence.cells().map(|cell| (cell.x, cell.y)), fence.is_ledge())),
    );
    fences.sort();
    assert_eq!(level.drawing(), ".../.../...");
    assert_eq!(
        fences,
        [[(1, 0), (1, 1)], [(1, 1), (2, 1)], [(1, 2), (2, 2)]].map(|cells| (cells, false))
    );
}

#[test]
fn usual_names_count_as_values_and_with_a_number_or_the_word_layer() {
    let with =
        |layer: String, name, value| layer.replace("<data", &(property(name, value) + "<data"));
    let layers = [
        layer("Ground", "ggggg"),
        with(layer("Hedge", "g...."), "collision", "wall"),
        layer("Collision Layer", ".g..."),
        layer("walls_2", "..g.."),
        layer("Wall shadows", "...g."),
        with(layer("Walls", "....g"), "collision", "stone"),
    ];
    assert_eq!(Loaded::square(&layers).drawing(), "###.#");
}

#[test]
fn a_rectangle_that_strays_by_less_than_half_a_pixel_leaves_the_door_open() {
    for (width, expected) in [(16.25, "#.."), (17.0, "##."), (0.25, "#..")] {
        let wall = objects("Collisions", &[(&format!(r#"width="{width}" height="16""#), "")]);
        assert_eq!(Loaded::square(&[layer("Ground", "ggg"), wall]).drawing(), expected);
    }
}

#[test]
fn a_layer_that_is_not_solid_is_a_bridge_and_one_that_does_not_collide_is_scenery() {
    let off =
        |name, sketch| layer("Top", sketch).replace("<data", &(property(name, "false") + "<data"));
    assert_eq!(
        Loaded::square(&[layer("Walls", "ggg"), off("solid", "g.."), off("collides", ".g.")])
            .drawing(),
        ".##"
    );
}

#[test]
fn an_empty_solid_property_makes_no_bridge() {
    let property = r#"<properties><property name="solid" value=""/></properties><data"#;
    let level =
        Loaded::square(&[layer("Ground", "g#g"), layer("Paint", "ggg").replace("<data", property)]);
    assert_eq!(level.drawing(), ".#.");
}
