//! The `repairs` command: how long a repair of the index takes, and what many of them do to it.

use bevy::app::App;
use bevy_navgrid::prelude::*;

use crate::dig_site::DigSite;
use crate::level::{Level, Query};
use crate::measure::{ROUNDS, Report, cpu_timed, highest, quantile, take_turn, total, weighed};
use crate::paced;

const TIMED_EDITS: usize = 300;
const MANY_EDITS: usize = 10_000;
const EDITS_A_TICK: usize = 5;
const TRIPS: usize = 200;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, [time_repairs(level), compare_after_many_edits(level)].concat());
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("repair_milliseconds_median_highest", "median ms", highest);
    report.sum_up("repair_milliseconds_95_highest", "95% ms", highest);
    report.sum_up("time_vs_new_index_highest", "settled time", highest);
    report.sum_up("memory_vs_new_index_highest", "settled memory", highest);
    report
}

fn time_repairs(level: &Level) -> Vec<(&'static str, f64)> {
    let mut site = DigSite::new(level);
    let mut grid = level.grid();
    grid.settle();
    let mut times = Vec::new();
    for _ in 0..TIMED_EDITS {
        site.edit(&[]).apply(&mut grid);
        let ((), seconds) = cpu_timed(|| {
            if !grid.repair_index() {
                grid.settle();
            }
        });
        times.push(seconds * 1e3);
    }
    vec![
        ("median ms", quantile(&times, 0.5)),
        ("95% ms", quantile(&times, 0.95)),
        ("worst ms", highest(&times)),
    ]
}

fn run_until_settled(app: &mut App) {
    while !app.world().resource::<NavGrid>().is_settled() {
        app.update();
    }
}

/// Lets the plugin keep the index. Compares it with a new one just after the last edit, and once it has settled.
fn compare_after_many_edits(level: &Level) -> Vec<(&'static str, f64)> {
    let mut site = DigSite::new(level);
    let mut new = level.grid();
    let mut app = paced::deterministic_app(level.grid());
    run_until_settled(&mut app);
    for number in 1..=MANY_EDITS {
        let edit = site.edit(&[]);
        edit.apply(&mut new);
        edit.apply(&mut app.world_mut().resource_mut::<NavGrid>());
        if number % EDITS_A_TICK == 0 {
            app.update();
        }
    }
    let mut repaired = Grid::clone(app.world().resource::<NavGrid>());
    repaired.repair_index();
    run_until_settled(&mut app);
    let settled = Grid::clone(app.world().resource::<NavGrid>());
    drop(app);
    let ((), new_bytes) = weighed(|| new.settle());

    let mut trips: Vec<_> = (0..TRIPS).map(|_| site.trip()).collect();
    for trip in &mut trips {
        trip.cost = site.plain.find(trip).map_or(f64::NAN, |(_, cost)| cost);
    }
    let grids = [new, repaired, settled];
    let mut times = [f64::INFINITY; 3];
    let mut wrong = 0;
    for _ in 0..3 * ROUNDS {
        for (grid, best) in grids.iter().zip(&mut times) {
            let solve = |trip: &Query| grid.find_path(trip.start, trip.goal);
            let routes = take_turn(best, || trips.iter().map(solve).collect::<Vec<_>>());
            let is_wrong = |(trip, route): &(&Query, Result<_, _>)| {
                !route.as_ref().is_ok_and(|route| site.plain.confirms(trip, route))
            };
            wrong = wrong.max(trips.iter().zip(routes).filter(is_wrong).count());
        }
    }
    // Both grids have the same cells, so what else the settled one frees is the difference of their indexes.
    let [new, repaired, settled] = grids;
    drop(repaired);
    let [freed_by_new, freed_by_settled] = [new, settled].map(|grid| -weighed(|| drop(grid)).1);
    vec![
        ("wrong", wrong as f64),
        ("repaired time", times[1] / times[0]),
        ("settled time", times[2] / times[0]),
        ("settled memory", (new_bytes + freed_by_settled - freed_by_new) / new_bytes),
    ]
}
