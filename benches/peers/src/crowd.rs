//! The `crowd` command: the same seeded scenes here and in landmass.

use std::collections::HashSet;
use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;
use landmass::{Agent, AgentId, AgentState, Archipelago, ArchipelagoOptions, FromAgentRadius, XY};

use crate::ALLOCATOR;
use crate::measure::{Report, highest, lowest, quantile, timed, total};
use crate::mesh::{self, Point};

const RADIUS: f32 = 0.3;
const SPEED: f32 = 3.0;
const TICK: f32 = 1.0 / 60.0;
/// The first second, in which every path is planned, is not timed.
const TIMED: std::ops::Range<u32> = 60..180;
/// By this tick, an agent that met nobody would have arrived five seconds ago.
const LAST_TICK: u32 = 1200;
const RUNS: usize = 5;

struct Scene {
    side: i32,
    walls: HashSet<IVec2>,
    trips: Vec<[Vec2; 2]>,
}

impl Scene {
    /// One agent to eight cells, each with a start and a goal of its own, 20 to 40 cells apart.
    fn new(agents: usize, blocked_percent: u8) -> Self {
        let (side, mut rng) = ((8.0 * agents as f32).sqrt().round() as i32, Rng::with_seed(6));
        let cells = (0..side * side).map(|index| IVec2::new(index % side, index / side));
        let walls = cells.filter(|_| rng.u8(..100) < blocked_percent).collect();
        let mut scene = Self { side, walls, trips: Vec::new() };
        let (grid, mut starts, mut goals) = (scene.grid(), HashSet::new(), HashSet::new());
        while scene.trips.len() < agents {
            let [start, goal] = [(); 2].map(|()| IVec2::new(rng.i32(0..side), rng.i32(0..side)));
            let is_new = !starts.contains(&start) && !goals.contains(&goal);
            if is_new
                && (400..=1600).contains(&start.distance_squared(goal))
                && grid.is_reachable(start, goal)
            {
                starts.insert(start);
                goals.insert(goal);
                scene.trips.push([start.as_vec2(), goal.as_vec2()]);
            }
        }
        scene
    }

    fn grid(&self) -> Grid {
        let cost = |cell: NavCell| (!self.walls.contains(&cell.xy())).then_some(1.0);
        Grid::from_fn(CellLayout::Square, UVec2::splat(self.side as u32), cost)
            .expect("the size is within the limit")
    }
}

trait Simulation {
    fn tick(&mut self);
    /// Each agent's position, and whether it has arrived.
    fn agents(&mut self) -> Vec<(Vec2, bool)>;
}

struct Ours(App);

impl Ours {
    fn new(scene: &Scene) -> Self {
        let mut app = App::new();
        // Each tick waits for the searches of the one before, so their time counts too.
        let plugin = NavGridPlugin::default().deterministic().in_schedule(Update);
        let mut time = Time::<()>::default();
        time.advance_by(Duration::from_secs_f32(TICK));
        app.add_plugins((
            TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) },
            plugin,
        ))
        .insert_resource(time)
        .insert_resource(NavGrid::from(scene.grid()))
        .add_observer(|failed: On<PathFailed>, mut commands: Commands| {
            _ = commands.entity(failed.entity).insert(Failed)
        });
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        for &[start, goal] in &scene.trips {
            let body = (Transform::from_translation(start.extend(0.0)), NavBody::new(RADIUS));
            app.world_mut().spawn((
                body,
                Steering::new(SPEED),
                Avoidance::default(),
                PathRequest::to(goal),
            ));
        }
        Self(app)
    }
}

#[derive(Component)]
struct Failed;

impl Simulation for Ours {
    fn tick(&mut self) {
        self.0.update();
    }

    fn agents(&mut self) -> Vec<(Vec2, bool)> {
        let world = self.0.world_mut();
        let mut agents = world.query::<(&Transform, Has<PathRequest>, Has<Failed>)>();
        agents
            .iter(world)
            .map(|(at, walks, failed)| (at.translation.truncate(), !walks && !failed))
            .collect()
    }
}

struct Landmass {
    archipelago: Archipelago<XY>,
    agents: Vec<(AgentId, bool)>,
}

impl Landmass {
    fn new(scene: &Scene) -> Self {
        let mut archipelago = Archipelago::new(ArchipelagoOptions {
            neighbourhood: 1.0,
            point_sample_distance: 0.3,
            reached_destination_avoidance_responsibility: 1.0,
            ..ArchipelagoOptions::from_agent_radius(RADIUS)
        });
        for island in mesh::islands(scene.side, RADIUS, |cell| scene.walls.contains(&cell)) {
            archipelago.add_island(island);
        }
        let add = |trip: &[Vec2; 2]| {
            let [start, goal] = trip.map(|point| Point::new(point.x, point.y));
            let mut agent = Agent::create(start, Point::ZERO, RADIUS, SPEED, 4.0);
            agent.current_target = Some(goal);
            (archipelago.add_agent(agent), false)
        };
        let agents = scene.trips.iter().map(add).collect();
        Self { archipelago, agents }
    }
}

