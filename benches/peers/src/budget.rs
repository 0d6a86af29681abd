//! The `budget` command: the CPU time of each deterministic tick, with the default settings.

use std::time::Duration;

use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, block_on};
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use cpu_time::ProcessTime;
use fastrand::Rng;

use crate::frames::is_wall;
use crate::measure::{Report, cpu_timed, highest, quantile, total};

const SIDE: i32 = 512;
const DOOR: NavTerrain = NavTerrain::from_bits(1);
/// A request that is still open after this many ticks counts as a wrong answer.
const LAST_TICK: usize = 5_000;

pub(crate) fn run() -> Report {
    let mut report = Report::default();
    for count in [1_000, 10_000] {
        let within = many_goals(count, |request| request.within(1.5));
        within.report(&mut report, &format!("within_{count}_goals"));
        let partial = many_goals(count, PathRequest::allow_partial);
        partial.report(&mut report, &format!("partial_{count}_goals"));
    }
    huge_body().report(&mut report, "radius_8");
    burst().report(&mut report, "400_orders");
    narrow_door().report(&mut report, "narrow_door");
    swinging_doors().report(&mut report, "swinging_doors");
    everything().report(&mut report, "orders_fields_index");
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("worst_tick_ms", "worst ms", highest);
    report.sum_up("worst_tick_in_budgets", "worst ×", highest);
    report
}

/// One agent asks for the nearest of many goals in the far quarter of the map.
fn many_goals(count: usize, with_option: fn(PathRequest) -> PathRequest) -> Scene {
    let mut scene = Scene::new(settled(rooms()));
    let start = scene.open_cell(0, 32);
    let goals: Vec<IVec2> = (0..count).map(|_| scene.open_cell(SIDE / 2, SIDE)).collect();
    scene.spawn(start, Expected::Path, with_option(PathRequest::to_nearest(goals)));
    scene.run_until_answered();
    scene
}

/// A body of radius 8 crosses 260 cells of ground that has two costs.
fn huge_body() -> Scene {
    let cost = |cell: IVec2| Some(if (cell / 32).element_sum() % 2 == 0 { 1.0 } else { 3.0 });
    let mut scene = Scene::new(settled(grid_of(cost)));
    let agent = (NavBody::new(8.0), PathRequest::to((386, 256)));
    scene.spawn(IVec2::new(126, 256), Expected::Path, agent);
    scene.run_until_answered();
    scene
}

fn burst() -> Scene {
    let mut scene = Scene::new(settled(rooms()));
    scene.spawn_orders(400, ());
    scene.run_until_answered();
    scene
}

/// 50 wide agents ask for a room whose door is too narrow, and 50 small ones for a short trip.
fn narrow_door() -> Scene {
    let centre = IVec2::splat(400);
    let is_wall = |offset: IVec2| offset.abs().max_element() == 10 && offset != IVec2::new(10, 0);
    let mut scene = Scene::new(settled(grid_of(|cell| (!is_wall(cell - centre)).then_some(1.0))));
    for _ in 0..50 {
        let start = scene.open_cell(10, 300);
        scene.spawn(start, Expected::Refusal, (NavBody::new(1.0), PathRequest::to(centre)));
        scene.spawn(start, Expected::Path, PathRequest::to(start + 5));
    }
    scene.run_until_answered();
    scene
}

/// 150 key holders have their paths, and then 30 doors open or shut in every tick.
fn swinging_doors() -> Scene {
    let mut grid = rooms();
    let mut rng = Rng::with_seed(7);
    let door = |_| IVec2::new(32 * rng.i32(1..SIDE / 32), 32 * rng.i32(0..SIDE / 32) + 7);
    let doors: Vec<IVec2> = (0..30).map(door).collect();
    for &door in &doors {
        grid.set_terrain(door, DOOR).expect("the door is on the map");
    }
    let mut scene = Scene::new(settled(grid));
    scene.spawn_orders(150, NavProfile::default().allow(DOOR));
    scene.run_until_answered();
    for tick in 0..60 {
        let mut grid = scene.app.world_mut().resource_mut::<NavGrid>();
        for &door in &doors {
            grid.set_blocked(door, tick % 2 == 0).expect("the door is on the map");
        }
        scene.tick();
    }
    scene.run_until_answered();
    scene
}

/// 400 orders and four flow fields, on a map whose index is still to build.
fn everything() -> Scene {
    let mut scene = Scene::new(rooms());
    scene.spawn_orders(400, ());
    for _ in 0..4 {
        let goal = scene.open_cell(0, SIDE);
        scene.spawn(goal, Expected::Field, FieldRequest::to([goal]));
    }
    scene.run_until_answered();
    scene
}

