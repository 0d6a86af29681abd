//! Deterministic mode. Task pools belong to the process, so each run is a process of its own.

#[path = "../server/src/battle.rs"]
mod battle;

use std::process::Command;
use std::time::Duration;

use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

/// Makes this binary play the match, on so many threads, and print the checksum.
const THREADS: &str = "NAVGRID_BATTLE_THREADS";

#[derive(Component)]
struct Bounds;

fn checksum(command: &mut Command) -> u64 {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let found = text.lines().find_map(|line| line.split_once("checksum ")?.1.parse().ok());
    found.unwrap_or_else(|| panic!("{text}{}", String::from_utf8_lossy(&output.stderr)))
}

fn checksum_on(threads: usize) -> u64 {
    let test = "determinism::a_match_repeats_whatever_the_threads_delays_and_frame_rate";
    let mut command = Command::new(std::env::current_exe().unwrap());
    checksum(command.args(["--exact", test, "--nocapture"]).env(THREADS, threads.to_string()))
}

/// With more than one thread, frames have random lengths, tasks wait behind random sleeps, and components come and go.
fn play(threads: usize) -> u64 {
    let mut noise = Rng::with_seed(threads as u64);
    battle::play(&mut battle::app(threads), |app| {
        if threads > 1 {
            let frame = Duration::from_millis(noise.u64(1..60));
            app.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
            // Entities of the game's own, which shift the numbers of any that come later.
            let world = app.world_mut();
            world.spawn_empty();
            // A renderer's components come and go on ticks of its own, which changes the order of queries.
            let agents: Vec<_> =
                world.query_filtered::<Entity, With<DesiredVelocity>>().iter(world).collect();
            for agent in agents {
                match noise.u8(..20) {
                    0 => _ = world.entity_mut(agent).insert(Bounds),
                    1 => _ = world.entity_mut(agent).remove::<Bounds>(),
                    _ => {}
                }
            }
            for _ in 0..noise.usize(..=threads) {
                let delay = Duration::from_micros(noise.u64(..8000));
                AsyncComputeTaskPool::get()
                    .spawn(async move { std::thread::sleep(delay) })
                    .detach();
            }
        }
    })
}

#[test]
fn a_match_repeats_whatever_the_threads_delays_and_frame_rate() {
    match std::env::var(THREADS) {
        Ok(threads) => println!("checksum {}", play(threads.parse().unwrap())),
        Err(_) => assert_eq!([2, 4].map(checksum_on), [checksum_on(1); 2]),
    }
}

#[test]
#[ignore = "builds Bevy again, without threads or the renderer"]
fn an_unoptimised_server_without_threads_agrees() {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/Cargo.toml");
    let server = checksum(Command::new(env!("CARGO")).args(["run", "--manifest-path", manifest]));
    assert_eq!(server, checksum_on(2));
}

#[test]
fn of_two_best_routes_the_same_comes_back_and_the_reverse_costs_the_same() {
    let sketch = Sketch("S../.#./..G");
    let route = |from, to| {
        let mut game = Game::repeatable(sketch.four_way());
        let agent = game.spawn_on(sketch.find(from), PathRequest::to(sketch.find(to)));
        assert_eq!(game.planned_cost(agent), 4.0);
        game.path(agent).unwrap().cells().collect::<Vec<_>>()
    };
    for (from, to) in [('S', 'G'), ('G', 'S')] {
        let first = route(from, to);
        (0..10).for_each(|_| assert_eq!(route(from, to), first));
    }
}
