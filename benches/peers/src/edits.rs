//! The `edits` command.

use bevy::math::IVec2;
use bevy_navgrid::prelude::NavCell;

use crate::level::{Level, Query};
use crate::measure::{Report, geometric_mean, highest, timed, total};
use crate::northstar::Northstar;

const EDITS: usize = 200;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, measure(level));
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("edit_vs_northstar", "edit ×", geometric_mean);
    report.sum_up("edit_microseconds", "ours µs", geometric_mean);
    report.sum_up("edit_microseconds_highest", "worst µs", highest);
    report
}

/// Blocks and opens seeded cells. Ours is timed with a snapshot before, and a query after it that
/// brings the region labels up to date.
fn measure(level: &Level) -> Vec<(&'static str, f64)> {
    let (mut grid, mut peer) = (level.grid(), Northstar::new(level, 1));
    grid.settle();
    let (mut rng, size) = (fastrand::Rng::with_seed(1), level.size().as_ivec2());
    let mut cells = Vec::new();
    while cells.len() < EDITS / 2 {
        let cell = IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y));
        if grid.is_open(cell) {
            cells.push(cell);
        }
    }
    let edits = || [true, false].into_iter().flat_map(|on| cells.iter().map(move |&at| (at, on)));
    let Query { start, goal, .. } = level.queries[0];
    let mut snapshots = Vec::with_capacity(EDITS);
    let mut edit = |(cell, blocked)| {
        snapshots.push(grid.clone());
        grid.set_blocked(cell, blocked).expect("the cell is on the map");
        grid.is_reachable(start, goal) || grid.is_reachable(goal, goal)
    };
    let ours: Vec<f64> = edits().map(|change| timed(|| edit(change)).1).collect();
    let theirs: f64 = edits().map(|(cell, blocked)| timed(|| peer.edit(cell, blocked)).1).sum();

    let is_right = |query: &&Query| {
        let route = grid.find_path(query.start, query.goal);
        route.is_ok_and(|route| level.plain.confirms(query, route.cells().map(NavCell::xy)))
    };
    vec![
        ("wrong", (level.queries.len() - level.queries.iter().filter(is_right).count()) as f64),
        ("northstar µs", theirs * 1e6 / EDITS as f64),
        ("ours µs", total(&ours) * 1e6 / EDITS as f64),
        ("worst µs", highest(&ours) * 1e6),
        ("edit ×", theirs / total(&ours)),
    ]
}
