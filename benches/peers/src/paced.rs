//! The plugin in a real app that is paced at 60 Hz, with its systems timed.

use std::time::{Duration, Instant};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;

const FRAME: Duration = Duration::from_micros(16_667);

/// When the plugin's systems began this frame, and how long they took.
#[derive(Resource)]
struct Stopwatch(Instant, Duration);

/// Creates the task pools that every later app of this process gets.
pub(crate) fn create_pools(min_compute_threads: usize) {
    let mut options = TaskPoolOptions::default();
    options.compute.min_threads = min_compute_threads;
    options.create_default_pools();
}

pub(crate) fn app() -> App {
    let mut app = App::new();
    let start = |mut watch: ResMut<Stopwatch>| watch.0 = Instant::now();
    let stop = |mut watch: ResMut<Stopwatch>| watch.1 = watch.0.elapsed();
    app.add_plugins((MinimalPlugins, NavGridPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(Stopwatch(Instant::now(), Duration::ZERO))
        .add_systems(Update, (start.before(NavSystems::Map), stop.after(NavSystems::Move)))
        .edit_schedule(Update, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    app
}

/// An app in deterministic mode that is not paced.
pub(crate) fn deterministic_app(grid: Grid) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, NavGridPlugin::default().deterministic().in_schedule(Update)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .edit_schedule(Update, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    // Bevy builds its schedules in the first update.
    app.update();
    app.insert_resource(NavGrid::from(grid));
    app
}

/// Returns the milliseconds that the plugin's systems took.
pub(crate) fn run_frame(app: &mut App) -> f64 {
    let started = Instant::now();
    app.update();
    std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    app.world().resource::<Stopwatch>().1.as_secs_f64() * 1e3
}
