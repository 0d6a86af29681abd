//! Which cells a shape takes, and what it does to them.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::shape_oracle::{Shape, check_random_shapes};
use crate::support::shapes::{BLOCK, at, ground};
use crate::support::sketch::Sketch;

fn points<const N: usize>(points: [(f32, f32); N]) -> [Vec2; N] {
    points.map(Vec2::from)
}

#[test]
fn random_shapes_block_the_cells_that_clipping_finds() {
    check_random_shapes(&mut Game::new(default()), |shape| match shape {
        Shape::Rectangle(size) => NavObstacle::rectangle(size),
        Shape::Circle(radius) => NavObstacle::circle(radius),
        Shape::Capsule { radius, length } => NavObstacle::capsule(radius, length),
        Shape::Polyline(points) => NavObstacle::polyline(points),
        Shape::Star(corners) => NavObstacle::polygon(corners),
    });
}

#[test]
fn touching_an_edge_or_a_corner_is_no_overlap() {
    let diamond = points([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)]);
    let cases = [
        (BLOCK, ".../.#./..."),
        (NavObstacle::rectangle(Vec2::new(1.02, 1.0)), ".../###/..."),
        (NavObstacle::circle(0.5), ".../.#./..."),
        (NavObstacle::circle(0.7), ".#./###/.#."),
        (NavObstacle::circle(0.72), "###/###/###"),
        (NavObstacle::capsule(0.5, 1.0), ".#./.#./.#."),
        (NavObstacle::polygon(diamond), ".#./###/.#."),
        (NavObstacle::polyline(points([(-1.0, -1.0), (1.0, 1.0)])), "#../.#./..#"),
        (NavObstacle::polyline(points([(0.5, -2.0), (0.5, 2.0)])), ".../.../..."),
    ];
    for (obstacle, expected) in cases {
        let mut game = Game::on(ground(3, 3));
        game.add((obstacle, at(1.0, 1.0)));
        game.assert_next(expected);
    }
}

#[test]
fn rounding_does_not_make_an_overlap_of_a_touch() {
    let area = Rect::new(1000.1, -700.3, 1001.0, -699.4);
    let mut game = Game::on(Grid::covering(area, 0.3).unwrap());
    let turned = at(1000.55, -699.85).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    game.add((NavObstacle::rectangle(Vec2::new(0.9, 0.3)), turned));
    game.assert_next(".#./.#./.#.");
}

#[test]
fn concave_polygon_leaves_its_hollow_open() {
    let mut game = Game::on(ground(5, 3));
    let cup = [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (1, 1), (1, 3), (0, 3)];
    game.add((NavObstacle::polygon(cup.map(|at| IVec2::from(at).as_vec2())), at(-0.5, -0.5)));
    game.assert_next("#####/#...#/#...#");
}

#[test]
fn highest_cost_shape_decides_and_the_ground_returns() {
    let mut game = Game::on(Sketch("777#").four_way());
    let bar = |cost| NavObstacle::rectangle(Vec2::new(3.0, 1.0)).with_cost(cost);
    let low = game.add((bar(5.0), at(2.0, 0.0)));
    let level = game.add((BLOCK.with_cost(3.0), at(1.0, 0.0)));
    let high = game.add((BLOCK.with_cost(2.0), Transform::from_xyz(2.0, 0.0, 1.0)));
    game.assert_next("752#");
    for (gone, expected) in [(low, "732#"), (high, "737#"), (level, "777#")] {
        game.agent(gone).despawn();
        game.assert_next(expected);
    }
}

#[test]
fn tags_add_up_and_a_tagged_wall_opens_to_a_profile() {
    let [door, wet] = [1, 2].map(NavTerrain::from_bits);
    let mut game = Game::on(ground(4, 1));
    game.add((BLOCK.with_terrain(door), at(1.0, 0.0)));
    let puddle = NavObstacle::circle(0.9).with_terrain(wet).passable();
    let puddle = game.add((puddle, at(1.5, 0.0)));
    game.assert_next(".#..");
    let tags = |game: &Game| [0, 1, 2, 3].map(|x| game.grid().terrain((x, 0)).bits());
    assert_eq!(tags(&game), [0, 3, 2, 0]);
    game.agent(puddle).despawn();
    assert_eq!(game.cost_to((3, 0)), Err(PathError::Unreachable));
    assert_eq!(tags(&game), [0, 1, 0, 0]);
    let porter =
        game.spawn_on((0, 0), (NavProfile::default().allow(door), PathRequest::to((3, 0))));
    assert_eq!(game.planned_cost(porter), 3.0);
}

#[test]
fn level_of_shapes_alone_is_walked() {
    let mut game = Game::new(default());
    game.add((NavObstacle::rectangle(Vec2::new(10.0, 40.0)), at(5.0, -10.0)));
    let goal = Vec2::new(35.0, -25.0);
    let agent =
        game.spawn_at(Vec2::new(-35.0, -25.0), (Steering::new(60.0), PathRequest::to(goal)));
    game.run_frames(3);
    let grid = Grid::covering(Rect::new(-40.0, -30.0, 40.0, 25.0), 10.0).unwrap();
    assert_eq!((grid.cells().count(), grid.position_of((0, 0))), (8 * 6, Vec2::new(-35.0, -25.0)));
    game.insert_resource(NavGrid::from(grid));
    let wall = Rect::new(0.0, -30.0, 10.0, 10.0);
    assert!(game.walk(agent).iter().all(|&position| !wall.contains(position)));
    assert_eq!((game.outcomes(agent), game.position(agent)), (vec![Ok(())], goal));
}

#[test]
fn huge_shapes_take_only_the_cells_that_exist() {
    let far = |x, y| Vec2::new(x, y) * 1e9;
    let cases = [
        (NavObstacle::circle(1e30), "###/###/###"),
        (NavObstacle::rectangle(Vec2::MAX), "###/###/###"),
        (NavObstacle::rectangle(Vec2::new(1e30, 1.0)), ".../###/..."),
        (NavObstacle::capsule(0.4, 1e30), ".#./.#./.#."),
        (NavObstacle::polyline([far(-1.0, -1.0), far(1.0, 1.0)]), "#../.#./..#"),
        (NavObstacle::polygon([far(-1.0, -1.0), far(1.0, 1.0), far(1.0, -1.0)]), "###/.##/..#"),
        (NavObstacle::polygon([far(1.0, 1.0), far(2.0, 1.0), far(1.0, 2.0)]), ".../.../..."),
    ];
    for (obstacle, expected) in cases {
        println!("{obstacle:?}");
        let mut game = Game::on(ground(3, 3));
        game.add((obstacle, at(1.0, 1.0)));
        game.assert_next(expected);
    }
}

#[test]
fn a_bridge_hides_the_cell_and_the_shapes_beneath_it_but_not_those_on_it() {
    let mut game = Game::on(Grid::from_drawing(default(), "#3..").unwrap());
    let at_height = |x, z| Transform::from_xyz(x, 0.0, z);
    game.add((BLOCK, at_height(2.0, 0.0)));
    game.add((BLOCK, at_height(3.0, 2.0)));
    let bridge =
        game.add((NavObstacle::rectangle(Vec2::new(4.0, 1.0)).bridge(), at_height(1.5, 1.0)));
    game.assert_next("...#");
    game.agent(bridge).despawn();
    game.assert_next("#3##");
}
