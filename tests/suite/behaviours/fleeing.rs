//! Ways of escape that keep clear of the threats.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::crowd::Crowd;
use crate::support::game::Game;
use crate::support::scenes::{at_each_rate, ground, jitter, open_ground};

fn nearest(cells: impl Iterator<Item = NavCell>, threat: IVec2) -> f32 {
    cells.map(|cell| cell.xy().as_vec2().distance(threat.as_vec2())).fold(f32::INFINITY, f32::min)
}

#[test]
fn the_only_way_out_is_past_the_threat_and_keeps_its_distance() {
    let mut game = Game::on(open_ground(12, 5));
    let threat = Vec2::new(4.0, 2.0);
    let sheep = game.spawn_on((2, 2), (Steering::new(4.0), PathRequest::away_from(threat, 6.0)));
    let trail = game.walk(sheep);
    assert!(trail.iter().all(|position| position.distance(threat) > 1.75), "{trail:?}");
    assert!(game.position(sheep).distance(threat) >= 6.0);
}

#[test]
fn no_escape_comes_much_nearer_than_the_widest_one_must() {
    let mut bent = 0;
    for seed in 0..300 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut cell = || IVec2::new(rng.i32(0..16), rng.i32(0..8));
        let walls: Vec<_> = (0..20).map(|_| cell()).collect();
        let start = cell();
        let threats: Vec<_> =
            (0..=seed % 3).map(|_| cell()).filter(|&threat| threat != start).collect();
        let grid = ground(16, 8, |cell| walls.contains(&cell) && cell != start)
            .with_diagonals(Diagonals::Never);
        let distance = 4.0 + 4.0 * rng.f32();
        let gap = |cell: IVec2, threat: IVec2| cell.as_vec2().distance(threat.as_vec2());
        let is_safe = |cell| threats.iter().all(|&threat| gap(cell, threat) >= distance);
        // The least share of its first distance that a cell has from any threat.
        let share = |cell| {
            threats
                .iter()
                .map(|&threat| gap(cell, threat) / gap(start, threat).min(distance))
                .fold(1.0, f32::min)
        };
        let has_way = |least: f32| {
            let mut reached = vec![start];
            let mut next = 0;
            while let Some(&here) = reached.get(next) {
                next += 1;
                for cell in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| here + step)
                {
                    if grid.is_open(cell) && share(cell) >= least && !reached.contains(&cell) {
                        reached.push(cell);
                    }
                }
            }
            reached.into_iter().any(is_safe)
        };
        if threats.is_empty() {
            continue;
        }
        let widest =
            (0..=100).rev().map(|percent| percent as f32 / 100.0).find(|&least| has_way(least));
        let found =
            grid.query().find_path(start, &PathRequest::away_from_all(threats.clone(), distance));
        assert_eq!(found.is_ok(), widest.is_some());
        let (Ok(route), Some(widest)) = (found, widest) else { continue };
        assert!(is_safe(route.end().xy()));
        let kept = route.cells().map(|cell| share(cell.xy())).fold(1.0, f32::min);
        assert!(kept >= widest - 0.2 - 1e-4, "it keeps {kept} where {widest} could be kept");
        bent += usize::from(widest < 1.0);
    }
    assert!(bent > 20, "{bent}");
}

#[test]
fn a_cornered_agent_stays_unless_passing_the_threat_gains_much() {
    let flee = |grid: &Grid, start, threat: IVec2| {
        grid.query()
            .find_path(start, &PathRequest::away_from(threat, 100.0).allow_partial())
            .unwrap()
    };
    let room = open_ground(20, 14);
    // The far corner is 12.2 from this threat, and this one 11.4.
    assert_eq!(flee(&room, IVec2::ZERO, IVec2::new(9, 6)).end(), NavCell::new(0, 13));
    let route = flee(&room, IVec2::ZERO, IVec2::new(5, 5));
    assert_eq!(route.end(), NavCell::new(19, 13));
    assert!(nearest(route.cells(), IVec2::new(5, 5)) >= 0.6 * 50_f32.sqrt());
    // No way past keeps any distance in a corridor.
    assert_eq!(
        flee(&open_ground(30, 1), IVec2::new(2, 0), IVec2::new(5, 0)).end(),
        NavCell::new(0, 0)
    );
}

#[test]
fn threats_are_limited_and_those_that_have_gone_are_passed_over() {
    let many = PathRequest::away_from_all((0..257).map(|x| (x, 0)), 1.0);
    assert!(matches!(
        open_ground(300, 3).query().find_path((0, 1), &many),
        Err(PathError::Invalid { .. })
    ));
    let mut game = Game::on(open_ground(30, 9));
    let wolves = [(12, 4), (18, 4), (15, 6)].map(|cell| game.spawn_on(cell, ()));
    game.agent(wolves[2]).despawn();
    let sheep =
        game.spawn_on((15, 5), (Steering::new(9.0), PathRequest::away_from_all(wolves, 5.0)));
    game.walk(sheep);
    assert_eq!((game.outcomes(sheep), game.position(sheep)), (vec![Ok(())], Vec2::new(15.0, 8.0)));
}

#[test]
fn a_faster_sheep_is_not_caught_in_a_room() {
    at_each_rate(|rng, rate| {
        for (distance, speed) in [(6.0, 5.0), (10.0, 4.0), (100.0, 4.0)] {
            let mut crowd = Crowd::at_rate(open_ground(20, 14), rate);
            let sheep = crowd.add(Vec2::new(6.0, 6.0) + jitter(rng, 4.0), Steering::new(speed));
            let wolf = crowd
                .add(Vec2::new(16.0, 7.0) + jitter(rng, 2.0), PathRequest::to(sheep).within(1.0));
            let mut least = f32::INFINITY;
            while crowd.seconds < 60.0 {
                crowd.agent(sheep).insert(PathRequest::away_from(wolf, distance).allow_partial());
                crowd.tick();
                least = least.min(crowd.position(sheep).distance(crowd.position(wolf)));
                assert!(
                    least > 1.0,
                    "caught after {} s, fleeing {distance} cells at {speed}",
                    crowd.seconds
                );
                crowd.agent(wolf).insert(PathRequest::to(sheep).within(1.0));
            }
            println!("{distance} at {speed}: never nearer than {least}");
        }
    });
}
