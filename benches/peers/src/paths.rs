//! The `paths` command.

use bevy_navgrid::prelude::{Grid, NavCell, PathError, Route};

use crate::level::{Level, Query};
use crate::measure::{
    ROUNDS, Report, geometric_mean, highest, lowest, take_turn, timed, total, weighed,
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
    report.sum_up("settled_vs_northstar", "northstar ×", geometric_mean);
    report.sum_up("settled_vs_northstar_cost_1002", "at 1002 ×", geometric_mean);
    report.sum_up("fresh_vs_plain_astar_lowest", "vs A* ×", lowest);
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

fn count_wrong(level: &Level, answers: &[Result<Route, PathError>]) -> usize {
    let is_right = |query: &Query, route: &Route| {
        is_same_cost(route.cost().into(), query.cost)
            && level.plain.confirms(query, route.cells().map(NavCell::xy))
    };
    let pairs = level.queries.iter().zip(answers);
    pairs
        .filter(|(query, answer)| !answer.as_ref().is_ok_and(|route| is_right(query, route)))
        .count()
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
    let (((), index_seconds), index_bytes) = weighed(|| timed(|| settled.settle()));
    let mut shut = level.grid();
    shut.set_blocked(door, true).expect("the start is on the map");
    shut.settle();
    let (stepping, island) = level.grid_with_island();
    let refusals: Vec<_> = queries.iter().map(|&query| Query { goal: island, ..query }).collect();
    let northstars = [1, 1002].map(|unit| with_northstar.then(|| Northstar::new(level, unit)));

    let [mut theirs, mut fresh, mut indexed, mut astar, mut refusal] = [f64::INFINITY; 5];
    let (mut northstar, mut wrong) = ([f64::INFINITY; 2], 0);
    for _ in 0..ROUNDS {
        take_turn(&mut theirs, || queries.iter().map(|q| level.plain.find(q)).collect::<Vec<_>>());
        let mut opened = shut.clone();
        opened.set_blocked(door, false).expect("the start is on the map");
        let answers = [(&mut fresh, &opened), (&mut indexed, &settled), (&mut astar, &stepping)]
            .map(|(best, grid)| take_turn(best, || solve(grid, queries)));
        let refused = take_turn(&mut refusal, || solve(&stepping, &refusals));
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
        ("vs A* ×", astar / fresh),
        ("refusal µs", micros(refusal)),
        ("index ms", index_seconds * 1e3),
        ("grid B", grid_bytes / cells),
        ("index B", index_bytes / cells),
        ("scratch B", scratch_bytes / cells),
    ];
    if with_northstar {
        row.extend([
            ("northstar ×", northstar[0] / indexed),
            ("at 1002 ×", northstar[1] / indexed),
        ]);
    }
    row
}
