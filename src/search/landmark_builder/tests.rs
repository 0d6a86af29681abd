//! Checks the landmarks' bounds against plain Dijkstra, on seeded random maps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use bevy::math::UVec2;
use fastrand::Rng;

use super::build_landmarks;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::cost::PathCost;
use crate::grid::index::Index;
use crate::grid::index::support::sliced::Sliced;
use crate::grid::storage::store::Node;
use crate::{CellLayout, Diagonals, Grid, NavCell, NavFence, NavPortal};

const ONE_COST: &[f32] = &[1.0];
const VARIED_COSTS: &[f32] = &[0.5, 1.0, 1.0, 1.0, 2.0, 5.0];

struct Edge {
    from: Node,
    to: Node,
    cost: PathCost,
}

/// A map with cell landmarks. The seed also picks the lattice, and some maps span two pages.
fn random_map(seed: u64, costs: &[f32], ledges: usize, portals: usize) -> Grid {
    let mut rng = Rng::with_seed(seed);
    let size = UVec2::new(rng.u32(8..80), rng.u32(6..16));
    let (layout, diagonals) = [
        (CellLayout::Square, Diagonals::NoCornerCutting),
        (CellLayout::Square, Diagonals::Never),
        (CellLayout::Square, Diagonals::OneSideOpen),
        (CellLayout::Square, Diagonals::Always),
        (CellLayout::HexRow, Diagonals::Never),
    ][seed as usize % 5];
    let cell_cost = |_| (rng.f32() > 0.2).then(|| costs[rng.usize(..costs.len())]);
    let mut grid = Grid::from_fn(layout, size, cell_cost).unwrap().with_diagonals(diagonals);
    let random_cell =
        |rng: &mut Rng| (rng.i32(0..size.x as i32 - 1), rng.i32(0..size.y as i32 - 1));
    for _ in 0..ledges {
        let (x, y) = random_cell(&mut rng);
        let mut sides = [(x, y), if rng.bool() { (x + 1, y) } else { (x, y + 1) }];
        rng.shuffle(&mut sides);
        grid.set_fence(NavFence::ledge(sides[0], sides[1]), true).unwrap();
    }
    for _ in 0..portals {
        let from = random_cell(&mut rng);
        let to = random_cell(&mut rng);
        let portal =
            if rng.bool() { NavPortal::one_way(from, to) } else { NavPortal::between(from, to) };
        grid.add_portal(portal.with_cost([0.0, 0.25, 3.0][rng.usize(..3)])).unwrap();
    }
    let cells = grid.clone();
    let build = |meter| async move { build_landmarks(&cells, usize::MAX, &meter).await };
    let landmarks = Sliced::new(build).finish().unwrap();
    grid.set_index(Some(Arc::new(Index::from_landmarks(landmarks, &grid))));
    grid
}

fn open_cells(grid: &Grid) -> Vec<NavCell> {
    grid.cells().filter(|&cell| grid.is_open(cell)).collect()
}

/// Every step and portal of the map.
fn edges(grid: &Grid) -> Vec<Edge> {
    let rule = StepRule::point(grid);
    let mut edges = Vec::new();
    for cell in open_cells(grid) {
        let from = grid.node(cell);
        let coord = grid.store.coord(from);
        for step in rule.moves(coord) {
            let to = grid.store.node(coord.step(step));
            edges.push(Edge { from, to, cost: rule.step_cost(coord, step) });
        }
        for link in rule.portals(coord) {
            edges.push(Edge { from, to: grid.store.node(link.to), cost: link.cost });
        }
    }
    edges
}

/// The cost from each node that has a path to the nearest of `goals`.
fn dijkstra_to(edges: &[Edge], goals: &[Node]) -> BTreeMap<Node, PathCost> {
    let mut arriving = BTreeMap::<Node, Vec<&Edge>>::new();
    for edge in edges {
        arriving.entry(edge.to).or_default().push(edge);
    }
    let mut costs = BTreeMap::new();
    let mut open_list: BinaryHeap<_> = goals.iter().map(|&goal| Reverse((0, goal))).collect();
    while let Some(Reverse((cost, node))) = open_list.pop() {
        if costs.contains_key(&node) {
            continue;
        }
        costs.insert(node, cost);
        for edge in arriving.get(&node).into_iter().flatten() {
            open_list.push(Reverse((cost + edge.cost, edge.from)));
        }
    }
    costs
}

