//! The `paths` command.

use bevy_navgrid::prelude::{Grid, NavCell, PathError, PathRequest, Route};

use crate::level::{Level, Query};
use crate::measure::{
    ROUNDS, Report, cpu_timed, geometric_mean, highest, mean, take_turn, total, weighed,
};
use crate::northstar::Northstar;
use crate::plain::is_same_cost;

pub(crate) fn run(levels: &[Level], with_northstar: bool) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, measure(level, with_northstar));
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("fresh_vs_pathfinding", "fresh ×", geometric_mean);
    report.sum_up("settled_vs_pathfinding", "settled ×", geometric_mean);
    report.sum_up("fresh_query_vs_pathfinding", "fresh query ×", geometric_mean);
    report.sum_up("settled_query_vs_pathfinding", "query ×", geometric_mean);
    report.sum_up("settled_query_with_cells_vs_pathfinding", "with cells ×", geometric_mean);
    report.sum_up("fresh_vs_northstar", "fresh vs northstar ×", geometric_mean);
    report.sum_up("fresh_vs_northstar_cost_1002", "fresh at 1002 ×", geometric_mean);
    report.sum_up("settled_vs_northstar", "northstar ×", geometric_mean);
    report.sum_up("settled_vs_northstar_cost_1002", "at 1002 ×", geometric_mean);
    report.sum_up("northstar_legal_percent", "legal %", mean);
    report.sum_up("northstar_cheapest_percent", "cheapest %", mean);
    report.sum_up("northstar_excess_percent", "excess %", mean);
    report.sum_up("northstar_cheapest_percent_cost_1002", "cheapest at 1002 %", mean);
    report.sum_up("unreachable_microseconds", "refusal µs", geometric_mean);
    report.sum_up("index_milliseconds_highest", "index ms", highest);
    report.sum_up("grid_bytes_per_cell", "grid B", highest);
    report.sum_up("index_bytes_per_cell", "index B", highest);
    report.sum_up("scratch_bytes_per_cell", "scratch B", highest);
    report
}

fn solve(grid: &Grid, queries: &[Query]) -> Vec<Result<Route, PathError>> {
    queries.iter().map(|query| grid.find_path(query.start, query.goal)).collect()
}

/// Takes the way of an agent's request, without the shortcut of `Grid::find_path`.
fn ask(grid: &Grid, query: &Query) -> Result<Route, PathError> {
    grid.query().find_path(query.start, &PathRequest::to(query.goal))
}

fn solve_by_query(grid: &Grid, queries: &[Query]) -> Vec<Result<Route, PathError>> {
    queries.iter().map(|query| ask(grid, query)).collect()
}

/// A route holds only its turns, while the peers return every cell.
fn list_cells(grid: &Grid, queries: &[Query]) -> Vec<Result<Vec<NavCell>, PathError>> {
    queries.iter().map(|query| Ok(ask(grid, query)?.cells().collect())).collect()
}

fn count_wrong(level: &Level, answers: &[Result<Route, PathError>]) -> usize {
    let pairs = level.queries.iter().zip(answers);
    pairs
        .filter(|(query, answer)| {
            !answer.as_ref().is_ok_and(|route| level.plain.confirms(query, route))
        })
        .count()
}

/// How good a peer's answers are, in percent.
struct Quality {
    legal: f64,
    cheapest: f64,
    /// How much more than the cheapest a legal answer costs, on average.
    excess: f64,
}

fn check_northstar(level: &Level, peer: &Northstar) -> Quality {
    let mut cheapest = 0;
    let mut excesses = Vec::new();
    for query in &level.queries {
        let cells = peer.find(query).map_or(Vec::new(), |path| Northstar::cells(query, &path));
        match level.plain.walk(query, cells.into_iter()) {
            Some(cost) if is_same_cost(cost, query.cost) => {
                cheapest += 1;
                excesses.push(0.0);
            }
            Some(cost) => excesses.push(100.0 * (cost / query.cost - 1.0)),
            None => {}
        }
    }
    let percent = |count: usize| 100.0 * count as f64 / level.queries.len() as f64;
    Quality { legal: percent(excesses.len()), cheapest: percent(cheapest), excess: mean(&excesses) }
}

