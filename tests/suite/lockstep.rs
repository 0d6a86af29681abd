//! What a deterministic match does not depend on.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::crowd::mixed;
use crate::support::game::Game;

/// Stands for what a renderer adds on a tick of its own choosing.
#[derive(Component)]
struct Bounds;

/// Two halves of noise, with a door between them.
fn map() -> Grid {
    let mut rng = Rng::with_seed(1);
    let cost = |cell: NavCell| match cell.x {
        40 => (cell.y / 2 == 20).then_some(1.0),
        _ => Some(1.0 + f32::from(rng.u8(..6) == 0)),
    };
    Grid::from_fn(CellLayout::Square, UVec2::splat(80), cost).unwrap()
}

/// Returns the agents' positions on every tick, and the order in which their requests ended.
fn play(game: &mut Game, lobby: usize, mut noise: Option<Rng>) -> (Vec<Vec<Vec2>>, Vec<usize>) {
    let script = &mut Rng::with_seed(2);
    let agents: Vec<_> = (0..120)
        .map(|index| {
            let agent =
                game.spawn_on((28 + index % 12 + index / 60 * 13, 34 + index / 12 % 5 * 2), ());
            match index % 6 {
                0 => game.agent(agent).insert(Stepping::new(5.0)),
                1 => game.agent(agent).insert((
                    mixed(script),
                    NavProfile::default().forbid(NavTerrain::from_bits(1)),
                )),
                _ => game.agent(agent).insert(mixed(script)),
            };
            agent
        })
        .collect();
    game.run_frames(lobby);
    let earlier = game.all_outcomes().len();
    let mut positions = Vec::new();
    for tick in 0..400 {
        for (index, &agent) in agents.iter().enumerate() {
            if tick == 0 || script.u16(..500) == 0 {
                let x = if index < 60 { script.i32(41..50) } else { script.i32(30..40) };
                game.agent(agent).insert(PathRequest::to((x, script.i32(30..50))));
            }
            match noise.as_mut().map(|noise| noise.u8(..40)) {
                Some(0) => _ = game.agent(agent).insert(Bounds),
                Some(1) => _ = game.agent(agent).remove::<Bounds>(),
                _ => {}
            }
        }
        game.update();
        positions.push(agents.iter().map(|&agent| game.position(agent)).collect());
    }
    let number =
        |(entity, _): &(Entity, _)| agents.iter().position(|agent| agent == entity).unwrap();
    let endings = game.all_outcomes()[earlier..].iter().map(number).collect();
    agents.into_iter().for_each(|agent| game.agent(agent).despawn());
    (positions, endings)
}

fn game() -> Game {
    let mut game = Game::repeatable(map());
    game.set_frame_length(0.05);
    game
}

#[test]
fn other_components_lobbies_and_earlier_matches_change_nothing() {
    let mut first = game();
    let expected = play(&mut first, 0, None);
    assert!(expected.1.len() > 20);
    for (lobby, seed) in [(0, Some(1)), (1, None), (10, Some(2)), (11, None), (300, Some(3))] {
        assert!(
            play(&mut game(), lobby, seed.map(Rng::with_seed)) == expected,
            "lobby {lobby}, noise {seed:?}"
        );
    }
    assert!(play(&mut first, 0, None) == expected, "a second match");
}
