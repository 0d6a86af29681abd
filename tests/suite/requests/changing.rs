//! Requests that change in every frame, lose their paths, or cannot be met in full.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::game::Game;
use crate::support::sketch::Sketch;

const ROOMS: Sketch =
    Sketch("......#......./......#......./............../............../......#.......");

#[test]
fn an_agent_gets_there_though_some_input_changes_in_every_frame() {
    for (change, is_stepping) in (0..5).flat_map(|change| [(change, false), (change, true)]) {
        let mut game = Game::repeatable(ROOMS.eight_way());
        let agent = game.spawn_on((0, 0), (Steering::new(4.0), PathRequest::to((13, 0))));
        if is_stepping {
            game.agent(agent).insert(Stepping::new(4.0));
        }
        for frame in 0..360 {
            let wobble = frame as f32 * 1e-4;
            let has_arrived = !game.outcomes(agent).is_empty();
            let mut agent = game.agent(agent);
            match change {
                _ if has_arrived => break,
                0 => agent.insert(PathRequest::through([vec2(3.0, 4.0), vec2(13.0, wobble)])),
                1 => agent
                    .insert(PathRequest::to((13, 0)).with_blocked_cells([(6, 2), (frame % 5, 4)])),
                2 => agent.insert(PathRequest::to((13, 0)).with_max_cost(50.0 + wobble)),
                3 => agent.insert(NavBody::new(0.3 + wobble)),
                _ => agent.insert(
                    NavProfile::default().with_cost(NavTerrain::from_bits(1), 2.0 + wobble),
                ),
            };
            let agent = agent.id();
            game.update();
            assert!(change != 1 || game.position(agent).round() != vec2(6.0, 2.0));
        }
        let position = game.position(agent);
        assert!(
            position.distance(vec2(13.0, 0.0)) < 0.1,
            "change {change}, {is_stepping}: {position}"
        );
        assert!(change == 0 || game.outcomes(agent) == [Ok(())], "change {change}, {is_stepping}");
    }
}

#[test]
fn a_path_that_the_game_removes_or_puts_back_is_planned_again() {
    for puts_back in [false, true] {
        let mut game = Game::repeatable(ROOMS.eight_way());
        let agent = game.spawn_on((0, 2), (Steering::new(4.0), PathRequest::to((13, 2))));
        game.plan();
        let old = game.path(agent).unwrap().clone();
        game.grid_mut().set_blocked((6, 2), true).unwrap();
        game.plan();
        if puts_back {
            game.agent(agent).insert(old);
        } else {
            game.agent(agent).remove::<Path>();
        }
        assert!(game.walk(agent).iter().all(|position| position.round() != vec2(6.0, 2.0)));
        assert_eq!(game.outcomes(agent), [Ok(())]);
    }
}

#[test]
fn a_patrol_behind_a_shut_door_waits_quietly_and_then_goes_on() {
    #[derive(Resource, Default)]
    struct Reached(Vec<usize>);
    for (points, before_door) in
        [([(4, 0), (6, 0)], &[][..]), ([(0, 0), (6, 0)], &[0]), ([(2, 0), (6, 0)], &[0])]
    {
        let mut game = Game::repeatable(Sketch("...#...").four_way());
        game.init_resource::<Reached>().add_observer(
            |reached: On<CheckpointReached>, mut log: ResMut<Reached>| log.0.push(reached.index),
        );
        let guard = game
            .spawn_on((1, 0), (Steering::new(4.0), PathRequest::patrol(points).allow_partial()));
        game.run_frames(300);
        assert_eq!(game.world().resource::<Reached>().0, before_door);
        assert_eq!(game.position(guard), vec2(2.0, 0.0));
        assert!(game.world().resource::<NavStats>().searches() < 4);
        game.grid_mut().set_blocked((3, 0), false).unwrap();
        game.run_until(|game| game.world().resource::<Reached>().0.starts_with(&[0, 1, 0]));
    }
}

#[test]
fn an_opening_just_after_a_search_for_a_shortcut_is_not_missed() {
    for (follows_field, delay) in (0..5).flat_map(|delay| [(true, delay), (false, delay)]) {
        let mut game =
            Game::repeatable(Sketch("A..#..G/.#.#.../...#.../...#.../.......").eight_way());
        let field = game.world_mut().spawn(FieldRequest::to([(6, 0)])).id();
        let request =
            if follows_field { PathRequest::along_field(field) } else { PathRequest::to((6, 0)) };
        let agent = game.spawn_on((0, 0), request);
        game.run_frames(10);
        game.grid_mut().set_cost((5, 0), 0.999).unwrap();
        game.run_frames(delay);
        game.grid_mut().set_blocked((3, 0), false).unwrap();
        game.run_frames(20);
        assert_eq!(game.path(agent).unwrap().cost(), 5.999, "{follows_field}, {delay}");
    }
}

#[test]
fn a_wide_body_covers_its_goal_from_whichever_side_it_can_reach() {
    let grid = Sketch("#..../#..../...##/..###").eight_way();
    let query = grid.query().with_body(NavBody::new(1.0));
    assert_eq!(
        query.find_path((3, 0), &PathRequest::to((1, 2))).unwrap().end(),
        NavCell::new(1, 1)
    );
    assert!(query.is_reachable((3, 0), (1, 2)));
}

#[test]
fn a_goal_deep_in_rock_is_blocked_whatever_the_range() {
    let cost = |cell: NavCell| (cell.x < 10).then_some(1.0);
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(100), cost).unwrap();
    for range in [5.0, 30.0] {
        let answer = grid.query().find_path((0, 0), &PathRequest::to((80, 50)).within(range));
        assert!(matches!(answer, Err(PathError::GoalBlocked { .. })), "{range}: {answer:?}");
    }
}
