//! Wide bodies and profiles get grids of their own, so they need no more searching than the default agent.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::assert_cost;
use crate::support::game::Game;

const DOOR: NavTerrain = NavTerrain::from_bits(1);
const LAVA: NavTerrain = NavTerrain::from_bits(2);

/// Open ground of 200 × 200, with a room from (150, 150) whose only door, one cell wide, is at (150, 170).
fn map_with_room() -> Grid {
    let is_wall = |cell: NavCell| cell.xy().min_element() == 150 && cell.y != 170;
    Grid::from_fn(CellLayout::Square, UVec2::splat(200), |cell| (!is_wall(cell)).then_some(1.0))
        .unwrap()
}

fn stats(game: &Game) -> NavStats {
    game.world().resource::<NavStats>().clone()
}

/// The nodes that are expanded to answer one request from (20, 20), and the cost of its path.
fn plan(grid: Grid, agent: impl Bundle, request: PathRequest) -> (u64, f32) {
    let mut game = Game::repeatable(grid);
    let agent = game.spawn_on((20, 20), (agent, request));
    let cost = game.planned_cost(agent);
    (stats(&game).expansions(), cost)
}

#[test]
fn a_fence_mud_a_profile_a_wide_body_a_range_or_blocked_cells_keep_jumping() {
    let goal = (140, 100);
    let straight = 40.0 + 80.0 * 2f64.sqrt();
    let mut grid = map_with_room();
    grid.set_fence(NavFence::between((5, 190), (6, 190)), true).unwrap();
    grid.set_cost((190, 5), 3.0).unwrap();
    grid.set_terrain((100, 190), LAVA).unwrap();
    grid.set_terrain((150, 180), DOOR).unwrap();
    let small = NavBody::default();
    let to_goal = || PathRequest::to(goal);
    for (body, profile, request, expected) in [
        (small, NavProfile::default(), to_goal(), straight),
        (small, NavProfile::default().forbid(LAVA), to_goal(), straight),
        (small, NavProfile::default().allow(DOOR), to_goal(), straight),
        (NavBody::new(1.4), NavProfile::default(), to_goal(), straight),
        (small, NavProfile::default(), to_goal().within(1.5), straight - 2f64.sqrt()),
        (small, NavProfile::default(), to_goal().with_blocked_cells([(30, 120)]), straight),
    ] {
        let (expansions, cost) = plan(grid.clone(), (body, profile.clone()), request.clone());
        assert_cost(cost, expected);
        // A search that took one step at a time would expand each of the route's 120 cells.
        assert!(expansions < 20, "{expansions} for {body:?}, {profile:?}, {request:?}");
    }
}

#[test]
fn a_partial_path_needs_no_flood_with_a_ledge_a_profile_or_a_wide_body() {
    let request = || PathRequest::to((46, 20)).allow_partial();
    let mut grid = map_with_room();
    grid.set_blocked((46, 20), true).unwrap();
    grid.set_terrain((100, 190), LAVA).unwrap();
    let mut with_ledge = grid.clone();
    with_ledge.set_fence(NavFence::ledge((149, 170), (150, 170)), true).unwrap();
    for ((expansions, cost), expected) in [
        (plan(with_ledge, (), request()), 25.0),
        (plan(grid.clone(), NavProfile::default().forbid(LAVA), request()), 25.0),
        (plan(grid, NavBody::new(1.4), request()), 24.0),
    ] {
        assert_cost(cost, expected);
        assert!(expansions <= 25, "{expansions}");
    }
}

#[test]
fn a_door_that_is_too_narrow_or_one_way_is_refused_with_no_search() {
    let mut game = Game::repeatable(map_with_room());
    game.grid_mut().set_fence(NavFence::ledge((149, 170), (150, 170)), true).unwrap();
    let mut agents: Vec<_> = (0..50)
        .map(|x| game.spawn_on((10 + 2 * x, 20), (NavBody::new(1.0), PathRequest::to((180, 180)))))
        .collect();
    agents.push(game.spawn_on((180, 180), PathRequest::to((20, 20))));
    game.plan();
    for agent in agents {
        assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]);
    }
    assert_eq!(stats(&game).expansions(), 0);
    assert!(game.grid().is_reachable((20, 20), (180, 180)));
}

