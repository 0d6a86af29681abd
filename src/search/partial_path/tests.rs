//! Checks the closest cells against a flood, and a measure of every cell against every goal.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::closest_by_regions;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::request::path_request::GoalCondition;
use crate::search::goal_set::tests::{goal_set, measure, random_map};
use crate::search::options::SearchOptions;
use crate::{NavCell, NavPortal};

fn closest_by_flood(rule: &StepRule, start: LatticeCoord, goals: &[NavCell]) -> Vec<LatticeCoord> {
    let mut seen = BTreeSet::from([start]);
    let mut stack = vec![start];
    while let Some(coord) = stack.pop() {
        let steps = rule.moves(coord).map(|step| coord.step(step));
        let portals = rule.portals(coord).map(|link| link.to);
        stack.extend(steps.chain(portals).filter(|&next| seen.insert(next)));
    }
    let distance = |coord| goals.iter().map(|&goal| measure(rule, coord, goal)).min();
    let least = seen.iter().map(|&coord| distance(coord)).min().unwrap();
    seen.into_iter().filter(|&coord| distance(coord) == least).collect()
}

#[test]
fn labels_find_the_same_cells_as_a_flood() {
    for seed in 0..48 {
        let mut rng = Rng::with_seed(seed);
        let mut grid = random_map(seed, 0.4);
        let cells: Vec<_> = grid.cells().collect();
        let mut random_cell = || cells[rng.usize(..cells.len())];
        for _ in 0..seed % 5 {
            grid.add_portal(NavPortal::between(random_cell(), random_cell())).unwrap();
        }
        let rule = StepRule::point(&grid);
        let goals: Vec<_> = (0..[1, 5, 60][seed as usize % 3]).map(|_| random_cell()).collect();
        let set = goal_set(&rule, &goals, GoalCondition::On);
        let coords = std::iter::repeat_with(|| grid.layout.coord(random_cell()));
        for start in coords.filter(|&coord| rule.fits(coord)).take(3) {
            let found = closest_by_regions(&rule, &set, start, &SearchOptions::DEFAULT);
            assert_eq!(found, closest_by_flood(&rule, start, &goals), "seed {seed}");
        }
    }
}
