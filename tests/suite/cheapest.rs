//! Every path is the cheapest one.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::{Seed, assert_cost};

fn route(sketch: &str, diagonals: Diagonals) -> Result<Route, PathError> {
    let sketch = Sketch(sketch);
    sketch.grid(diagonals).find_path(sketch.find('S'), sketch.find('G'))
}

/// Compares routes from one random start to random goals with Dijkstra's.
#[track_caller]
fn assert_agrees(model: &Model, grid: &Grid, rng: &mut Rng, goals: usize) {
    let Some(start) = model.random_open_cell(rng) else { return };
    let distances = model.distances(start);
    for goal in (0..goals).filter_map(|_| model.random_open_cell(rng)) {
        assert_eq!(
            grid.is_reachable(start, goal),
            distances.contains_key(&goal),
            "{start} to {goal}"
        );
        match (grid.find_path(start, goal), distances.get(&goal)) {
            (Ok(route), Some(&cost)) => model.assert_route(&route, [start, goal], cost),
            (found, expected) => assert_eq!((found, expected), (Err(PathError::Unreachable), None)),
        }
    }
}

#[test]
fn routes_cost_what_dijkstra_finds_under_every_rule() {
    for seed in 0..400 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let model = Model::random(rng, if seed % 4 == 0 { 150 } else { 30 });
        let mut grid = model.grid();
        assert_agrees(&model, &grid, rng, 25);
        grid.settle();
        assert!(grid.is_settled());
        assert_agrees(&model, &grid, rng, 25);
    }
}

#[test]
fn an_edited_grid_equals_one_built_afresh_and_leaves_its_snapshots_alone() {
    for seed in 0..60 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let mut model = Model::random(rng, if seed % 3 == 0 { 100 } else { 12 });
        let mut grid = model.grid();
        let (original, snapshot) = (model.clone(), grid.clone());
        for _ in 0..20 {
            if rng.usize(..3) == 0 {
                grid.settle();
            }
            for _ in 0..rng.usize(1..8) {
                // Pages meet at 64.
                let mut cell = model.random_cell(rng);
                if rng.bool() {
                    cell[rng.usize(..2)] = rng.i32(62..66);
                }
                let cost = rng
                    .choice([None, None, Some(1.0), Some(if seed % 2 == 0 { 1.0 } else { 0.5 })])
                    .unwrap();
                model.edit(&mut grid, cell.min(model.size - 1), cost);
            }
            assert_agrees(&model, &grid, rng, 10);
        }
        let fresh = model.grid();
        for cell in model.cells() {
            assert_eq!(grid.cost(cell), model.cost(cell));
            assert!(grid.neighbors(cell).eq(fresh.neighbors(cell)), "the steps from {cell} differ");
        }
        assert_agrees(&original, &snapshot, rng, 10);
    }
}

#[test]
fn wide_bodies_take_the_cheapest_route_that_they_fit() {
    let mut found = 0;
    for seed in 0..150 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let model = Model::random(rng, 70);
        let side = if model.is_hex() { 3 } else { rng.i32(2..=3) };
        let (wide, mut game) = (model.widened(side), Game::on(model.grid()));
        let (Some(start), Some(goal)) = (wide.random_open_cell(rng), wide.random_open_cell(rng))
        else {
            continue;
        };
        let middle = |cell| {
            let far_corner = if side == 2 { model.shifted(cell, IVec2::ONE) } else { cell };
            game.grid().position_of(cell).midpoint(game.grid().position_of(far_corner))
        };
        let body = NavBody::new(game.grid().cell_width() * (side as f32 / 2.0 - 0.4));
        let (feet, request) = (middle(start), PathRequest::to(middle(goal)));
        let agent = game.spawn_at(feet, (body, request));
        game.plan();
        match wide.distances(start).get(&goal) {
            Some(&cost) => {
                wide.assert_route(game.path(agent).unwrap().route(), [start, goal], cost)
            }
            None => assert_eq!(game.outcomes(agent), [Err(PathError::Unreachable)]),
        }
        found += usize::from(game.path(agent).is_some());
    }
    assert!(found > 30, "only {found} maps had room");
}

#[test]
fn a_road_that_costs_less_than_one_is_worth_a_detour() {
    let mut grid = Sketch("S.....G/.......").four_way();
    (0..7).for_each(|x| grid.set_cost((x, 1), 0.25).unwrap());
    assert_cost(grid.find_path((0, 0), (6, 0)).unwrap().cost(), 2.75);
}

#[test]
fn a_step_pays_for_the_cell_that_it_enters() {
    assert_cost(route("S22G/.##./....", Diagonals::Never).unwrap().cost(), 5.0);
    assert_cost(route("S99G/.##./....", Diagonals::Never).unwrap().cost(), 7.0);
    let mut grid = Sketch("S.../..../..G.").four_way();
    grid.set_cost((2, 2), 50.0).unwrap();
    let route = grid.find_path((0, 0), (2, 2)).unwrap();
    assert_eq!((route.step_count(), route.cost()), (4, 53.0));
}

#[test]
fn diagonals_cost_root_two_in_both_directions_and_bend_no_straight_path() {
    let grid = Sketch("S.../..../...G").eight_way();
    for (from, to) in [((0, 0), (3, 2)), ((3, 2), (0, 0))] {
        assert_cost(grid.find_path(from, to).unwrap().cost(), 1.0 + 8f64.sqrt());
    }
    assert!(grid.find_path((0, 1), (3, 1)).unwrap().cells().all(|cell| cell.y == 1));
}

#[test]
fn each_diagonal_rule_allows_what_it_names() {
    let costs = |sketch| {
        crate::support::model::DIAGONALS
            .map(|rule| route(sketch, rule).ok().map(|route| route.step_count()))
    };
    assert_eq!(costs("S./.G"), [Some(2), Some(1), Some(1), Some(1)]);
    assert_eq!(costs("S#/.G"), [Some(2), Some(2), Some(1), Some(1)]);
    assert_eq!(costs("S#/#G"), [None, None, None, Some(1)]);
}

#[test]
fn expensive_cells_add_up_without_wrapping() {
    let corridor = |length: u32, cost| {
        let cost_of = |cell: NavCell| Some(if cell.x as u32 == length - 1 { 1.0 } else { cost });
        let grid = Grid::from_fn(CellLayout::Square, UVec2::new(length, 1), cost_of).unwrap();
        grid.find_path((0, 0), (length as i32 - 1, 0)).unwrap().cost()
    };
    assert_cost(corridor(13, 100.0), 1101.0);
    assert_cost(corridor(65_536, 10_000.0), 655_340_001.0);
}

#[test]
fn a_walled_in_goal_is_refused_without_a_search() {
    let goal = IVec2::new(300, 320);
    let is_open = |cell: NavCell| cell.xy().chebyshev_distance(goal) != 2;
    let mut game = Game::on(
        Grid::from_fn(CellLayout::Square, UVec2::splat(512), |cell| is_open(cell).then_some(1.0))
            .unwrap(),
    );
    let agents: Vec<_> = (0..100).map(|x| game.spawn_on((x, 5), PathRequest::to(goal))).collect();
    game.plan();
    assert!(agents.into_iter().all(|agent| game.outcomes(agent) == [Err(PathError::Unreachable)]));
    assert_eq!(game.world().resource::<NavStats>().expansions(), 0);
}
