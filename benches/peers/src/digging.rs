//! The `digging` command: a stream of requests through the plugin, on a map that keeps changing.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::dig_site::{DigSite, Edit};
use crate::level::{Level, Query as Trip};
use crate::measure::{ROUNDS, Report, cpu_timed, geometric_mean, highest, total};
use crate::paced;
use crate::plain::{PlainMap, is_same_cost};

const TICKS: usize = 600;
const REQUESTS_A_TICK: usize = 20;
const TICKS_AN_EDIT: usize = 12;

pub(crate) fn run(levels: &[Level], every: usize) -> Report {
    let mut report = Report::default();
    for level in levels {
        report.row(&level.name, measure(level, every));
    }
    report.sum_up("wrong_answers", "wrong", total);
    report.sum_up("digging_vs_pathfinding", "×", geometric_mean);
    report.sum_up("digging_with_first_build_vs_pathfinding", "with first build ×", geometric_mean);
    report.sum_up("ticks_to_answer_highest", "longest wait", highest);
    report
}

/// What happens in a run.
struct Script {
    trips: Vec<Trip>,
    edits: Vec<Edit>,
    /// The map after each edit.
    maps: Vec<PlainMap>,
}

impl Script {
    fn new(level: &Level) -> Self {
        let mut site = DigSite::new(level);
        let mut script = Self { trips: Vec::new(), edits: Vec::new(), maps: Vec::new() };
        for _ in 0..TICKS / TICKS_AN_EDIT {
            // A wall on an agent that still waits would change the question.
            let recent = script.trips.iter().rev().take(TICKS_AN_EDIT * REQUESTS_A_TICK);
            let spared: Vec<_> = recent.flat_map(|trip| [trip.start, trip.goal]).collect();
            script.edits.push(site.edit(&spared));
            script.maps.push(site.plain.clone());
            script.trips.extend((0..TICKS_AN_EDIT * REQUESTS_A_TICK).map(|_| site.trip()));
        }
        script
    }

    /// The maps that a request has seen while it waited.
    fn maps_for(&self, answer: &Answer) -> &[PlainMap] {
        let last = (answer.tick / TICKS_AN_EDIT).min(self.maps.len() - 1);
        &self.maps[answer.asked_in() / TICKS_AN_EDIT..=last]
    }
}

/// The number of an agent's trip.
#[derive(Component)]
struct Asks(usize);

struct Answer {
    trip: usize,
    tick: usize,
    route: Option<Route>,
}

impl Answer {
    fn asked_in(&self) -> usize {
        self.trip / REQUESTS_A_TICK
    }
}

/// Spawns an agent for each trip, and despawns it once it has its path or its request has failed.
fn play(app: &mut App, script: &Script) -> Vec<Answer> {
    let mut answers = Vec::with_capacity(script.trips.len());
    let mut agents = app.world_mut().query::<(Entity, &Asks, Option<&Path>, Has<PathRequest>)>();
    let mut answered = Vec::new();
    for tick in 0.. {
        let world = app.world_mut();
        if tick % TICKS_AN_EDIT == 0
            && let Some(edit) = script.edits.get(tick / TICKS_AN_EDIT)
        {
            edit.apply(&mut world.resource_mut::<NavGrid>());
        }
        for (number, trip) in
            script.trips.iter().enumerate().skip(tick * REQUESTS_A_TICK).take(REQUESTS_A_TICK)
        {
            let transform = Transform::from_translation(trip.start.as_vec2().extend(0.0));
            world.spawn((transform, PathRequest::to(trip.goal), Asks(number)));
        }
        app.update();
        let world = app.world_mut();
        for (agent, asks, path, is_asking) in agents.iter(world) {
            if path.is_some_and(|path| !path.is_stale()) || !is_asking {
                answers.push(Answer {
                    trip: asks.0,
                    tick,
                    route: path.map(|path| path.route().clone()),
                });
                answered.push(agent);
            }
        }
        answered.drain(..).for_each(|agent| _ = world.despawn(agent));
        if answers.len() == script.trips.len() {
            break;
        }
    }
    answers
}

/// Whether an answer is legal on `map` and states its cost. With `reference`, it must also be the cheapest.
fn is_right(map: &PlainMap, trip: &Trip, route: Option<&Route>, with_reference: bool) -> bool {
    let Some(route) = route else { return map.find(trip).is_none() };
    let cost = f64::from(route.cost());
    map.confirms(&Trip { cost, ..*trip }, route)
        && (!with_reference || map.find(trip).is_some_and(|(_, least)| is_same_cost(cost, least)))
}

fn measure(level: &Level, every: usize) -> Vec<(&'static str, f64)> {
    let script = Script::new(level);
    let mut grid = level.grid();
    let ((), first_build) = cpu_timed(|| grid.settle());
    let mut ours = f64::INFINITY;
    let mut answers = Vec::new();
    for _ in 0..ROUNDS {
        let mut app = paced::deterministic_app(grid.clone());
        // One agent stays, so that the match goes on while the others come and go.
        let cell = script.trips[0].start;
        app.world_mut().spawn((
            Transform::from_translation(cell.as_vec2().extend(0.0)),
            PathRequest::to(cell),
        ));
        app.update();
        let (played, seconds) = cpu_timed(|| play(&mut app, &script));
        ours = ours.min(seconds);
        answers = played;
    }

    let mut theirs = Vec::new();
    let mut wrong = 0;
    for answer in &answers {
        let trip = &script.trips[answer.trip];
        let maps = script.maps_for(answer);
        let route = answer.route.as_ref();
        let mut needs_reference = answer.trip % every == 0;
        if needs_reference {
            let (found, seconds) = cpu_timed(|| maps[0].find(trip));
            theirs.push(seconds);
            if let Some(((_, cost), route)) = found.zip(route)
                && maps[0].confirms(&Trip { cost, ..*trip }, route)
            {
                needs_reference = false;
            }
        }
        wrong += usize::from(!maps.iter().any(|map| is_right(map, trip, route, needs_reference)));
    }
    let theirs = total(&theirs) / theirs.len() as f64;
    let requests = script.trips.len() as f64;
    let longest_wait =
        answers.iter().map(|answer| answer.tick - answer.asked_in()).max().unwrap_or(0);
    vec![
        ("wrong", wrong as f64),
        ("pathfinding µs", theirs * 1e6),
        ("ours µs", ours / requests * 1e6),
        ("×", theirs * requests / ours),
        ("with first build ×", theirs * requests / (ours + first_build)),
        ("longest wait", longest_wait as f64),
    ]
}
