//! Cells before which an agent waits: doors that take time, and rock to dig.

mod traffic;

use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::assert_cost;
use crate::support::crowd::{Crowd, mixed};
use crate::support::game::Game;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};
use crate::support::stepping_crowd::SteppingCrowd;
use crate::support::walls::clearance;

const DOOR: NavTerrain = NavTerrain::from_bits(1);
const ROCK: NavTerrain = NavTerrain::from_bits(2);

fn key() -> NavProfile {
    NavProfile::default().allow(DOOR).wait_at(DOOR, 3.0)
}

/// A hall of 21 × 11 with a wall down column 10, which has open doors in these rows.
fn hall(rows: &[i32]) -> Grid {
    let mut grid = ground(21, 11, |cell| cell.x == 10 && !rows.contains(&cell.y));
    rows.iter().for_each(|&y| grid.set_terrain((10, y), DOOR).unwrap());
    grid
}

fn at_door(game: &Game, agent: Entity) -> Option<AtDoor> {
    game.world().get(agent).copied()
}

fn activity(game: &Game, agent: Entity) -> NavActivity {
    game.world().get::<NavStatus>(agent).unwrap().activity()
}

/// Lets in whoever has waited for so long, and counts them.
struct Porter {
    delay: f32,
    waited: EntityHashMap<f32>,
    admitted: usize,
}

impl Porter {
    fn new(delay: f32) -> Self {
        Self { delay, waited: default(), admitted: 0 }
    }

    fn serve(&mut self, game: &mut Game) {
        let world = game.world_mut();
        let seconds = world.resource::<Time>().delta_secs();
        for (agent, mut at_door) in world.query::<(Entity, &mut AtDoor)>().iter_mut(world) {
            if at_door.is_let_in() {
                continue;
            }
            let waited = self.waited.entry(agent).or_default();
            *waited += seconds;
            if *waited >= self.delay {
                *waited = 0.0;
                at_door.let_in();
                self.admitted += 1;
            }
        }
    }
}

fn move_by_velocity(
    mut agents: Query<(&mut Transform, &DesiredVelocity, &Steering)>,
    time: Res<Time>,
) {
    for (mut transform, velocity, _) in
        agents.iter_mut().filter(|(.., steering)| steering.is_moved_by_game())
    {
        transform.translation += velocity.extend(0.0) * time.delta_secs();
    }
}

#[test]
fn every_kind_of_mover_waits_until_it_is_let_in_and_the_grid_is_not_edited() {
    at_each_rate(|rng, rate| {
        for (kind, speed) in (0..6).flat_map(|kind| [2.0, 9.0, 400.0].map(|speed| (kind, speed))) {
            println!("kind {kind} at speed {speed}");
            let mut game = Game::repeatable(hall(&[5]));
            game.set_frame_length(rate.recip());
            game.add_systems(
                Update,
                move_by_velocity.after(NavSystems::Steer).before(NavSystems::Move),
            );
            game.world_mut().resource_mut::<NavSettings>().stuck_time = Duration::from_secs(1);
            let mut changes =
                game.world().resource::<Messages<NavGridChanged>>().get_cursor_current();
            let agent =
                game.spawn_on((7, rng.i32(2..9)), (key(), PathRequest::to((13, rng.i32(2..9)))));
            let steering = Steering::new(speed);
            match kind {
                0 => game.agent(agent).insert(steering),
                1 => game.agent(agent).insert(steering.with_acceleration(3.0 * speed)),
                2 => game.agent(agent).insert((steering, Avoidance::default())),
                3 => game.agent(agent).insert(steering.without_smoothing()),
                4 => game.agent(agent).insert(steering.moved_by_game()),
                _ => game.agent(agent).insert(Stepping::new(speed)),
            };
            game.run_until(|game| {
                at_door(game, agent).is_some() || !game.outcomes(agent).is_empty()
            });
            game.run_frames(2 * rate as usize);
            assert_eq!(at_door(&game, agent).map(|door| door.cell()), Some(NavCell::new(10, 5)));
            assert_eq!(activity(&game, agent), NavActivity::AtDoor(NavCell::new(10, 5)));
            assert!(
                game.position(agent).distance(Vec2::new(9.0, 5.0)) < 0.3,
                "{}",
                game.position(agent)
            );
            game.agent(agent).get_mut::<AtDoor>().unwrap().let_in();
            game.run_until(|game| {
                assert_eq!(changes.read(game.world().resource()).count(), 0);
                let is_in_door = (game.position(agent).x - 10.0).abs() < 0.75;
                assert!(!is_in_door || at_door(game, agent).is_some());
                !game.outcomes(agent).is_empty()
            });
            game.update();
            assert_eq!((game.outcomes(agent), at_door(&game, agent)), (vec![Ok(())], None));
        }
    });
}

