//! What cannot be part of the grid is left out, with one warning that gives the cause.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_navgrid::prelude::*;

use super::level::{TILE, at_height, game, shifted, tilemap};
use crate::support::warnings::{assert_one, warnings};

/// Checks that a tilemap with `flaw` is refused for `cause`, beside a sound one.
#[track_caller]
fn assert_left_out(flaw: impl Bundle, cause: &str) {
    let mut game = game();
    game.spawn_level(".3", ());
    game.spawn_level("####/####", (Name::new("Clouds"), flaw));
    assert_one(&warnings(|| game.run_frames(3)), &["Clouds", cause]);
    assert_eq!(game.next_frame(), ".3");
}

/// Checks that a tilemap with `flaw` is refused for `cause`, even as the first.
#[track_caller]
fn assert_invalid(flaw: impl Bundle + Clone, cause: &str) {
    assert_left_out(flaw.clone(), cause);
    let mut game = game();
    game.spawn_level("##", (Name::new("Clouds"), flaw));
    assert_one(&warnings(|| game.run_frames(3)), &["Clouds", cause]);
    assert!(game.grid().is_empty());
    game.spawn_level(".3", ());
    assert_eq!(game.next_frame(), ".3");
}

#[test]
fn tilemap_that_does_not_line_up_is_named_once() {
    assert_left_out(shifted(0.5, 0.0), "line up");
    assert_left_out(Transform::from_scale(Vec3::splat(2.0)), "line up");
    assert_left_out(Transform::from_rotation(Quat::from_rotation_z(0.3)), "line up");
    assert_left_out(TilemapGridSize::new(TILE + 1.0, TILE), "line up");
    assert_left_out(TilemapType::Hexagon(HexCoordSystem::Row), "line up");
    assert_left_out(TilemapType::Isometric(IsoCoordSystem::Diamond), "line up");
}

#[test]
fn layer_that_is_a_pixel_off_still_lines_up() {
    let mut game = game();
    game.spawn_level("..", ());
    game.spawn_level(" #", Transform::from_xyz(1.0, -1.0, 0.0));
    assert_eq!(warnings(|| assert_eq!(game.next_frame(), ".#")), [""; 0]);
}

#[test]
fn scrolling_layer_is_named_once_however_often_it_lines_up() {
    let mut game = game();
    game.spawn_level("..", ());
    let clouds = game.spawn_level("#", Name::new("Clouds"));
    let logged = warnings(|| {
        for (x, expected) in [(0.0, "#."), (0.5, ".."), (1.0, ".#"), (1.5, ".."), (2.0, "..#")] {
            game.edit(clouds.map).insert(shifted(x, 0.0));
            assert_eq!(game.next_frame(), expected);
        }
    });
    assert_one(&logged, &["Clouds"]);
}

#[test]
fn each_new_cause_gets_its_own_warning() {
    let mut game = game();
    let map = game.world_mut().spawn(tilemap(0, 0)).id();
    assert_one(&warnings(|| game.update()), &[&map.to_string(), "size of zero"]);
    game.edit(map).insert(TilemapSize::new(5000, 5000));
    assert_one(&warnings(|| game.update()), &["5000 × 5000"]);
    game.edit(map).insert(TilemapSize::new(2, 1));
    assert_eq!(game.next_frame(), "..");
}

#[test]
fn size_of_zero_or_past_the_limit_is_refused() {
    assert_invalid(TilemapSize::new(0, 3), "size of zero");
    assert_invalid(TilemapSize::new(4097, 4096), "too large");
    assert_invalid(TilemapSize::new(65_537, 1), "too large");
    assert_invalid(TilemapSize::new(u32::MAX, u32::MAX), "too large");
}

#[test]
fn placement_that_is_zero_or_not_finite_is_refused() {
    let cause = "cell size or transform";
    assert_invalid(Transform::from_rotation(Quat::from_rotation_x(90f32.to_radians())), cause);
    for bad in [0.0, f32::NAN, f32::INFINITY] {
        assert_invalid(TilemapGridSize::new(bad, TILE), cause);
        assert_invalid((TilemapGridSize::new(bad, bad), TilemapAnchor::Center), cause);
        assert_invalid(Transform::from_scale(Vec3::new(1.0, bad, 1.0)), cause);
    }
    for bad in [f32::NAN, f32::INFINITY] {
        assert_invalid(shifted(bad, 0.0), cause);
        assert_invalid(at_height(bad), cause);
        assert_invalid(TilemapAnchor::Custom(Vec2::splat(bad)), cause);
    }
}

#[test]
fn tilemap_too_far_from_the_first_is_refused() {
    assert_left_out(shifted(2f32.powi(25), 0.0), "16777216");
    assert_left_out(shifted(0.0, -1e30), "16777216");
}

#[test]
fn tilemap_at_the_size_limit_is_accepted() {
    let mut game = game();
    game.world_mut().spawn(tilemap(4096, 4096));
    game.update();
    assert!(game.grid().is_open((4095, 4095)) && !game.grid().contains((4096, 4095)));
}

#[test]
fn tilemap_waits_for_room_in_a_full_grid() {
    let mut game = game();
    let late = game.spawn_level(".", (shifted(0.0, -1.0), NavIgnore)).map;
    // Each strip touches 1,024 of the 8,192 pages.
    let strips = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0].map(|row| {
        game.world_mut().spawn(tilemap(65_536, 1)).insert(shifted(0.0, row * 64.0)).id()
    });
    game.update();
    game.edit(late).remove::<NavIgnore>();
    assert_one(&warnings(|| game.run_frames(3)), &[&late.to_string(), "full"]);
    assert!(!game.grid().contains((0, -1)));

    // A chunk that is recycled needs no more room than it frees.
    game.edit(strips[6]).insert(shifted(0.0, 640.0));
    game.update();
    assert!(game.grid().contains((0, 640)));

    game.edit(strips[7]).insert(TilemapSize::new(1, 1));
    game.update();
    assert!(game.grid().contains((0, -1)));
}

#[test]
fn invalid_tile_cost_is_ignored_with_one_warning() {
    for bad in [0.0, -1.0, 0.009, 10_001.0, f32::NAN, f32::INFINITY] {
        let mut game = game();
        let level = game.spawn_level("3a.", TileRules::default().with_cost([1], 4.0));
        game.update();
        let logged = warnings(|| {
            for x in 0..3 {
                game.edit(level.tile(x, 0)).insert(TileCost::new(bad));
                game.update();
            }
        });
        assert_one(&logged, &["TileCost", "(0, 0)", &bad.to_string()]);
        assert_eq!(game.next_frame(), ".4.");
    }
}

#[test]
fn invalid_cost_in_rules_is_ignored_with_a_warning_of_its_own() {
    let mut game = game();
    let rules = TileRules::default().with_cost([1], f32::NAN).with_cost([2], 2.0);
    let level = game.spawn_level("ab.", (Name::new("Ground"), rules));
    assert_one(&warnings(|| game.run_frames(3)), &["TileRules", "Ground", "NaN"]);
    assert_eq!(game.next_frame(), ".2.");

    game.edit(level.tile(2, 0)).insert(TileCost::new(-1.0));
    assert_one(&warnings(|| game.run_frames(3)), &["TileCost", "-1"]);
}
