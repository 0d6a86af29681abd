//! Static colliders become obstacles.

use avian2d::collision::collider::contact_query;
use avian2d::parry::shape::SharedShape;
use avian2d::physics_transform::PhysicsTransformConfig;
use avian2d::prelude::*;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{block, simulate};
use crate::support::game::Game;
use crate::support::shape_oracle::{Shape, check_random_shapes};
use crate::support::shapes::{at, ground};
use crate::support::warnings::{assert_one, warnings};

fn game(width: u32, height: u32) -> Game {
    simulate(default(), ground(width, height))
}

#[test]
fn random_colliders_block_the_cells_that_clipping_finds() {
    let mut game = game(1, 1);
    check_random_shapes(&mut game, |shape| match shape {
        Shape::Rectangle(size) => Collider::rectangle(size.x, size.y),
        Shape::Circle(radius) => Collider::circle(radius),
        Shape::Capsule { radius, length } => Collider::capsule(radius, length),
        Shape::Polyline(points) => Collider::polyline(points, None),
        Shape::Star(corners) => {
            let count = corners.len() as u32;
            let fan = (0..count).map(|index| [count, index, (index + 1) % count]).collect();
            Collider::trimesh([&corners[..], &[Vec2::ZERO]].concat(), fan)
        }
    });
}

#[test]
fn every_other_kind_of_collider_blocks_and_touching_does_not() {
    let corners = [Vec2::NEG_ONE, Vec2::ONE].map(|corner| (corner, 0.0, block()));
    let corners_of_hull = [Vec2::NEG_ONE, Vec2::ONE, Vec2::new(1.0, -1.0)];
    let hull = corners_of_hull.map(|corner| corner.to_array().into());
    let cases = [
        (block(), ".../.#./..."),
        (Collider::circle(0.5), ".../.#./..."),
        (Collider::ellipse(1.5, 0.5), ".../###/..."),
        (Collider::regular_polygon(0.9, 4), ".#./###/.#."),
        (Collider::round_rectangle(0.6, 2.0, 0.2), ".#./.#./.#."),
        (Collider::segment(Vec2::ZERO, Vec2::X), ".../.##/..."),
        (
            Collider::triangle(corners_of_hull[0], corners_of_hull[1], corners_of_hull[2]),
            "###/.##/..#",
        ),
        (Collider::from(SharedShape::convex_hull(&hull).unwrap()), "###/.##/..#"),
        (Collider::compound(corners.to_vec()), "#../.../..#"),
        (Collider::half_space(Vec2::Y), "###/###/..."),
        (Collider::heightfield(vec![1.0; 4], Vec2::new(3.0, 1.0)), ".../.../###"),
        (Collider::voxels(Vec2::splat(0.5), &[IVec2::ZERO, IVec2::new(-2, -2)]), "#../.#./..."),
        (Collider::rectangle(1e6, 1.0), ".../###/..."),
        (Collider::circle(1e6), "###/###/###"),
    ];
    for (collider, expected) in cases {
        println!("{collider:?}");
        let mut game = game(3, 3);
        game.add((RigidBody::Static, collider, at(1.0, 1.0)));
        (0..3).for_each(|_| game.assert_next(expected));
    }
}

#[test]
fn late_child_collider_blocks_while_its_body_is_static() {
    let mut game = game(5, 2);
    let body = game.add((RigidBody::Static, at(1.0, 0.0)));
    game.run_frames(3);
    game.add((block(), at(1.0, 0.0), ChildOf(body)));
    game.assert_next("..#../.....");
    assert_eq!(game.cost_to((4, 0)), Ok(6.0));
    for kind in [RigidBody::Kinematic, RigidBody::Dynamic] {
        game.agent(body).insert(kind);
        game.assert_next("...../.....");
    }
    game.agent(body).insert(Disabled);
    game.assert_next("...../.....");
}

#[test]
fn collider_follows_its_transform_position_and_shape() {
    let mut game = game(4, 1);
    let wall = game.add((RigidBody::Static, block(), Position::from_xy(3.0, 0.0)));
    game.run_frames(2);
    game.assert_next("...#");
    game.agent(wall).insert(at(0.5, 0.0).with_scale(Vec3::new(2.0, 1.0, 1.0)));
    (0..3).for_each(|_| game.assert_next("##.."));
    game.agent(wall).get_mut::<Position>().unwrap().x = 1.5;
    game.update();
    game.assert_next(".##.");
    game.agent(wall).insert(Collider::rectangle(2.0, 1.0));
    game.assert_next("####");
    game.agent(wall).despawn();
    game.assert_next("....");
}

#[test]
fn markers_leave_a_collider_out_while_they_are_there() {
    fn check<M: Component>(marker: M, is_on_body: bool) {
        let mut game = game(1, 1);
        let body = game.add((RigidBody::Static, Transform::IDENTITY));
        let collider = game.add((block(), ChildOf(body)));
        let marked = if is_on_body { body } else { collider };
        game.assert_next("#");
        game.agent(marked).insert(marker);
        game.assert_next(".");
        game.agent(marked).remove::<M>();
        game.assert_next("#");
    }
    check(Sensor, false);
    check(ColliderDisabled, false);
    check(RigidBodyDisabled, true);
    for is_on_body in [false, true] {
        check(NavIgnore, is_on_body);
        check(Disabled, is_on_body);
    }
}

