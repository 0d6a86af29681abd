//! Agents with rigid bodies are steered through their velocity.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{block, simulate};
use crate::support::game::{FRAME, Game};
use crate::support::shapes::{at, ground};
use crate::support::sketch::Sketch;

const SPEED: f32 = 4.0;

/// The only way from S to G is 14 steps long, and turns both ways through gaps of one cell.
const MAZE: Sketch = Sketch("#######/#S..#G#/###.#.#/##..#.#/##.##.#/##....#/#######");
const ROOM: Sketch =
    Sketch("#########/#S..#..G#/#...#...#/#.......#/#...#...#/#...#...#/#########");

fn plugins() -> [NavGridPlugin; 2] {
    let plugin = NavGridPlugin::default().deterministic();
    [plugin.clone().in_schedule(Update), plugin]
}

/// A level whose walls are only colliders.
fn level(plugin: NavGridPlugin, sketch: Sketch) -> Game {
    let size = sketch.symbols().last().unwrap().0.as_uvec2() + 1;
    let mut game = simulate(plugin, ground(size.x, size.y).with_diagonals(default()));
    for (cell, _) in sketch.symbols().filter(|&(_, symbol)| symbol == '#') {
        game.spawn_on(cell, (RigidBody::Static, block()));
    }
    game
}

fn walker(collider: Collider, goal: IVec2) -> impl Bundle {
    let body = (RigidBody::Dynamic, collider, LockedAxes::ROTATION_LOCKED);
    (body, Steering::new(SPEED), PathRequest::to(goal))
}

fn velocity(game: &Game, agent: Entity) -> Vec2 {
    game.world().get::<LinearVelocity>(agent).unwrap().0
}

fn now(game: &Game) -> f32 {
    game.world().resource::<Time<Virtual>>().elapsed_secs()
}

#[track_caller]
fn assert_arrive(game: &mut Game, agents: &[Entity], seconds: f32) {
    let deadline = now(game) + seconds;
    game.run_until(|game| {
        let late = agents.iter().filter(|&&agent| game.outcomes(agent).is_empty());
        let places: Vec<_> = late.map(|&agent| game.position(agent)).collect();
        assert!(now(game) < deadline, "still at {places:?}");
        places.is_empty()
    });
    assert!(
        agents.iter().all(|&agent| game.outcomes(agent) == [Ok(())]),
        "{:?}",
        game.all_outcomes()
    );
}

#[track_caller]
fn assert_rests_on(game: &mut Game, agent: Entity, goal: IVec2) {
    game.run_frames(10);
    assert!(game.position(agent).distance(goal.as_vec2()) < 0.05, "at {}", game.position(agent));
    assert_eq!(velocity(game, agent), Vec2::ZERO);
}

#[test]
fn no_body_sticks_on_a_corner() {
    let colliders = [
        Collider::circle(0.3),
        Collider::circle(0.47),
        Collider::rectangle(0.5, 0.5),
        Collider::rectangle(0.8, 0.8),
    ];
    for (schedule, plugin) in plugins().into_iter().enumerate() {
        for (collider, avoids) in colliders.iter().flat_map(|shape| [(shape, false), (shape, true)])
        {
            println!("schedule {schedule}, {collider:?}, avoids: {avoids}");
            let (mut game, goal) = (level(plugin.clone(), MAZE), MAZE.find('G'));
            let agent = game.spawn_on(MAZE.find('S'), walker(collider.clone(), goal));
            if avoids {
                game.agent(agent).insert(Avoidance::default());
            }
            assert_arrive(&mut game, &[agent], 1.1 * 14.0 / SPEED);
            assert_rests_on(&mut game, agent, goal);
        }
    }
}

#[test]
fn body_arrives_at_any_frame_rate_free_to_spin_or_kinematic() {
    for (schedule, plugin) in plugins().into_iter().enumerate() {
        for (rate, kind) in
            [(24.0, RigidBody::Dynamic), (144.0, RigidBody::Dynamic), (50.0, RigidBody::Kinematic)]
        {
            println!("schedule {schedule}, {rate} frames a second");
            let (mut game, goal) = (level(plugin.clone(), MAZE), MAZE.find('G'));
            game.set_frame_length(1.0 / rate);
            let agent = game.spawn_on(MAZE.find('S'), walker(Collider::rectangle(0.6, 0.6), goal));
            game.agent(agent).insert((kind, LockedAxes::new()));
            assert_arrive(&mut game, &[agent], 1.2 * 14.0 / SPEED);
            assert_rests_on(&mut game, agent, goal);
        }
    }
}

