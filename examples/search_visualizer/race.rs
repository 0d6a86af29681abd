//! The map, and the searches that run on it.

use bevy::prelude::*;
use bevy_navgrid::graph::{Algorithm, Heuristic, Search, SearchError, Solution};
use bevy_navgrid::prelude::*;

pub(crate) const ALGORITHMS: [(&str, Algorithm); 5] = [
    ("Breadth-first", Algorithm::BreadthFirst),
    ("Dijkstra", Algorithm::Dijkstra),
    ("A*", Algorithm::AStar),
    ("Weighted A* (w = 2)", Algorithm::WeightedAStar(2.0)),
    ("Greedy", Algorithm::Greedy),
];

/// For this eight-way map. Manhattan and hex distance overestimate on it.
pub(crate) const HEURISTICS: [Heuristic; 5] = [
    Heuristic::Octile,
    Heuristic::Euclidean,
    Heuristic::Chebyshev,
    Heuristic::Zero,
    Heuristic::Manhattan,
];

pub(crate) const SIZE: IVec2 = IVec2::new(30, 20);
pub(crate) const MUD: f32 = 5.0;
const EXPANSIONS_A_SECOND: f32 = 300.0;

const MAP: &str = "
    ..............................
    ..............................
    ..............................
    .......######.................
    ............#.....55555.......
    ............#....5555555......
    ............#...555555555.....
    ............#...555555555.....
    ............#...555555555.....
    ............#...555555555.....
    ............#...555555555.....
    ............#...555555555.....
    ............#...555555555.....
    ............#....5555555......
    .........####....5555555......
    ..................55555.......
    ...................##.........
    ...................##.........
    ...................##.........
    ..............................
";

type Estimate = Box<dyn Fn(&NavCell) -> f64 + Send + Sync>;

/// One algorithm's search, and its answer once it has one.
pub(crate) struct Runner {
    pub(crate) search: Search<Grid, Estimate>,
    pub(crate) answer: Option<Result<Solution<NavCell, f64>, SearchError<NavCell>>>,
}

#[derive(Resource)]
pub(crate) struct Race {
    pub(crate) grid: Grid,
    /// The start and the goal.
    pub(crate) ends: [NavCell; 2],
    /// Which of [`HEURISTICS`].
    pub(crate) heuristic: usize,
    pub(crate) is_paused: bool,
    pub(crate) runners: Vec<Runner>,
}

impl Default for Race {
    fn default() -> Self {
        let mut race = Self {
            grid: Grid::from_drawing(CellLayout::Square, MAP).expect("the rows have one length"),
            ends: [NavCell::new(4, 10), NavCell::new(27, 9)],
            heuristic: 0,
            is_paused: false,
            runners: Vec::new(),
        };
        race.restart();
        race
    }
}

impl Race {
    pub(crate) fn restart(&mut self) {
        let ([start, goal], heuristic) = (self.ends, HEURISTICS[self.heuristic]);
        let runner = |(_, algorithm)| {
            let grid = self.grid.clone();
            let estimate: Estimate = Box::new(move |&cell| grid.estimate(heuristic, cell, goal));
            let search = Search::new(self.grid.clone(), start).to(goal).with_heuristic(estimate);
            Runner { search: search.with_algorithm(algorithm), answer: None }
        };
        self.runners = ALGORITHMS.map(runner).into();
    }

    /// Makes one expansion in each search that has not ended.
    pub(crate) fn step(&mut self) {
        for runner in self.runners.iter_mut().filter(|runner| runner.answer.is_none()) {
            runner.answer = runner.search.step();
        }
    }
}

pub(crate) fn run(mut race: ResMut<Race>, time: Res<Time>, mut owed: Local<f32>) {
    if !race.is_paused {
        *owed += time.delta_secs() * EXPANSIONS_A_SECOND;
        (0..*owed as u32).for_each(|_| race.step());
        *owed = owed.fract();
    }
}