fn grid_of(cost: impl Fn(IVec2) -> Option<f32>) -> Grid {
    Grid::from_fn(CellLayout::Square, UVec2::splat(SIDE as u32), |cell| cost(cell.xy()))
        .expect("the size is within the limit")
}

fn rooms() -> Grid {
    grid_of(|cell| (!is_wall(cell)).then_some(1.0))
}

fn settled(mut grid: Grid) -> Grid {
    grid.settle();
    grid
}

/// The right answer to an entity's request.
#[derive(Component, Clone, Copy)]
enum Expected {
    Path,
    Refusal,
    Field,
}

#[derive(Component)]
struct Failed(PathError);

struct Scene {
    app: App,
    rng: Rng,
    /// Milliseconds of CPU time in each tick.
    ticks: Vec<f64>,
}

impl Scene {
    fn new(grid: Grid) -> Self {
        let mut app = App::new();
        // The budget is for each async compute thread, so there is one.
        let pools = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) };
        let plugin = NavGridPlugin::default().deterministic().in_schedule(Update);
        app.add_plugins((MinimalPlugins.set(pools), plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667)))
            .add_observer(|failed: On<PathFailed>, mut commands: Commands| {
                commands.entity(failed.entity).insert(Failed(failed.error.clone()));
            });
        // Bevy builds its schedules in the first update.
        app.update();
        app.insert_resource(NavGrid::from(grid));
        Self { app, rng: Rng::with_seed(5), ticks: Vec::new() }
    }

    /// A cell from `low` up to `high` on both axes.
    fn open_cell(&mut self, low: i32, high: i32) -> IVec2 {
        loop {
            let cell = IVec2::new(self.rng.i32(low..high), self.rng.i32(low..high));
            if self.app.world().resource::<NavGrid>().is_open(cell) {
                return cell;
            }
        }
    }

    fn spawn(&mut self, cell: IVec2, expected: Expected, bundle: impl Bundle) {
        let transform = Transform::from_translation(cell.as_vec2().extend(0.0));
        self.app.world_mut().spawn((transform, expected, bundle));
    }

    fn spawn_orders(&mut self, count: usize, bundle: impl Bundle + Clone) {
        for _ in 0..count {
            let start = self.open_cell(0, SIDE);
            let request = PathRequest::to(self.open_cell(0, SIDE));
            self.spawn(start, Expected::Path, (request, bundle.clone()));
        }
    }

    /// A tick's time includes the tasks that it started.
    fn tick(&mut self) {
        let ((), seconds) = cpu_timed(|| {
            self.app.update();
            // This task runs after the others. Reading the clock there makes the system account
            // for that thread's time now, and not at its next timer interrupt.
            block_on(AsyncComputeTaskPool::get().spawn(async { _ = ProcessTime::now() }));
        });
        self.ticks.push(seconds * 1e3);
    }

    fn count_unanswered(&mut self) -> usize {
        let world = self.app.world_mut();
        let is_answered = |entity: &EntityRef, expected: Expected| match expected {
            Expected::Path => entity.get::<Path>().is_some_and(|path| !path.is_stale()),
            Expected::Refusal => {
                entity.get::<Failed>().is_some_and(|failed| failed.0 == PathError::Unreachable)
            }
            Expected::Field => entity.contains::<DistanceField>(),
        };
        let mut requests = world.query::<(EntityRef, &Expected)>();
        requests.iter(world).filter(|(entity, expected)| !is_answered(entity, **expected)).count()
    }

    /// The requests without their answer, and one more if the index is not built.
    fn count_unfinished(&mut self) -> usize {
        self.count_unanswered() + usize::from(!self.app.world().resource::<NavGrid>().is_settled())
    }

    fn run_until_answered(&mut self) {
        while self.count_unfinished() > 0 && self.ticks.len() < LAST_TICK {
            self.tick();
        }
    }

    fn report(mut self, report: &mut Report, name: &str) {
        let wrong = self.count_unfinished();
        let world = self.app.world();
        let budget = world.resource::<NavSettings>().search_budget.as_secs_f64() * 1e3;
        let median = quantile(&self.ticks, 0.5);
        let worst = highest(&self.ticks);
        let row = vec![
            ("wrong", wrong as f64),
            ("ticks", self.ticks.len() as f64),
            ("searches", world.resource::<NavStats>().searches() as f64),
            ("median ms", median),
            ("worst ms", worst),
            ("median ×", median / budget),
            ("worst ×", worst / budget),
        ];
        report.row(name, row);
    }
}