#[test]
fn planning_counts_the_delay_and_the_profile_decides_who_passes() {
    let mut grid = ground(5, 3, |cell| cell.x == 2 && cell.y < 2).with_diagonals(Diagonals::Never);
    grid.set_terrain((2, 0), DOOR).unwrap();
    let cost = |profile: NavProfile| {
        grid.query()
            .with_profile(&profile)
            .find_path((0, 0), &PathRequest::to((4, 0)))
            .unwrap()
            .cost()
    };
    assert_cost(cost(key()), 4.0 + 3.0);
    assert_cost(cost(key().wait_at(DOOR, 5.0)), 8.0);
    assert_cost(cost(NavProfile::default().wait_at(DOOR, 1.0)), 8.0);
}

#[test]
fn a_wide_body_waits_for_each_leaf_of_a_double_door() {
    at_each_rate(|_, rate| {
        let mut game = Game::repeatable(hall(&[5, 6]));
        game.set_frame_length(rate.recip());
        let agent = game.spawn_at(
            Vec2::new(3.5, 2.5),
            (key(), NavBody::new(0.9), Steering::new(6.0), PathRequest::to((16, 8))),
        );
        let mut porter = Porter::new(0.3);
        game.run_until(|game| {
            assert!(porter.admitted == 2 || game.position(agent).x < 8.61);
            porter.serve(game);
            !game.outcomes(agent).is_empty()
        });
        assert_eq!((game.outcomes(agent), porter.admitted), (vec![Ok(())], 2));
    });
}

#[test]
fn those_who_queue_at_a_shut_door_are_not_stuck_and_push_nobody_through() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(hall(&[5]), rate);
        for index in 0..10 {
            let start = Vec2::new(2.0 + 1.5 * (index % 2) as f32, 2.0 + 1.5 * (index / 2) as f32)
                + jitter(rng, 0.2);
            crowd.add(
                start,
                (mixed(rng), key(), PathRequest::to((16 + 2 * (index % 2), 1 + 2 * (index / 2)))),
            );
        }
        while crowd.seconds < 30.0 {
            crowd.tick();
            assert!(crowd.positions().iter().all(|position| position.x < 9.31));
        }
        assert!(crowd.all_outcomes().is_empty());
        for &agent in &crowd.agents {
            let activity = activity(&crowd, agent);
            assert!(
                matches!(activity, NavActivity::AtDoor(_) | NavActivity::Queueing(Some(_))),
                "{activity}"
            );
        }
        let mut porter = Porter::new(0.5);
        while crowd.all_outcomes().len() < 10 && crowd.seconds < 70.0 {
            porter.serve(&mut crowd);
            crowd.tick();
        }
        crowd.assert_all_arrive_within(70.0);
        assert!(porter.admitted >= 10);
    });
}

#[test]
fn two_crowds_pass_through_one_slow_door_in_opposite_directions() {
    at_each_rate(|rng, rate| {
        let mut crowd = Crowd::at_rate(hall(&[5]), rate);
        for y in [1, 3, 5, 7, 9] {
            for (from, to) in [(4, 18), (16, 2)] {
                crowd.add(
                    IVec2::new(from, y).as_vec2() + jitter(rng, 0.4),
                    (key(), PathRequest::to((to, y))),
                );
            }
        }
        let mut porter = Porter::new(1.0);
        while crowd.all_outcomes().len() < 10 && crowd.seconds < 60.0 {
            porter.serve(&mut crowd);
            crowd.tick();
        }
        crowd.assert_all_arrive_within(60.0);
    });
}

