//! The textbook searches, against Bellman–Ford and the theorems about A*.

#[expect(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/eight_puzzle/board.rs"]
mod board;

use std::cell::RefCell;
use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_navgrid::graph::{
    self, Algorithm, Graph, Heuristic, Search, SearchError, check_heuristic,
};
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use self::board::Board;
use crate::support::game::Game;
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::{Seed, assert_cost};

const ALGORITHMS: [Algorithm; 5] = [
    Algorithm::BreadthFirst,
    Algorithm::Dijkstra,
    Algorithm::AStar,
    Algorithm::WeightedAStar(1.5),
    Algorithm::Greedy,
];

/// Numbered nodes and directed edges, which notes the nodes whose edges are asked for.
struct Network {
    size: usize,
    edges: Vec<(usize, usize, u32)>,
    expanded: RefCell<Vec<usize>>,
}

impl Graph for Network {
    type Node = usize;
    type Cost = u32;

    fn successors(&self, &node: &usize) -> impl IntoIterator<Item = (usize, u32)> {
        self.expanded.borrow_mut().push(node);
        self.edges.iter().filter(move |edge| edge.0 == node).map(|&(_, to, cost)| (to, cost))
    }
}

impl Network {
    fn new(size: usize, edges: impl IntoIterator<Item = (usize, usize, u32)>) -> Self {
        Self { size, edges: edges.into_iter().collect(), expanded: default() }
    }

    /// Searches go from the first node to the last.
    fn random(rng: &mut Rng, cheapest: u32) -> Self {
        let size = rng.usize(2..30);
        let count = rng.usize(size..size * 4);
        Self::new(
            size,
            (0..count).map(|_| (rng.usize(..size), rng.usize(..size), rng.u32(cheapest..30))),
        )
    }

    fn goal(&self) -> usize {
        self.size - 1
    }

    fn bellman_ford(
        &self,
        source: usize,
        edge: impl Fn((usize, usize, u32)) -> (usize, usize, u32),
    ) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.size];
        distances[source] = Some(0);
        for (from, to, cost) in (0..self.size).flat_map(|_| self.edges.iter().copied().map(&edge)) {
            distances[to] =
                distances[from].map(|so_far| so_far + cost).into_iter().chain(distances[to]).min();
        }
        distances
    }

    fn distances_from_start(&self) -> Vec<Option<u32>> {
        self.bellman_ford(0, |edge| edge)
    }

    /// The perfect heuristic. Any value is admissible where no path leads to the goal.
    fn distances_to_goal(&self) -> Vec<u32> {
        let distances = self.bellman_ford(self.goal(), |(from, to, cost)| (to, from, cost));
        distances.into_iter().map(|distance| distance.unwrap_or(10_000)).collect()
    }

    fn admissible(&self, rng: &mut Rng) -> Vec<u32> {
        self.distances_to_goal()
            .into_iter()
            .map(|exact| if rng.bool() { exact } else { rng.u32(0..=exact) })
            .collect()
    }

    fn search(&self, heuristic: &[u32]) -> Search<&Self, impl Fn(&usize) -> u32> {
        self.expanded.take();
        Search::new(self, 0).to(self.goal()).with_heuristic(|&node| heuristic[node])
    }

    /// Whether these nodes, joined by edges of the graph, can cost `cost`.
    fn is_walk(&self, path: &[usize], cost: u32) -> bool {
        let [from, rest @ ..] = path else { return false };
        let Some(&to) = rest.first() else { return cost == 0 };
        let mut edges =
            self.edges.iter().filter(|edge| (edge.0, edge.1) == (*from, to) && edge.2 <= cost);
        edges.any(|edge| self.is_walk(rest, cost - edge.2))
    }
}

fn for_random_networks(cheapest: u32, mut check: impl FnMut(&Network, &mut Rng)) {
    for seed in 0..1500 {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        check(&Network::random(rng, cheapest), rng);
    }
}

#[test]
fn a_star_is_optimal_with_any_admissible_heuristic() {
    let mut reopened = 0;
    for_random_networks(0, |network, rng| {
        let found = network.search(&network.admissible(rng)).run();
        reopened += found.as_ref().map_or(0, |found| found.reopened);
        let expected = network.distances_from_start()[network.goal()].ok_or(SearchError::NoPath);
        assert_eq!(found.map(|found| found.cost), expected);
    });
    assert!(reopened > 20, "only {reopened} reopenings were tried");
}

