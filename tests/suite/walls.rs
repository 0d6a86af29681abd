//! Agents that find themselves where they do not fit.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

const ZONE: NavTerrain = NavTerrain::from_bits(1);

#[derive(Resource, Default)]
struct TrappedCount(usize);

/// Runs a scene for an agent on `U` with each kind of movement.
fn for_each_mover(sketch: &str, mut scene: impl FnMut(&mut Game, Entity)) {
    for kind in 0..3 {
        println!("mover {kind}");
        let mut game = Game::repeatable(Sketch(sketch).eight_way());
        game.init_resource::<TrappedCount>()
            .add_observer(|_: On<Trapped>, mut count: ResMut<TrappedCount>| count.0 += 1);
        let agent = game.spawn_on(Sketch(sketch).find('U'), NavProfile::default().forbid(ZONE));
        match kind {
            0 => game.agent(agent).insert(Steering::new(4.0)),
            1 => game.agent(agent).insert((Steering::new(4.0), Avoidance::default())),
            _ => game.agent(agent).insert(Stepping::new(4.0)),
        };
        scene(&mut game, agent);
    }
}

/// The cells that the agent passes in four seconds.
fn cells_passed(game: &mut Game, agent: Entity) -> Vec<(i32, i32)> {
    let mut cell = |_| {
        game.update();
        game.position(agent).round().as_ivec2().into()
    };
    let mut cells: Vec<_> = (0..240).map(&mut cell).collect();
    cells.dedup();
    cells
}

fn block(game: &mut Game, cells: impl IntoIterator<Item = (i32, i32)>) {
    cells.into_iter().for_each(|cell| game.grid_mut().set_blocked(cell, true).unwrap());
}

#[test]
fn one_on_forbidden_ground_behind_walls_stays_and_the_game_is_told() {
    for frames_before in [0, 5] {
        for_each_mover("U###G", |game, agent| {
            game.run_frames(frames_before);
            game.grid_mut().set_terrain((0, 0), ZONE).unwrap();
            game.agent(agent).insert(PathRequest::to((4, 0)));
            assert_eq!(cells_passed(game, agent), [(0, 0)]);
            assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]);
            assert_eq!(game.world().resource::<TrappedCount>().0, 1);

            game.grid_mut().set_blocked((1, 0), false).unwrap();
            assert_eq!(cells_passed(game, agent), [(0, 0), (1, 0)]);
        });
    }
}

#[test]
fn one_under_a_building_crosses_only_that() {
    for (sketch, has_fence) in [(".#U....", false), ("..U....", true)] {
        for is_spawned_under_it in [false, true] {
            for_each_mover(sketch, |game, agent| {
                if has_fence {
                    game.grid_mut().set_fence(NavFence::between((1, 0), (2, 0)), true).unwrap();
                }
                game.agent(agent).insert(Transform::from_xyz(
                    if is_spawned_under_it { 6.0 } else { 2.0 },
                    0.0,
                    0.0,
                ));
                game.update();
                game.spawn_on((3, 0), NavObstacle::rectangle(Vec2::new(2.8, 0.8)));
                game.update();
                if is_spawned_under_it {
                    game.agent(agent).insert(Transform::from_xyz(2.0, 0.0, 0.0));
                }
                assert_eq!(cells_passed(game, agent), [(2, 0), (3, 0), (4, 0), (5, 0)]);
            });
        }
    }
}

#[test]
fn the_way_out_may_turn_corners() {
    for_each_mover("U..#./##.#./.#.../#####", |game, agent| {
        game.update();
        block(game, [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]);
        game.agent(agent).insert(PathRequest::to((4, 0)));
        let expected = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (3, 2), (4, 2), (4, 1), (4, 0)];
        assert_eq!(cells_passed(game, agent), expected);
        assert_eq!(game.outcomes(agent), [Ok(())]);
    });
}

#[test]
fn a_sealed_pocket_is_passed_over_though_it_is_nearer() {
    for_each_mover(".U........", |game, agent| {
        game.update();
        block(game, [(1, 0), (2, 0), (3, 0)]);
        assert_eq!(cells_passed(game, agent).last(), Some(&(4, 0)));
    });
}

#[test]
fn one_that_is_shoved_into_a_wall_goes_back() {
    for_each_mover("U#......", |game, agent| {
        game.update();
        game.agent(agent).insert(Transform::from_xyz(1.3, 0.0, 0.0));
        assert_eq!(cells_passed(game, agent), [(1, 0), (0, 0)]);
    });
}

#[test]
fn a_body_that_has_grown_follows_its_corridor_to_where_it_fits() {
    for_each_mover("U......./######../......#./......##", |game, agent| {
        game.update();
        game.agent(agent).insert(NavBody::new(0.9));
        cells_passed(game, agent);
        assert!(
            game.position(agent).distance(Vec2::new(6.5, 0.5)) < 0.2,
            "{}",
            game.position(agent)
        );
    });
}

#[test]
fn a_new_profile_does_not_open_ground_that_the_old_one_forbade() {
    const LAVA: NavTerrain = NavTerrain::from_bits(2);
    for_each_mover("....U...", |game, agent| {
        game.grid_mut().set_terrain((3, 0), ZONE).unwrap();
        (4..7).for_each(|x| game.grid_mut().set_terrain((x, 0), LAVA).unwrap());
        game.run_frames(2);
        game.agent(agent).insert(NavProfile::default().forbid(ZONE | LAVA));
        assert_eq!(cells_passed(game, agent).last(), Some(&(7, 0)));
    });
}
