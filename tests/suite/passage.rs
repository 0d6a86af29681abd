//! Who may pass: size, terrain, other units, edges, floors and portals.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::assert_cost;
use crate::support::game::Game;
use crate::support::sketch::Sketch;
use crate::support::warnings::{assert_one, warnings};

const DOOR: NavTerrain = NavTerrain::from_bits(1);

fn upstairs(x: i32) -> NavCell {
    NavCell::new(x, 0).on_floor(1)
}

/// Two corridors, one above the other, with stairs at the far end.
fn house() -> (Game, Entity) {
    let mut grid = Sketch("....").four_way();
    grid.set_floor(1, &grid.clone()).unwrap();
    let mut game = Game::on(grid);
    let stairs =
        game.world_mut().spawn(NavPortal::between((3, 0), upstairs(2)).with_cost(2.0)).id();
    (game, stairs)
}

#[test]
fn bodies_of_any_size_share_one_grid_and_clearance_follows_edits() {
    let mut game = Game::on(Sketch("S..#.G./......./...#.../...#.../......./.......").four_way());
    let small = game.spawn_on((0, 0), PathRequest::to((5, 0)));
    let wide = game.spawn_at(Vec2::splat(0.5), (NavBody::new(1.0), PathRequest::to((5, 0))));
    assert_eq!([game.planned_cost(small), game.planned_cost(wide)], [7.0, 13.0]);
    game.grid_mut().set_blocked((3, 2), false).unwrap();
    assert_cost(game.planned_cost(wide), 7.0);

    let corner = game
        .grid()
        .query()
        .with_body(NavBody::new(1.0))
        .find_path((0, 0), &PathRequest::to((6, 5)));
    assert_eq!(
        corner.unwrap().end(),
        NavCell::new(5, 4),
        "it covers a goal that it cannot stand on"
    );
}

#[test]
fn a_key_opens_a_door_for_its_holder_and_losing_it_replans() {
    let mut grid = Sketch("S.#.G/.###./.....").four_way();
    grid.set_terrain((2, 0), DOOR).unwrap();
    let mut game = Game::on(grid);
    let other = game.spawn_on((0, 0), PathRequest::to((4, 0)));
    let holder = game.spawn_on(
        (0, 0),
        (NavProfile::default().allow(DOOR), Steering::new(6.0), PathRequest::to((4, 0))),
    );
    assert_eq!([game.planned_cost(holder), game.planned_cost(other)], [4.0, 8.0]);

    game.run_until(|game| game.position(holder).x > 1.0);
    game.agent(holder).remove::<NavProfile>();
    assert!(game.walk(holder).iter().all(|at| at.round() != vec2(2.0, 0.0)));
    assert_eq!(game.outcomes(holder), [Ok(())]);

    game.agent(other).insert(NavProfile::default().with_cost(DOOR, f32::NAN));
    game.plan();
    assert!(matches!(game.outcomes(other)[..], [Err(PathError::Invalid { .. })]));
}

#[test]
fn smoothing_keeps_out_of_forbidden_and_blocked_cells() {
    let mut grid = Sketch("...../...../.....").eight_way();
    grid.set_terrain((2, 1), DOOR).unwrap();
    let mut game = Game::on(grid);
    let request = PathRequest::to((4, 1));
    let wary = game.spawn_on((0, 1), (NavProfile::default().forbid(DOOR), request.clone()));
    let polite = game.spawn_on((0, 1), request.with_blocked_cells([(2, 1), (0, 1)]));
    for agent in [wary, polite] {
        game.agent(agent).insert(Steering::new(6.0));
        let wall = Rect::from_center_size(vec2(2.0, 1.0), Vec2::ONE);
        assert!(
            game.walk(agent).iter().all(|at| at.clamp(wall.min, wall.max).distance(*at) >= 0.3)
        );
        assert_eq!(game.outcomes(agent), [Ok(())]);
    }
}

