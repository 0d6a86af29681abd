//! Grids and routes that a game makes itself.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::game::Game;
use crate::support::layered_model::{AgentModel, LayeredModel};
use crate::support::model::{LAYOUTS, Model};
use crate::support::scenes::{at_each_rate, open_ground};
use crate::support::{Seed, assert_cost};

#[test]
fn cells_that_come_and_go_at_any_offset_give_the_cheapest_paths() {
    // An even shift keeps the neighbours of every layout.
    const SHIFT: IVec2 = IVec2::splat(80);
    for seed in 0..60 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let layout = rng.choice(LAYOUTS).unwrap();
        let mut grid = Grid::from_drawing(layout, ".").unwrap();
        let mut costs = BTreeMap::from([(NavCell::new(0, 0), Some(1.0))]);
        for round in 0..8 {
            let corner = IVec2::new(rng.i32(-60..20), rng.i32(-60..20));
            let size = IVec2::new(rng.i32(1..60), rng.i32(1..60));
            if round % 3 == 2 {
                let area = IRect { min: corner, max: corner + size };
                grid.remove_cells(area, 0);
                costs.retain(|cell, _| !area.contains(cell.xy()));
            } else {
                let chunk = Model::new(layout, grid.diagonals(), size, |_| {
                    rng.choice([None, Some(1.0), Some(1.0), Some(1.0), Some(3.0)]).unwrap()
                });
                grid.set_cells(corner, &chunk.grid()).unwrap();
                costs.extend(chunk.cells().map(|cell| ((cell + corner).into(), chunk.cost(cell))));
            }
            if rng.bool() {
                grid.settle();
            }
            assert_eq!(
                BTreeMap::from_iter(grid.cells().map(|cell| (cell, grid.cost(cell)))),
                costs
            );
            let whole = Model::new(layout, grid.diagonals(), 2 * SHIFT, |cell| {
                *costs.get(&(cell - SHIFT).into())?
            });
            let Some(start) = whole.random_open_cell(rng) else { continue };
            let distances = whole.distances(start);
            for goal in (0..20).filter_map(|_| whole.random_open_cell(rng)) {
                match grid.find_path(start - SHIFT, goal - SHIFT) {
                    Ok(route) => assert_cost(route.cost(), distances[&goal]),
                    Err(_) => assert!(!distances.contains_key(&goal)),
                }
            }
        }
    }
}

#[test]
fn fences_come_and_go_with_their_cells_and_what_cannot_be_placed_is_refused() {
    let mut chunk = open_ground(2, 2);
    chunk.set_fence(NavFence::ledge((0, 0), (1, 0)), true).unwrap();
    let mut grid = Grid::default();
    grid.set_cells((-5, 7), &chunk).unwrap();
    assert_eq!(Vec::from_iter(grid.fences()), [NavFence::ledge((-5, 7), (-4, 7))]);
    grid.remove_cells(IRect::new(-5, 7, -5, 7), 0);
    assert_eq!((grid.fences().count(), grid.cells().count()), (0, 3));
    assert_eq!(grid.set_cells((i32::MAX, 0), &chunk), Err(GridError::TooFar));
    grid.set_cells((9_000_000, 9_000_000), &chunk).unwrap();
    grid.remove_cells(IRect { min: IVec2::MIN, max: IVec2::MAX }, 0);
    assert!(grid.is_empty());

    let mut hexes = Grid::from_drawing(CellLayout::HexRowOdd, "..\n..").unwrap();
    hexes.set_fence(NavFence::between((1, 0), (0, 1)), true).unwrap();
    let chunk = hexes.clone();
    assert!(matches!(hexes.set_cells((4, 1), &chunk), Err(GridError::NotNeighbors { .. })));
    assert_eq!(hexes.cells().count(), 4);
}

#[test]
fn an_agent_walks_a_turned_grid_onto_cells_that_are_streamed_in() {
    let placed = open_ground(8, 3).with_placement(Vec2::ONE, Vec2::splat(2.0)).unwrap();
    assert!(placed.clone().with_rotation(Rot2 { cos: f32::NAN, sin: 0.0 }).is_err());
    let mut game = Game::on(placed.with_rotation(Rot2::degrees(90.0)).unwrap());
    let agent = game.spawn_on((0, 0), Steering::new(30.0));
    for chunk in 1..20 {
        game.grid_mut().set_cells((8 * chunk, 0), &open_ground(8, 3)).unwrap();
        game.agent(agent).insert(PathRequest::to((8 * chunk + 4, 1)));
        game.walk(agent);
        game.grid_mut().remove_cells(IRect::new(8 * chunk - 8, 0, 8 * chunk - 1, 2), 0);
        assert!(game.position(agent).abs_diff_eq(Vec2::new(-1.0, (16 * chunk + 9) as f32), 1e-3));
    }
    assert_eq!(game.grid().cells().count(), 24);
}

#[test]
fn a_route_is_made_of_cells_if_and_only_if_each_step_is_legal() {
    for seed in 0..300 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let map = LayeredModel::random(rng, 12);
        let agent = AgentModel::random(rng, &map);
        let profile = agent.profile();
        let query = map.grid.query().with_body(agent.body(&map.grid)).with_profile(&profile);
        let Some(mut here) = map.random_standing_cell(rng, &agent) else { continue };
        let mut cells = vec![here];
        while let Some((next, ..)) =
            rng.choice(map.steps(&agent, here)).filter(|step| step.0 != here && cells.len() < 12)
        {
            here = next;
            cells.push(next);
        }
        let route = query.route_through(cells.clone()).unwrap();
        map.assert_legal(&agent, &route);
        assert!(route.cells().eq(cells.clone()));
        let last = map.random_cell(rng);
        let is_legal = map.steps(&agent, here).iter().any(|step| step.0 == last && last != here);
        assert_eq!(
            query.route_through(cells.into_iter().chain([last])).is_ok(),
            is_legal,
            "{here} to {last}"
        );
    }
    let grid = open_ground(2, 1);
    for count in [0, usize::MAX] {
        let cells = [(0, 0), (1, 0)].into_iter().cycle().take(count);
        assert!(matches!(grid.query().route_through(cells), Err(PathError::Invalid { .. })));
    }
}

#[test]
fn an_agent_walks_a_route_from_its_own_knowledge_until_it_meets_a_wall() {
    at_each_rate(|rng, rate| {
        let known = open_ground(20, 1);
        let request = PathRequest::along_until_blocked(&known.find_path((0, 0), (19, 0)).unwrap());
        let mut game = Game::repeatable(known);
        game.set_frame_length(rate.recip());
        game.grid_mut()
            .set_blocked((6, 0), true)
            .and(game.grid_mut().set_blocked((12, 0), true))
            .unwrap();
        let agent = game.spawn_on((0, 0), request);
        if rng.bool() {
            game.agent(agent).insert(Steering::new(4.0));
        } else {
            game.agent(agent).insert(Stepping::new(4.0));
        }
        game.run_until(|game| game.position(agent).x > 2.0);
        game.grid_mut().set_blocked((6, 0), false).unwrap();
        game.walk(agent);
        let arrivals = game.world().resource::<Messages<Arrived>>();
        assert!(arrivals.iter_current_update_messages().last().unwrap().is_partial);
        assert_eq!(game.position(agent).x, 11.0);
    });
}
