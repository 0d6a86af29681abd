//! Checks the corner graph and the cluster tables against plain Dijkstra, on seeded random maps that keep changing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::UVec2;
use fastrand::Rng;

use super::support::runs::cost_of_runs;
use super::support::sliced::Sliced;
use super::*;
use crate::grid::cost::PathCost;
use crate::grid::storage::store::Node;
use crate::{CellLayout, Diagonals, NavCell, NavFence};

const ONE_COST: &[f32] = &[1.5];
const VARIED_COSTS: &[f32] = &[0.5, 1.0, 1.0, 2.0, 7.5];

/// A map, and what its edits may use.
struct Scene {
    grid: Grid,
    size: UVec2,
    costs: &'static [f32],
    has_ledges: bool,
    rng: Rng,
}

impl Scene {
    /// Noise of any density, and walls of any length.
    fn new(seed: u64, sides: std::ops::Range<u32>, kind: IndexKind) -> Self {
        let mut rng = Rng::with_seed(seed);
        let size = UVec2::new(rng.u32(sides.clone()), rng.u32(sides));
        let (layout, diagonals, costs) = match (kind, seed % 7) {
            (IndexKind::Corners, _) => (CellLayout::Square, Diagonals::NoCornerCutting, ONE_COST),
            (_, 0) => (CellLayout::Square, Diagonals::NoCornerCutting, VARIED_COSTS),
            (_, 1) => (CellLayout::Square, Diagonals::Never, ONE_COST),
            (_, 2) => (CellLayout::Square, Diagonals::Never, &[0.333, 1.0, 2.017][..]),
            (_, 3) => (CellLayout::Square, Diagonals::OneSideOpen, VARIED_COSTS),
            (_, 4) => (CellLayout::Square, Diagonals::Always, ONE_COST),
            (_, 5) => (CellLayout::HexRow, Diagonals::Never, ONE_COST),
            _ => (CellLayout::HexRowOdd, Diagonals::Never, VARIED_COSTS),
        };
        let noise = rng.choice([0.0, 0.003, 0.03, 0.15, 0.35]).unwrap();
        let cost = |_| (rng.f32() >= noise).then(|| costs[rng.usize(..costs.len())]);
        let grid = Grid::from_fn(layout, size, cost).unwrap().with_diagonals(diagonals);
        let mut scene =
            Self { grid, size, costs, has_ledges: kind == IndexKind::Clusters && rng.bool(), rng };
        for _ in 0..scene.rng.u32(..=size.element_product() / 150) {
            scene.edit(24);
        }
        scene
    }

    fn cell(&mut self) -> NavCell {
        NavCell::new(self.rng.i32(0..self.size.x as i32), self.rng.i32(0..self.size.y as i32))
    }

    fn open_node(&mut self) -> Option<Node> {
        let cells: [_; 20] = std::array::from_fn(|_| self.cell());
        cells.into_iter().find(|&cell| self.grid.is_open(cell)).map(|cell| self.grid.node(cell))
    }

    /// Blocks, opens, fences or changes the cost of a line of cells.
    fn edit(&mut self, max_length: i32) {
        let first = self.cell().xy();
        let stride = self.rng.choice([IVec2::X, IVec2::Y, IVec2::ONE]).unwrap();
        let cost = self.costs[self.rng.usize(..self.costs.len())];
        let action = self.rng.u8(..6);
        for cell in (0..self.rng.i32(1..=max_length)).map(|step| first + stride * step) {
            // Cells off the map are refused.
            _ = match action {
                0 if self.has_ledges => {
                    self.grid.set_fence(NavFence::ledge(cell, cell + IVec2::X), self.rng.bool())
                }
                0..3 => self.grid.set_blocked(cell, true),
                _ => {
                    self.grid.set_cost(cell, cost).and_then(|()| self.grid.set_blocked(cell, false))
                }
            };
        }
    }

    fn build(&self, memory: usize) -> Option<Index> {
        let grid = self.grid.clone();
        Sliced::new(|meter| async move { Index::build(&grid, memory, false, &meter).await })
            .finish()
    }

    /// Asks for the cheapest of one end, of scattered ones and of a square of them. Returns how many walks it checked.
    fn check(&mut self, index: &Index, search: &mut IndexSearch, seed: u64) -> usize {
        let Some(start) = self.open_node() else { return 0 };
        let costs = dijkstra(&self.grid, start);
        let mut checked = 0;
        for question in 0..12 {
            let count = if question % 4 == 0 { 3 } else { 1 };
            let mut ends: Vec<_> = (0..count).filter_map(|_| self.open_node()).collect();
            let store = &self.grid.store;
            if let (1, &[middle]) = (question, &ends[..]) {
                let square =
                    (0..25).map(|cell| store.offset(middle, IVec2::new(cell % 5, cell / 5) - 2));
                ends = square.filter(|&end| store.is_open(end)).collect();
            }
            let expected = ends.iter().filter_map(|end| costs[end.index()]).min();
            let coords: Vec<_> = ends.iter().map(|&end| store.coord(end)).collect();
            let walk = index.find(search, store.coord(start), &coords);
            let found = walk.map(|walk| {
                let end = store.coord(start).offset(walk.0.iter().map(|run| run.offset()).sum());
                assert!(coords.contains(&end), "seed {seed}: the walk ends on {end:?}");
                cost_of_runs(store, self.grid.lattice(), start, &walk.0)
                    .expect("every step should be legal")
            });
            assert_eq!(found, expected, "seed {seed}: from {:?} to {coords:?}", store.coord(start));
            checked += usize::from(found.is_some());
        }
        checked
    }
}

