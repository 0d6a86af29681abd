//! The run without a window: every agent walks once to a goal that it can reach.

use std::{
    iter,
    time::{Duration, Instant},
};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::{
    common::tileset::TILE,
    level::Level,
    people::{BODY_RADIUS, open_cells, standing_on},
    tiles, walls,
};

/// Game time for each frame, however long the frame really takes.
const TIME_STEP: Duration = Duration::from_millis(100);

/// Two cells a frame, so that even a long maze is soon crossed.
const SPEED: f32 = 20.0 * TILE;

/// Real time without any progress, after which the agents still walking count as stuck.
const PATIENCE: Duration = Duration::from_secs(30);

/// Tries at drawing two connected cells, which a map of tiny islands may not offer.
const DRAWS: usize = 200;

#[derive(Resource, Default)]
struct Arrivals(usize);

pub(crate) fn run(level: Level, agents: usize) -> AppExit {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, NavGridPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TIME_STEP))
        .insert_resource(level)
        .init_resource::<Arrivals>()
        .add_systems(Startup, (tiles::spawn_ground, walls::spawn_walls))
        .add_observer(|_: On<Arrived>, mut arrivals: ResMut<Arrivals>| arrivals.0 += 1)
        .add_observer(|failed: On<PathFailed>| eprintln!("an agent failed: {}", failed.error));
    app.finish();
    app.update();

    send_agents(app.world_mut(), agents);
    walk(&mut app);

    let arrived = app.world().resource::<Arrivals>().0;
    println!("arrived {arrived} of {agents}");
    if arrived == agents { AppExit::Success } else { AppExit::error() }
}

fn send_agents(world: &mut World, count: usize) {
    let grid = world.resource::<NavGrid>();
    let open = open_cells(grid);
    if open.is_empty() {
        eprintln!("error: the map has no open cell to stand on");
        return;
    }
    let mut rng = Rng::with_seed(1);
    let mut draw = || open[rng.usize(..open.len())];
    let agents: Vec<_> = (0..count)
        .map(|_| {
            let (start, goal) = iter::repeat_with(|| (draw(), draw()))
                .take(DRAWS)
                .find(|&(start, goal)| start != goal && grid.is_reachable(start, goal))
                .unwrap_or((open[0], open[0]));
            (
                standing_on(start, grid),
                Steering::new(SPEED),
                NavBody::new(BODY_RADIUS),
                PathRequest::to(goal),
            )
        })
        .collect();
    world.spawn_batch(agents);
}

/// Runs frames until every request has ended, or nobody is getting any nearer.
fn walk(app: &mut App) {
    let mut travellers = app.world_mut().query_filtered::<Option<&Path>, With<PathRequest>>();
    let mut least_work = u64::MAX;
    let mut last_progress = Instant::now();
    while last_progress.elapsed() < PATIENCE {
        app.update();
        let work: u64 = travellers.iter(app.world()).map(work_left).sum();
        if work == 0 {
            return;
        }
        if work < least_work {
            (least_work, last_progress) = (work, Instant::now());
        }
    }
    eprintln!("error: no agent made progress for {PATIENCE:?}");
}

/// A positive number that falls when an agent gets its path, and as it walks.
fn work_left(path: Option<&Path>) -> u64 {
    path.map_or(u32::MAX.into(), |path| 1 + path.remaining_cost() as u64)
}