#[test]
fn bodies_with_avoidance_pass_each_other_in_a_door() {
    for (schedule, plugin) in plugins().into_iter().enumerate() {
        let (ball, cube) = (Collider::circle(0.3), Collider::rectangle(0.5, 0.5));
        for (collider, rate) in [(&ball, 24.0), (&ball, 144.0), (&cube, 60.0)] {
            println!("schedule {schedule}, {collider:?}, {rate} frames a second");
            let mut game = level(plugin.clone(), ROOM);
            game.set_frame_length(1.0 / rate);
            let starts = [1, 7].into_iter().flat_map(|x| (1..6).map(move |y| IVec2::new(x, y)));
            let cross = |start: IVec2| {
                let walker = walker(collider.clone(), IVec2::new(8, 6) - start);
                game.spawn_on(start, (walker, Avoidance::default()))
            };
            let agents: Vec<_> = starts.map(cross).collect();
            assert_arrive(&mut game, &agents, 20.0);
        }
    }
}

#[test]
fn shove_is_felt_and_the_agent_finds_its_way_again() {
    for plugin in plugins() {
        // Three ways across the room, and one into the doorpost.
        for (x, y, has_room) in
            [(-3.0, 12.0, true), (-14.0, 0.0, true), (-3.0, -14.0, true), (6.0, -14.0, false)]
        {
            let shove = Vec2::new(x, y);
            println!("shoved by {shove}");
            let (mut game, goal) = (level(plugin.clone(), ROOM), ROOM.find('G'));
            let agent = game.spawn_on(ROOM.find('S'), walker(Collider::circle(0.3), goal));
            game.run_until(|game| game.position(agent).x > 3.0);
            let before = game.position(agent);
            game.agent(agent).get_mut::<LinearVelocity>().unwrap().0 += shove;
            game.run_frames(8);
            let moved = game.position(agent) - before;
            assert!(moved.dot(shove.normalize()) > if has_room { 0.4 } else { 0.0 });
            assert_arrive(&mut game, &[agent], 4.0);
            assert_rests_on(&mut game, agent, goal);
        }
    }
}

/// An agent at full speed along an open row.
fn under_way(plugin: NavGridPlugin) -> (Game, Entity) {
    let mut game = simulate(plugin, ground(20, 1));
    let agent = game.spawn_on((0, 0), walker(Collider::circle(0.3), IVec2::new(19, 0)));
    game.run_until(|game| game.position(agent).x > 1.0);
    assert!(velocity(&game, agent).abs_diff_eq(Vec2::X * SPEED, 1e-3));
    (game, agent)
}

#[test]
fn physics_stays_in_charge_and_a_body_that_is_held_back_does_not_recoil() {
    for plugin in plugins() {
        let (mut game, agent) = under_way(plugin);
        game.add((RigidBody::Static, block(), at(3.0, 0.0), NavIgnore));
        game.run_frames((1.0 / FRAME) as usize);
        game.agent(agent).remove::<PathRequest>();
        game.run_frames(20);
        assert!((game.position(agent).x - 2.2).abs() < 0.02, "at {}", game.position(agent));
    }
}

#[test]
fn body_stops_and_may_sleep_when_steering_ends_for_any_reason() {
    let ends: [fn(&mut EntityWorldMut); 5] = [
        |agent| _ = agent.remove::<PathRequest>(),
        |agent| _ = agent.remove::<Steering>(),
        |agent| _ = agent.insert(Steering::new(f32::NAN)),
        |agent| _ = agent.insert(Steering::new(SPEED).moved_by_game()),
        |agent| agent.get_mut::<Steering>().unwrap().set_paused(true),
    ];
    for (index, end) in ends.into_iter().enumerate() {
        let (mut game, agent) = under_way(default());
        end(&mut game.agent(agent));
        game.run_frames(2);
        assert_eq!(velocity(&game, agent), Vec2::ZERO, "case {index}");
        game.run_frames(90);
        assert!(game.agent(agent).contains::<Sleeping>(), "case {index}");
    }
}

#[test]
fn body_is_fitted_to_the_colliders_unless_the_game_gives_one() {
    let mut game = simulate(default(), ground(9, 9));
    let agent = game.spawn_on((4, 4), walker(Collider::circle(0.2), IVec2::splat(4)));
    let assert_body = |game: &mut Game, radius: f32, offset: Vec2| {
        game.update();
        let body = game.world().get::<NavBody>(agent).unwrap();
        let is_right = (body.radius().unwrap() - radius).abs() < 1e-4;
        assert!(is_right && body.offset().abs_diff_eq(offset, 1e-4), "{body:?}");
    };
    assert_body(&mut game, 0.2, Vec2::ZERO);
    game.agent(agent).insert(Collider::rectangle(0.3, 0.4));
    assert_body(&mut game, 0.25, Vec2::ZERO);

    game.agent(agent).remove::<Collider>().insert(at(4.0, 4.0).with_scale(Vec3::splat(2.0)));
    game.add((Collider::circle(0.2), at(0.0, -0.25), ChildOf(agent)));
    game.add((Collider::circle(3.0), Sensor, ChildOf(agent)));
    assert_body(&mut game, 0.4, Vec2::new(0.0, -0.5));
    game.agent(agent).remove::<LockedAxes>();
    assert_body(&mut game, 0.9, Vec2::ZERO);

    game.agent(agent).insert(NavBody::new(0.1));
    game.update();
    assert_body(&mut game, 0.1, Vec2::ZERO);
}

