//! A request ends in at most one event, after its components have gone.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use super::{delivered_costs, game_on, has_request, record_deliveries, walker};
use crate::support::assert_cost;
use crate::support::game::{Game, Outcome};

/// Runs until the request ends and a while longer, and returns its only outcome.
#[track_caller]
fn ending(game: &mut Game, agent: Entity) -> Outcome {
    game.walk(agent);
    game.run_frames(10);
    assert!(!has_request(game, agent) && game.path(agent).is_none());
    let [outcome] = game.outcomes(agent).try_into().expect("exactly one event");
    outcome
}

#[test]
fn goal_may_be_a_cell_a_position_or_a_point() {
    let goals: [NavPlace; 3] =
        [(3, 0).into(), Vec2::new(3.1, 0.1).into(), Vec3::new(3.0, 0.0, 50.0).into()];
    for goal in goals {
        let mut game = game_on("S..G");
        record_deliveries(&mut game);
        let agent = game.spawn_on((0, 0), walker(goal));
        assert_eq!(ending(&mut game, agent), Ok(()));
        assert_eq!(delivered_costs(&game), [3.0], "{goal:?}");
    }
}

#[test]
fn failures_tell_their_causes_apart() {
    let mut game = game_on("S.#.G");
    let [cut_off, blocked, outside] = [4, 2, 9].map(|x| game.spawn_on((0, 0), walker((x, 0))));
    assert_eq!(ending(&mut game, cut_off), Err(PathError::Unreachable));
    assert!(matches!(
        ending(&mut game, blocked),
        Err(PathError::GoalBlocked { cell, .. }) if cell == NavCell::new(2, 0)
    ));
    assert_eq!(ending(&mut game, outside), Err(PathError::OutsideMap));
}

#[test]
fn start_or_goal_that_is_off_the_map_or_not_finite_is_outside() {
    let mut game = game_on("S..G");
    for bad in [-0.6, 1e30, f32::MIN, f32::NAN, f32::INFINITY] {
        let agents = [
            game.spawn_at(Vec2::new(bad, 0.0), walker((3, 0))),
            game.spawn_at(Vec2::ZERO, walker(Vec2::new(0.0, bad))),
            game.spawn_at(Vec2::ZERO, PathRequest::to(Vec3::splat(bad))),
        ];
        for agent in agents {
            assert_eq!(ending(&mut game, agent), Err(PathError::OutsideMap), "{bad}");
        }
    }
    for cell in [NavCell::new(i32::MAX, i32::MIN), NavCell::new(3, 0).on_floor(1)] {
        let agent = game.spawn_on((0, 0), walker(cell));
        assert_eq!(ending(&mut game, agent), Err(PathError::OutsideMap), "{cell}");
    }
}

#[test]
fn agent_on_its_goal_arrives_without_moving_and_can_go_on() {
    let mut game = game_on("S.");
    record_deliveries(&mut game);
    let agent = game.spawn_on((0, 0), walker((0, 0)));
    assert!(game.walk(agent).iter().all(|&at| at == Vec2::ZERO));
    assert_eq!((game.outcomes(agent), delivered_costs(&game)), (vec![Ok(())], vec![0.0]));

    game.agent(agent).insert(PathRequest::to((1, 0)));
    game.walk(agent);
    assert_eq!((game.position(agent), game.outcomes(agent)), (Vec2::X, vec![Ok(()); 2]));
}

#[test]
fn route_sealed_after_departure_fails_once_and_never_arrives() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), walker((3, 0)));
    game.run_until(|game| game.position(agent).x > 0.0);
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    assert_eq!(ending(&mut game, agent), Err(PathError::Unreachable));
    assert!(game.position(agent).x < 1.5);
}

#[test]
fn failure_is_not_reported_if_a_door_opened_during_the_search() {
    let mut game = game_on("S.#.G");
    let agent = game.spawn_on((0, 0), walker((4, 0)));
    game.update();
    game.grid_mut().set_blocked((2, 0), false).unwrap();
    assert_eq!(ending(&mut game, agent), Ok(()));
}

