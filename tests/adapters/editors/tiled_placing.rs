//! Where the cells of a Tiled map lie, on every kind of map.

use std::collections::HashMap;
use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::TilemapAnchor;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::tiled_files::{Loaded, SQUARE, TALL, csv, gid, layer, objects, tmx};
use super::tiled_model::Model;
use super::{ASSETS, TempFile, four_way, shared_file};
use crate::support::Seed;

const ISOMETRIC: &str = r#"orientation="isometric" tilewidth="32" tileheight="16""#;
const ANCHORS: [TilemapAnchor; 4] = [
    TilemapAnchor::None,
    TilemapAnchor::BottomLeft,
    TilemapAnchor::Center,
    TilemapAnchor::TopRight,
];

fn hex(axis: &str, index: &str) -> String {
    format!(
        r#"orientation="hexagonal" tilewidth="16" tileheight="16" hexsidelength="8"
        staggeraxis="{axis}" staggerindex="{index}""#
    )
}

fn kinds() -> [String; 6] {
    [
        SQUARE.into(),
        ISOMETRIC.into(),
        hex("y", "odd"),
        hex("y", "even"),
        hex("x", "odd"),
        hex("x", "even"),
    ]
}

fn filled(width: usize, height: usize, mut symbol: impl FnMut() -> char) -> String {
    Vec::from_iter((0..height).map(|_| String::from_iter((0..width).map(|_| symbol())))).join("/")
}

