//! A 3D game, whose grid lies on XZ.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::shapes::{BLOCK, ground};
use crate::support::sketch::Sketch;
use crate::support::walls::clearance;
use crate::support::warnings::{assert_one, warnings};

fn transform(game: &Game, agent: Entity) -> Transform {
    *game.world().get(agent).unwrap()
}

#[test]
fn agent_keeps_its_height_and_turns_about_the_vertical() {
    let mut game = Game::on(Sketch(".#../.#.#/...#").eight_way().with_plane(NavPlane::XZ));
    let steering = Steering::new(4.0).with_facing(Dir2::NEG_Y);
    let goal = PathRequest::to(Vec3::new(3.0, -40.0, 0.0));
    let agent = game.add((Transform::from_xyz(0.0, 1.7, 0.0), steering, goal));
    let mut before = transform(&game, agent).translation;
    game.run_until(|game| {
        let now = transform(game, agent);
        assert_eq!(now.translation.y, 1.7);
        assert!(clearance(game.grid(), now.translation.xz()) > 0.299);
        assert!(now.up().abs_diff_eq(Vec3::Y, 1e-5));
        let stride = now.translation - std::mem::replace(&mut before, now.translation);
        assert!(stride.length() < 1e-3 || now.forward().angle_between(stride) < 0.01);
        !game.outcomes(agent).is_empty()
    });
    assert_eq!((game.outcomes(agent), before), (vec![Ok(())], Vec3::new(3.0, 1.7, 0.0)));
}

#[test]
fn agents_at_different_heights_pass_each_other_in_both_kinds_of_movement() {
    for is_stepping in [false, true] {
        let mut game = Game::repeatable(ground(3, 7).with_plane(NavPlane::XZ));
        let ends = [Vec3::new(1.0, 0.5, 0.0), Vec3::new(1.0, 9.0, 6.0)];
        let agents = [0, 1].map(|side| {
            let request = PathRequest::to(ends[1 - side]);
            let agent = game.add((Transform::from_translation(ends[side]), request));
            match is_stepping {
                true => game.agent(agent).insert(Stepping::new(3.0)).id(),
                false => game.agent(agent).insert((Steering::new(3.0), Avoidance::default())).id(),
            }
        });
        game.run_until(|game| {
            let [a, b] = agents.map(|agent| transform(game, agent).translation);
            assert!(a.xz().distance(b.xz()) > 0.55 && (a.y, b.y) == (0.5, 9.0), "{a} {b}");
            game.all_outcomes().len() == 2
        });
        let places = agents.map(|agent| transform(&game, agent).translation.xz());
        assert!(places[0].distance(ends[1].xz()) + places[1].distance(ends[0].xz()) < 1e-3);
    }
}

#[test]
fn obstacles_lie_in_the_plane_at_any_height() {
    let mut game = Game::on(ground(3, 3).with_plane(NavPlane::XZ));
    let place = Transform::from_xyz(1.0, 25.0, 1.0);
    let hook = NavObstacle::polyline([Vec2::ZERO, Vec2::X, Vec2::ONE]);
    let wall = game.add((hook, place));
    game.assert_next(".../.##/..#");
    // A quarter turn about the vertical takes +X to -Z, and +Z to +X.
    game.agent(wall).insert(place.with_rotation(Quat::from_rotation_y(FRAC_PI_2)));
    game.assert_next(".##/.#./...");
    game.agent(wall).insert((BLOCK, place.with_scale(Vec3::new(1.0, 0.0, 3.0))));
    game.assert_next(".#./.#./.#.");

    game.agent(wall).insert(place.with_rotation(Quat::from_rotation_z(FRAC_PI_2)));
    assert_one(&warnings(|| game.assert_next(".../.../...")), &["edge-on"]);
}

#[test]
fn highest_cost_shape_is_the_one_with_the_greatest_y() {
    let mut game = Game::on(ground(1, 1).with_plane(NavPlane::XZ));
    game.add((BLOCK.with_cost(2.0), Transform::from_xyz(0.0, 1.0, 0.0)));
    game.add((BLOCK.with_cost(5.0), Transform::IDENTITY));
    game.assert_next("2");
}