fn measure(level: &Level, with_northstar: bool) -> Vec<(&'static str, f64)> {
    let queries = &level.queries;
    let door = queries[0].start;
    let (mut settled, grid_bytes) = weighed(|| {
        let grid = level.grid();
        assert!(grid.is_reachable(door, queries[0].goal), "the first query has an answer");
        grid
    });
    // A new thread has no scratch memory yet.
    let scratch_bytes = std::thread::scope(|scope| {
        scope.spawn(|| weighed(|| drop(solve(&settled, queries))).1).join().expect("it has ended")
    });
    let (((), index_seconds), index_bytes) = weighed(|| cpu_timed(|| settled.settle()));
    let mut shut = level.grid();
    shut.set_blocked(door, true).expect("the start is on the map");
    shut.settle();
    let (with_island, island) = level.grid_with_island();
    let refusals: Vec<_> = queries.iter().map(|&query| Query { goal: island, ..query }).collect();
    let northstars = [1, 1002].map(|unit| with_northstar.then(|| Northstar::new(level, unit)));

    let [mut theirs, mut fresh, mut indexed, mut refusal] = [f64::INFINITY; 4];
    let [mut fresh_query, mut indexed_query, mut with_cells] = [f64::INFINITY; 3];
    let (mut northstar, mut wrong) = ([f64::INFINITY; 2], 0);
    for _ in 0..ROUNDS {
        take_turn(&mut theirs, || queries.iter().map(|q| level.plain.find(q)).collect::<Vec<_>>());
        let mut opened = shut.clone();
        opened.set_blocked(door, false).expect("the start is on the map");
        let answers = [
            take_turn(&mut fresh, || solve(&opened, queries)),
            take_turn(&mut indexed, || solve(&settled, queries)),
            take_turn(&mut fresh_query, || solve_by_query(&opened, queries)),
            take_turn(&mut indexed_query, || solve_by_query(&settled, queries)),
        ];
        take_turn(&mut with_cells, || list_cells(&settled, queries));
        let refused = take_turn(&mut refusal, || solve(&with_island, &refusals));
        let not_refused = refused.iter().filter(|&answer| *answer != Err(PathError::Unreachable));
        let count: usize = answers.iter().map(|answers| count_wrong(level, answers)).sum();
        wrong = wrong.max(count + not_refused.count());
        for (best, peer) in northstar.iter_mut().zip(northstars.iter().flatten()) {
            take_turn(best, || queries.iter().map(|query| peer.find(query)).collect::<Vec<_>>());
        }
    }

    let micros = |seconds: f64| seconds * 1e6 / queries.len() as f64;
    let cells = f64::from(level.size().element_product());
    let mut row = vec![
        ("wrong", wrong as f64),
        ("pathfinding µs", micros(theirs)),
        ("fresh µs", micros(fresh)),
        ("settled µs", micros(indexed)),
        ("fresh ×", theirs / fresh),
        ("settled ×", theirs / indexed),
        ("fresh query ×", theirs / fresh_query),
        ("query ×", theirs / indexed_query),
        ("with cells ×", theirs / with_cells),
        ("refusal µs", micros(refusal)),
        ("index ms", index_seconds * 1e3),
        ("grid B", grid_bytes / cells),
        ("index B", index_bytes / cells),
        ("scratch B", scratch_bytes / cells),
    ];
    if let [Some(at_1), Some(at_1002)] = &northstars {
        let quality = check_northstar(level, at_1);
        row.extend([
            ("northstar ×", northstar[0] / indexed),
            ("at 1002 ×", northstar[1] / indexed),
            ("fresh vs northstar ×", northstar[0] / fresh),
            ("fresh at 1002 ×", northstar[1] / fresh),
            ("legal %", quality.legal),
            ("cheapest %", quality.cheapest),
            ("excess %", quality.excess),
            ("cheapest at 1002 %", check_northstar(level, at_1002).cheapest),
        ]);
    }
    row
}
