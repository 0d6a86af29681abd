//! What a Bevy game expects of any plugin.

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

/// One agent of each kind, each on a row of its own and going 6 cells a second.
fn runners(game: &mut Game) -> [Entity; 3] {
    let agents = [0, 2, 4].map(|y| game.spawn_on((0, y), PathRequest::to((59, y))));
    game.agent(agents[0]).insert(Steering::new(6.0));
    game.agent(agents[1]).insert((Steering::new(6.0), Avoidance::default()));
    game.agent(agents[2]).insert(Stepping::new(6.0));
    game.plan();
    agents
}

fn track() -> Game {
    Game::on(Grid::from_fn(CellLayout::Square, UVec2::new(60, 5), |_| Some(1.0)).unwrap())
}

#[track_caller]
fn assert_a_second_takes_them(game: &mut Game, agents: [Entity; 3], cells: f32) {
    let before = agents.map(|agent| game.position(agent).x);
    game.run_frames(60);
    for (agent, before) in agents.into_iter().zip(before) {
        let gone = game.position(agent).x - before;
        assert!((gone - cells).abs() <= 0.02 * cells, "{gone} cells, and not {cells}");
    }
}

#[test]
fn no_two_systems_are_in_an_ambiguous_order() {
    let mut game = Game::new(default());
    game.world_mut().schedule_scope(Update, |world, schedule| {
        let settings = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
        if let Err(error) = schedule.set_build_settings(settings).initialize(world) {
            panic!("{}", error.to_string(schedule.graph(), world));
        }
        assert!(schedule.systems_len() > 10);
    });
}

#[test]
fn agents_obey_paused_and_scaled_virtual_time() {
    let mut game = track();
    let agents = runners(&mut game);
    assert_a_second_takes_them(&mut game, agents, 6.0);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_a_second_takes_them(&mut game, agents, 0.0);
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    for speed in [2.0, 0.5] {
        game.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
        assert_a_second_takes_them(&mut game, agents, 6.0 * speed);
    }
}

#[derive(Resource)]
struct Menu;

#[test]
fn a_run_condition_holds_agents_and_they_learn_what_changed_meanwhile() {
    use NavSystems::{Map, Move, Plan, Steer};
    for sets in
        [&[Map, Plan, Steer, Move][..], &[Plan, Steer, Move], &[Steer, Move], &[Steer], &[Move]]
    {
        println!("{sets:?}");
        let mut game = track();
        for &set in sets {
            game.configure_sets(Update, set.run_if(not(resource_exists::<Menu>)));
        }
        let agents = runners(&mut game);
        game.run_frames(25);
        game.insert_resource(Menu);
        game.update();
        for y in [0, 2, 4] {
            game.grid_mut().set_blocked((30, y), true).unwrap();
        }
        assert_a_second_takes_them(&mut game, agents, 0.0);
        game.world_mut().remove_resource::<Menu>();
        game.run_until(|game| {
            let is_on_open_cell =
                |agent| game.grid().is_open(game.position(agent).round().as_ivec2());
            assert!(agents.into_iter().all(is_on_open_cell));
            game.all_outcomes().len() == 3
        });
        assert_eq!(agents.map(|agent| game.outcomes(agent)), [[Ok(())], [Ok(())], [Ok(())]]);
    }
}

#[test]
fn a_grid_that_is_inserted_before_the_plugin_is_kept() {
    let mut app = App::new();
    app.insert_resource(NavGrid::from(Sketch("..#").four_way()));
    app.add_plugins((MinimalPlugins, NavGridPlugin::default())).update();
    assert_eq!(app.world().resource::<NavGrid>().cells().count(), 3);
}

#[test]
fn an_agent_that_loses_its_means_of_moving_wants_no_velocity() {
    let mut game = track();
    let agents = runners(&mut game);
    game.run_frames(15);
    for agent in agents {
        assert!(game.world().get::<DesiredVelocity>(agent).unwrap().x > 5.0);
        game.agent(agent).remove::<(Steering, Stepping)>();
        game.update();
        assert_eq!(**game.world().get::<DesiredVelocity>(agent).unwrap(), Vec2::ZERO);
    }
}

#[test]
fn deterministic_mode_keeps_a_budget_that_was_given() {
    let budget = std::time::Duration::from_millis(3);
    let game = Game::new(NavGridPlugin::default().with_search_budget(budget).deterministic());
    assert_eq!(game.world().resource::<NavSettings>().search_budget, budget);
}
