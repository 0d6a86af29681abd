//! Goals other than one fixed cell.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::assert_cost;
use crate::support::game::Game;
use crate::support::sketch::Sketch;

fn answer(sketch: &str, request: PathRequest) -> Result<(IVec2, f32, bool), PathError> {
    let route = Sketch(sketch).four_way().query().find_path(Sketch(sketch).find('S'), &request)?;
    Ok((route.end().xy(), route.cost(), route.is_partial()))
}

fn walker(sketch: &str, request: PathRequest) -> (Game, Entity) {
    let mut game = Game::on(Sketch(sketch).four_way());
    let agent = game.spawn_on(Sketch(sketch).find('S'), (Steering::new(6.0), request));
    (game, agent)
}

#[derive(Resource, Default)]
struct Checkpoints(Vec<(usize, Vec2)>);

fn log_checkpoints(game: &mut Game) {
    game.init_resource::<Checkpoints>().add_observer(
        |reached: On<CheckpointReached>,
         agents: Query<&Transform>,
         mut log: ResMut<Checkpoints>| {
            log.0.push((
                reached.index,
                agents.get(reached.entity).unwrap().translation.xy().round(),
            ));
        },
    );
}

fn checkpoints(game: &Game) -> &[(usize, Vec2)] {
    &game.world().resource::<Checkpoints>().0
}

#[test]
fn a_partial_path_ends_as_near_as_possible() {
    assert_eq!(
        answer("S..#.G", PathRequest::to((5, 0)).allow_partial()),
        Ok((ivec2(2, 0), 2.0, true))
    );
    assert_eq!(answer("S..#.G", PathRequest::to((5, 0))), Err(PathError::Unreachable));
    assert_eq!(
        answer("S..#", PathRequest::to((3, 0)).allow_partial()),
        Ok((ivec2(2, 0), 2.0, true))
    );
    assert_eq!(answer("S..#", PathRequest::to((9, 0)).allow_partial()), Err(PathError::OutsideMap));
}

#[test]
fn choosing_the_end_of_a_partial_path_floods_nothing() {
    let goal = IVec2::splat(250);
    let cost = |cell: NavCell| (cell.xy().chebyshev_distance(goal) != 2).then_some(1.0);
    let mut game = Game::on(Grid::from_fn(CellLayout::Square, UVec2::splat(512), cost).unwrap());
    let agent = game.spawn_on((240, 250), PathRequest::to(goal).allow_partial());
    assert_cost(game.planned_cost(agent), 7.0);
    assert!(game.world().resource::<NavStats>().expansions() < 100);
}

#[test]
fn a_partial_path_says_so_on_arrival_unless_the_way_opens() {
    for opens in [false, true] {
        let (mut game, agent) = walker("S....#.G", PathRequest::to((7, 0)).allow_partial());
        game.agent(agent)
            .observe(move |arrived: On<Arrived>| assert_eq!(arrived.is_partial, !opens));
        game.run_until(|game| game.position(agent).x > 3.85);
        game.grid_mut().set_blocked((5, 0), !opens).unwrap();
        assert_eq!(game.walk(agent).last().unwrap().x, if opens { 7.0 } else { 4.0 });
        assert_eq!(game.outcomes(agent), [Ok(())]);
    }
}

#[test]
fn a_range_stops_short_of_a_solid_target() {
    assert_eq!(
        answer("S....#", PathRequest::to((5, 0)).within(1.0)),
        Ok((ivec2(4, 0), 4.0, false))
    );
    assert_eq!(
        answer("S....#", PathRequest::to((5, 0)).within(3.0)),
        Ok((ivec2(2, 0), 2.0, false))
    );
}

#[test]
fn a_wall_that_hides_the_target_moves_the_archer() {
    let (mut game, agent) = walker("S......./........", PathRequest::to((7, 0)).within_sight(5.0));
    assert_cost(game.planned_cost(agent), 2.0);
    game.grid_mut().set_blocked((6, 0), true).unwrap();
    game.walk(agent);
    let end = game.grid().cell_at(game.position(agent)).unwrap();
    assert!(game.grid().line_of_sight(end, (7, 0)) && end.y == 1, "it stands on {end}");
}

#[test]
fn the_nearest_goal_is_the_one_that_is_cheapest_to_walk_to() {
    let request = PathRequest::to_nearest([(0, 0), (5, 0), (1, 0), (9, 9)]);
    let (mut game, agent) = walker("A#S..B/.#.###/...###", request);
    assert_cost(game.planned_cost(agent), 3.0);
    assert_eq!(game.path(agent).unwrap().route().goal_index(), 1);
    game.agent(agent).observe(|arrived: On<Arrived>| assert_eq!(arrived.goal_index, 0));
    game.grid_mut().set_blocked((4, 0), true).unwrap();
    assert_eq!(game.walk(agent).last(), Some(&Vec2::ZERO));
}