#[test]
fn unsteered_agent_keeps_a_valid_path_until_the_game_ends_the_request() {
    let mut game = game_on("S...G/.....");
    let agent = game.spawn_on((0, 0), PathRequest::to((4, 0)));
    assert_cost(game.planned_cost(agent), 4.0);
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    assert_cost(game.planned_cost(agent), 6.0);
    assert_eq!(game.position(agent), Vec2::ZERO);

    game.agent(agent).insert(Transform::from_xyz(4.0, 0.0, 0.0));
    game.plan();
    game.run_frames(10);
    assert!(has_request(&game, agent));
    assert_eq!(game.path(agent).unwrap().remaining_cost(), 0.0);

    game.agent(agent).remove::<PathRequest>();
    assert!(game.path(agent).is_none());
    assert_eq!(game.outcomes(agent), []);
}

#[test]
fn unsteered_agent_fails_when_its_goal_is_built_on() {
    let mut game = game_on("S..G");
    let agent = game.spawn_on((0, 0), PathRequest::to((3, 0)));
    game.plan();
    game.grid_mut().set_blocked((3, 0), true).unwrap();
    assert!(matches!(ending(&mut game, agent), Err(PathError::GoalBlocked { .. })));
}

#[test]
fn events_carry_the_request_and_are_also_messages() {
    #[derive(Resource, Default)]
    struct Read(Vec<(Entity, PathRequest)>);
    let read = |mut arrivals: MessageReader<Arrived>,
                mut failures: MessageReader<PathFailed>,
                mut log: ResMut<Read>| {
        log.0.extend(arrivals.read().map(|event| (event.entity, event.request.clone())));
        log.0.extend(failures.read().map(|event| (event.entity, event.request.clone())));
    };
    let mut game = game_on("S.#G");
    game.init_resource::<Read>().add_systems(Update, read.after(NavSystems::Move));
    let expected = [1, 3].map(|x| {
        let agent = game.spawn_on((0, 0), walker((x, 0)));
        game.walk(agent);
        (agent, PathRequest::to((x, 0)))
    });
    assert_eq!(game.world().resource::<Read>().0, expected);
}

#[test]
fn observers_find_the_components_gone_and_can_insert_the_next_request() {
    /// The goals still to try, last first.
    #[derive(Component)]
    struct Goals(Vec<i32>);
    fn request_next_goal<E: EntityEvent>(
        event: On<E>,
        mut idle: Query<&mut Goals, (Without<PathRequest>, Without<Path>)>,
        mut commands: Commands,
    ) {
        if let Some(x) = idle.get_mut(event.event_target()).unwrap().0.pop() {
            commands.entity(event.event_target()).insert(PathRequest::to((x, 0)));
        }
    }
    let mut game = game_on("S..#.");
    // A request that equals the one before it is a new one all the same.
    let agent = game.spawn_on((0, 0), (walker((4, 0)), Goals(vec![1, 2, 2, 4])));
    game.agent(agent)
        .observe(request_next_goal::<Arrived>)
        .observe(request_next_goal::<PathFailed>);
    game.walk(agent);
    let failed = || Err(PathError::Unreachable);
    assert_eq!(game.outcomes(agent), [failed(), failed(), Ok(()), Ok(()), Ok(())]);
    assert_eq!(game.position(agent), Vec2::X);
}

#[test]
fn observer_may_despawn_agents_that_end_in_the_same_tick() {
    fn despawn_all<E: Event>(_: On<E>, all: Query<Entity, With<Steering>>, mut commands: Commands) {
        all.iter().for_each(|agent| commands.entity(agent).despawn());
    }
    for goals in [[1, 1, 1], [9, 1, 9]] {
        let mut game = game_on("S.");
        game.add_observer(despawn_all::<Arrived>).add_observer(despawn_all::<PathFailed>);
        let agents = goals.map(|x| game.spawn_on((0, 0), walker((x, 0))));
        game.run_until(|game| game.world().get_entity(agents[0]).is_err());
        game.run_frames(5);
        assert_eq!(game.all_outcomes().len(), 1);
    }
}
