//! The run without a window, which counts what gets done and times it.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, schedule::SingleThreadedExecutor},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_navgrid::prelude::*;
use cpu_time::{ProcessTime, ThreadTime};

use crate::{
    doors::Progress,
    jobs::Stock,
    land::{DOOR, Land, symbol},
};

const TICKS_A_SECOND: u32 = 60;
const TICKS: u32 = 60 * TICKS_A_SECOND;

pub(crate) fn run() -> AppExit {
    let mut app = App::new();
    app.insert_resource(Land { size: UVec2::splat(250), colonists: 200, items: 5000 })
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / TICKS_A_SECOND,
        ))
        .init_resource::<InWalls>()
        .add_plugins((MinimalPlugins, crate::game))
        .add_systems(
            Update,
            (shift_danger.before(NavSystems::Map), watch_walls.after(NavSystems::Move)),
        );
    // Waking another thread for each of so few and small systems takes longer than running them.
    app.edit_schedule(Update, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    app.finish();
    app.update();

    let main_thread = ThreadTime::now();
    let all_threads = ProcessTime::now();
    (0..TICKS).for_each(|_| app.update());
    let [main_thread, all_threads] = [main_thread.elapsed(), all_threads.elapsed()]
        .map(|time| time.as_secs_f64() * 1e3 / f64::from(TICKS));

    let stock = app.world().resource::<Stock>();
    let in_walls = app.world().resource::<InWalls>().0.len();
    println!("delivered {}\nfailed {}\nin_walls {in_walls}", stock.delivered, stock.failed);
    println!("main_thread_ms {main_thread:.2}\nall_threads_ms {all_threads:.2}");
    if in_walls == 0 && stock.delivered > 0 { AppExit::Success } else { AppExit::error() }
}

/// Those who have ever stood in a wall, in rock or in a door that was not open.
#[derive(Resource, Default)]
struct InWalls(EntityHashSet);

fn watch_walls(
    agents: Query<(Entity, &Transform), With<Steering>>,
    grid: Res<NavGrid>,
    progress: Res<Progress>,
    mut in_walls: ResMut<InWalls>,
) {
    let is_free = |cell| {
        grid.is_open(cell) && (grid.terrain(cell) != DOOR || progress.get(&cell) == Some(&1.0))
    };
    for (agent, transform) in &agents {
        if !grid.cell_at(transform.translation.xy()).is_some_and(is_free) {
            in_walls.0.insert(agent);
        }
    }
}

/// Stands in for the player: twice a second, one band of the map's danger zones comes or goes.
fn shift_danger(
    mut danger: Single<&mut CostLayer>,
    grid: Res<NavGrid>,
    mut tick: Local<u32>,
) -> Result {
    *tick += 1;
    if tick.is_multiple_of(TICKS_A_SECOND / 2) {
        let safe_band = (*tick / (TICKS_A_SECOND / 2) % 6) as i32;
        danger.clear();
        for cell in grid.cells().filter(|&cell| cell.x / 40 != safe_band && symbol(cell) == '!') {
            danger.ban(cell)?;
        }
    }
    Ok(())
}
