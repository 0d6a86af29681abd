//! Checks the closest cells against a flood, and a measure of every cell against every goal.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::closest_by_regions;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::request::path_request::GoalCondition;
use crate::search::goal_set::tests::{goal_set, measure, random_map};
use crate::search::options::SearchOptions;
use crate::{NavBody, NavCell, NavFence, NavPortal, NavProfile, NavTerrain};

const DOOR: NavTerrain = NavTerrain::from_bits(1);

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
        let radius = [0.3, 0.3, 0.9, 1.4][seed as usize / 2 % 4];
        let mut grid = random_map(seed, if radius < 0.5 { 0.4 } else { 0.08 });
        let cells: Vec<_> = grid.cells().collect();
        let mut random_cell = || cells[rng.usize(..cells.len())];
        for _ in 0..seed % 5 {
            grid.add_portal(NavPortal::one_way(random_cell(), random_cell())).unwrap();
        }
        for _ in 0..seed % 7 * 20 {
            grid.set_terrain(random_cell(), DOOR).unwrap();
            let top = random_cell();
            let foot = NavCell::new(top.x + 1, top.y).on_floor(top.floor);
            if grid.contains(foot) {
                grid.set_fence(NavFence::ledge(top, foot), true).unwrap();
            }
        }
        let key_holder = NavProfile::default().allow(DOOR);
        let profile = (seed >= 24).then_some(&key_holder);
        let rule = StepRule::new(&grid, &NavBody::new(radius), profile).unwrap();
        let class_grid = grid.class_grid(rule.class());
        let with_tables = rule.with_class_grid(class_grid.as_deref());
        let goals: Vec<_> = (0..[1, 5, 60][seed as usize % 3]).map(|_| random_cell()).collect();
        let set = goal_set(&rule, &goals, GoalCondition::On);
        let coords = std::iter::repeat_with(|| grid.layout.coord(random_cell()));
        for start in coords.filter(|&coord| rule.fits(coord)).take(3) {
            let found = closest_by_regions(&with_tables, &set, start, &SearchOptions::DEFAULT);
            assert_eq!(found, closest_by_flood(&rule, start, &goals), "seed {seed}");
        }
    }
}
