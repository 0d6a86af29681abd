//! The grid follows obstacles as they come, move, change and go.

use std::f32::consts::FRAC_PI_2;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::shapes::{BLOCK, at, ground};
use crate::support::sketch::Sketch;

#[test]
fn late_child_blocks_its_own_cell_and_follows_its_parent() {
    let mut game = Game::on(ground(5, 2));
    let parent = game.add(at(1.0, 0.0));
    game.run_frames(3);
    let child = game.add((BLOCK, at(1.0, 0.0), ChildOf(parent)));
    game.assert_next("..#../.....");
    assert_eq!(game.cost_to((4, 0)), Ok(6.0));

    game.agent(parent).insert(at(3.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2)));
    game.assert_next("...../...#.");
    game.agent(parent).insert(at(0.5, 1.0).with_scale(Vec3::new(2.0, 1.0, 1.0)));
    game.assert_next("...../..##.");
    game.agent(child).remove::<ChildOf>();
    game.assert_next(".#.../.....");
}

#[test]
fn obstacle_that_grows_in_place_closes_the_way_until_it_shrinks() {
    let mut game = Game::on(ground(5, 2));
    let wall = game.add((BLOCK, at(2.0, 0.0)));
    assert_eq!(game.cost_to((4, 0)), Ok(6.0));
    *game.agent(wall).get_mut::<NavObstacle>().unwrap() = NavObstacle::capsule(0.5, 2.0);
    assert_eq!(game.cost_to((4, 0)), Err(PathError::Unreachable));
    game.agent(wall).insert(BLOCK);
    assert_eq!(game.cost_to((4, 0)), Ok(6.0));
}

#[test]
fn cell_opens_when_its_last_obstacle_is_disabled_removed_or_despawned() {
    let mut game = Game::on(Sketch("..#").four_way());
    let [first, second] = [0.5, 1.5].map(|x| game.add((BLOCK, at(x, 0.0))));
    game.assert_next("###");
    game.agent(first).insert(Disabled);
    game.assert_next(".##");
    game.agent(second).remove::<NavObstacle>();
    game.assert_next("..#");
    game.agent(first).remove::<Disabled>();
    game.assert_next("###");
    game.agent(first).despawn();
    game.assert_next("..#");
}

#[test]
fn obstacle_is_on_the_floor_of_its_nearest_ancestor_that_has_one() {
    let mut game = Game::on(ground(1, 1));
    let upper_floor = game.add((NavFloor(1), Transform::IDENTITY));
    let pillar = game.add((BLOCK, ChildOf(upper_floor)));
    game.update();
    let open_floors = |game: &mut Game| {
        game.update();
        [0, 1].map(|floor| game.grid().is_open(NavCell::new(0, 0).on_floor(floor)))
    };
    game.grid_mut().set_floor(1, &ground(1, 1)).unwrap();
    assert_eq!(open_floors(&mut game), [true, false]);
    game.agent(pillar).insert(NavFloor(0));
    assert_eq!(open_floors(&mut game), [false, true]);
}

#[test]
fn only_cells_that_differ_are_edited() {
    let mut game = Game::on(ground(6, 1));
    let cart = game.add((NavObstacle::rectangle(Vec2::new(2.6, 0.5)), at(1.0, 0.0)));
    game.update();
    let mut edits_at = |x| {
        game.world_mut().resource_mut::<Messages<NavGridChanged>>().clear();
        game.agent(cart).insert(at(x, 0.0));
        game.update();
        let mut messages = game.world_mut().resource_mut::<Messages<NavGridChanged>>();
        let touched = |change: NavGridChanged| (0..6).filter(|&x| change.touches((x, 0))).collect();
        messages.drain().map(touched).collect::<Vec<Vec<_>>>()
    };
    assert_eq!(edits_at(1.1).len(), 0);
    assert_eq!(edits_at(2.0), [[0, 3]]);
}

#[test]
fn obstacles_carry_over_to_another_grid_and_leave_nothing_in_an_old_copy() {
    let mut game = Game::on(ground(3, 1));
    let rock = game.add((BLOCK, at(1.0, 0.0)));
    game.assert_next(".#.");
    let copy = game.grid().clone();
    game.insert_resource(NavGrid::from(ground(3, 1).with_placement(Vec2::X, Vec2::ONE).unwrap()));
    game.assert_next("#..");
    game.agent(rock).insert(at(2.0, 0.0));
    game.assert_next(".#.");
    game.insert_resource(copy);
    game.assert_next("..#");
}

#[test]
fn direct_edit_beneath_an_obstacle_shows_when_it_goes() {
    let mut game = Game::on(ground(2, 1));
    let rock = game.add((BLOCK, at(0.5, 0.0)));
    game.update();
    game.grid_mut().set_blocked((0, 0), false).unwrap();
    game.grid_mut().set_cost((1, 0), 4.0).unwrap();
    game.assert_next("##");
    game.agent(rock).despawn();
    game.assert_next(".4");
}
