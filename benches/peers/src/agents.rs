//! The `agents` command: searches for agents and maps that are not the plainest.

pub(crate) mod cases;
mod peer;

use std::hint::black_box;

use bevy::math::IVec2;
use bevy_navgrid::prelude::{Grid, PathError, Route};
use clap::ValueEnum;
use fastrand::Rng;

use crate::level::Level;
use crate::measure::{ROUNDS, Report, cpu_timed, geometric_mean, take_turn, total, weighed};
use crate::plain::is_same_cost;
use cases::{Agent, Case, Scene};

const TRIPS: usize = 100;
/// An agent can hardly travel if fewer than one in this many random trips are possible.
const DRAWS_PER_TRIP: usize = 10;

struct Trip<'a> {
    agent: &'a Agent,
    start: IVec2,
    goal: IVec2,
}

impl Trip<'_> {
    fn ask(&self, grid: &Grid) -> Result<Route, PathError> {
        self.agent.query(grid).find_path(self.start, &self.agent.request(self.goal))
    }
}

/// The best of the rounds, in seconds for all trips.
struct Timing {
    theirs: f64,
    ours: f64,
    wrong: usize,
}

/// What the agents' classes add to a grid that is already settled for the default agent.
struct ClassCost {
    first_query_seconds: f64,
    fresh_bytes: f64,
    settled_bytes: f64,
}

/// Runs the chosen cases, or all of them if none is chosen.
pub(crate) fn run(levels: &[Level], chosen: &[Case], with_peer: bool) -> Report {
    let mut report = Report::default();
    let mut figures = Vec::new();
    for &case in if chosen.is_empty() { Case::value_variants() } else { chosen } {
        let name = case.name();
        let mut results = Vec::new();
        for level in levels {
            let scene = Scene::new(level, case);
            let Some(trips) = draw_trips(level, &scene) else {
                eprintln!("{name} skips {}: the agent can hardly travel there", level.name);
                continue;
            };
            // Agents take the trips in turn, so these ask about every class once.
            let first_trips = &trips[..scene.agents.len()];
            let mut grid = scene.grid(level);
            ask_all(&grid, first_trips);
            grid.settle();
            let mut timing = time_trips(&mut grid, &scene, &trips, with_peer);
            let reachable_ratio = time_reachability(&grid, &trips, &scene, &mut timing.wrong);
            let class = weigh_classes(scene.grid(level), first_trips);

            let micros = |seconds: f64| seconds * 1e6 / TRIPS as f64;
            let classes = first_trips.len() as f64;
            let cells = f64::from(level.size().element_product());
            let mut row = vec![("wrong", timing.wrong as f64), ("ours µs", micros(timing.ours))];
            if with_peer {
                row.push(("pathfinding µs", micros(timing.theirs)));
                row.push(("ratio", timing.theirs / timing.ours));
                results.push(timing.theirs / timing.ours);
            } else {
                results.push(micros(timing.ours));
            }
            row.extend([
                ("derive ms", class.first_query_seconds * 1e3 / classes),
                ("class B", class.fresh_bytes / cells / classes),
                ("settled B", class.settled_bytes / cells / classes),
                ("is_reachable ×", reachable_ratio),
            ]);
            report.row(format!("{}/{name}", level.name), row);
        }
        if !results.is_empty() {
            let key = if with_peer { name } else { format!("{name}_microseconds") };
            figures.push((key, geometric_mean(&results)));
        }
    }
    report.sum_up("wrong_answers", "wrong", total);
    figures.into_iter().for_each(|(key, value)| report.figure(key, value));
    report
}