#[test]
fn a_body_that_a_crate_holds_is_stuck() {
    for plugin in plugins() {
        let mut game = level(plugin, Sketch("#######/#.....#/#######"));
        game.spawn_on((3, 1), (RigidBody::Kinematic, block()));
        let agent = game.spawn_on((1, 1), walker(Collider::circle(0.3), IVec2::new(5, 1)));
        game.walk(agent);
        assert_eq!(game.outcomes(agent), [Err(PathError::Stuck)]);
        assert!((12.0..14.0).contains(&now(&game)), "{}", now(&game));
    }
}

#[test]
fn a_body_that_walks_slower_than_the_threshold_of_sleep_arrives() {
    for plugin in plugins() {
        let mut game = simulate(plugin, ground(9, 1));
        game.insert_resource(PhysicsLengthUnit(100.0));
        let agent = game.spawn_on((0, 0), walker(Collider::circle(0.3), IVec2::new(8, 0)));
        assert_arrive(&mut game, &[agent], 3.0);
    }
}

#[test]
fn a_body_that_is_loaded_in_mid_walk_keeps_its_speed() {
    for plugin in plugins() {
        let mut game = simulate(plugin, ground(30, 1));
        let first = game.spawn_on((0, 0), walker(Collider::circle(0.3), IVec2::new(29, 0)));
        game.run_frames(30);
        let saved =
            game.agent(first).take::<(Transform, LinearVelocity, DesiredVelocity)>().unwrap();
        game.agent(first).despawn();
        let loaded = game.add((saved, walker(Collider::circle(0.3), IVec2::new(29, 0))));
        for _ in 0..30 {
            game.update();
            assert!(velocity(&game, loaded).length() < 1.01 * SPEED);
        }
    }
}

/// A body that has set off through the maze, alone or as one of a crowd.
fn in_the_maze(plugin: NavGridPlugin, avoids: bool) -> (Game, Entity) {
    let mut game = level(plugin, MAZE);
    let agent = game.spawn_on(MAZE.find('S'), walker(Collider::circle(0.3), MAZE.find('G')));
    if avoids {
        game.agent(agent).insert(Avoidance::default());
    }
    game.run_until(|game| velocity(game, agent) != Vec2::ZERO);
    game.run_frames(5);
    (game, agent)
}

#[test]
fn a_pause_of_physics_is_not_being_stuck() {
    for (plugin, avoids) in
        plugins().into_iter().flat_map(|plugin| [(plugin.clone(), false), (plugin, true)])
    {
        let (mut game, agent) = in_the_maze(plugin, avoids);
        game.world_mut().resource_mut::<Time<Physics>>().pause();
        game.run_frames((20.0 / FRAME) as _);
        game.world_mut().resource_mut::<Time<Physics>>().unpause();
        assert_arrive(&mut game, &[agent], 6.0);
    }
}

#[test]
fn bodies_arrive_and_stand_at_any_speed_of_physics() {
    for rate in [0.2, 2.0, 4.0] {
        for (plugin, avoids) in
            plugins().into_iter().flat_map(|plugin| [(plugin.clone(), false), (plugin, true)])
        {
            println!("{rate}, {avoids}");
            let (mut game, agent) = in_the_maze(plugin, avoids);
            game.world_mut().resource_mut::<Time<Physics>>().set_relative_speed(rate);
            assert_arrive(&mut game, &[agent], 6.0 / rate);
            game.run_frames(10);
            assert!(game.position(agent).distance(MAZE.find('G').as_vec2()) < 0.3);
            assert!(velocity(&game, agent).length() < 0.01);
        }
    }
}

#[test]
fn bodies_stand_while_the_plugin_is_paused() {
    #[derive(Resource)]
    struct PauseMenu;

    let (mut game, agent) = in_the_maze(NavGridPlugin::default().deterministic(), false);
    let playing = (NavSystems::Steer, NavSystems::Move).run_if(not(resource_exists::<PauseMenu>));
    game.configure_sets(FixedUpdate, playing).insert_resource(PauseMenu);
    let before = game.position(agent);
    game.run_frames(120);
    assert!(game.position(agent).distance(before) < 0.01);
    game.world_mut().remove_resource::<PauseMenu>();
    assert_arrive(&mut game, &[agent], 6.0);
}
