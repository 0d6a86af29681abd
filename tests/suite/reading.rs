//! Reads back what has been set, what has changed, and what a ray meets.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::Game;
use crate::support::model::{LAYOUTS, Model};
use crate::support::scenes::open_ground;
use crate::support::shapes::BLOCK;

#[test]
fn a_grid_gives_back_its_bounds_fences_portals_and_the_cost_beneath_a_wall() {
    for layout in LAYOUTS {
        let size = Vec2::new(8.0, -6.0);
        let mut grid = Grid::from_fn(layout, UVec2::new(70, 9), |_| Some(2.0))
            .unwrap()
            .with_placement(Vec2::ONE, size)
            .unwrap();
        let (neighbor, _) =
            grid.neighbors((4, 4)).find(|&(cell, cost)| cell.x == 4 && cost == 2.0).unwrap();
        let ledge = NavFence::ledge((4, 4), neighbor);
        let portal = NavPortal::one_way((1, 1), (66, 2)).with_cost(2.5);
        grid.set_fence(ledge, true).unwrap();
        grid.add_portal(portal).unwrap();
        grid.set_blocked((0, 0), true).unwrap();
        for degrees in [0.0, 30.0, 90.0, 120.0, -150.0] {
            let turned = grid.clone().with_rotation(Rot2::degrees(degrees)).unwrap();
            assert!(turned.cell_size().abs_diff_eq(size, 1e-4), "{degrees}");
        }
        assert_eq!(ledge.cells(), [NavCell::new(4, 4), neighbor]);
        assert_eq!([0, 1].map(|floor| grid.bounds(floor)), [Some(IRect::new(0, 0, 69, 8)), None]);
        assert_eq!(Vec::from_iter(grid.floors()), [0]);
        assert_eq!(Vec::from_iter(grid.fences()), [ledge]);
        assert_eq!(Vec::from_iter(grid.portals()), [portal]);
        assert_eq!([(0, 0), (-1, 0)].map(|cell| grid.ground_cost(cell)), [Some(2.0), None]);
    }
}

#[test]
fn a_request_gives_back_its_terms() {
    let request = PathRequest::patrol([(1, 2), (3, 4)])
        .within_sight(2.5)
        .with_max_cost(9.0)
        .with_priority(3)
        .with_blocked_cells([(5, 5)]);
    assert_eq!(request.goals(), [(1, 2), (3, 4)].map(NavPlace::from));
    assert!(
        request.is_patrol()
            && request.has_checkpoints()
            && request.needs_sight()
            && !request.allows_partial()
    );
    assert_eq!(
        [request.range(), request.max_cost(), request.reach(), request.flee_distance()],
        [Some(2.5), Some(9.0), None, None]
    );
    assert_eq!((request.priority(), request.blocked_cells()), (3, &[NavCell::new(5, 5)][..]));
}

#[test]
fn a_field_request_and_an_obstacle_give_back_their_terms() {
    let field = FieldRequest::to([(1, 2)])
        .within(1.5)
        .with_max_cost(9.0)
        .with_blocked_cells([(5, 5)])
        .with_occupied_cells([(6, 6)]);
    assert_eq!(field.goals(), [NavPlace::from((1, 2))]);
    assert_eq!([field.goal_range(), field.max_cost()], [Some(1.5), Some(9.0)]);
    assert_eq!(
        [field.blocked_cells(), field.occupied_cells()],
        [[NavCell::new(5, 5)], [NavCell::new(6, 6)]]
    );
    let pill = NavObstacle::capsule(2.0, 5.0);
    assert!(matches!(
        pill.shape(),
        bevy_navgrid::ObstacleShape::Capsule { radius: 2.0, length: 5.0, .. }
    ));
}

#[test]
fn many_edits_as_one_give_the_cheapest_paths_and_the_event_lists_their_cells() {
    for seed in 0..30 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, 90);
        let before = model.clone();
        let mut game = Game::on(model.grid());
        game.grid_mut().settle();
        let mut cursor = game.world().resource::<Messages<NavGridChanged>>().get_cursor();
        assert_eq!(
            cursor.read(game.world().resource()).next().unwrap().cells().count(),
            model.cells().count()
        );
        game.grid_mut().edit(|cells| {
            assert!(cells.set_blocked((-1, 0), true).is_err());
            for _ in 0..rng.choice([3, 100, 3000]).unwrap() {
                let cell = model.random_cell(rng);
                let cost = rng.bool().then(|| before.cost(cell).unwrap_or(1.0));
                model.set(cell, cost);
                cells.set_blocked(cell, cost.is_none()).unwrap();
            }
        });
        game.update();
        let listed = cursor.read(game.world().resource()).flat_map(NavGridChanged::cells);
        let changed = model.cells().filter(|&cell| model.cost(cell) != before.cost(cell));
        assert_eq!(BTreeSet::from_iter(listed), BTreeSet::from_iter(changed.map(NavCell::from)));
        let Some(start) = model.random_open_cell(rng) else { continue };
        let distances = model.distances(start);
        for goal in (0..20).map(|_| model.random_cell(rng)) {
            match game.grid().find_path(start, goal) {
                Ok(route) => model.assert_route(&route, [start, goal], distances[&goal]),
                Err(_) => assert!(!distances.contains_key(&goal)),
            }
        }
    }
}

#[test]
fn a_ray_crosses_water_and_stops_at_smoke_a_wall_or_the_edge() {
    let mut game = Game::on(open_ground(9, 3));
    game.spawn_on((2, 1), BLOCK.with_sight(NavSight::SeeThrough));
    let smoke = game.spawn_on((4, 1), BLOCK.passable().with_sight(NavSight::Opaque));
    let wall = game.spawn_on((6, 1), BLOCK);
    let from = Vec2::new(0.0, 0.75);
    for (x, gone) in [(4, smoke), (6, wall), (9, wall)] {
        game.update();
        let hit = game.grid().query().cast_ray(from, from + Vec2::new(40.0, 2.0)).unwrap().unwrap();
        let along = x as f32 - 0.5;
        assert_eq!(hit.cell, NavCell::new(x, 1));
        assert!(hit.position.abs_diff_eq(from + Vec2::new(along, along / 20.0), 1e-4), "{hit:?}");
        game.world_mut().try_despawn(gone).ok();
    }
    let query = game.grid().query();
    assert!(!game.grid().is_open((2, 1)));
    assert_eq!(query.cast_ray(from, Vec2::new(8.0, 1.0)), Ok(None));
    assert_eq!(query.cast_ray(from, from), Ok(None));
    assert!(query.cast_ray(from, Vec2::splat(f32::MAX)).unwrap().is_some());
    for [from, to] in [[from, Vec2::NAN], [Vec2::NAN, from], [-Vec2::ONE * 5.0, from]] {
        assert_eq!(query.cast_ray(from, to), Err(PathError::OutsideMap));
    }
}