#[test]
fn steppers_queue_at_a_shut_door_and_then_all_pass() {
    at_each_rate(|rng, rate| {
        let mut crowd = SteppingCrowd::on(hall(&[5]));
        crowd.set_frame_length(rate.recip());
        for y in [1, 3, 5, 7, 9] {
            for (from, to) in [(4, 18), (16, 2)] {
                crowd.add(
                    (from, y),
                    (Stepping::new(2.0 + 2.0 * rng.f32()), key(), PathRequest::to((to, y))),
                );
            }
        }
        for _ in 0..30 * rate as usize {
            crowd.tick();
            assert!(crowd.cells().iter().all(|cell| cell.x != 10));
        }
        assert!(crowd.all_outcomes().is_empty());
        let mut porter = Porter::new(0.5);
        for _ in 0..60 * rate as usize {
            porter.serve(&mut crowd);
            crowd.tick();
            if crowd.all_outcomes().len() == 10 {
                break;
            }
        }
        assert!(
            crowd.agents.iter().all(|&agent| crowd.outcomes(agent) == [Ok(())]),
            "{:?}",
            crowd.all_outcomes()
        );
    });
}

#[test]
fn a_digger_touches_no_undug_rock_and_leaves_a_tunnel_that_others_can_walk() {
    at_each_rate(|rng, rate| {
        for diagonals in [Diagonals::NoCornerCutting, Diagonals::Always] {
            let is_rock = |cell: IVec2| (3..9).contains(&cell.x);
            let mut grid = ground(12, 12, is_rock).with_diagonals(diagonals);
            let rock = Vec::from_iter(grid.cells().filter(|cell| is_rock(cell.xy())));
            grid.edit(|cells| rock.iter().try_for_each(|&cell| cells.set_terrain(cell, ROCK)))
                .unwrap();
            let mut game = Game::repeatable(grid);
            game.set_frame_length(rate.recip());
            let profile = NavProfile::default().allow(ROCK).wait_at(ROCK, 6.0);
            let goal = PathRequest::to((8, 10));
            let wind = AddedVelocity(jitter(rng, 1.0));
            let digger = game.spawn_on(
                (0, 1),
                (profile, Steering::new(3.0 + 20.0 * rng.f32()), Avoidance::default(), wind, goal),
            );
            let mut frames = 0;
            game.run_until(|game| {
                assert!(
                    clearance(game.grid(), game.position(digger)) > 0.299,
                    "at {}",
                    game.position(digger)
                );
                frames += 1;
                if let Some(at_door) = at_door(game, digger).filter(|_| frames % 7 == 0) {
                    game.grid_mut()
                        .edit(|cells| {
                            cells.set_blocked(at_door.cell(), false)?;
                            cells.set_terrain(at_door.cell(), NavTerrain::NONE)
                        })
                        .unwrap();
                }
                !game.outcomes(digger).is_empty()
            });
            assert_eq!(game.outcomes(digger), [Ok(())]);
            assert!(
                Grid::clone(game.grid())
                    .with_diagonals(Diagonals::Never)
                    .is_reachable((0, 1), (8, 10))
            );
        }
    });
}

#[test]
fn no_shortcut_and_no_slide_goes_through_a_door() {
    let mut grid = open_ground(9, 3);
    grid.set_terrain((4, 1), DOOR).unwrap();
    let profile = NavProfile::default().wait_at(DOOR, 50.0);
    assert!(grid.query().with_profile(&profile).slide(Vec2::new(2.0, 1.0), Vec2::X * 5.0).x < 3.21);
    let mut game = Game::on(grid);
    let agent = game.spawn_on((0, 1), (profile, Steering::new(5.0), PathRequest::to((8, 1))));
    let door = Rect::new(3.5, 0.5, 4.5, 1.5).inflate(0.2);
    assert!(game.walk(agent).iter().all(|&position| !door.contains(position)));
}