#[test]
fn ledges_and_fences_close_an_edge() {
    let mut grid = Sketch("S.G/.#./...").four_way();
    grid.set_fence(NavFence::ledge((0, 0), (1, 0)), true).unwrap();
    let cost = |grid: &Grid, from, to| grid.find_path(from, to).unwrap().cost();
    assert_eq!([cost(&grid, (0, 0), (2, 0)), cost(&grid, (2, 0), (0, 0))], [2.0, 6.0]);

    let mut grid = Sketch("SG/..").four_way();
    grid.set_fence(NavFence::between((0, 0), (1, 0)), true).unwrap();
    assert_eq!([cost(&grid, (0, 0), (1, 0)), cost(&grid, (1, 0), (0, 0))], [3.0, 3.0]);
    assert!(matches!(
        grid.set_fence(NavFence::between((0, 0), (1, 1)), true),
        Err(GridError::NotNeighbors { .. })
    ));
    assert!(matches!(
        grid.set_fence(NavFence::between((0, 0), (-1, 0)), true),
        Err(GridError::OutsideMap { .. })
    ));
}

#[test]
fn a_body_slides_along_a_fence_and_drops_off_a_ledge() {
    let mut grid = Sketch("../..").eight_way();
    grid.set_fence(NavFence::between((0, 0), (1, 0)), true).unwrap();
    grid.set_fence(NavFence::ledge((0, 1), (1, 1)), true).unwrap();
    let slide = |from, by| (grid.query().slide(from, by).x * 100.0).round();
    assert_eq!([slide(Vec2::ZERO, Vec2::X), slide(Vec2::X, Vec2::NEG_X)], [20.0, 80.0]);
    assert_eq!([slide(Vec2::Y, Vec2::X), slide(Vec2::ONE, Vec2::NEG_X)], [100.0, 80.0]);
}

#[test]
fn a_fence_that_goes_up_turns_a_walking_agent_and_one_that_goes_lets_it_through() {
    let mut game = Game::on(Sketch("...../.....").eight_way());
    let agent = game.spawn_on((0, 0), (Steering::new(6.0), PathRequest::to((4, 0))));
    game.run_until(|game| game.position(agent).x > 2.0);
    let fence = game.world_mut().spawn(NavFence::between((2, 0), (3, 0))).id();
    let line = Segment2d::new(vec2(2.5, -0.5), vec2(2.5, 0.5));
    assert!(game.walk(agent).iter().all(|&at| line.closest_point(at).distance(at) >= 0.3));
    assert_eq!(game.outcomes(agent), [Ok(())]);

    game.agent(agent).insert(PathRequest::to((0, 0)));
    assert!(game.planned_cost(agent) > 4.5);
    game.agent(fence).despawn();
    assert_cost(game.planned_cost(agent), 4.0);
}

#[test]
fn stairs_are_a_step_of_their_own_and_the_floor_follows() {
    for steering in
        [Steering::new(6.0), Steering::new(1e6), Steering::new(6.0).with_acceleration(9.0)]
    {
        let (mut game, _) = house();
        let agent = game.spawn_on((0, 0), (steering, PathRequest::to(Vec2::ZERO).on_floor(1)));
        assert_cost(game.planned_cost(agent), 7.0);
        let portals: Vec<_> =
            game.path(agent).unwrap().route().steps().filter(|step| step.is_portal).collect();
        assert!(
            matches!(portals[..], [step] if (step.from.x, step.to, step.cost) == (3, upstairs(2), 2.0))
        );
        assert_eq!(game.walk(agent).last(), Some(&Vec2::ZERO));
        assert_eq!(
            (game.world().get(agent), game.outcomes(agent)),
            (Some(&NavFloor(1)), vec![Ok(())])
        );
    }
}

#[test]
fn an_agent_waits_at_a_portal_until_the_game_lets_it_go_or_the_portal_is_gone() {
    for is_removed in [false, true] {
        let (mut game, stairs) = house();
        let agent = game
            .spawn_on((0, 0), (Steering::new(6.0).wait_at_portals(), PathRequest::to(upstairs(0))));
        game.run_until(|game| game.world().get::<AtPortal>(agent).is_some());
        assert_eq!(
            (game.position(agent).x, game.world().get::<AtPortal>(agent).unwrap().to),
            (3.0, upstairs(2))
        );
        game.agent(agent).insert(Transform::from_xyz(3.2, 0.1, 0.0));
        game.run_frames(30);
        assert_eq!(game.position(agent), vec2(3.2, 0.1), "the animation is the game's");
        if is_removed {
            game.agent(stairs).despawn()
        } else {
            _ = game.agent(agent).remove::<AtPortal>()
        }
        game.walk(agent);
        game.update();
        assert_eq!(
            game.outcomes(agent),
            [if is_removed { Err(PathError::Unreachable) } else { Ok(()) }]
        );
        assert!(game.world().get::<AtPortal>(agent).is_none());
    }
}