#[test]
fn a_gain_at_a_closed_node_reaches_its_descendants() {
    // Node 1 looks bad, so 2 and 3 are closed by the expensive edge first. Without reopening, the cost is 15.
    let network = Network::new(5, [(0, 1, 1), (0, 2, 4), (1, 2, 1), (2, 3, 1), (3, 4, 10)]);
    let found = network.search(&[0, 9, 0, 0, 0]).run().unwrap();
    assert_eq!(
        (found.path, found.cost, found.expanded, found.reopened),
        (vec![0, 1, 2, 3, 4], 13, 6, 2)
    );
}

#[test]
fn a_better_informed_a_star_expands_no_other_node() {
    for_random_networks(1, |network, rng| {
        let exact = network.distances_to_goal();
        let better: Vec<u32> = exact.iter().map(|&exact| rng.u32(exact.min(1)..=exact)).collect();
        let worse: Vec<u32> = better.iter().map(|&better| rng.u32(0..better.max(1))).collect();
        let [few, many] = [better, worse].map(|heuristic| {
            let _ = network.search(&heuristic).run();
            BTreeSet::from_iter(network.expanded.take())
        });
        assert!(few.is_subset(&many), "{few:?} is not within {many:?}");
    });
}

#[test]
fn with_a_consistent_heuristic_nodes_are_closed_once_at_their_true_distance() {
    for_random_networks(0, |network, rng| {
        // Exact distances over cheaper edges are consistent.
        let cheaper = network.edges.iter().map(|&(from, to, cost)| (from, to, rng.u32(0..=cost)));
        let heuristic = Network::new(network.size, cheaper).distances_to_goal();
        let (mut search, distances) = (network.search(&heuristic), network.distances_from_start());
        while search.step().is_none() {
            for visit in search.closed() {
                assert_eq!(Some(visit.g), distances[*visit.node]);
                assert_eq!((visit.h, visit.f), (heuristic[*visit.node], visit.g + visit.h));
            }
        }
        assert_eq!((search.reopened(), search.expanded()), (0, search.closed().count()));
    });
}

#[test]
fn each_algorithm_keeps_its_promise_and_reports_the_true_cost() {
    for_random_networks(0, |network, rng| {
        let heuristic = network.admissible(rng);
        let cheapest = network.distances_from_start()[network.goal()];
        for algorithm in ALGORITHMS {
            let found = network.search(&heuristic).with_algorithm(algorithm).run();
            assert_eq!(found.is_ok(), cheapest.is_some());
            let (Ok(found), Some(cheapest)) = (found, cheapest) else { continue };
            assert!(network.is_walk(&found.path, found.cost));
            assert_eq!((found.path[0], found.path.last()), (0, Some(&network.goal())));
            match algorithm {
                Algorithm::BreadthFirst => {
                    let steps =
                        network.bellman_ford(0, |(from, to, _)| (from, to, 1))[network.goal()];
                    assert_eq!(Some(found.path.len() as u32 - 1), steps);
                }
                Algorithm::WeightedAStar(weight) => {
                    assert!(found.cost as f32 <= weight * cheapest as f32)
                }
                Algorithm::Greedy => assert_eq!(found.reopened, 0),
                _ => assert_eq!(found.cost, cheapest),
            }
        }
    });
}

#[test]
fn dijkstra_gives_the_distance_and_path_to_every_node() {
    let both_ways = [(0, 1, 1), (1, 2, 2), (0, 2, 3)]
        .into_iter()
        .flat_map(|(a, b, cost)| [(a, b, cost), (b, a, cost)]);
    let triangle = Search::new(Network::new(3, both_ways), 0)
        .with_algorithm(Algorithm::Dijkstra)
        .explore()
        .unwrap();
    assert!(triangle.closed().map(|visit| (*visit.node, visit.g)).eq([(0, 0), (1, 1), (2, 3)]));
    for_random_networks(0, |network, _| {
        let search = Search::new(network, 0).with_algorithm(Algorithm::Dijkstra).explore().unwrap();
        for (node, distance) in network.distances_from_start().into_iter().enumerate() {
            let found = search.path_to(&node);
            assert!(found.as_ref().is_none_or(|found| network.is_walk(&found.path, found.cost)));
            assert_eq!(found.map(|found| found.cost), distance);
        }
    });
}

#[test]
fn greedy_can_return_a_more_expensive_path() {
    let network = Network::new(4, [(0, 1, 9), (1, 3, 1), (0, 2, 1), (2, 3, 2)]);
    let cost =
        |algorithm| network.search(&[3, 1, 2, 0]).with_algorithm(algorithm).run().unwrap().cost;
    assert_eq!((cost(Algorithm::Greedy), cost(Algorithm::AStar)), (10, 3));
}

