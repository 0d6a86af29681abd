//! What a game is told about an agent that does not get on.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use bevy_navgrid::{Obstruction, PathEnd, RepathCause};

use crate::support::game::Game;
use crate::support::scenes::{at_each_rate, open_ground};
use crate::support::shapes::BLOCK;
use crate::support::sketch::Sketch;

fn status(game: &Game, agent: Entity) -> &NavStatus {
    game.world().get(agent).unwrap()
}

/// Runs until the agent's request fails. Returns the event, and what the agent did meanwhile.
fn failure(game: &mut Game, agent: Entity) -> (PathFailed, Vec<NavActivity>) {
    let mut cursor = game.world().resource::<Messages<PathFailed>>().get_cursor_current();
    let mut activities = Vec::new();
    let mut failed = None;
    game.run_until(|game| {
        activities.push(status(game, agent).activity());
        failed =
            cursor.read(game.world().resource()).find(|failed| failed.entity == agent).cloned();
        failed.is_some()
    });
    activities.dedup();
    (failed.unwrap(), activities)
}

#[test]
fn the_status_follows_a_request_from_before_the_map_to_its_end() {
    for is_stepper in [false, true] {
        let mut game = Game::new(default());
        let agent = game.spawn_at(Vec2::ZERO, PathRequest::to((9, 0)));
        let mut seen = Vec::new();
        let mut watch = |game: &mut Game, last| {
            game.run_until(|game| {
                seen.push(status(game, agent).activity());
                seen.last() == Some(&last)
            })
        };
        watch(&mut game, NavActivity::WaitingForMap);
        game.insert_resource(NavGrid::from(open_ground(10, 1)));
        watch(&mut game, NavActivity::NotSteered);
        if is_stepper {
            game.agent(agent).insert(Stepping::new(0.0));
        } else {
            game.agent(agent).insert(Steering::new(0.0));
        }
        watch(&mut game, NavActivity::Paused);
        game.plan();
        if is_stepper {
            game.agent(agent).insert(Stepping::new(9.0));
        } else {
            game.agent(agent).insert(Steering::new(9.0));
        }
        watch(&mut game, NavActivity::Idle);
        seen.dedup();
        use NavActivity::*;
        assert_eq!(seen, [WaitingForMap, WaitingForSearch, NotSteered, Paused, Walking, Idle]);
    }
}

#[test]
fn the_status_says_why_an_agent_last_planned() {
    let mut game = Game::on(open_ground(20, 9));
    let goal = game.spawn_on((19, 4), ());
    let agent = game.spawn_on((0, 4), (Steering::new(1.0), PathRequest::to(goal)));
    let mut cause_after = |change: &dyn Fn(&mut Game)| {
        change(&mut game);
        game.run_frames(30);
        game.plan();
        status(&game, agent).last_repath().unwrap()
    };
    let set_wall = |game: &mut Game, blocked| {
        (1..8).for_each(|y| game.grid_mut().set_blocked((9, y), blocked).unwrap())
    };
    assert_eq!(cause_after(&|_| {}), RepathCause::NewRequest);
    assert_eq!(cause_after(&|game| set_wall(game, true)), RepathCause::MapChanged);
    assert_eq!(cause_after(&|game| set_wall(game, false)), RepathCause::Shortcut);
    assert_eq!(
        cause_after(&|game| _ = game.agent(agent).insert(NavProfile::flying())),
        RepathCause::AgentChanged
    );
    assert_eq!(
        cause_after(&|game| _ = game.agent(goal).insert(Transform::from_xyz(12.0, 0.0, 0.0))),
        RepathCause::GoalMoved
    );
    assert_eq!(
        cause_after(&|game| _ = game.agent(agent).insert(Transform::from_xyz(3.0, 8.0, 0.0))),
        RepathCause::Strayed
    );
}

#[test]
fn a_stuck_agent_names_the_body_in_its_way() {
    at_each_rate(|_, rate| {
        for is_stepper in [false, true] {
            let mut game = Game::repeatable(open_ground(9, 1));
            game.set_frame_length(rate.recip());
            let guard = game.spawn_on((4, 0), ());
            let agent = game.spawn_on((0, 0), PathRequest::to((8, 0)));
            if is_stepper {
                game.agent(guard).insert(Stepping::new(3.0).hold_ground());
                game.agent(agent).insert(Stepping::new(3.0));
            } else {
                game.agent(guard).insert(NavBody::new(0.45));
                game.agent(agent).insert((Steering::new(3.0), Avoidance::default()));
            }
            let (failed, activities) = failure(&mut game, agent);
            assert_eq!((failed.error, failed.blocker), (PathError::Stuck, Some(guard)));
            assert!(activities.contains(&NavActivity::Blocked(Some(guard))), "{activities:?}");
        }
    });
}

#[test]
fn an_idler_says_whom_it_gives_way_to() {
    let mut game = Game::repeatable(Sketch("####...../........./####.....").eight_way());
    let idler = game.spawn_on((3, 1), (Steering::new(3.0), Avoidance::default()));
    let walker =
        game.spawn_on((0, 1), (Steering::new(3.0), Avoidance::default(), PathRequest::to((8, 1))));
    game.run_until(|game| {
        assert!(game.outcomes(walker).is_empty());
        status(game, idler).activity() == NavActivity::GivingWay(walker)
    });
}

#[test]
fn a_failure_names_the_end_that_is_off_the_map_or_the_shape_on_the_goal() {
    let mut game = Game::on(open_ground(5, 1));
    let crate_on_goal = game.spawn_on((4, 0), BLOCK);
    for (start, goal, off_map, blocker) in [
        (-9, 2, Some(PathEnd::Start), None),
        (0, 9, Some(PathEnd::Goal), None),
        (-9, 9, Some(PathEnd::Start), None),
        (0, 4, None, Some(crate_on_goal)),
    ] {
        let agent = game.spawn_on((start, 0), PathRequest::to((goal, 0)));
        let (failed, _) = failure(&mut game, agent);
        assert_eq!((failed.off_map, failed.blocker), (off_map, blocker));
    }
}

#[test]
fn a_query_tells_whether_walls_the_profile_or_the_size_are_in_the_way() {
    let door = NavTerrain::from_bits(1);
    let gap = NavCell::new(3, 1);
    let mut grid = Sketch("...#.../......./...#...").eight_way();
    let why = |grid: &Grid, radius, profile: NavProfile| {
        grid.query()
            .with_body(NavBody::new(radius))
            .with_profile(&profile)
            .why_unreachable((0, 1), (5, 1))
            .unwrap()
    };
    assert_eq!(why(&grid, 0.3, default()), None);
    assert!(
        matches!(why(&grid, 0.9, default()), Some(Obstruction::Size(cell)) if (2..=3).contains(&cell.x))
    );
    let mut fire = CostLayer::default();
    fire.ban(gap).unwrap();
    grid.set_layer(7, Some(fire));
    assert_eq!(why(&grid, 0.3, NavProfile::default().heed(7)), Some(Obstruction::Profile(gap)));
    grid.set_terrain(gap, door).unwrap();
    assert_eq!(
        why(&grid, 0.3, NavProfile::default().forbid(door)),
        Some(Obstruction::Profile(gap))
    );
    grid.set_blocked(gap, true).unwrap();
    assert_eq!(why(&grid, 0.3, default()), Some(Obstruction::Profile(gap)));
    grid.set_terrain(gap, NavTerrain::NONE).unwrap();
    assert_eq!(why(&grid, 0.3, default()), Some(Obstruction::Walls(gap)));
}
