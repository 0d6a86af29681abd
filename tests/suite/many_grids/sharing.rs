//! What grids share: the budget, the index's memory, and a match in lockstep.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::{game_with, voyage};
use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::scenes::ground;

fn noise(side: i32, seed: u64) -> Model {
    let mut rng = Rng::with_seed(seed);
    let cost = |_| (rng.u8(..6) > 0).then(|| f32::from(rng.u8(1..4)));
    Model::new(CellLayout::Square, Diagonals::NoCornerCutting, IVec2::splat(side), cost)
}

#[test]
fn a_grid_with_a_backlog_does_not_hold_up_another() {
    let (mut game, [busy, quiet]) = game_with([noise(200, 1).grid(), noise(40, 2).grid()]);
    game.world_mut().resource_mut::<NavSettings>().search_budget = Duration::from_millis(1);
    for index in 0..2000 {
        game.spawn_aboard(
            busy,
            (index % 200, 0),
            PathRequest::to((100, 199)).allow_partial().with_priority(9),
        );
    }
    game.run_frames(5);
    let agent = game.spawn_aboard(quiet, (0, 0), PathRequest::to((39, 39)).allow_partial());
    game.run_frames(4);
    assert!(game.path(agent).is_some() && game.world().resource::<NavStats>().queued() > 1000);
}

#[test]
fn the_indexes_of_all_grids_fit_in_the_one_limit() {
    let pillars = || ground(64, 64, |cell| cell.x % 8 == 0 && cell.y % 8 == 0);
    let settled = |count: usize, memory: usize| {
        let mut game = Game::repeatable(default());
        game.world_mut().resource_mut::<NavSettings>().index_memory = memory;
        let owners = Vec::from_iter((0..count).map(|_| game.add(NavMap::from(pillars()))));
        game.run_frames(40);
        owners.into_iter().filter(|&owner| game.map(owner).is_settled()).count()
    };
    let enough_for_one =
        (10..24).map(|power| 1 << power).find(|&memory| settled(1, memory) == 1).unwrap();
    assert_eq!([4, 8].map(|times| settled(8, times * enough_for_one)), [0, 8]);
}

#[test]
fn a_match_on_several_grids_repeats_whatever_the_lobby_and_the_order_of_queries() {
    #[derive(Component)]
    struct Visible;

    let play = |lobby_ticks: usize| {
        let models = [1, 2, 3].map(|seed| noise(70, seed));
        let (mut game, owners) = game_with(models.each_ref().map(Model::grid));
        game.add(NavMap::from(noise(200, 4).grid()));
        game.world_mut().resource_mut::<NavSettings>().search_budget = Duration::from_micros(500);
        game.run_frames(lobby_ticks);
        let mut script = Rng::with_seed(5);
        let mut others = Rng::with_seed(lobby_ticks as u64);
        let mut any_cell = || models[0].random_cell(&mut script);
        let agents = Vec::from_iter((0..150).map(|index| {
            game.spawn_aboard(
                owners[index % 3],
                any_cell(),
                (
                    Steering::new(8.0),
                    Avoidance::default(),
                    PathRequest::to(any_cell()).allow_partial(),
                ),
            )
        }));
        let mut positions = Vec::new();
        for tick in 0..120 {
            game.agent(owners[1]).insert(voyage(tick));
            game.agent(agents[tick as usize]).insert(ChildOf(owners[tick as usize / 2 % 3]));
            game.agent(owners[tick as usize % 3])
                .get_mut::<NavMap>()
                .unwrap()
                .set_blocked(any_cell(), tick % 2 == 0)
                .unwrap();
            for &entity in agents.iter().chain(&owners) {
                match others.u8(..20) {
                    0 => _ = game.agent(entity).insert(Visible),
                    1 => _ = game.agent(entity).remove::<Visible>(),
                    _ => {}
                }
            }
            game.update();
            positions.extend(agents.iter().map(|&agent| game.position(agent)));
        }
        assert!(agents.iter().filter(|&&agent| game.path(agent).is_some()).count() > 100);
        let endings = game.all_outcomes().iter().map(|(agent, outcome)| {
            (agents.iter().position(|other| other == agent), outcome.clone())
        });
        (positions, Vec::from_iter(endings))
    };
    let first = play(1);
    assert!([2, 70].map(play).iter().all(|other| *other == first));
}

#[test]
fn a_grid_that_has_long_been_idle_answers_at_once_and_settles_after_an_edit() {
    let (mut game, [owner]) =
        game_with([ground(40, 40, |cell| cell.x % 8 == 4 && cell.y % 8 == 4)]);
    game.run_frames(300);
    game.agent(owner).get_mut::<NavMap>().unwrap().set_blocked((4, 4), false).unwrap();
    game.run_frames(60);
    assert!(game.map(owner).is_settled());
    game.run_frames(300);
    let agent = game.spawn_aboard(owner, (0, 0), PathRequest::to((39, 0)));
    game.run_frames(2);
    assert_eq!(game.path(agent).map(Path::cost), Some(39.0));
}