/// Random trips that the peer's map says are possible. `None` if too few are.
fn draw_trips<'a>(level: &Level, scene: &'a Scene) -> Option<Vec<Trip<'a>>> {
    // The agents of one scene differ only in costs, so they share their regions.
    let peer = &scene.agents[0].peer;
    let open: Vec<IVec2> = level.cells().filter(|&cell| peer.map.is_open(cell)).collect();
    let regions = peer.label_regions(&open);
    let region = |cell| regions[peer.map.node(cell) as usize];
    let mut rng = Rng::with_seed(2);
    let mut trips = Vec::new();
    for _ in 0..TRIPS * DRAWS_PER_TRIP {
        let start = *rng.choice(&open)?;
        let goal = match scene.longest_trip {
            Some(most) => {
                let offset = IVec2::new(rng.i32(-most..=most), rng.i32(-most..=most));
                (start + offset).clamp(IVec2::ZERO, level.size().as_ivec2() - 1)
            }
            None => *rng.choice(&open)?,
        };
        if region(start) == region(goal) {
            trips.push(Trip {
                agent: &scene.agents[trips.len() % scene.agents.len()],
                start,
                goal,
            });
        }
        if trips.len() == TRIPS {
            return Some(trips);
        }
    }
    None
}

fn ask_all(grid: &Grid, trips: &[Trip]) -> Vec<Result<Route, PathError>> {
    trips.iter().map(|trip| trip.ask(grid)).collect()
}

fn time_trips(grid: &mut Grid, scene: &Scene, trips: &[Trip], with_peer: bool) -> Timing {
    let mut timing = Timing { theirs: f64::INFINITY, ours: f64::INFINITY, wrong: 0 };
    for _ in 0..ROUNDS {
        let mut cheapest = Vec::new();
        if with_peer {
            let find = |trip: &Trip| trip.agent.peer.find(trip.start, trip.goal);
            cheapest = take_turn(&mut timing.theirs, || trips.iter().map(find).collect());
        }
        scene.move_layer(grid, true);
        ask_all(grid, &trips[..1]);
        let answers = take_turn(&mut timing.ours, || {
            scene.move_layer(grid, false);
            ask_all(grid, trips)
        });
        let is_right = |&index: &usize| {
            let Trip { agent, start, goal } = trips[index];
            let Ok(route) = &answers[index] else { return false };
            let Some(walked) = agent.peer.walk(start, goal, route) else { return false };
            is_same_cost(route.cost().into(), walked)
                && (!with_peer || cheapest[index].is_some_and(|cost| is_same_cost(walked, cost)))
        };
        timing.wrong = timing.wrong.max(trips.len() - (0..trips.len()).filter(is_right).count());
    }
    timing
}

/// The time of `NavQuery::is_reachable` over that of `Grid::is_reachable`.
fn time_reachability(grid: &Grid, trips: &[Trip], scene: &Scene, wrong: &mut usize) -> f64 {
    let for_agent = |trip: &&Trip| trip.agent.query(grid).is_reachable(trip.start, trip.goal);
    let for_default = |trip: &&Trip| grid.is_reachable(trip.start, trip.goal);
    *wrong += trips.len() - trips.iter().filter(for_agent).count();
    // One pass is too short to time, unless there are more classes than the grid keeps.
    let passes = TRIPS / scene.agents.len();
    let repeated = || (0..passes).flat_map(|_| black_box(trips));
    let [mut agent_seconds, mut default_seconds] = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        take_turn(&mut agent_seconds, || repeated().filter(for_agent).count());
        take_turn(&mut default_seconds, || repeated().filter(for_default).count());
    }
    agent_seconds / default_seconds
}

/// Must follow the timed searches, so that this thread's scratch memory has already grown.
fn weigh_classes(mut grid: Grid, first_trips: &[Trip]) -> ClassCost {
    drop(grid.find_path(first_trips[0].start, first_trips[0].goal));
    grid.settle();
    let (first_query_seconds, fresh_bytes) =
        weighed(|| cpu_timed(|| ask_all(&grid, first_trips)).1);
    let ((), index_bytes) = weighed(|| grid.settle());
    ClassCost { first_query_seconds, fresh_bytes, settled_bytes: fresh_bytes + index_bytes }
}