#[test]
fn greedy_follows_an_endless_road_that_a_star_gives_up() {
    // The road runs through the positive numbers. The goal is -2, by way of -1, which looks worse.
    let graph = graph::from_fn(|&node: &i64| match node {
        0 => vec![(1, 1), (-1, 1)],
        -1 => vec![(-2, 5)],
        _ => vec![(node + 1, 1)],
    });
    let search = |algorithm| {
        let heuristic = |&node: &i64| if node == -1 { 5 } else { 0 };
        Search::new(&graph, 0)
            .until(|&node| node == -2)
            .with_heuristic(heuristic)
            .with_algorithm(algorithm)
    };
    let mut greedy = search(Algorithm::Greedy).with_limit(1000);
    assert_eq!((greedy.run(), greedy.expanded()), (Err(SearchError::LimitReached), 1000));
    let mut a_star = search(Algorithm::AStar).with_limit(2);
    assert_eq!(a_star.run(), Err(SearchError::LimitReached));
    assert_eq!(a_star.with_limit(1000).run().unwrap().cost, 6);
}

#[test]
fn bad_numbers_are_errors_under_every_algorithm() {
    for algorithm in ALGORITHMS {
        let error = |cost: f32| {
            let chain = graph::from_fn(move |&node: &u8| [(node + 1, cost)]);
            let mut search = Search::new(chain, 0).to(3).with_algorithm(algorithm);
            assert_eq!(search.run(), search.run(), "an error is not forgotten");
            search.run().unwrap_err().to_string()
        };
        assert_eq!(
            [error(-1.0), error(f32::NAN)],
            ["the cost of the edge from 0 to 1 is negative or NaN"; 2]
        );
        assert_eq!(error(f32::MAX), "the cost of a path through 2 overflows");
        let bytes = Search::new(graph::from_fn(|&node: &u8| [(node + 1, 100u8)]), 0)
            .with_algorithm(algorithm)
            .run();
        assert!(matches!(bytes, Err(SearchError::Overflow { node: 3, .. })));
    }
    let search = || Search::new(graph::from_fn(|&node: &u8| [(node + 1, 1)]), 0).to(3);
    let negative = search().with_heuristic(|&node| 1 - i32::from(node)).run();
    assert!(matches!(negative, Err(SearchError::InvalidEstimate { node: 2, .. })));
    for weight in [0.5, f32::NAN, f32::INFINITY] {
        assert_eq!(
            search().with_algorithm(Algorithm::WeightedAStar(weight)).run(),
            Err(SearchError::InvalidWeight)
        );
    }
}

#[test]
fn the_checker_names_a_real_fault_exactly_when_there_is_one() {
    for_random_networks(0, |network, rng| {
        let exact = network.distances_to_goal();
        let mut heuristic = if rng.bool() { network.admissible(rng) } else { exact.clone() };
        heuristic[rng.usize(..network.size)] += rng.u32(0..2);
        let is_goal = |&node: &usize| node == network.goal();
        let report =
            check_heuristic(network, 0..network.size, is_goal, |&node| heuristic[node]).unwrap();
        let too_high: Vec<_> =
            (0..network.size).filter(|&node| exact[node] < heuristic[node].min(10_000)).collect();
        let too_steep = network
            .edges
            .iter()
            .filter(|&&(from, to, cost)| heuristic[from] > cost + heuristic[to]);
        let too_steep: Vec<_> = too_steep.map(|&(from, to, _)| (from, to)).collect();
        assert_eq!(report.is_consistent(), too_steep.is_empty() && heuristic[network.goal()] == 0);
        assert!(report.overestimated.map_or(too_high.is_empty(), |node| too_high.contains(&node)));
        assert!(
            report.inconsistent_edge.map_or(too_steep.is_empty(), |edge| too_steep.contains(&edge))
        );
    });
}

#[test]
fn grid_heuristics_are_consistent_under_the_rules_that_the_docs_name() {
    use Heuristic::*;
    for (layout, diagonals, admissible) in [
        (
            CellLayout::Square,
            Diagonals::Never,
            &[Zero, Chebyshev, Euclidean, Manhattan, Octile, Hex][..],
        ),
        (CellLayout::Staggered, Diagonals::Always, &[Zero, Chebyshev, Euclidean, Octile]),
        (CellLayout::HexColumnOdd, Diagonals::Never, &[Zero, Chebyshev, Euclidean, Hex]),
    ] {
        let grid = Model::new(layout, diagonals, IVec2::splat(15), |_| Some(0.3)).grid();
        let goal = NavCell::new(7, 7);
        for heuristic in [Zero, Manhattan, Octile, Chebyshev, Euclidean, Hex] {
            let estimate = |&cell: &NavCell| grid.estimate(heuristic, cell, goal);
            let report = check_heuristic(&grid, [goal], |&cell| cell == goal, estimate).unwrap();
            let verdicts = [report.is_admissible(), report.is_consistent()];
            assert_eq!(
                verdicts,
                [admissible.contains(&heuristic); 2],
                "{heuristic:?} on {layout:?}"
            );
        }
    }
    let lengths = [Zero, Manhattan, Octile, Chebyshev, Euclidean, Hex]
        .map(|h| h.distance(IVec2::ONE, IVec2::new(4, -3)));
    for (found, expected) in lengths.into_iter().zip([0.0, 7.0, 1.0 + 18f64.sqrt(), 4.0, 5.0, 4.0])
    {
        assert_cost(found as f32, expected);
    }
}

