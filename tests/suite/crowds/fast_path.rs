//! Steering takes a fast path in the middle of a leg, which must change no result.
//!
//! The public API cannot show that the fast path runs, so a unit test checks that.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::field;
use crate::support::game::Game;

const SIDE: i32 = 24;

/// Every agent's transform and velocity in every frame, while the game meddles with them.
fn history(seed: u64, tune: fn(Steering) -> Steering) -> Vec<(Transform, Vec2)> {
    let mut rng = Rng::with_seed(seed);
    let mut game = Game::repeatable(field(SIDE as u32, SIDE as u32, |cell| cell % 4 == IVec2::ONE));
    let open_cell = |rng: &mut Rng| IVec2::new(2 * rng.i32(0..SIDE / 2), rng.i32(0..SIDE));
    let spawn = |number| {
        let steering = Steering::new(1.0 + 4.0 * rng.f32()).with_arrival_distance(rng.f32());
        let steering = if rng.bool() { steering.with_facing(Dir2::Y) } else { steering };
        let request = PathRequest::to(open_cell(&mut rng));
        let agent = game.spawn_on(open_cell(&mut rng), (tune(steering), request));
        if number % 4 > 0 {
            game.agent(agent).insert(Avoidance::default());
        }
        agent
    };
    let (agents, mut history): (Vec<_>, Vec<_>) = ((0..40).map(spawn).collect(), Vec::new());
    for _ in 0..400 {
        let (cell, nudge) = (open_cell(&mut rng), Vec2::new(rng.f32(), rng.f32()) * 0.2);
        let mut agent = game.agent(agents[rng.usize(..agents.len())]);
        match rng.u8(..16) {
            0 | 1 => _ = agent.insert(PathRequest::to(cell)),
            2 => _ = agent.insert(NavBody::new(0.2 + nudge.x).with_offset(nudge)),
            3 => _ = agent.remove::<NavBody>(),
            4 => _ = agent.remove::<Avoidance>(),
            5 => _ = agent.insert(NavFloor(rng.i32(0..2))),
            6 => agent.get_mut::<Transform>().unwrap().translation += nudge.extend(1.0),
            7 => agent.get_mut::<Steering>().unwrap().set_paused(rng.bool()),
            8 => agent.get_mut::<Steering>().unwrap().set_speed(rng.u8(..6).into()),
            9 => game.grid_mut().set_blocked(cell, rng.bool()).unwrap(),
            _ => {}
        }
        game.run_frames(1);
        history.extend(agents.iter().map(|&agent| {
            let agent = game.agent(agent);
            (*agent.get::<Transform>().unwrap(), **agent.get::<DesiredVelocity>().unwrap())
        }));
    }
    history
}

/// An agent with any limit on its acceleration never takes the fast path.
#[test]
fn an_infinite_limit_on_acceleration_is_the_same_as_none() {
    for seed in 0..4 {
        let unlimited = history(seed, |steering| steering);
        let limited = history(seed, |steering| steering.with_acceleration(f32::INFINITY));
        let walking = unlimited.iter().filter(|(_, velocity)| *velocity != Vec2::ZERO).count();
        assert!(walking > unlimited.len() / 3, "seed {seed}: only {walking} steps");
        for (index, (unlimited, limited)) in unlimited.iter().zip(&limited).enumerate() {
            assert_eq!(unlimited, limited, "seed {seed}, entry {index}");
        }
    }
}
