//! The `areas` command: whole fields, and the nearest of many goals.

use bevy::math::IVec2;
use bevy_navgrid::prelude::{FieldRequest, PathRequest, Route};
use pathfinding::prelude::dijkstra_all;

use crate::level::Level;
use crate::measure::{ROUNDS, Report, geometric_mean, take_turn, total};
use crate::plain::{PlainMap, is_same_cost};

const GOALS: usize = 100;
const STARTS: usize = 10;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, measure(level));
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("field_vs_dijkstra_all", "field ×", geometric_mean);
    report.sum_up("nearest_vs_each", "nearest ×", geometric_mean);
    report
}

fn measure(level: &Level) -> Vec<(&'static str, f64)> {
    let mut grid = level.grid();
    grid.settle();
    let (queries, plain) = (&level.queries, &level.plain);
    let origin = queries[queries.len() - 1].start;
    let goals: Vec<IVec2> = queries.iter().step_by(2).take(GOALS).map(|query| query.goal).collect();
    let starts: Vec<IVec2> =
        queries.iter().skip(1).step_by(18).take(STARTS).map(|query| query.start).collect();
    let request = PathRequest::to_nearest(goals.clone());
    let cost = |route: Route| route.cost();
    let to_each = |&start: &IVec2| {
        goals.iter().filter_map(|&goal| grid.find_path(start, goal).ok()).map(cost).reduce(f32::min)
    };
    let to_nearest = |&start: &IVec2| grid.query().find_path(start, &request).ok().map(cost);

    let ([mut theirs, mut range, mut flow, mut each, mut nearest], mut wrong) =
        ([f64::INFINITY; 5], 0);
    for _ in 0..ROUNDS {
        let expected = take_turn(&mut theirs, || {
            dijkstra_all(&plain.node(origin), |&node| plain.successors(node))
        });
        let field = take_turn(&mut range, || {
            grid.query().field(&FieldRequest::range(origin, f32::INFINITY))
        })
        .expect("the start is open");
        take_turn(&mut flow, || grid.query().field(&FieldRequest::to([origin])))
            .expect("it is open");
        let is_right = |cell: IVec2, cost: f32| {
            let integer_cost =
                expected.get(&plain.node(cell)).map_or(0, |&(_, integer_cost)| integer_cost);
            is_same_cost(cost.into(), PlainMap::cost_of(integer_cost.into()))
        };
        let right = field.cells().filter(|&(cell, cost)| is_right(cell.xy(), cost)).count();

        let by_each: Vec<_> = take_turn(&mut each, || starts.iter().map(to_each).collect());
        let at_once: Vec<_> = take_turn(&mut nearest, || starts.iter().map(to_nearest).collect());
        wrong = right.abs_diff(expected.len() + 1)
            + by_each.iter().zip(&at_once).filter(|(a, b)| a != b).count();
    }
    let ours = range.max(flow);
    vec![
        ("wrong", wrong as f64),
        ("dijkstra_all ms", theirs * 1e3),
        ("field ms", ours * 1e3),
        ("field ×", theirs / ours),
        ("each µs", each * 1e6 / starts.len() as f64),
        ("nearest µs", nearest * 1e6 / starts.len() as f64),
        ("nearest ×", each / nearest),
    ]
}
