//! The `edits` command.

use bevy::math::IVec2;
use bevy_navgrid::prelude::Grid;
use fastrand::Rng;

use crate::level::{Level, Query};
use crate::measure::{
    ROUNDS, Report, cpu_timed, geometric_mean, highest, mean, take_turn, timed, total,
};
use crate::northstar::Northstar;
use crate::plain::{PlainMap, SIDES};

/// This many cells are blocked, and as many are dug.
const EDITS: usize = 100;
const DIGS_PER_REBUILD: usize = 10;
const BATCH: usize = 10_000;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, measure(level));
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("edit_vs_northstar", "edit ×", geometric_mean);
    report.sum_up("dig_and_rebuild_vs_northstar", "with rebuild ×", geometric_mean);
    report.sum_up("edit_microseconds", "ours µs", geometric_mean);
    report.sum_up("edit_microseconds_highest", "worst µs", highest);
    report.sum_up("batch_over_new_grid_highest", "batch ÷ new", highest);
    report.sum_up("rebuild_milliseconds", "rebuild ms", geometric_mean);
    report.sum_up("rebuild_milliseconds_highest", "rebuild ms", highest);
    report
}

/// The seconds that each edit of one kind took.
#[derive(Default)]
struct Times {
    ours: Vec<f64>,
    theirs: Vec<f64>,
}

/// Three copies of a map, which are edited alike.
struct Maps {
    grid: Grid,
    northstar: Northstar,
    plain: PlainMap,
    wrong: usize,
}

impl Maps {
    /// Ours is timed with a snapshot before, and a query after it that brings the region labels up
    /// to date.
    fn edit(&mut self, cell: IVec2, blocked: bool, query: &Query, times: &mut Times) {
        let (_snapshot, seconds) = timed(|| {
            let snapshot = self.grid.clone();
            self.grid.set_blocked(cell, blocked).expect("the cell is on the map");
            (snapshot, self.grid.is_reachable(query.start, query.goal))
        });
        times.ours.push(seconds);
        times.theirs.push(timed(|| self.northstar.edit(cell, blocked)).1);
        self.plain.set_cost(cell, u8::from(!blocked));
        self.check_around(cell, query);
    }

    /// Checks the query, and trips into and across the cell, whose answers the edit changes.
    fn check_around(&mut self, cell: IVec2, query: &Query) {
        self.check(query.start, query.goal);
        for side in SIDES {
            self.check(cell + side, cell);
            self.check(cell + side, cell - side);
        }
    }

    fn check(&mut self, start: IVec2, goal: IVec2) {
        let mut query = Query { start, goal, cost: f64::INFINITY };
        if self.plain.is_open(start)
            && self.plain.is_open(goal)
            && let Some((_, cost)) = self.plain.find(&query)
        {
            query.cost = cost;
        }
        let is_possible = query.cost.is_finite();
        let is_right = match self.grid.find_path(start, goal) {
            Ok(route) => is_possible && self.plain.confirms(&query, &route),
            Err(_) => !is_possible,
        };
        if !is_right || self.grid.is_reachable(start, goal) != is_possible {
            self.wrong += 1;
        }
    }
}

/// In turn blocks an open cell, and digs a wall that was never open.
fn measure(level: &Level) -> Vec<(&'static str, f64)> {
    let mut cells: Vec<IVec2> = level.cells().collect();
    Rng::with_seed(1).shuffle(&mut cells);
    let open = cells.iter().filter(|&&cell| level.plain.is_open(cell));
    let walls = cells.iter().filter(|&&cell| level.plain.is_exposed_wall(cell));
    let northstar = Northstar::new(level, 1);
    let mut maps = Maps { grid: level.grid(), northstar, plain: level.plain.clone(), wrong: 0 };
    maps.grid.settle();

    let mut blocks = Times::default();
    let mut digs = Times::default();
    let mut rebuilds = Vec::new();
    for (index, (&open_cell, &wall)) in open.zip(walls).take(EDITS).enumerate() {
        let query = &level.queries[index * level.queries.len() / EDITS];
        maps.edit(open_cell, true, query, &mut blocks);
        maps.edit(wall, false, query, &mut digs);
        if index % DIGS_PER_REBUILD == 0 {
            rebuilds.push(cpu_timed(|| maps.grid.settle()).1);
            maps.check_around(wall, query);
        }
    }

    let ours = [blocks.ours.as_slice(), &digs.ours].concat();
    let theirs = [blocks.theirs.as_slice(), &digs.theirs].concat();
    vec![
        ("wrong", maps.wrong as f64),
        ("northstar µs", mean(&theirs) * 1e6),
        ("ours µs", mean(&ours) * 1e6),
        ("block µs", mean(&blocks.ours) * 1e6),
        ("dig µs", mean(&digs.ours) * 1e6),
        ("worst µs", highest(&ours) * 1e6),
        ("edit ×", mean(&theirs) / mean(&ours)),
        ("rebuild ms", mean(&rebuilds) * 1e3),
        ("batch ÷ new", compare_batch(level, &cells)),
        ("with rebuild ×", mean(&digs.theirs) / (mean(&digs.ours) + mean(&rebuilds))),
    ]
}

/// The time of many scattered edits as one, over that of building the grid anew. Each is followed by a query of reachability.
fn compare_batch(level: &Level, shuffled: &[IVec2]) -> f64 {
    let Query { start, goal, .. } = level.queries[0];
    let [mut batch, mut new] = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        let mut grid = take_turn(&mut new, || {
            let grid = level.grid();
            grid.is_reachable(start, goal);
            grid
        });
        take_turn(&mut batch, || {
            let mut flipped =
                shuffled.iter().filter(|&&cell| cell != start && cell != goal).take(BATCH);
            grid.edit(|cells| {
                flipped.try_for_each(|&cell| cells.set_blocked(cell, level.plain.is_open(cell)))
            })
            .expect("the cells are on the map");
            grid.is_reachable(start, goal)
        });
    }
    batch / new
}
