//! A scripted match of 1,000 agents on a changing map, with a checksum of all that the plugin does.

use std::hash::{DefaultHasher, Hasher};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

const SIDE: i32 = 112;
const AGENTS: u32 = 1000;
const TICKS: u32 = 300;

/// Stands for an agent in the checksum, since entity numbers differ between machines.
#[derive(Component)]
struct Number(u32);

#[derive(Resource)]
struct Battle {
    script: Rng,
    tick: u32,
    checksum: DefaultHasher,
    arrivals: u32,
}

impl Battle {
    /// As text, which tells every two floats apart and is the same on every platform.
    fn record(&mut self, fact: impl std::fmt::Debug) {
        self.checksum.write(format!("{fact:?}").as_bytes());
    }
}

/// `threads` is the size of each task pool, if this is the first app of the process.
pub(crate) fn app(threads: usize) -> App {
    let mut task_pool_options = TaskPoolOptions::with_num_threads(3 * threads);
    for pool in [&mut task_pool_options.compute, &mut task_pool_options.async_compute] {
        (pool.min_threads, pool.max_threads) = (threads, threads);
    }
    let mut script = Rng::with_seed(8);
    let cost = |_| [None, Some(3.0)].get(script.u8(..12) as usize).copied().unwrap_or(Some(1.0));
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(SIDE as u32), cost).unwrap();
    let mut app = App::new();
    app.add_plugins(MinimalPlugins.set(TaskPoolPlugin { task_pool_options }))
        .add_plugins(NavGridPlugin::default().deterministic())
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .insert_resource(NavGrid::from(grid))
        .insert_resource(Battle { script, tick: 0, checksum: default(), arrivals: 0 })
        .add_systems(Startup, spawn_agents)
        .add_systems(
            FixedUpdate,
            (
                give_orders.before(NavSystems::Map),
                (record_events, record_agents).chain().after(NavSystems::Move),
            )
                .run_if(|battle: Res<Battle>| battle.tick < TICKS),
        );
    app
}

pub(crate) fn play(app: &mut App, mut before_frame: impl FnMut(&mut App)) -> u64 {
    while app.world().resource::<Battle>().tick < TICKS {
        before_frame(app);
        app.update();
    }
    let (battle, stats) = (app.world().resource::<Battle>(), app.world().resource::<NavStats>());
    assert!(battle.arrivals > 100 && stats.searches() > 2000, "too little happened to compare");
    battle.checksum.finish()
}

fn any_cell(script: &mut Rng) -> IVec2 {
    IVec2::new(script.i32(0..SIDE), script.i32(0..SIDE))
}

fn spawn_agents(mut battle: ResMut<Battle>, mut commands: Commands) {
    let script = &mut battle.script;
    let field = commands.spawn(FieldRequest::to([any_cell(script), any_cell(script)])).id();
    let mut last = field;
    for number in 0..AGENTS {
        let place = Transform::from_translation(any_cell(script).as_vec2().extend(0.0));
        let request = match number % 20 {
            0 => PathRequest::along_field(field),
            1 => PathRequest::to(last).within(2.0),
            _ => PathRequest::to(any_cell(script)).allow_partial(),
        };
        let mut agent = commands.spawn((Number(number), place, request));
        let steering = Steering::new(6.0 + 6.0 * script.f32()).with_facing(Dir2::X);
        match number % 7 {
            0 => agent.insert(Stepping::new(8.0)),
            1 => agent.insert((steering.with_acceleration(20.0), Avoidance::default())),
            _ => agent.insert((steering, Avoidance::default())),
        };
        last = agent.id();
    }
}

fn give_orders(
    mut battle: ResMut<Battle>,
    mut grid: ResMut<NavGrid>,
    agents: Query<(Entity, &Number)>,
    mut commands: Commands,
) -> Result {
    // Openings stop for a while, so that an index is built, used and then spoilt.
    let may_open = !(40..200).contains(&battle.tick);
    let script = &mut battle.script;
    grid.set_blocked(any_cell(script), script.bool() || !may_open)?;
    let goal = any_cell(script).as_vec2() + 0.25;
    let chosen = script.u32(..AGENTS);
    if let Some((agent, _)) = agents.iter().find(|(_, number)| number.0 == chosen) {
        commands.entity(agent).insert(PathRequest::to(goal));
    }
    Ok(())
}

fn record_events(
    mut battle: ResMut<Battle>,
    numbers: Query<&Number>,
    mut arrivals: MessageReader<Arrived>,
    mut failures: MessageReader<PathFailed>,
    mut steps: MessageReader<CellEntered>,
) {
    let (battle, number) = (&mut *battle, |agent| numbers.get(agent).map(|number| number.0).ok());
    battle.arrivals += arrivals.len() as u32;
    arrivals.read().for_each(|event| battle.record((number(event.entity), event.is_partial)));
    failures.read().for_each(|event| battle.record((number(event.entity), &event.error)));
    steps.read().for_each(|event| battle.record((number(event.entity), event.to)));
}

fn record_agents(
    mut battle: ResMut<Battle>,
    agents: Query<(&Number, &Transform, Option<Ref<Path>>)>,
) {
    battle.tick += 1;
    for (number, transform, path) in agents.iter().sort_by_key::<&Number, _>(|number| number.0) {
        battle.record((number.0, transform.translation.to_array(), transform.rotation.to_array()));
        if let Some(path) = path.filter(Ref::is_changed) {
            battle.record((path.route(), path.waypoints()));
        }
    }
}
