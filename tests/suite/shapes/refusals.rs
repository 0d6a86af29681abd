//! A shape that makes no sense gets one warning, and has no effect.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::shapes::{BLOCK, at, ground};
use crate::support::warnings::{assert_one, warnings};

#[track_caller]
fn assert_refused(obstacle: NavObstacle, transform: Transform, cause: &str) {
    println!("{transform:?}");
    let logged = warnings(|| {
        let mut game = Game::on(ground(3, 1));
        let rock = game.add((Name::new("rock"), BLOCK));
        game.assert_next("#..");
        for x in [0.0, 1.0, 2.0] {
            let moved = transform.with_translation(transform.translation + Vec3::X * x);
            game.agent(rock).insert((obstacle.clone(), moved));
            game.assert_next("...");
        }
        game.agent(rock).insert((BLOCK, at(1.0, 0.0)));
        game.assert_next(".#.");
    });
    assert_one(&logged, &["rock", cause]);
}

#[test]
fn shape_with_no_extent_or_that_is_not_finite() {
    let bad = [0.0, -1.0, f32::NAN, f32::INFINITY].into_iter().flat_map(|value| {
        let sizes = [Vec2::new(value, 1.0), Vec2::new(1.0, value)];
        sizes.map(NavObstacle::rectangle).into_iter().chain([NavObstacle::circle(value)])
    });
    let others = [
        NavObstacle::capsule(1.0, -1.0),
        NavObstacle::capsule(1.0, f32::INFINITY),
        NavObstacle::polyline([]),
        NavObstacle::polyline([Vec2::ZERO; 2]),
        NavObstacle::polyline([Vec2::ZERO, Vec2::NAN]),
        NavObstacle::polygon([Vec2::ZERO, Vec2::X, Vec2::NEG_X]),
        NavObstacle::polygon([Vec2::ZERO, Vec2::X, Vec2::INFINITY]),
        NavObstacle::polygon((0..).map(|step| Vec2::from_angle(step as f32))),
    ];
    for obstacle in bad.chain(others) {
        assert_refused(obstacle, Transform::IDENTITY, "shape");
    }
}

#[test]
fn transform_that_flattens_it_or_is_not_finite() {
    let transforms = [
        at(f32::NAN, 0.0),
        at(0.0, f32::INFINITY),
        Transform::from_scale(Vec3::ZERO),
        Transform::from_scale(Vec3::new(1.0, 0.0, 1.0)),
        Transform::from_rotation(Quat::NAN),
        Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2)),
    ];
    for transform in transforms {
        assert_refused(BLOCK, transform, "transform");
    }
}

#[test]
fn cost_out_of_range() {
    for cost in [0.0, -1.0, f32::NAN, 1e9] {
        assert_refused(BLOCK.with_cost(cost), Transform::IDENTITY, "cost");
    }
}

#[test]
fn area_or_cell_size_that_makes_no_grid() {
    let area = Rect::new(0.0, 0.0, 10.0, 10.0);
    for size in [0.0, -1.0, f32::NAN, f32::INFINITY, 1e-9] {
        assert!(Grid::covering(area, size).is_err(), "{size}");
    }
    for max in [Vec2::X, Vec2::NEG_ONE, Vec2::NAN, Vec2::INFINITY, Vec2::MAX] {
        assert!(Grid::covering(Rect { max, ..area }, 1.0).is_err(), "{max}");
    }
}