#[test]
fn only_the_chosen_layers_block() {
    let mut game = game(3, 1);
    let layers = |bits: u32| CollisionLayers::new(bits, LayerMask::ALL);
    let walls = [(0.0, 0b01), (1.0, 0b10), (2.0, 0b11)]
        .map(|(x, bits)| game.add((RigidBody::Static, block(), at(x, 0.0), layers(bits))));
    game.assert_next("###");
    game.insert_resource(NavColliderLayers(LayerMask(0b10)));
    game.assert_next(".##");
    game.agent(walls[1]).insert(layers(0b100));
    game.assert_next("..#");
}

#[test]
fn agent_is_not_walled_in_by_its_own_colliders() {
    let mut game = game(2, 1);
    let agent = game.spawn_on((0, 0), (Steering::new(1.0), Collider::circle(0.3)));
    game.add((Collider::circle(0.2), ChildOf(agent)));
    game.add((Collider::circle(0.2), at(1.0, 0.0)));
    game.assert_next(".#");
}

#[test]
fn collider_that_is_not_finite_gets_one_warning() {
    let logged = warnings(|| {
        // avian itself would panic on it.
        let mut game = Game::on(ground(1, 1));
        game.add((Name::new("pit"), Collider::circle(f32::NAN)));
        (0..3).for_each(|_| game.assert_next("."));
    });
    assert_one(&logged, &["pit", "not finite"]);
}

#[cfg(feature = "tilemap")]
#[test]
fn merged_collider_still_blocks_when_its_tile_is_destroyed() {
    use bevy_ecs_tilemap::prelude::*;

    let mut game = simulate(default(), Grid::default());
    let map =
        game.add((TilemapType::Square, TilemapSize::new(5, 1), TilemapGridSize::new(1.0, 1.0)));
    let tile = game.add((TilePos::new(2, 0), TilemapId(map), TileCollider));
    let merged = game.add((RigidBody::Static, block(), at(2.0, 0.0)));
    assert_eq!(game.cost_to((4, 0)), Err(PathError::Unreachable));
    game.agent(tile).despawn();
    assert_eq!(game.cost_to((4, 0)), Err(PathError::Unreachable));
    game.agent(merged).insert(NavIgnore);
    assert_eq!(game.cost_to((4, 0)), Ok(4.0));
}

#[test]
fn a_collider_can_be_see_through() {
    let mut game = game(1, 1);
    let pit = game.add((RigidBody::Static, block(), at(0.0, 0.0), NavSight::SeeThrough));
    game.assert_next("#");
    assert!(!game.grid().is_opaque((0, 0)));
    game.agent(pit).remove::<NavSight>();
    game.assert_next("#");
    assert!(game.grid().is_opaque((0, 0)));
}

/// Compares each cell with what avian's own query finds in it, and returns how many are blocked.
#[track_caller]
fn assert_blocked_as_in_avian(game: &mut Game, collider: Entity) -> usize {
    game.run_frames(5);
    let entity = game.world().entity(collider);
    let (shape, &position, &rotation) = entity.components::<(&Collider, &Position, &Rotation)>();
    let grid = game.grid();
    for cell in grid.cells() {
        let meets = |side: f32| {
            let square = Collider::rectangle(side, side);
            contact_query::intersection_test(
                shape,
                position.0,
                rotation,
                &square,
                grid.position_of(cell),
                0.0,
            )
            .unwrap()
        };
        assert!(if grid.is_open(cell) { !meets(0.95) } else { meets(1.05) }, "{cell:?}");
    }
    grid.cells().filter(|&cell| !grid.is_open(cell)).count()
}

#[test]
fn mirrored_and_stretched_colliders_block_where_avian_has_them() {
    let wedge = || Collider::triangle(Vec2::ZERO, Vec2::new(2.3, 0.2), Vec2::new(0.2, 1.3));
    let arm = || Collider::compound(vec![(Vec2::new(1.7, 0.8), 0.0, block())]);
    for scale in [(-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (2.0, 0.5), (-1.5, 1.0)] {
        for (collider, angle) in [(wedge(), 0.0), (wedge(), 0.7), (arm(), 0.0), (arm(), 2.0)] {
            println!("{scale:?}, {angle}");
            let body = (RigidBody::Static, at(5.0, 5.0).with_scale(Vec2::from(scale).extend(1.0)));
            let mut game = game(11, 11);
            // avian reads a negative y as a half turn. If it wrote that back, the body would turn in every step.
            let position_to_transform = scale.1 > 0.0;
            game.insert_resource(PhysicsTransformConfig { position_to_transform, ..default() });
            let own = game.add((body, collider.clone()));
            assert!(assert_blocked_as_in_avian(&mut game, own) > 0);
            game.agent(own).despawn();
            let parent = game.add(body);
            let turned = Transform::from_rotation(Quat::from_rotation_z(angle));
            let child = game.add((collider, turned, ChildOf(parent)));
            assert!(assert_blocked_as_in_avian(&mut game, child) > 0);
        }
    }
}

#[test]
fn a_scale_or_a_position_that_is_set_by_hand_counts() {
    let mut game = game(5, 1);
    game.insert_resource(PhysicsTransformConfig {
        transform_to_position: false,
        position_to_transform: false,
        transform_to_collider_scale: false,
        ..default()
    });
    let wall = game.add((RigidBody::Static, block(), Position::from_xy(3.0, 0.0)));
    game.assert_next("...#.");
    game.agent(wall).get_mut::<Position>().unwrap().x = 1.0;
    game.assert_next(".#...");
    game.agent(wall).get_mut::<Collider>().unwrap().set_scale(Vec2::new(3.0, 1.0), 10);
    game.assert_next("###..");
}