#[test]
fn a_portal_or_fence_off_the_map_is_an_error_or_one_warning() {
    let (mut game, _) = house();
    let off_map = NavPortal::one_way((0, 0), (9, 0));
    assert!(matches!(game.grid_mut().add_portal(off_map), Err(GridError::OutsideMap { .. })));
    let nan_cost = NavPortal::one_way((0, 0), (2, 0)).with_cost(f32::NAN);
    assert!(matches!(
        game.grid_mut().add_portal(nan_cost),
        Err(GridError::InvalidPortalCost { .. })
    ));

    game.world_mut().spawn((Name::new("Well"), off_map));
    assert_one(&warnings(|| game.run_frames(3)), &["Well", "(9, 0) is outside"]);
    game.world_mut().spawn((Name::new("Gate"), NavFence::between((0, 0), (2, 0))));
    assert_one(&warnings(|| game.run_frames(3)), &["Gate", "share an edge"]);
}

#[test]
fn a_lever_swaps_two_fences_in_one_tick() {
    use bevy::ecs::entity_disabling::Disabled;
    let mut game = Game::on(Sketch("...").four_way());
    let gates = [0, 1].map(|x| game.world_mut().spawn(NavFence::between((x, 0), (x + 1, 0))).id());
    game.update();
    for open in [0, 1, 0] {
        game.agent(gates[open]).insert(Disabled);
        game.agent(gates[1 - open]).remove::<Disabled>();
        game.update();
        assert_eq!(
            [0, 1].map(|x| game.grid().is_reachable((x, 0), (x + 1, 0))),
            [open == 0, open == 1]
        );
    }
}

#[test]
fn a_goal_keeps_its_floor_when_the_agent_starts_over_on_a_bridge() {
    let mut grid = Sketch("..####..").four_way();
    grid.set_floor(1, &Sketch("........").four_way()).unwrap();
    for x in [1, 6] {
        grid.add_portal(NavPortal::between((x, 0), NavCell::new(x, 0).on_floor(1))).unwrap();
    }
    let mut game = Game::on(grid);
    let agent = game.spawn_on((0, 0), (Steering::new(3.0), PathRequest::to(Vec2::X * 7.0)));
    game.run_until(|game| game.position(agent).x > 3.0);
    game.grid_mut().set_diagonals(Diagonals::Always);
    game.walk(agent);
    assert_eq!((game.position(agent).x, game.world().get(agent)), (7.0, Some(&NavFloor(0))));
}

#[test]
fn tags_do_not_open_what_something_without_tags_blocks() {
    const WATER: NavTerrain = NavTerrain::from_bits(1);
    let mut grid = Sketch(".#.#.").four_way();
    grid.set_terrain((1, 0), WATER).unwrap();
    let mut game = Game::on(grid);
    let crosses = |game: &Game, profile: NavProfile, x: i32| {
        game.grid()
            .query()
            .with_profile(&profile)
            .find_path((x - 1, 0), &PathRequest::to((x + 1, 0)))
            .is_ok()
    };
    let swimmer = || NavProfile::default().allow(WATER);
    let agent = game.spawn_on((0, 0), (swimmer(), PathRequest::to((2, 0))));
    assert_eq!(game.planned_cost(agent), 2.0);

    let rock = game.spawn_on((1, 0), NavObstacle::circle(0.3));
    game.spawn_on((3, 0), NavObstacle::circle(0.3).with_terrain(WATER).passable());
    game.plan();
    assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]);
    for x in [1, 3] {
        assert!(!crosses(&game, swimmer(), x) && crosses(&game, NavProfile::flying(), x));
        assert!(!crosses(&game, NavProfile::flying().forbid(WATER), x));
    }
    game.agent(rock).despawn();
    game.update();
    assert!(crosses(&game, swimmer(), 1));
}