#[test]
fn a_maze_costs_the_same_by_every_optimal_algorithm_and_by_the_plugin() {
    let maze = Sketch("S...#./##..#./...#../.##..#/.....G");
    let (grid, start, goal) = (maze.four_way(), maze.find('S'), maze.find('G'));
    let mut game = Game::on(grid.clone());
    let tuned = game.spawn_on(start, PathRequest::to(goal));
    assert_eq!(game.planned_cost(tuned), 13.0);
    for algorithm in [Algorithm::BreadthFirst, Algorithm::Dijkstra, Algorithm::AStar] {
        let search = Search::new(&grid, start.into()).to(goal.into()).with_algorithm(algorithm);
        let found = search
            .with_heuristic(|&cell| grid.estimate(Heuristic::Manhattan, cell, goal))
            .run()
            .unwrap();
        let agent = game.spawn_on(start, PathRequest::to(goal).with_algorithm(algorithm));
        assert_eq!((found.cost, game.planned_cost(agent)), (13.0, 13.0));
    }
}

#[test]
fn a_request_gets_the_algorithm_that_it_names_and_the_true_cost() {
    let mut suboptimal = [0; 5];
    for seed in 0..80 {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        let model = Model::random(rng, 70);
        let (Some(start), Some(goal)) = (model.random_open_cell(rng), model.random_open_cell(rng))
        else {
            continue;
        };
        let Some(&cheapest) = model.distances(start).get(&goal) else { continue };
        let mut game = Game::on(model.grid());
        for (algorithm, suboptimal) in ALGORITHMS.into_iter().zip(&mut suboptimal) {
            let agent = game.spawn_on(start, PathRequest::to(goal).with_algorithm(algorithm));
            let cost = f64::from(game.planned_cost(agent));
            model.assert_route(game.path(agent).unwrap().route(), [start, goal], cost);
            assert!(algorithm != Algorithm::WeightedAStar(1.5) || cost <= 1.5 * cheapest + 1e-3);
            *suboptimal += usize::from(cost > cheapest * 1.0001 + 1e-3);
        }
    }
    assert_eq!(suboptimal.map(|count| count > 0), [true, false, false, true, true]);
}

#[test]
fn a_request_with_a_bad_weight_fails_and_one_with_a_huge_weight_does_not() {
    let mut game = Game::on(Sketch("S.G").four_way());
    let [bad, huge] = [f32::NAN, f32::MAX].map(|weight| {
        game.spawn_on(
            (0, 0),
            PathRequest::to((2, 0)).with_algorithm(Algorithm::WeightedAStar(weight)),
        )
    });
    assert_eq!(game.planned_cost(huge), 2.0);
    assert!(
        matches!(game.outcomes(bad)[..], [Err(PathError::Invalid { cause, .. })] if cause.contains("weight"))
    );
}

#[test]
fn the_eight_puzzle_has_its_known_size_and_depth() {
    let (goal, puzzle) = ("123456780".parse::<Board>().unwrap(), graph::from_fn(Board::moves));
    let all = Search::new(&puzzle, goal).with_algorithm(Algorithm::BreadthFirst).explore().unwrap();
    assert_eq!(
        (all.closed().count(), all.closed().map(|visit| visit.g).max()),
        (181_440, Some(31))
    );
    assert_eq!(all.path_to(&"213456780".parse().unwrap()), None, "two tiles swapped");

    let [misplaced, manhattan] = [Board::misplaced, Board::manhattan].map(|estimate| {
        let sample = all.closed().step_by(9001).map(|visit| {
            let search = Search::new(&puzzle, *visit.node).to(goal);
            let found = search.with_heuristic(|board| estimate(board, &goal)).run().unwrap();
            assert_eq!(found.cost, visit.g);
            found.expanded
        });
        sample.sum::<usize>()
    });
    assert!(manhattan < misplaced, "{manhattan} expansions against {misplaced}");
}