/// Asserts that the bounds to one, two and three goals are admissible, and consistent if
/// `is_exact`. Returns the bounds to one goal as a share of the true costs.
#[track_caller]
fn check_bounds(grid: &Grid, seed: u64, is_exact: bool) -> f64 {
    let landmarks = StepRule::point(grid).landmarks().expect("the bounds should hold");
    let edges = edges(grid);
    let nodes: Vec<_> = open_cells(grid).into_iter().map(|cell| grid.node(cell)).collect();
    let mut rng = Rng::with_seed(seed);
    let mut total_estimate = 0;
    let mut total_cost = 0;
    for goal_count in [1, 1, 1, 2, 3] {
        let mut goals = vec![nodes[rng.usize(..nodes.len())]];
        let region = grid.region(goals[0]);
        let same_region = nodes.iter().copied().filter(|&node| grid.region(node) == region);
        goals.extend(rng.choose_multiple(same_region, goal_count - 1));
        let bound = match goals[..] {
            [goal] => landmarks.towards_one(goal),
            _ => landmarks.towards(goals.iter().copied()),
        };
        let estimate = |node| landmarks.estimate(&bound, node);
        let costs = dijkstra_to(&edges, &goals);
        for (&node, &cost) in &costs {
            assert!(estimate(node) <= cost, "seed {seed}: {} > {cost} at {node:?}", estimate(node));
            if goal_count == 1 {
                total_estimate += estimate(node);
                total_cost += cost;
            }
        }
        if is_exact {
            for Edge { from, to, cost } in edges.iter().filter(|edge| costs.contains_key(&edge.to))
            {
                let is_consistent = estimate(*from) <= cost + estimate(*to);
                assert!(is_consistent, "seed {seed}: inconsistent from {from:?} to {to:?}");
            }
        }
    }
    total_estimate as f64 / total_cost.max(1) as f64
}

/// Checks ten maps, whose bounds must on average be at least `least_share` of the true costs.
#[track_caller]
fn check_maps(least_share: f64, is_exact: bool, map: impl Fn(u64) -> Grid) {
    let share = (0..10).map(|seed| check_bounds(&map(seed), seed, is_exact)).sum::<f64>() / 10.0;
    assert!(share >= least_share, "the bounds are only {share} of the true costs");
}

#[test]
fn bounds_hold_with_one_cost() {
    check_maps(0.9, true, |seed| random_map(seed, ONE_COST, 0, 0));
}

#[test]
fn bounds_hold_with_varied_costs() {
    check_maps(0.8, true, |seed| random_map(seed, VARIED_COSTS, 0, 0));
}

#[test]
fn bounds_hold_with_one_way_steps() {
    check_maps(0.6, true, |seed| random_map(seed, VARIED_COSTS, 30, 0));
}

#[test]
fn bounds_hold_with_portals() {
    check_maps(0.5, true, |seed| random_map(seed, ONE_COST, 0, 4));
    check_maps(0.3, true, |seed| random_map(seed, VARIED_COSTS, 0, 4));
    check_maps(0.3, true, |seed| random_map(seed, VARIED_COSTS, 30, 4));
}

#[test]
fn bounds_hold_after_walls_are_added() {
    for portals in [0, 4] {
        check_maps(0.3, true, |seed| {
            let mut grid = random_map(seed, VARIED_COSTS, 10, portals);
            let cells = open_cells(&grid);
            for &cell in Rng::with_seed(seed).choose_multiple(cells.iter(), cells.len() / 12) {
                grid.set_blocked(cell, true).unwrap();
            }
            assert!(!grid.is_settled());
            grid
        });
    }
}

/// Distances that overflow the table's entries are rounded, which gives up consistency.
#[test]
fn rounded_bounds_never_overestimate() {
    check_maps(0.5, false, |seed| random_map(seed, &[0.011, 1.0, 777.777, 10_000.0], 0, 0));
}

#[test]
fn a_cheaper_cell_withdraws_the_bounds() {
    let mut grid = random_map(0, ONE_COST, 0, 0);
    assert!(StepRule::point(&grid).landmarks().is_some());
    grid.set_cost(open_cells(&grid)[0], 0.5).unwrap();
    assert!(StepRule::point(&grid).landmarks().is_none());
}