#[test]
fn an_agent_that_is_sent_elsewhere_gives_up_its_place_at_the_door() {
    let mut game = Game::on(hall(&[5]));
    let agent = game.spawn_on((7, 5), (key(), Steering::new(5.0), PathRequest::to((13, 5))));
    game.run_until(|game| at_door(game, agent).is_some());
    game.agent(agent).insert(PathRequest::to((2, 2)));
    game.walk(agent);
    assert_eq!((game.outcomes(agent), at_door(&game, agent)), (vec![Ok(())], None));
}

#[test]
fn an_agent_that_leaves_a_ban_waits_at_the_door() {
    at_each_rate(|_, rate| {
        for (is_stepper, is_spawned_there) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let mut game = Game::repeatable(hall(&[5]));
            game.set_frame_length(rate.recip());
            game.grid_mut().set_blocked((10, 5), true).unwrap();
            let zone = game.add(CostLayer::default());
            let agent = game.spawn_on((7, 2), key().heed(zone));
            if is_stepper {
                game.agent(agent).insert(Stepping::new(6.0));
            } else {
                game.agent(agent).insert(Steering::new(6.0));
            }
            game.run_frames(usize::from(!is_spawned_there));
            let mut east = CostLayer::banning_all();
            (0..88).try_for_each(|index| east.set_cost((13 + index % 8, index / 8), 0.0)).unwrap();
            game.agent(zone).insert(east);
            game.run_frames(4 * rate as usize);
            assert_eq!(activity(&game, agent), NavActivity::AtDoor(NavCell::new(10, 5)));
            assert!(game.position(agent).x < 9.5);
            game.agent(agent).get_mut::<AtDoor>().unwrap().let_in();
            game.run_until(|game| game.position(agent).x > 12.5);
            assert_eq!(at_door(&game, agent), None);
        }
    });
}

#[test]
fn a_digger_walks_out_of_a_banned_tunnel_and_does_not_dig() {
    let mut grid = ground(9, 3, |cell| cell.y != 1);
    for x in 0..9 {
        grid.set_terrain((x, 0), ROCK).and(grid.set_terrain((x, 2), ROCK)).unwrap();
    }
    let mut game = Game::on(grid);
    let fire = game.add(CostLayer::default());
    let digger = game.spawn_on(
        (1, 1),
        (Steering::new(6.0), NavProfile::default().allow(ROCK).wait_at(ROCK, 6.0).heed(fire)),
    );
    game.update();
    (0..5).try_for_each(|x| game.agent(fire).get_mut::<CostLayer>().unwrap().ban((x, 1))).unwrap();
    game.run_frames(90);
    assert!(game.position(digger).abs_diff_eq(Vec2::new(5.0, 1.0), 0.01));
}

#[test]
fn a_stepper_that_turns_back_is_never_in_a_door_that_it_does_not_name() {
    let mut game = Game::repeatable(hall(&[5]));
    let agent =
        game.spawn_on((8, 5), (key(), Stepping::new(5.0), PathRequest::through([(11, 5), (8, 5)])));
    let mut porter = Porter::new(0.2);
    game.run_until(|game| {
        assert!(
            (game.position(agent).x - 10.0).abs() > 0.75
                || at_door(game, agent).is_some_and(|door| door.is_let_in())
        );
        porter.serve(game);
        !game.outcomes(agent).is_empty()
    });
}

#[test]
fn a_new_door_on_a_given_route_stops_the_agent_though_it_costs_less_than_the_mud_did() {
    let grid = Grid::from_drawing(CellLayout::Square, "......9..")
        .unwrap()
        .with_diagonals(Diagonals::Never);
    let request = PathRequest::along(&grid.find_path((0, 0), (8, 0)).unwrap());
    let mut game = Game::on(grid);
    let agent = game.spawn_on((0, 0), (key(), Steering::new(5.0), request));
    game.plan();
    game.grid_mut()
        .edit(|cells| cells.set_cost((6, 0), 1.0).and(cells.set_terrain((6, 0), DOOR)))
        .unwrap();
    game.run_until(|game| {
        assert!(game.position(agent).x < 5.5);
        at_door(game, agent).is_some()
    });
}
