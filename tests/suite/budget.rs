//! Searches, fields and the index share one budget, which counts every kind of work.

use std::time::Duration;

use bevy::prelude::*;
use bevy_navgrid::graph::Algorithm;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;

/// A deterministic game on open four-way ground, without an index.
pub(crate) fn open_game(side: u32, budget: Duration) -> Game {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(side), |_| Some(1.0)).unwrap();
    game_on(grid.with_diagonals(Diagonals::Never), budget)
}

fn game_on(grid: Grid, budget: Duration) -> Game {
    let plugin = NavGridPlugin::default().with_search_budget(budget).with_index_memory(0);
    let mut game = Game::new(plugin.deterministic().in_schedule(Update));
    game.insert_resource(NavGrid::from(grid));
    game.update();
    game
}

/// A request from (0, 0) that expands every cell that is nearer than its goal.
pub(crate) fn slow_request(distance: i32) -> PathRequest {
    PathRequest::to((distance, 0)).with_algorithm(Algorithm::Dijkstra)
}

pub(crate) fn ticks_until(game: &mut Game, is_done: impl Fn(&Game) -> bool) -> u32 {
    let mut ticks = 0;
    game.run_until(|game| {
        ticks += 1;
        is_done(game)
    });
    ticks
}

pub(crate) fn ticks_to_path(game: &mut Game, agent: Entity) -> u32 {
    ticks_until(game, |game| game.path(agent).is_some())
}

fn has_field(game: &Game, holder: Entity) -> bool {
    game.world().entity(holder).contains::<DistanceField>()
}

const MILLISECOND: Duration = Duration::from_millis(1);

#[test]
fn a_search_a_field_and_the_index_together_take_as_long_as_one_after_another() {
    let ticks = |search: bool, field: bool, index: bool| {
        let mut game = open_game(256, 2 * MILLISECOND);
        let agent = search.then(|| game.spawn_on((0, 0), slow_request(250)));
        let holder = field.then(|| game.spawn_on((0, 0), FieldRequest::to([(0, 0)])));
        game.world_mut().resource_mut::<NavSettings>().index_memory = usize::from(index) << 21;
        ticks_until(&mut game, |game| {
            agent.is_none_or(|agent| game.path(agent).is_some())
                && holder.is_none_or(|holder| has_field(game, holder))
                && game.grid().is_settled() == index
        })
    };
    let alone = [ticks(true, false, false), ticks(false, true, false), ticks(false, false, true)];
    let together = ticks(true, true, true);
    // Each run takes a tick to deliver, and each share can overrun by a slice.
    let sum: u32 = alone.iter().sum();
    assert!((sum - 8..=sum).contains(&together), "{together} against {alone:?}");
}

#[test]
fn the_start_of_a_search_is_sliced_too() {
    let mut game = open_game(128, Duration::ZERO);
    // Under a millisecond of work.
    let agent = game.spawn_on((0, 0), slow_request(60));
    assert!(ticks_to_path(&mut game, agent) > 5);
}

#[test]
fn smoothing_for_a_wide_body_is_sliced() {
    let ticks = |smoothing: bool| {
        let cost = |cell: NavCell| Some(if cell.xy() == IVec2::ZERO { 2.0 } else { 1.0 });
        let grid = Grid::from_fn(CellLayout::Square, uvec2(400, 60), cost).unwrap();
        let mut game = game_on(grid.with_diagonals(Diagonals::Never), Duration::ZERO);
        let body = NavBody::new(8.0);
        let field = game.spawn_on((0, 0), (body, FieldRequest::to([(380, 45)])));
        game.run_until(|game| has_field(game, field));
        let agent = game.spawn_on((12, 12), (body, PathRequest::along_field(field)));
        if smoothing {
            game.agent(agent).insert(Steering::new(1.0));
        }
        ticks_to_path(&mut game, agent)
    };
    assert!(ticks(true) > ticks(false));
}

#[test]
fn stages_that_need_no_expansion_still_count() {
    let mut game = open_game(8, MILLISECOND);
    let agent = game.spawn_on((0, 0), PathRequest::through(vec![(0, 0); 10_000]));
    assert!(ticks_to_path(&mut game, agent) > 10);
}

#[test]
fn short_requests_are_served_while_many_long_ones_wait() {
    let mut game = open_game(256, 16 * MILLISECOND);
    let long = [(); 100].map(|()| game.spawn_on((0, 0), slow_request(255)));
    game.run_frames(30);
    let short = game.spawn_on((0, 0), PathRequest::to((5, 5)));
    assert_eq!(ticks_to_path(&mut game, short), 2);
    assert!(long.iter().filter(|&&agent| game.path(agent).is_none()).count() > 70);
}

#[test]
fn small_ranges_overtake_large_fields_without_starving_them() {
    let mut game = open_game(512, 2 * MILLISECOND);
    let large = [0, 1, 2].map(|x| game.spawn_on((0, 0), FieldRequest::to([(x, 0)])));
    let mut ranges = 0;
    while !large.iter().all(|&holder| has_field(&game, holder)) {
        let radius = [6.0, 60.0][ranges % 2];
        let range = game.spawn_on((0, 0), FieldRequest::range((200, 200), radius));
        assert!(ticks_until(&mut game, |game| has_field(game, range)) <= 4);
        ranges += 1;
        assert!(ranges < 200);
    }
    assert!(ranges > 3);
}