#[test]
fn an_edit_that_changes_nothing_for_a_class_disturbs_none_of_its_agents_or_fields() {
    let mut grid = map_with_room();
    grid.set_terrain((150, 170), DOOR).unwrap();
    let mut game = Game::repeatable(grid);
    let key = NavProfile::default().allow(DOOR);
    game.spawn_on((140, 190), (key.clone(), PathRequest::to((160, 190))));
    // It goes round the room's corner, but would not fit through the door.
    game.spawn_on((140, 190), (NavBody::new(1.4), PathRequest::to((190, 140))));
    let holder = game.spawn_on((0, 0), (key, FieldRequest::to([(160, 190)])));
    game.plan();
    game.run_until(|game| game.world().entity(holder).contains::<DistanceField>());
    let field_age = |game: &Game| {
        game.world().entity(holder).get_ref::<DistanceField>().unwrap().last_changed()
    };
    let before = (stats(&game).searches(), field_age(&game));
    for is_shut in [true, false, true, false] {
        game.grid_mut().set_blocked((150, 170), is_shut).unwrap();
        game.run_frames(10);
    }
    assert_eq!((stats(&game).searches(), field_age(&game)), before);

    game.grid_mut().set_blocked((150, 190), false).unwrap();
    game.run_frames(10);
    assert!(stats(&game).searches() > before.0 && field_age(&game) != before.1);
}

#[test]
fn a_door_that_an_agent_can_pass_still_blocks_its_sight() {
    let mut grid = Grid::from_drawing(CellLayout::Square, ".......").unwrap();
    grid.set_terrain((3, 0), DOOR).unwrap();
    let mut game = Game::repeatable(grid);
    let request = PathRequest::to((6, 0)).within_sight(10.0);
    let agent = game.spawn_on((0, 0), (NavProfile::default().allow(DOOR), request));
    for (is_shut, expected) in [(false, 0.0), (true, 3.0), (false, 0.0)] {
        game.grid_mut().set_blocked((3, 0), is_shut).unwrap();
        assert_cost(game.planned_cost(agent), expected);
    }
}

/// The way out of a pocket misleads the distance heuristic, but not the landmarks.
#[test]
fn a_class_that_is_in_use_gets_an_index_of_its_own() {
    let is_wall = |cell: NavCell| cell.x == 50 && cell.y < 95;
    let cost = |cell| (!is_wall(cell)).then_some(1.0);
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(100), cost).unwrap();
    let mut game = Game::repeatable(grid.with_diagonals(Diagonals::Never));
    // This opens a way, so the map's own index is of no use.
    game.grid_mut().set_terrain((50, 80), DOOR).unwrap();
    let expansions = |game: &mut Game| {
        let before = stats(game).expansions();
        let agent =
            game.spawn_on((45, 0), (NavProfile::default().allow(DOOR), PathRequest::to((55, 0))));
        assert_cost(game.planned_cost(agent), 170.0);
        stats(game).expansions() - before
    };
    let fresh = expansions(&mut game);
    (0..4).for_each(|_| _ = expansions(&mut game));
    game.run_frames(60);
    let indexed = expansions(&mut game);
    assert!(indexed * 4 < fresh, "{indexed} against {fresh}");
}

#[test]
fn a_hundred_profiles_get_the_right_answers_however_little_memory_there_is() {
    for memory in [0, 100_000, 2_000_000, usize::MAX] {
        let mut grid = Grid::from_drawing(CellLayout::Square, &".".repeat(100)).unwrap();
        grid.set_terrain((70, 0), LAVA).unwrap();
        let mut game = Game::on(grid);
        game.world_mut().resource_mut::<NavSettings>().index_memory = memory;
        let profile = |number: u8| NavProfile::default().with_cost(LAVA, f32::from(number));
        let agents: Vec<_> = (1..=100)
            .map(|number| {
                (number, game.spawn_on((0, 0), (profile(number), PathRequest::to((99, 0)))))
            })
            .collect();
        for (lava_cells, new_cell) in [(1.0, 70), (2.0, 10)] {
            game.grid_mut().set_terrain((new_cell, 0), LAVA).unwrap();
            game.plan();
            for &(number, agent) in &agents {
                let expected = 99.0 + lava_cells * (f64::from(number) - 1.0);
                assert_cost(game.path(agent).unwrap().cost(), expected);
                let route = game
                    .grid()
                    .query()
                    .with_profile(&profile(number))
                    .find_path((0, 0), &PathRequest::to((99, 0)));
                assert_cost(route.unwrap().cost(), expected);
            }
        }
    }
}
