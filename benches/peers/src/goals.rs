//! The `goals` command: thousands of far goals, beside one search to the nearest of them.

use bevy::math::IVec2;
use bevy_navgrid::prelude::{Grid, PathRequest};
use fastrand::Rng;
use pathfinding::prelude::dijkstra_all;

use crate::level::{Level, Query};
use crate::measure::{ROUNDS, Report, geometric_mean, take_turn, total};
use crate::plain::{PlainMap, SIDES};

#[derive(Clone, Copy)]
enum Kind {
    /// Open goals, with `within(1.5)`.
    Within,
    /// Open goals, with `allow_partial`.
    Partial,
    /// Goals that are walls, with `allow_partial`, so that the path ends beside one.
    PartialSolid,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Within, Self::Partial, Self::PartialSolid];

    fn name(self) -> &'static str {
        match self {
            Self::Within => "within",
            Self::Partial => "partial",
            Self::PartialSolid => "partial_solid",
        }
    }

    fn request(self, goals: &[IVec2]) -> PathRequest {
        let request = PathRequest::to_nearest(goals.iter().copied());
        if matches!(self, Self::Within) { request.within(1.5) } else { request.allow_partial() }
    }

    /// From a goal to each cell on which a path to it may end.
    fn offsets(self) -> Vec<IVec2> {
        match self {
            Self::Within => (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1).collect(),
            Self::Partial => vec![IVec2::ZERO],
            Self::PartialSolid => SIDES.to_vec(),
        }
    }
}

/// The peer's cost from one start to every cell that it reaches.
struct Costs<'a> {
    plain: &'a PlainMap,
    start: IVec2,
    /// By node. `u32::MAX` where there is no way.
    costs: Vec<u32>,
    median: u32,
}

impl<'a> Costs<'a> {
    fn new(plain: &'a PlainMap, start: IVec2) -> Self {
        let mut costs = vec![u32::MAX; plain.node_count()];
        costs[plain.node(start) as usize] = 0;
        for (node, (_, cost)) in dijkstra_all(&plain.node(start), |&node| plain.successors(node)) {
            costs[node as usize] = cost;
        }
        let mut sorted: Vec<u32> = costs.iter().copied().filter(|&cost| cost < u32::MAX).collect();
        sorted.sort_unstable();
        Self { plain, start, costs, median: sorted[sorted.len() / 2] }
    }

    fn to_goal(&self, goal: IVec2, offsets: &[IVec2]) -> u32 {
        let ends = offsets.iter().map(|&offset| self.plain.node(goal + offset));
        ends.map(|end| self.costs[end as usize]).fold(u32::MAX, u32::min)
    }
}

pub(crate) fn run(levels: &[Level]) -> Report {
    let mut report = Report::default();
    let mut figures = Vec::new();
    let prepare = |level: &Level| {
        let mut grid = level.grid();
        grid.settle();
        grid
    };
    let grids: Vec<Grid> = levels.iter().map(prepare).collect();
    for kind in Kind::ALL {
        for count in [1_000, 10_000] {
            let name = format!("{}_{count}", kind.name());
            let mut ratios = Vec::new();
            for (level, grid) in levels.iter().zip(&grids) {
                let Some(timing) = measure(level, grid, kind, count) else { continue };
                ratios.push(timing.all / timing.one);
                let row = vec![
                    ("wrong", timing.wrong as f64),
                    ("goals", timing.goals as f64),
                    ("all goals µs", timing.all * 1e6),
                    ("one search µs", timing.one * 1e6),
                    ("searches", timing.all / timing.one),
                ];
                report.row(format!("{}/{name}", level.name), row);
            }
            figures.push((format!("{name}_searches"), geometric_mean(&ratios)));
        }
    }
    report.sum_up("wrong_answers", "wrong", total);
    figures.into_iter().for_each(|(key, value)| report.figure(key, value));
    report
}

struct Timing {
    /// Fewer than were asked for, on a small map.
    goals: usize,
    /// Seconds for the request with all goals.
    all: f64,
    /// Seconds for the same request with only the nearest goal.
    one: f64,
    wrong: usize,
}

/// Goals are drawn from the farther half of what the start reaches. `None` if there is none.
fn measure(level: &Level, grid: &Grid, kind: Kind, count: usize) -> Option<Timing> {
    let plain = &level.plain;
    let costs = Costs::new(plain, level.queries[level.queries.len() - 1].start);
    let offsets = kind.offsets();
    let is_far_goal = |&cell: &IVec2| {
        plain.is_open(cell) != matches!(kind, Kind::PartialSolid)
            && (costs.median..u32::MAX).contains(&costs.to_goal(cell, &offsets))
    };
    let mut goals: Vec<IVec2> = level.cells().filter(is_far_goal).collect();
    Rng::with_seed(3).shuffle(&mut goals);
    goals.truncate(count);
    let &nearest = goals.iter().min_by_key(|&&goal| costs.to_goal(goal, &offsets))?;
    let cost = PlainMap::cost_of(costs.to_goal(nearest, &offsets).into());

    let mut wrong = 0;
    let mut time = |goals: &[IVec2]| {
        let request = kind.request(goals);
        let mut best = f64::INFINITY;
        for _ in 0..ROUNDS {
            let answer = take_turn(&mut best, || grid.query().find_path(costs.start, &request));
            let is_right = answer.is_ok_and(|route| {
                let end = route.end().xy();
                offsets.contains(&(end - goals[route.goal_index()]))
                    && plain.confirms(&Query { start: costs.start, goal: end, cost }, &route)
            });
            wrong += usize::from(!is_right);
        }
        best
    };
    let all = time(&goals);
    let one = time(&[nearest]);
    Some(Timing { goals: goals.len(), all, one, wrong })
}