fn dijkstra(grid: &Grid, start: Node) -> Vec<Option<PathCost>> {
    let mut costs = vec![None; grid.store.node_count()];
    let mut open = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((cost, node))) = open.pop() {
        if costs[node.index()].is_none() {
            costs[node.index()] = Some(cost);
            for step in grid.store.moves(node) {
                let next = grid.store.step(node, step);
                if costs[next.index()].is_none() {
                    open.push(Reverse((
                        cost + grid.store.cost(next).times(grid.lattice().step_length(step)),
                        next,
                    )));
                }
            }
        }
    }
    costs
}

/// Builds an index for each seed, and checks it after each of some repairs. There are as many seeds as given
/// for every two of `NAVGRID_SEEDS`.
fn check_maps(kind: IndexKind, seeds: u64, sides: std::ops::Range<u32>, rounds: usize) {
    let seeds =
        seeds * std::env::var("NAVGRID_SEEDS").map_or(2, |count| count.parse().unwrap()) / 2;
    let search = &mut IndexSearch::default();
    let mut checked = 0;
    for seed in 0..seeds {
        let mut scene = Scene::new(seed, sides.clone(), kind);
        let Some(mut index) = scene.build(usize::MAX).filter(|index| index.kind() == kind) else {
            continue;
        };
        checked += scene.check(&index, search, seed);
        for round in 0..rounds {
            (0..scene.rng.u8(1..4)).for_each(|_| scene.edit(8));
            let grid = scene.grid.clone();
            let update = |meter| async move {
                let caught_up = if round % 4 == 3 {
                    index.caught_up(&grid, usize::MAX, &meter).await
                } else {
                    None
                };
                if caught_up.is_some() { caught_up } else { index.repaired(&grid, &meter).await }
            };
            let Some(next) = Sliced::new(update).finish() else { break };
            index = next;
            checked += scene.check(&index, search, seed);
        }
    }
    let asked = seeds as usize * (rounds + 1) * 12;
    assert!(2 * checked > asked, "only {checked} of {asked} questions had a walk to check");
    println!("{checked} walks were checked");
}

#[test]
fn the_corner_graph_and_its_hierarchy_are_exact_through_repairs() {
    check_maps(IndexKind::Corners, 120, 1..40, 12);
    check_maps(IndexKind::Corners, 14, 60..150, 8);
}

#[test]
fn cluster_tables_are_exact_through_repairs() {
    check_maps(IndexKind::Clusters, 56, 1..70, 12);
}

#[test]
fn two_levels_of_cluster_tables_are_exact_through_repairs() {
    check_maps(IndexKind::Clusters, 7, 160..180, 5);
}

#[test]
fn three_levels_are_exact_and_less_memory_gives_fewer() {
    let rooms = |cell: NavCell| {
        (cell.x % 12 != 0 && cell.y % 12 != 0 || cell.x % 12 == 5 || cell.y % 12 == 7)
            .then_some(1.5)
    };
    let size = UVec2::splat(420);
    let grid =
        Grid::from_fn(CellLayout::Square, size, rooms).unwrap().with_diagonals(Diagonals::Never);
    let mut scene =
        Scene { grid, size, costs: ONE_COST, has_ledges: false, rng: Rng::with_seed(0) };
    let mut sizes = Vec::new();
    while let Some(index) = scene.build(sizes.last().map_or(usize::MAX, |bytes| bytes - 1)) {
        assert!(scene.check(&index, &mut IndexSearch::default(), 0) > 0);
        sizes.push(index.bytes());
    }
    assert_eq!(sizes.len(), 3, "{sizes:?}");
}

#[test]
fn a_trip_that_costs_more_than_the_tables_can_count_is_left_to_the_plain_search() {
    let cost = |cell: NavCell| {
        Some(if (50..53).contains(&cell.x) { 10_000.0 } else { 0.2 + 0.2 * (cell.x % 2) as f32 })
    };
    let mut grid = Grid::from_fn(CellLayout::Square, UVec2::new(400, 12), cost).unwrap();
    // Nearly all open cells are then cheap, so that the map gets tables at all.
    for y in 1..12 {
        (50..53).for_each(|x| grid.set_blocked((x, y), true).unwrap());
    }
    grid.settle();
    assert_eq!(grid.closest_index().unwrap().index.kind(), IndexKind::Clusters);
    assert_eq!(grid.find_path((49, 0), (73, 0)).unwrap().cost(), 30_006.4);
}
