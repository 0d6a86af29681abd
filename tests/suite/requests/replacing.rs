//! The game changes its mind: it repeats, replaces or removes a request, or despawns the agent.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{
    FAR, delivered_costs, deliveries, game_on, record_deliveries, slow_game, start_long_search,
    stats, walker,
};
use crate::support::assert_cost;

#[test]
fn equal_request_changes_nothing() {
    let mut game = game_on("S..G");
    record_deliveries(&mut game);
    let agent = game.spawn_on((0, 0), walker((3, 0)));
    game.run_until(|game| {
        assert!(game.path(agent).is_none_or(|path| !path.is_stale()));
        game.agent(agent).insert(PathRequest::to((3, 0)));
        !game.outcomes(agent).is_empty()
    });
    assert_eq!((stats(&game).searches(), delivered_costs(&game)), (1, vec![3.0]));
}

#[test]
fn answer_to_a_replaced_request_is_never_delivered() {
    // The first goal has a route, is blocked, or is outside the map.
    for first in [0, 7, 9] {
        let mut game = game_on("A...S.B#");
        record_deliveries(&mut game);
        let agent = game.spawn_on((4, 0), walker((first, 0)));
        game.update();
        game.agent(agent).insert(PathRequest::to((6, 0)));
        game.walk(agent);
        assert_eq!((delivered_costs(&game), game.outcomes(agent)), (vec![2.0], vec![Ok(())]));
    }
}

#[test]
fn long_search_stops_when_nobody_wants_its_answer() {
    let ways: [fn(EntityWorldMut); 3] = [
        |agent| agent.despawn(),
        |mut agent| _ = agent.remove::<PathRequest>(),
        |mut agent| _ = agent.insert(PathRequest::to((2, 0))),
    ];
    for give_up in ways {
        let mut game = slow_game();
        record_deliveries(&mut game);
        let agent = start_long_search(&mut game);
        give_up(game.agent(agent));
        // A hundred rounds of the workers would be enough to finish it.
        for _ in 0..100 {
            let other = game.spawn_on((5, 5), PathRequest::to((7, 5)));
            game.run_until(|game| game.path(other).is_some());
        }
        assert!(delivered_costs(&game).iter().all(|&cost| cost == 2.0));
        assert!(stats(&game).expansions() < 384 * 384 / 2, "{:?}", stats(&game));
        assert_eq!(game.all_outcomes(), []);
    }
}

#[test]
fn replaced_request_keeps_its_path_as_stale_until_the_new_one_comes() {
    let mut game = game_on("A...S.B");
    let agent = game.spawn_on((4, 0), PathRequest::to((0, 0)));
    game.plan();
    *game.agent(agent).get_mut().unwrap() = PathRequest::to((6, 0));
    game.update();
    let state = |path: &Path| (path.cost(), path.is_stale());
    assert_eq!(game.path(agent).map(state), Some((4.0, true)));
    game.plan();
    assert_eq!(game.path(agent).map(state), Some((2.0, false)));
    assert_eq!(game.outcomes(agent), []);
}

#[test]
fn agent_does_not_arrive_at_the_end_of_a_replaced_path() {
    let mut game = slow_game();
    let agent = game.spawn_on((1, 0), (Steering::new(600.0), PathRequest::to((0, 0))));
    game.plan();
    game.agent(agent).insert(PathRequest::to(FAR));
    game.walk(agent);
    assert_eq!(game.position(agent), game.grid().position_of(FAR));
    assert_eq!(game.outcomes(agent), [Ok(())]);
}

#[test]
fn agent_with_a_new_goal_every_frame_gets_paths_and_keeps_moving() {
    let mut game = slow_game();
    record_deliveries(&mut game);
    // Slow enough never to get there, however many frames the searches take.
    let agent = game.spawn_on((0, 0), Steering::new(0.01));
    let (mut frame, mut before) = (0, Vec2::ZERO);
    game.run_until(|game| {
        frame += 1;
        game.agent(agent).insert(PathRequest::to((FAR.0, FAR.1 - frame % 7)));
        let now = game.position(agent);
        assert!(deliveries(game).is_empty() || now != before, "it stopped in frame {frame}");
        before = now;
        deliveries(game).len() == 3
    });
    assert_eq!(game.outcomes(agent), []);

    game.agent(agent).insert(PathRequest::to((9, 9)));
    game.plan();
    let path = game.path(agent).unwrap();
    assert_eq!((path.cells().last(), path.is_stale()), (Some(NavCell::new(9, 9)), false));
}

#[test]
fn path_planned_for_a_former_body_is_not_walked() {
    let mut game = slow_game();
    record_deliveries(&mut game);
    let agent = start_long_search(&mut game);
    // The second change in a row lets the search under way finish.
    let searched = stats(&game).expansions();
    game.agent(agent).insert(NavBody::new(0.1));
    game.run_until(|game| stats(game).expansions() > searched + 10_000);
    game.agent(agent).insert(NavBody::new(0.5));
    game.plan();
    let (last, earlier) = deliveries(&game).split_last().unwrap();
    assert!(!last.1.is_stale());
    assert!(earlier.iter().all(|(_, path)| path.waypoints().iter().all(|&at| at == Vec2::ZERO)));
}

#[test]
fn removing_the_request_stops_the_agent_with_no_event() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), walker((3, 0)));
    game.run_until(|game| game.position(agent).x > 1.0);
    let stood = game.position(agent);
    game.agent(agent).remove::<PathRequest>();
    assert!(game.path(agent).is_none());
    game.run_frames(10);
    assert_eq!((game.position(agent), game.outcomes(agent)), (stood, vec![]));
    assert_eq!(**game.world().get::<DesiredVelocity>(agent).unwrap(), Vec2::ZERO);
}

#[test]
fn request_removed_and_inserted_in_one_frame_is_served() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), PathRequest::to((3, 0)));
    game.update();
    let mut commands = game.world_mut().commands();
    commands.entity(agent).remove::<PathRequest>().insert(PathRequest::to((2, 0)));
    game.world_mut().flush();
    assert_cost(game.planned_cost(agent), 2.0);
}

#[test]
fn request_inserted_by_an_observer_of_its_removal_is_served() {
    let go_home = |removed: crate::compat::OnRemove<PathRequest>, mut commands: Commands| {
        commands.entity(removed.entity).insert(PathRequest::to((1, 0)));
    };
    // Observers run in no stated order, so this one is added before the plugin's and after them.
    for is_early in [true, false] {
        let mut app = App::new();
        if is_early {
            app.add_observer(go_home);
        }
        app.add_plugins((MinimalPlugins, NavGridPlugin::default()));
        if !is_early {
            app.add_observer(go_home);
        }
        app.insert_resource(NavGrid::from(Grid::from_drawing(default(), "S..G").unwrap()));
        let mut game = game_on("S");
        *game = app;
        let agent = game.spawn_on((0, 0), PathRequest::to((3, 0)));
        game.run_until(|game| game.path(agent).is_some());
        game.agent(agent).remove::<PathRequest>();
        assert!(game.path(agent).is_none());
        game.update();
        assert_eq!(stats(&game).queued(), 1);
        game.run_until(|game| game.path(agent).is_some_and(|path| path.cost() == 1.0));
    }
}