#[test]
fn a_chaser_plans_seldom_and_catches_up() {
    let mut game =
        Game::on(Grid::from_fn(CellLayout::Square, UVec2::splat(90), |_| Some(1.0)).unwrap());
    game.world_mut().resource_mut::<NavSettings>().deterministic = true;
    let prey = game.spawn_on((60, 5), (Steering::new(2.0), PathRequest::to((60, 85))));
    let hunter = game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::to(prey)));
    let frames = game.walk(hunter).len() as u64;
    assert_eq!(game.outcomes(hunter), [Ok(())]);
    assert!(game.position(hunter).distance(game.position(prey)) < 1.0);
    assert!(game.world().resource::<NavStats>().searches() < frames / 15);
}

#[test]
fn a_chase_fails_when_its_last_target_is_despawned() {
    let mut game = Game::on(Sketch("..........").four_way());
    let targets = [6, 9].map(|x| game.spawn_on((x, 0), ()));
    let agent = game.spawn_on((0, 0), PathRequest::to_nearest(targets));
    assert_cost(game.planned_cost(agent), 6.0);
    game.agent(targets[0]).despawn();
    assert_cost(game.planned_cost(agent), 9.0);
    game.agent(targets[1]).despawn();
    game.plan();
    assert_eq!(game.outcomes(agent), [Err(PathError::TargetGone)]);
}

#[test]
fn fleeing_takes_the_cheapest_cell_that_is_far_enough() {
    assert_eq!(
        answer(".9TS...", PathRequest::away_from((2, 0), 2.0)),
        Ok((ivec2(4, 0), 1.0, false))
    );
    assert_eq!(answer("..TS.", PathRequest::away_from((2, 0), 3.0)), Err(PathError::Unreachable));
}

#[test]
fn checkpoints_are_announced_in_order_with_no_stop() {
    let points = [(4, 0), (4, 2), (2, 0), (0, 2)];
    let (mut game, agent) = walker("S..../...../.....", PathRequest::through(points));
    log_checkpoints(&mut game);
    assert_cost(game.planned_cost(agent), 14.0);
    let positions = game.walk(agent);
    assert!(positions.windows(2).all(|pair| pair[0] != pair[1]), "it stood still");
    let expected: Vec<_> =
        points.map(|cell| IVec2::from(cell).as_vec2()).into_iter().enumerate().collect();
    assert_eq!((checkpoints(&game), game.outcomes(agent)), (&expected[..], vec![Ok(())]));
}

#[test]
fn a_patrol_goes_round_for_ever_and_round_new_walls() {
    let request = PathRequest::patrol([(4, 0), (0, 0)]);
    let (mut game, agent) = walker("S..../.....", request.clone());
    game.world_mut().resource_mut::<NavSettings>().deterministic = true;
    log_checkpoints(&mut game);
    game.plan();
    let mut before = game.position(agent);
    game.run_until(|game| {
        assert_ne!(std::mem::replace(&mut before, game.position(agent)), before, "it stood still");
        game.agent(agent).insert(request.clone());
        checkpoints(game).len() == 7
    });
    game.grid_mut().set_blocked((2, 0), true).unwrap();
    game.run_until(|game| {
        assert_ne!(game.position(agent).round(), vec2(2.0, 0.0));
        checkpoints(game).len() == 12
    });
    let lap = [(0, vec2(4.0, 0.0)), (1, Vec2::ZERO)];
    assert_eq!((checkpoints(&game), game.outcomes(agent)), (&lap.repeat(6)[..], vec![]));
}

#[test]
fn an_agent_that_the_game_moves_passes_checkpoints_too() {
    let mut game = Game::on(Sketch("....").four_way());
    log_checkpoints(&mut game);
    let agent = game.spawn_on((0, 0), PathRequest::through([(3, 0), (1, 0)]));
    game.plan();
    for (x, left) in [(1.0, 4.0), (3.0, 2.0), (2.0, 1.0)] {
        game.agent(agent).insert(Transform::from_xyz(x, 0.0, 0.0));
        game.update();
        assert_eq!(game.path(agent).unwrap().remaining_cost(), left);
    }
    assert_eq!(checkpoints(&game), [(0, vec2(3.0, 0.0))]);
}

