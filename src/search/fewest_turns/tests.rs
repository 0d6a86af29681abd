//! Checks the search against plain Dijkstra over cells and headings, and counts its memory.

use std::collections::BTreeSet;

use bevy::math::UVec2;
use fastrand::Rng;

use super::*;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::search::heuristics::ZeroHeuristic;
use crate::{CellLayout, Diagonals, Grid, NavPortal, PathRequest};

/// The least cost, and the fewest turns at that cost.
fn dijkstra(rule: &StepRule, start: LatticeCoord, goal: LatticeCoord) -> Option<(PathCost, u32)> {
    let mut open = BTreeSet::from([(0, 0, start, None)]);
    let mut closed = BTreeSet::new();
    while let Some((cost, turns, coord, heading)) = open.pop_first() {
        if coord == goal {
            return Some((cost, turns));
        }
        if !closed.insert((coord, heading)) {
            continue;
        }
        for step in rule.moves(coord) {
            let turns = turns + u32::from(heading.is_some_and(|index| index != step.index()));
            let cost = cost + rule.step_cost(coord, step);
            open.insert((cost, turns, coord.step(step), Some(step.index())));
        }
        open.extend(rule.portals(coord).map(|link| (cost + link.cost, turns, link.to, None)));
    }
    None
}

/// The cost and the turns of a route, whose every step must be legal.
fn cost_and_turns(rule: &StepRule, route: &Route) -> (PathCost, u32) {
    let mut turns = 0;
    let mut heading = None;
    for step in 0..route.last().step {
        let from = route.at(step);
        let to = route.at(step + 1);
        assert_eq!(
            rule.cost_between(from.coord, to.coord, to.is_portal),
            Some(to.cost - from.cost)
        );
        let next = (!to.is_portal).then_some(to.coord.xy - from.coord.xy);
        turns += u32::from(heading.zip(next).is_some_and(|(before, now)| before != now));
        heading = next;
    }
    (route.last().cost, turns)
}

#[test]
fn costs_and_turns_are_the_least_even_with_portals_that_cost_nothing() {
    for seed in 0..160 {
        let mut rng = Rng::with_seed(seed);
        let layout = if seed % 4 == 0 { CellLayout::HexRow } else { CellLayout::Square };
        let size = UVec2::new(rng.u32(4..70), rng.u32(3..10));
        let costs = if rng.bool() { &[1.0][..] } else { &[1.0, 1.0, 1.0, 2.0] };
        let cost = |_| (rng.f32() > 0.15).then(|| costs[rng.usize(..costs.len())]);
        let mut grid = Grid::from_fn(layout, size, cost).unwrap();
        if seed % 4 == 1 {
            grid.set_diagonals(Diagonals::Never);
        }
        let cells: Vec<_> = grid.cells().filter(|&cell| grid.is_open(cell)).collect();
        let mut random_cell = || cells[rng.usize(..cells.len())];
        for index in 0..[0, 2, 20][seed as usize % 3] {
            let portal = NavPortal::between(random_cell(), random_cell());
            grid.add_portal(portal.with_cost([0.0, 0.0, 2.0][index % 3])).unwrap();
        }
        if seed % 5 == 0 {
            grid.settle();
        }
        let rule = StepRule::point(&grid);
        for _ in 0..3 {
            let start = random_cell();
            let goal = random_cell();
            let route = grid.query().find_path(start, &PathRequest::to(goal).with_fewest_turns());
            let found = route.ok().map(|route| cost_and_turns(&rule, &route));
            assert_eq!(found, dijkstra(&rule, layout.coord(start), layout.coord(goal)), "{seed}");
        }
    }
}

#[test]
fn a_search_of_the_whole_map_takes_under_100_bytes_a_cell_and_keeps_to_its_slices() {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(200), |_| Some(1.0)).unwrap();
    let rule = StepRule::point(&grid);
    let mut search = FewestTurns::begin(grid.node((70, 90).into()), PathCost::MAX);
    let mut counter = WorkCounter::default();
    let mut before = 0;
    while let SearchStatus::Paused = search.advance(&rule, &ZeroHeuristic, 5000, &mut counter) {
        assert!((5000..5500).contains(&(counter.work() - before)));
        before = counter.work();
    }
    let labels: usize = search.labels.iter().flatten().map(|page| size_of_val(&**page)).sum();
    let bytes = labels + search.open_list.capacity() * size_of::<TurnsEntry>();
    assert_eq!(counter.expansions, 200 * 200);
    assert!(bytes < 100 * 200 * 200, "{bytes}");
}