impl Simulation for Landmass {
    fn tick(&mut self) {
        self.archipelago.update(TICK);
        for (id, has_arrived) in &mut self.agents {
            let agent = self.archipelago.get_agent_mut(*id).expect("no agent is removed");
            agent.velocity = *agent.get_desired_velocity();
            agent.position += agent.velocity * TICK;
            *has_arrived |= agent.state() == AgentState::ReachedTarget;
        }
    }

    fn agents(&mut self) -> Vec<(Vec2, bool)> {
        let state = |&(id, has_arrived)| {
            Some((Vec2::from(self.archipelago.get_agent(id)?.position.to_array()), has_arrived))
        };
        self.agents.iter().filter_map(state).collect()
    }
}

/// In radii.
fn worst_overlap(mut agents: Vec<(Vec2, bool)>) -> f32 {
    agents.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let overlaps = agents.iter().enumerate().flat_map(|(index, &(position, _))| {
        let others = agents[index + 1..]
            .iter()
            .take_while(move |other| other.0.x - position.x < 2.0 * RADIUS);
        others.map(move |other| 2.0 - other.0.distance(position) / RADIUS)
    });
    overlaps.fold(0.0, f32::max)
}

/// Returns the seconds of a timed tick, and the allocations in the median one.
fn time_ticks(simulation: &mut impl Simulation) -> (f64, f64) {
    (0..TIMED.start).for_each(|_| simulation.tick());
    let allocations = || ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations;
    let measure = |_| {
        let (before, seconds) = (allocations(), timed(|| simulation.tick()).1);
        (seconds, (allocations() - before) as f64)
    };
    let (seconds, counts): (Vec<_>, Vec<_>) = TIMED.map(measure).unzip();
    (total(&seconds) / seconds.len() as f64, quantile(&counts, 0.5))
}

/// Runs on to the end. Returns the arrivals, and the worst overlap in every tenth tick.
fn play_out(simulation: &mut impl Simulation) -> (f64, f64) {
    let mut overlap = 0.0_f32;
    for _ in (TIMED.end..LAST_TICK).step_by(10) {
        (0..10).for_each(|_| simulation.tick());
        overlap = overlap.max(worst_overlap(simulation.agents()));
    }
    (simulation.agents().iter().filter(|agent| agent.1).count() as f64, overlap.into())
}

pub(crate) fn run(with_landmass: bool) -> Report {
    let (mut report, mut growth) = (Report::default(), Vec::new());
    for (ground, blocked_percent) in [("open", 0), ("blocks", 10)] {
        let ticks = [1_000, 10_000].map(|agents| {
            let scene = Scene::new(agents, blocked_percent);
            let (mut runs, mut their_runs) = (Vec::new(), Vec::new());
            let mut take_turns = || {
                let (mut ours, mut theirs) =
                    (Ours::new(&scene), with_landmass.then(|| Landmass::new(&scene)));
                let (seconds, allocations) = time_ticks(&mut ours);
                runs.push(seconds);
                their_runs.extend(theirs.as_mut().map(|theirs| time_ticks(theirs).0));
                (ours, theirs, allocations)
            };
            (1..RUNS).for_each(|_| drop(take_turns()));
            let (mut ours, mut theirs, allocations) = take_turns();
            let ([tick, their_tick], each) =
                ([runs, their_runs].map(|runs| quantile(&runs, 0.5)), 1e6 / agents as f64);
            let (arrived, overlap) = play_out(&mut ours);
            let mut cells = vec![
                ("µs_an_agent", tick * each),
                ("allocations", allocations),
                ("arrived", arrived),
                ("overlap", overlap),
            ];
            if let Some(theirs) = &mut theirs {
                let (arrived, overlap) = play_out(theirs);
                cells.extend([
                    ("landmass_µs", their_tick * each),
                    ("landmass_arrived", arrived),
                    ("landmass_overlap", overlap),
                    ("ratio", their_tick / tick),
                ]);
            }
            report.row(format!("{ground}_{agents}"), cells);
            tick
        });
        growth.push(ticks[1] / ticks[0]);
    }
    report.sum_up("crowd_vs_landmass", "ratio", lowest);
    report.sum_up("arrived", "arrived", total);
    report.sum_up("landmass_arrived", "landmass_arrived", total);
    report.sum_up("worst_overlap", "overlap", highest);
    report.sum_up("landmass_worst_overlap", "landmass_overlap", highest);
    report.figure("cost_of_ten_times_the_agents", highest(&growth));
    report
}