#[test]
fn the_route_that_was_shown_is_walked_exactly_or_fails() {
    let grid = Sketch("S#G/...").four_way();
    let shown = grid.find_path((0, 0), (2, 0)).unwrap();
    let (mut game, agent) = walker("S.G/...", PathRequest::along(&shown));
    let mut cells: Vec<_> =
        game.walk(agent).into_iter().map(|at| grid.cell_at(at).unwrap()).collect();
    cells.dedup();
    assert!(shown.cells().eq(cells), "the shortcut is not taken");

    let short = shown.cut_to_budget(2.5);
    assert_eq!(
        (short.cost(), short.is_partial(), shown.cut_to_budget(4.0)),
        (2.0, true, shown.clone())
    );
    let (mut game, agent) = walker("S.G/...", PathRequest::along(&short));
    assert_eq!(game.walk(agent).last(), Some(&Vec2::ONE));

    let (mut game, agent) = walker("S.G/...", PathRequest::along(&shown));
    game.run_until(|game| game.position(agent).y > 0.5);
    game.grid_mut().set_blocked((2, 1), true).unwrap();
    game.walk(agent);
    assert!(
        matches!(game.outcomes(agent)[..], [Err(PathError::RouteBlocked { cell, .. })] if cell.xy() == ivec2(2, 1))
    );
    assert_eq!(answer("...../....S", PathRequest::along(&shown)), Err(PathError::OffRoute));
}

#[test]
fn a_cost_limit_has_a_failure_of_its_own() {
    let within = |limit| PathRequest::to((3, 0)).with_max_cost(limit);
    assert_eq!(answer("S3.G", within(5.0)), Ok((ivec2(3, 0), 5.0, false)));
    assert_eq!(answer("S3.G", within(4.9)), Err(PathError::OverCostLimit));
    assert_eq!(answer("S3.G", within(4.9).allow_partial()), Ok((ivec2(2, 0), 4.0, true)));
    assert_eq!(answer("S#.G", within(4.9)), Err(PathError::Unreachable));
}

#[test]
fn of_the_cheapest_paths_one_with_the_fewest_turns_is_taken() {
    let turns = |sketch: &str| {
        let (sketch, grid) = (Sketch(sketch), Sketch(sketch).four_way());
        let route = grid
            .query()
            .find_path(sketch.find('S'), &PathRequest::to(sketch.find('G')).with_fewest_turns())
            .unwrap();
        let mut headings: Vec<_> =
            route.steps().map(|step| step.to.xy() - step.from.xy()).collect();
        headings.dedup();
        (route.cost(), headings.len() - 1)
    };
    assert_eq!(turns("S.../..../...G"), (5.0, 1));
    assert_eq!(turns("S..#/..../#..G"), (5.0, 2));
    assert_eq!(turns("S.2/#../##G"), (4.0, 3), "a straighter path that costs more is no answer");
}

#[test]
fn bad_values_fail_with_their_cause() {
    let to = || PathRequest::to((1, 0));
    for (request, word) in [
        (PathRequest::to_nearest([(0, 0); 0]), "goal"),
        (PathRequest::through([(0, 0); 0]), "goal"),
        (PathRequest::patrol([(0, 0)]), "patrol"),
        (PathRequest::to_nearest(std::iter::repeat((0, 0))), "65536"),
        (to().within(f32::NAN), "range"),
        (to().within_sight(-1.0), "range"),
        (PathRequest::away_from((0, 0), f32::NAN), "distance"),
        (to().with_max_cost(-1.0), "cost limit"),
        (to().with_max_cost(f32::NAN), "cost limit"),
    ] {
        let error = answer("S.", request.clone()).unwrap_err();
        assert!(
            matches!(error, PathError::Invalid { .. }) && error.to_string().contains(word),
            "{error}"
        );
        let (mut game, agent) = walker("S.", request);
        game.plan();
        assert_eq!(game.outcomes(agent), [Err(error)]);
    }
    assert!(
        answer("S.", PathRequest::to(Entity::PLACEHOLDER))
            .unwrap_err()
            .to_string()
            .contains("entity")
    );
}

#[test]
fn a_range_does_not_turn_flight_into_a_chase() {
    let flight = PathRequest::away_from((0, 0), 4.0).within(1.0);
    let route = Sketch("......").four_way().query().find_path((2, 0), &flight).unwrap();
    assert_eq!(route.end(), NavCell::new(4, 0));
}

#[test]
fn the_request_in_an_event_starts_afresh() {
    let mut game = Game::on(Sketch("......").four_way());
    let agent =
        game.spawn_on((1, 0), (Steering::new(6.0), PathRequest::through([(0, 0), (2, 0), (5, 0)])));
    game.agent(agent).observe(|arrived: On<Arrived>, mut commands: Commands| {
        commands.entity(arrived.entity).insert(arrived.request.clone());
    });
    game.run_until(|game| game.position(agent).x > 3.0);
    game.agent(agent).insert(NavBody::new(0.2));
    game.run_until(|game| game.outcomes(agent).len() == 1);
    game.plan();
    assert!(game.path(agent).unwrap().cells().any(|cell| cell.x == 0));
}
