//! Checks goal sets against a scan of every goal and every cell of the footprint.

use bevy::math::{FloatOrd, IVec2, UVec2};
use fastrand::Rng;

use super::GoalSet;
use super::distance::{CellBounds, GoalDistance};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::request::path_request::GoalCondition;
use crate::request::place::Location;
use crate::{CellLayout, Grid, NavBody, NavCell};

/// Two floors with scattered walls: squares for an even seed, and hexes for an odd one.
pub(in crate::search) fn random_map(seed: u64, walls: f32) -> Grid {
    let mut rng = Rng::with_seed(seed);
    let layout = [CellLayout::Square, CellLayout::HexRow][seed as usize % 2];
    let size = UVec2::new(rng.u32(20..140), rng.u32(12..30));
    let mut floor = || Grid::from_fn(layout, size, |_| (rng.f32() > walls).then_some(1.0)).unwrap();
    let mut grid = floor();
    grid.set_floor(1, &floor()).unwrap();
    grid
}

pub(in crate::search) fn goal_set(
    rule: &StepRule,
    cells: &[NavCell],
    condition: GoalCondition,
) -> GoalSet {
    let locations = cells.iter().map(|&cell| Location::Cell(cell)).enumerate();
    GoalSet::new(rule, locations, condition, None).unwrap()
}

/// The distance to a goal, from whichever cell of the footprint is nearest.
pub(in crate::search) fn measure(
    rule: &StepRule,
    coord: LatticeCoord,
    goal: NavCell,
) -> GoalDistance {
    let goal = rule.grid.layout.coord(goal);
    let gaps = rule.footprint.offsets().map(|offset| (coord.xy + offset - goal.xy).as_dvec2());
    let squared = gaps.map(|gap| rule.grid.lattice().dot(gap, gap) as i64).min().unwrap();
    GoalDistance { floors: coord.floor.abs_diff(goal.floor), squared }
}

#[test]
fn the_first_goal_that_is_reached_or_closest_is_found() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let grid = random_map(seed, 0.1);
        let body = NavBody::new([0.3, 0.9, 1.4, 3.0][seed as usize / 2 % 4]);
        let rule = StepRule::new(&grid, &body, None).unwrap();
        let cells: Vec<_> = grid.cells().collect();
        let count = [3, 40, 300][seed as usize / 8];
        let goals: Vec<_> = (0..count).map(|_| cells[rng.usize(..cells.len())]).collect();
        let range = rng.i64(0..7);
        let set = goal_set(&rule, &goals, GoalCondition::Within(FloatOrd(range as f32)));
        let in_range = GoalDistance { floors: 0, squared: range * range };
        for _ in 0..200 {
            let xy = IVec2::new(rng.i32(-40..160), rng.i32(-10..40));
            let coord = LatticeCoord { xy, floor: rng.i32(0..3) };
            let distances: Vec<_> = goals.iter().map(|&goal| measure(&rule, coord, goal)).collect();
            let reached = distances.iter().position(|&distance| distance <= in_range);
            assert_eq!(set.reached(&rule, coord).map(|goal| goal.index), reached, "seed {seed}");
            let (distance, goal) = set.closest(&rule, coord);
            assert_eq!(Some((distance, goal.index)), distances.into_iter().zip(0..).min());
        }
    }
}

#[test]
fn ends_are_the_cells_in_range_on_which_the_body_fits() {
    for seed in 0..16 {
        let mut rng = Rng::with_seed(seed);
        let grid = random_map(seed, 0.05);
        let body = NavBody::new([0.3, 0.9][seed as usize / 2 % 2]);
        let rule = StepRule::new(&grid, &body, None).unwrap();
        let cells: Vec<_> = grid.cells().collect();
        let goal = cells[rng.usize(..cells.len())];
        let range = [1, 12, 40, 1000][seed as usize / 4];
        let set = goal_set(&rule, &[goal], GoalCondition::Within(FloatOrd(range as f32)));
        let in_range = GoalDistance { floors: 0, squared: range * range };
        let mut expected: Vec<_> = cells.iter().map(|&cell| grid.layout.coord(cell)).collect();
        expected.retain(|&coord| rule.fits(coord) && measure(&rule, coord, goal) <= in_range);
        assert_eq!(set.ends(&rule, f64::INFINITY).unwrap()[..], expected, "seed {seed}");
    }
}

#[test]
fn of_ten_thousand_goals_only_those_nearby_are_looked_at() {
    let grid = Grid::from_fn(CellLayout::Square, UVec2::splat(400), |_| Some(1.0)).unwrap();
    let rule = StepRule::point(&grid);
    let goals: Vec<_> = (0..10_000).map(|i| NavCell::new(i % 100 * 4, i / 100 * 4)).collect();
    let set = goal_set(&rule, &goals, GoalCondition::On);
    let mut visits = 0;
    for i in 0..400 {
        let area = CellBounds::of(LatticeCoord { xy: IVec2::splat(i), floor: 0 });
        set.visit_near(&rule, area, GoalDistance { floors: 0, squared: 9 }, |_, _| visits += 1);
    }
    let before_the_tree = super::SCANS_BEFORE_INDEXING * 10_000;
    assert!(visits <= before_the_tree + 400 * 4, "{visits}");
}