fn random_map(kind: &str, is_infinite: bool, rng: &mut Rng) -> String {
    let mut tiles = |width, height| {
        filled(width, height, || {
            if rng.u8(..20) == 0 { rng.choice(['#', 'k', 'e', 'T']).unwrap() } else { 'g' }
        })
    };
    let (ground, span) = if is_infinite {
        let chunks = String::from_iter([(-16, -32), (0, 0)].map(|(x, y)| {
            format!(
                r#"<chunk x="{x}" y="{y}" width="16" height="16">{}</chunk>"#,
                csv(&tiles(16, 16))
            )
        }));
        (layer("Ground", "g").replace(">1<", &format!(">{chunks}<")), -200..150)
    } else {
        (layer("Ground", &tiles(13, 8)), 0..110)
    };
    let bodies = ["", "<ellipse/>", r#"<polygon points="0,0 41,7 13,13 5,37"/>"#, "", ""];
    let tags = [0, 0, 0, TALL | 1 << 31, gid('g')].map(|gid| {
        let [x, y] = [(); 2].map(|()| rng.i32(span.clone()) as f32 + rng.f32());
        let (width, height, turn) = (rng.u8(9..50), rng.u8(9..50), rng.u16(..360));
        let gid = if gid == 0 { String::new() } else { format!(r#"gid="{gid}""#) };
        format!(r#"{gid} x="{x}" y="{y}" width="{width}" height="{height}" rotation="{turn}""#)
    });
    let things =
        objects("Collisions", &Vec::from_iter(tags.iter().map(String::as_str).zip(bodies)));
    tmx(&format!(r#"{kind} infinite="{}""#, u8::from(is_infinite)), &[ground, things])
}

#[track_caller]
fn assert_same_walls(level: &Loaded, expected: &str, what: &str) {
    let found = level.drawing().replace(char::is_numeric, ".");
    let [found_rows, expected_rows] = [&found, expected].map(|rows| rows.replace('/', "\n"));
    assert!(found == expected, "{what}: found\n{found_rows}\nand expected\n{expected_rows}");
}

#[test]
fn every_kind_of_map_blocks_what_its_file_says_under_every_anchor() {
    for (kind, seed) in kinds().iter().cycle().zip(0..24) {
        let _seed = Seed(seed);
        let file =
            TempFile::new("map.tmx", &random_map(kind, seed >= 12, &mut Rng::with_seed(seed)));
        let expected = Model::read(&file.0).drawing(None);
        let place = Transform::from_xyz(70.0, -33.0, 0.0).with_scale(Vec3::splat(2.0));
        let mut level = Loaded::open(four_way(), &file.0, place);
        for anchor in ANCHORS {
            level.with(anchor);
            assert_same_walls(&level, &expected, &format!("{kind} {anchor:?}"));
        }
    }
}

#[test]
fn cells_lie_at_the_foot_of_the_drawn_tiles() {
    // Tiles of a cell's size decide where there are any, and otherwise the tall ones do.
    for (sketch, side) in [("gTg/ggg", 16.0), ("TTT/TTT", 48.0)] {
        let mut level = Loaded::square(&[layer("Ground", sketch)]);
        for anchor in ANCHORS {
            level.with(anchor);
            let mut pictures = level.pictures();
            pictures.retain(|&(.., size)| size.x == side);
            assert!(pictures.len() >= 5);
            for (tile, centre, size) in pictures {
                let foot = centre - size / 2.0 + 8.0;
                assert_eq!(level.grid().position_of(tile), foot, "{sketch} {anchor:?}");
            }
        }
    }
}

#[test]
fn an_object_keeps_its_cell_among_hexes_that_are_not_regular() {
    // Rows are 14 pixels apart in the editor, so this is the centre of the first cell of the ninth.
    let post = objects("Walls", &[(r#"x="7" y="119" width="2" height="2""#, "")]);
    let kind = hex("y", "odd").replace(r#"hexsidelength="8""#, r#"hexsidelength="12""#);
    let level = Loaded::text(&tmx(&kind, &[layer("Ground", &filled(2, 10, || 'g')), post]), ());
    assert_eq!(level.drawing(), "../../../../../../../../#./..");
}

#[test]
fn every_step_joins_hexes_that_touch_on_screen() {
    for (kind, height) in kinds()[2..].iter().flat_map(|kind| [(kind, 4), (kind, 5)]) {
        let mut level =
            Loaded::text(&tmx(kind, &[layer("Ground", &filled(5, height, || 'g'))]), ());
        let drawn: HashMap<NavCell, Vec2> =
            level.pictures().into_iter().map(|(tile, centre, _)| (tile.into(), centre)).collect();
        assert_eq!(drawn.len(), 5 * height);
        // Hexes that touch are at most 16 pixels apart, and others at least 24.
        let touch = |a: &NavCell, b: &NavCell| a != b && drawn[a].distance(drawn[b]) < 17.0;
        for (cell, &centre) in &drawn {
            assert!(level.grid().position_of(*cell).abs_diff_eq(centre, 1e-3));
            let steps = Vec::from_iter(level.grid().neighbors(*cell).map(|(next, _)| next));
            assert!(drawn.keys().all(|other| steps.contains(other) == touch(cell, other)));
        }
        let agent = level.spawn_on((0, 0), PathRequest::to((4, height as i32 - 1)));
        level.plan();
        let cells = Vec::from_iter(level.path(agent).unwrap().cells());
        assert!(cells.len() >= 5 && cells.is_sorted_by(touch), "{kind} {cells:?}");
    }
}

/// Checks a file with no rules, and then with each tile layer as the only one that blocks.
fn assert_matches_its_file(file: &Path) {
    let (model, mut level) = (Model::read(file), Loaded::open(four_way(), file, ()));
    assert_same_walls(&level, &model.drawing(None), &file.to_string_lossy());
    for name in model.tile_layers() {
        level.with(LevelRules::only_solid([&name]));
        assert_same_walls(&level, &model.drawing(Some(&name)), &format!("{file:?} {name}"));
    }
}

#[test]
fn the_examples_map_blocks_what_its_file_says() {
    assert_matches_its_file(&Path::new(ASSETS).join("tiled/farm.tmx"));
}

#[test]
#[ignore = "needs NAVGRID_TEST_DATA"]
fn real_maps_block_what_their_files_say() {
    for name in [
        "bevy_ecs_tiled/maps/orthogonal/finite",
        "bevy_ecs_tiled/maps/orthogonal/infinite",
        "bevy_ecs_tiled/maps/isometric/finite_diamond",
        "bevy_ecs_tiled/maps/hexagonal/finite_pointy_top_odd",
        "bevy_ecs_tiled/maps/hexagonal/infinite_flat_top_even",
        "excalibur/example-isometric",
        "excalibur/example-city-external-tsx",
    ] {
        assert_matches_its_file(&shared_file(&format!("tiled/{name}.tmx")));
    }
}

#[test]
fn shapes_on_a_tilesets_isometric_grid_are_diamonds() {
    // In the editor, the square of one tile height is the diamond at the picture's foot.
    // An isometric map's x runs along the loader's x, and its y against the loader's y.
    let cases = [
        (32, [0, 0], ".../.#./..."),
        (64, [0, 0], ".../.#./..."),
        (64, [32, 0], ".../..#/..."),
        (64, [0, -32], ".#./.../..."),
    ];
    for (height, [x, y], expected) in cases {
        let tileset = format!(
            r#"name="rock &amp; soil" tilewidth="64" tileheight="{height}" tilecount="1" columns="1">
            <grid orientation="isometric" width="64" height="32"/>
            <image source="{}/walls.png" width="64" height="64"/>
            <tile id="0"><objectgroup><object x="{x}" y="{y}" width="32" height="32"/></objectgroup></tile></tileset>"#,
            super::ASSETS
        );
        let external =
            super::TempFile::new("rock.tsx", &format!("<tileset {tileset}").replace('\n', "\r\n"));
        for tileset in [tileset, format!(r#"source="{}"/>"#, external.0.display())] {
            let map = format!(
                r#"<map version="1.10" orientation="isometric" width="3" height="3" tilewidth="64" tileheight="32">
                <tileset firstgid="1" {tileset}
                <layer id="1" name="Ground" width="3" height="3"><data encoding="csv">0,0,0,0,1,0,0,0,0</data></layer></map>"#
            );
            assert_eq!(Loaded::text(&map, ()).drawing(), expected, "{map}");
        }
    }
}
