//! The `smoothing` command: the time that a task takes for a path, with and without smoothing.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::level::Level;
use crate::measure::{Report, geometric_mean, lowest};
use crate::paced;

/// Each query is asked by this many agents in a round.
const COPIES: usize = 5;
const ROUNDS: usize = 7;

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    for level in levels {
        let mut grid = level.grid();
        grid.settle();
        let mut app = paced::deterministic_app(grid);
        let steering = Steering::new(1.0);
        let (with, without): (Vec<_>, Vec<_>) = (0..ROUNDS)
            .map(|_| {
                [steering.clone(), steering.clone().without_smoothing()]
                    .map(|steering| time(&mut app, level, &steering))
                    .into()
            })
            .unzip::<f64, f64, _, _>();
        let [with, without] = [with, without].map(|times| lowest(&times));
        report.row(
            &level.name,
            vec![("µs with", with), ("without", without), ("smoothing", with - without)],
        );
    }
    report.sum_up("smoothing_microseconds", "smoothing", geometric_mean);
    report
}

/// The microseconds for each path.
fn time(app: &mut App, level: &Level, steering: &Steering) -> f64 {
    let spent = |app: &App| app.world().resource::<NavStats>().search_time();
    let before = spent(app);
    let agents = (0..COPIES).flat_map(|_| &level.queries).map(|query| {
        let place = Transform::from_translation(query.start.as_vec2().extend(0.0));
        (place, steering.clone(), PathRequest::to(query.goal))
    });
    let agents: Vec<_> = app.world_mut().spawn_batch(agents).collect();
    app.update();
    while app.world().resource::<NavStats>().queued() > 0 {
        app.update();
    }
    for &agent in &agents {
        app.world_mut().despawn(agent);
    }
    (spent(app) - before).as_secs_f64() * 1e6 / agents.len() as f64
}
