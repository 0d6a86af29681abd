//! A request waits for a map, and for its agent to be enabled.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{FAR_COST, game_on, has_request, slow_game, start_long_search, stats, walker};
use crate::support::assert_cost;
use crate::support::game::Game;
use crate::support::sketch::Sketch;

fn load(game: &mut Game, sketch: &str) {
    game.insert_resource(NavGrid::from(Sketch(sketch).four_way()));
}

#[track_caller]
fn assert_waits(game: &mut Game, agent: Entity) {
    for _ in 0..5 {
        game.update();
        assert!(has_request(game, agent) && game.path(agent).is_none());
    }
    assert_eq!(game.outcomes(agent), []);
}

#[test]
fn request_from_startup_waits_for_the_map() {
    let mut game = Game::new(NavGridPlugin::default());
    let agent = game.world_mut().spawn_empty().id();
    game.add_systems(Startup, move |mut commands: Commands| {
        commands.entity(agent).insert(PathRequest::to((3, 0)));
    });
    assert_waits(&mut game, agent);
    load(&mut game, "S..G");
    assert_cost(game.planned_cost(agent), 3.0);
    assert_eq!(game.outcomes(agent), []);
}

#[test]
fn agent_waits_where_it_stands_between_two_maps() {
    let mut game = game_on("S......G");
    let agent = game.spawn_on((0, 0), walker((7, 0)));
    game.run_until(|game| game.position(agent).x > 1.0);
    let stood = game.position(agent);
    game.insert_resource(NavGrid::default());
    assert_waits(&mut game, agent);
    assert_eq!(game.position(agent), stood);

    load(&mut game, "....#..G/........");
    game.walk(agent);
    assert_eq!((game.position(agent), game.outcomes(agent)), (Vec2::new(7.0, 0.0), vec![Ok(())]));
}

#[test]
fn search_on_a_map_that_has_gone_delivers_nothing() {
    let mut game = slow_game();
    let agent = start_long_search(&mut game);
    let map = std::mem::take(&mut *game.grid_mut());
    assert_waits(&mut game, agent);
    game.insert_resource(map);
    assert_cost(game.planned_cost(agent), FAR_COST.into());
}

#[test]
fn request_of_a_disabled_agent_waits_until_it_is_enabled() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), (PathRequest::to((3, 0)), Disabled));
    assert_waits(&mut game, agent);
    assert_eq!(stats(&game).searches(), 0);
    game.agent(agent).remove::<Disabled>();
    assert_cost(game.planned_cost(agent), 3.0);
}

#[test]
fn agent_disabled_in_mid_search_is_served_when_it_returns() {
    let mut game = slow_game();
    let agent = start_long_search(&mut game);
    game.agent(agent).insert(Disabled);
    assert_waits(&mut game, agent);
    game.agent(agent).remove::<Disabled>();
    assert_cost(game.planned_cost(agent), FAR_COST.into());
}

#[test]
fn enabled_agent_goes_round_a_wall_built_in_its_absence() {
    let mut game = game_on("S...G/.....");
    let agent = game.spawn_on((0, 0), walker((4, 0)));
    game.run_until(|game| game.position(agent).x > 1.0);
    let stood = game.position(agent);
    game.agent(agent).insert(Disabled);
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    game.run_frames(5);
    assert_eq!(game.position(agent), stood);

    game.agent(agent).remove::<Disabled>();
    let positions = game.walk(agent);
    assert!(positions.iter().all(|&at| game.grid().cell_at(at) != Some(NavCell::new(2, 0))));
    assert_eq!(game.outcomes(agent), [Ok(())]);
}

#[test]
fn agent_enabled_after_the_map_has_gone_has_no_path() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), PathRequest::to((3, 0)));
    game.plan();
    game.agent(agent).insert(Disabled);
    game.insert_resource(NavGrid::default());
    game.update();
    game.agent(agent).remove::<Disabled>();
    assert_waits(&mut game, agent);
}
