//! The `areas` command: whole fields, and the nearest of many goals.

use std::collections::HashMap;

use bevy::math::IVec2;
use bevy_navgrid::prelude::{DistanceField, FieldRequest, Grid, NavCell, PathRequest, Route};
use pathfinding::prelude::{astar, dijkstra, dijkstra_all};

use crate::level::{Level, Query};
use crate::measure::{ROUNDS, Report, geometric_mean, take_turn, total};
use crate::plain::{PlainMap, is_same_cost};

const GOALS: usize = 100;
const STARTS: usize = 10;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        let mut grid = level.grid();
        grid.settle();
        let mut wrong = 0;
        let mut row = measure_fields(level, &grid, &mut wrong);
        row.extend(measure_nearest(level, &grid, &mut wrong));
        row.insert(0, ("wrong", wrong as f64));
        report.row(&level.name, row);
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("field_vs_dijkstra_all", "field ×", geometric_mean);
    report.sum_up("nearest_vs_pathfinding", "nearest ×", geometric_mean);
    report.sum_up("nearest_vs_each", "vs each ×", geometric_mean);
    report
}

fn measure_fields(level: &Level, grid: &Grid, wrong: &mut usize) -> Vec<(&'static str, f64)> {
    let plain = &level.plain;
    let origin = level.queries[level.queries.len() - 1].start;
    let field = |request: FieldRequest| grid.query().field(&request).expect("the origin is open");
    // A step costs by the cell that it enters, so the way back has costs of its own.
    let predecessors = |&node: &u32| {
        let cost = move |node| u32::from(plain.cost(plain.cell(node)));
        let steps = plain.successors(node).into_iter();
        steps.map(move |(other, step_cost)| (other, step_cost / cost(other) * cost(node)))
    };
    let inwards = dijkstra_all(&plain.node(origin), predecessors);

    let [mut theirs, mut range, mut flow] = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        let outwards = take_turn(&mut theirs, || {
            dijkstra_all(&plain.node(origin), |&node| plain.successors(node))
        });
        let from = take_turn(&mut range, || field(FieldRequest::range(origin, f32::INFINITY)));
        let to = take_turn(&mut flow, || field(FieldRequest::to([origin])));
        let has_route = |(cell, cost): (NavCell, f32)| {
            let query = Query { start: cell.xy(), goal: origin, cost: cost.into() };
            to.route(cell).is_some_and(|route| plain.confirms(&query, &route))
        };
        let count = count_wrong_costs(plain, &from, &outwards)
            + count_wrong_costs(plain, &to, &inwards)
            + to.cells().step_by(100).filter(|&entry| !has_route(entry)).count();
        *wrong = count.max(*wrong);
    }
    let ours = range.max(flow);
    vec![("dijkstra_all ms", theirs * 1e3), ("field ms", ours * 1e3), ("field ×", theirs / ours)]
}

/// `expected` has the parent and the cost of every node but the origin.
fn count_wrong_costs(
    plain: &PlainMap,
    field: &DistanceField,
    expected: &HashMap<u32, (u32, u32)>,
) -> usize {
    let is_right = |&(cell, cost): &(NavCell, f32)| {
        let integer_cost = expected.get(&plain.node(cell.xy())).map_or(0, |&(_, cost)| cost);
        is_same_cost(cost.into(), PlainMap::cost_of(integer_cost.into()))
    };
    field.cells().count().max(expected.len() + 1) - field.cells().filter(is_right).count()
}

fn measure_nearest(level: &Level, grid: &Grid, wrong: &mut usize) -> Vec<(&'static str, f64)> {
    let (queries, plain) = (&level.queries, &level.plain);
    let goals: Vec<IVec2> = queries.iter().step_by(2).take(GOALS).map(|query| query.goal).collect();
    let starts: Vec<IVec2> =
        queries.iter().skip(1).step_by(18).take(STARTS).map(|query| query.start).collect();
    let request = PathRequest::to_nearest(goals.clone());
    let to_each = |&start: &IVec2| {
        let routes = goals.iter().filter_map(|&goal| grid.find_path(start, goal).ok());
        routes.map(|route| route.cost()).reduce(f32::min)
    };
    let to_nearest = |&start: &IVec2| grid.query().find_path(start, &request).ok();

    let goal_nodes: Vec<u32> = goals.iter().map(|&goal| plain.node(goal)).collect();
    let mut is_goal = vec![false; plain.node_count()];
    goal_nodes.iter().for_each(|&node| is_goal[node as usize] = true);
    let successors = |&node: &u32| plain.successors(node);
    let success = |&node: &u32| is_goal[node as usize];
    let estimate =
        |&node: &u32| goal_nodes.iter().map(|&goal| plain.estimate(node, goal)).min().unwrap_or(0);
    let by_astar = |&start: &IVec2| astar(&plain.node(start), successors, estimate, success);
    let by_dijkstra = |&start: &IVec2| dijkstra(&plain.node(start), successors, success);

    let is_right = |start: IVec2, route: &Option<Route>, cheapest: Option<u32>| match route {
        Some(route) => cheapest.is_some_and(|cheapest| {
            let cost = PlainMap::cost_of(cheapest.into());
            plain.confirms(&Query { start, goal: goals[route.goal_index()], cost }, route)
        }),
        None => cheapest.is_none(),
    };
    let [mut theirs, mut each, mut nearest] = [f64::INFINITY; 3];
    let mut count = 0;
    for _ in 0..ROUNDS {
        // The heuristic scans every goal, so the peer may be faster without it. The faster counts.
        let expected: Vec<_> = take_turn(&mut theirs, || starts.iter().map(by_astar).collect());
        take_turn(&mut theirs, || starts.iter().map(by_dijkstra).collect::<Vec<_>>());
        take_turn(&mut each, || starts.iter().map(to_each).collect::<Vec<_>>());
        let routes: Vec<_> = take_turn(&mut nearest, || starts.iter().map(to_nearest).collect());
        let right = (0..starts.len()).filter(|&index| {
            let cheapest = expected[index].as_ref().map(|&(_, cost)| cost);
            is_right(starts[index], &routes[index], cheapest)
        });
        count = count.max(starts.len() - right.count());
    }
    *wrong += count;
    let micros = |seconds: f64| seconds * 1e6 / starts.len() as f64;
    vec![
        ("pathfinding µs", micros(theirs)),
        ("each µs", micros(each)),
        ("nearest µs", micros(nearest)),
        ("nearest ×", theirs / nearest),
        ("vs each ×", each / nearest),
    ]
}
