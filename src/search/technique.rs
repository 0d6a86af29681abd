//! Chooses the technique for a search: JPS, A* by table, A* by step rule, or a flood.

use super::options::SearchOptions;
use crate::graph::algorithm::Algorithm;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::storage::store::Node;
use crate::request::path_request::GoalCondition;

/// JPS is used while at most one open cell in this many lies by a lone corner. Beyond that, as among scattered
/// blocks, its jumps are short and each has many successors.
const CLEAR_ENOUGH: usize = 7;

/// What a search has to find.
#[derive(Debug, Clone, Copy)]
pub(super) enum Objective {
    /// The cheapest path to one cell.
    OneEnd(Node),
    /// The cheapest path to any of several listed cells, which may be searched for one at a time.
    SeparableEnds(GoalCondition),
    /// The cheapest path to any of several cells, which are listed or lie near their goals, in one search.
    AnyEnd,
    /// The cheapest path to any cell that passes a test, such as being far from a threat.
    UnboundedEnds,
    /// The reachable cells closest to goals that cannot be reached. Every cell must be expanded.
    ClosestCells,
    /// The cost from the start to every cell.
    Range,
    /// The cost from every cell to the nearest goal.
    FlowField,
}

/// How a search runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Technique {
    /// A* to one cell, with a heuristic that is specialised for that. The fastest.
    SingleGoal { goal: Node, expander: ExpanderKind },
    /// One single-goal search for each of the most promising ends.
    SeparateSearches,
    /// A* with the general heuristic, which allows for any goals, body and portals.
    MultiGoal(ExpanderKind),
    /// A* over cells and headings.
    FewestTurns,
    /// The algorithm that the request names, on the loop of [`crate::graph`].
    Generic(Algorithm),
    /// Dijkstra by the move tables, in either direction. Most cells get a cost without an expansion.
    TableFlood,
    /// Dijkstra away from the start, which expands every cell.
    ForwardFlood(ExpanderKind),
    /// Dijkstra against the direction of travel, by the step rule.
    BackwardFlood,
}

/// The expander of a search that runs in the direction of travel. The fastest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ExpanderKind {
    Jps,
    Table,
    StepRule,
}

/// The fastest technique that is correct for this body, grid and objective.
///
/// # What makes a search slow
///
/// | Cause | What the search loses |
/// |---|---|
/// | A named algorithm, or fewest turns | The tuned loop |
/// | A class of agent for whose grid there is no memory | The move tables, and with them everything below |
/// | A portal, a blocked cell, or several ends | The single-goal heuristic, which is a little quicker |
/// | A portal or a blocked cell | The table flood |
/// | Hexes, four-way movement or corner cutting | JPS |
/// | Fences or changes of cost beside many of the open cells | JPS. A few only stop the jumps that meet them. |
/// | Scattered blocks everywhere | JPS |
/// | Ends that cannot be marked | JPS |
///
/// Whatever the technique, the heuristic is weaker without [cell landmarks](StepRule::landmarks). Only a map
/// that has neither of the other indexes gets them.
#[inline]
pub(super) fn choose_technique(
    rule: &StepRule,
    objective: Objective,
    options: &SearchOptions,
) -> Technique {
    let stepwise = if rule.tables.is_some() { ExpanderKind::Table } else { ExpanderKind::StepRule };
    let fastest = if rule.tables.is_some_and(suits_jps) { ExpanderKind::Jps } else { stepwise };
    let tables_are_exact = rule.tables.is_some() && rule.blocked.is_none();
    // The single-goal search and the table flood pass over cells without expanding them.
    let may_skip_cells = tables_are_exact && rule.grid.portals.is_empty();

    match (objective, options.algorithm) {
        (Objective::Range | Objective::FlowField, _) if may_skip_cells => Technique::TableFlood,
        (Objective::Range | Objective::ClosestCells, _) => {
            Technique::ForwardFlood(if tables_are_exact {
                stepwise
            } else {
                ExpanderKind::StepRule
            })
        }
        (Objective::FlowField, _) => Technique::BackwardFlood,
        (_, Some(algorithm)) => Technique::Generic(algorithm),
        _ if options.fewest_turns => Technique::FewestTurns,
        (Objective::OneEnd(goal), None) if may_skip_cells => {
            Technique::SingleGoal { goal, expander: fastest }
        }
        // Several searches beat one only if the first few rule out most other ends.
        (Objective::SeparableEnds(GoalCondition::On), None)
            if may_skip_cells && rule.landmarks().is_some() =>
        {
            Technique::SeparateSearches
        }
        (Objective::OneEnd(_) | Objective::SeparableEnds(_) | Objective::AnyEnd, None) => {
            Technique::MultiGoal(fastest)
        }
        (Objective::UnboundedEnds, None) => Technique::MultiGoal(stepwise),
    }
}

#[inline]
fn suits_jps(tables: &Grid) -> bool {
    tables.is_mostly_even() && tables.cells_by_lone_corners * CLEAR_ENOUGH <= tables.open_cells
}

/// Whether the index is asked first. It knows only the cheapest path to listed ends.
#[inline]
pub(super) fn suits_index(options: &SearchOptions) -> bool {
    options.algorithm.is_none() && !options.fewest_turns
}

#[cfg(test)]
mod tests {
    use bevy::math::{FloatOrd, UVec2};

    use super::ExpanderKind::{Jps, StepRule as ByRule, Table};
    use super::Technique::*;
    use super::*;
    use crate::grid::storage::cell_set::CellSet;
    use crate::{CellLayout, Diagonals, NavBody, NavFence, NavPortal, NavProfile};

    const GOAL: Node = Node(7);
    const OBJECTIVES: [Objective; 6] = [
        Objective::OneEnd(GOAL),
        Objective::AnyEnd,
        Objective::UnboundedEnds,
        Objective::ClosestCells,
        Objective::Range,
        Objective::FlowField,
    ];

    fn open_ground() -> Grid {
        Grid::from_fn(CellLayout::Square, UVec2::splat(24), |_| Some(1.0)).unwrap()
    }

    /// One technique for each of [`OBJECTIVES`].
    fn techniques(rule: &StepRule) -> [Technique; 6] {
        OBJECTIVES.map(|objective| choose_technique(rule, objective, &SearchOptions::DEFAULT))
    }

    fn fastest_with(expander: ExpanderKind) -> [Technique; 6] {
        let single = SingleGoal { goal: GOAL, expander };
        [single, MultiGoal(expander), MultiGoal(Table), ForwardFlood(Table), TableFlood, TableFlood]
    }

    #[test]
    fn a_little_mud_and_a_fence_keep_every_fast_technique() {
        let mut grid = open_ground();
        assert_eq!(techniques(&StepRule::point(&grid)), fastest_with(Jps));
        grid.set_cost((7, 7), 2.0).unwrap();
        grid.set_fence(NavFence::between((0, 0), (1, 0)), true).unwrap();
        assert_eq!(techniques(&StepRule::point(&grid)), fastest_with(Jps));
    }

    #[test]
    fn costs_or_blocks_everywhere_or_another_lattice_lose_jps_but_keep_the_tables() {
        let stripes = |cell: crate::NavCell| Some(1.0 + (cell.x % 2) as f32);
        let striped = Grid::from_fn(CellLayout::Square, UVec2::splat(16), stripes).unwrap();
        let corner_cutting = open_ground().with_diagonals(Diagonals::Always);
        let four_way = open_ground().with_diagonals(Diagonals::Never);
        let pillars = |cell: crate::NavCell| (cell.x % 4 != 1 || cell.y % 4 != 1).then_some(1.0);
        let scattered = Grid::from_fn(CellLayout::Square, UVec2::splat(16), pillars).unwrap();
        for grid in [striped, corner_cutting, four_way, scattered] {
            assert_eq!(techniques(&StepRule::point(&grid)), fastest_with(Table));
        }
    }

    #[test]
    fn a_portal_or_a_blocked_cell_keeps_jps() {
        let mut grid = open_ground();
        let blocked: CellSet = [grid.layout.coord((3, 3).into())].into_iter().collect();
        let expected = |flood| {
            let flood = ForwardFlood(flood);
            [MultiGoal(Jps), MultiGoal(Jps), MultiGoal(Table), flood, flood, BackwardFlood]
        };
        assert_eq!(techniques(&StepRule::point(&grid).blocking(Some(&blocked))), expected(ByRule));
        grid.add_portal(NavPortal::between((0, 0), (7, 7))).unwrap();
        assert_eq!(techniques(&StepRule::point(&grid)), expected(Table));
    }

    #[test]
    fn a_wide_body_or_a_profile_needs_the_step_rule_only_without_its_class_grid() {
        let grid = open_ground();
        let flying = NavProfile::flying();
        for (radius, profile) in [(1.0, None), (0.3, Some(&flying))] {
            let rule = StepRule::new(&grid, &NavBody::new(radius), profile).unwrap();
            let [search, flood] = [MultiGoal(ByRule), ForwardFlood(ByRule)];
            assert_eq!(techniques(&rule), [search, search, search, flood, flood, BackwardFlood]);
            let class_grid = grid.class_grid(rule.class());
            assert_eq!(techniques(&rule.with_class_grid(class_grid.as_deref())), fastest_with(Jps));
        }
    }

    #[test]
    fn landmarks_bring_separate_searches_only_for_exact_goals() {
        let mut grid = open_ground();
        grid.set_cost((7, 7), 2.0).unwrap();
        let choose = |grid: &Grid, condition| {
            let objective = Objective::SeparableEnds(condition);
            choose_technique(&StepRule::point(grid), objective, &SearchOptions::DEFAULT)
        };
        assert_eq!(choose(&grid, GoalCondition::On), MultiGoal(Jps));
        grid.settle();
        assert_eq!(choose(&grid, GoalCondition::On), SeparateSearches);
        assert_eq!(choose(&grid, GoalCondition::Within(FloatOrd(2.0))), MultiGoal(Jps));
    }

    #[test]
    fn a_named_algorithm_overrides_fewest_turns_and_neither_affects_floods() {
        let grid = open_ground();
        let rule = StepRule::point(&grid);
        let fewest_turns = SearchOptions { fewest_turns: true, ..SearchOptions::DEFAULT };
        let both = SearchOptions { algorithm: Some(Algorithm::Greedy), ..fewest_turns };
        for (options, path) in [(fewest_turns, FewestTurns), (both, Generic(Algorithm::Greedy))] {
            assert_eq!(
                OBJECTIVES.map(|objective| choose_technique(&rule, objective, &options)),
                [path, path, path, ForwardFlood(Table), TableFlood, TableFlood]
            );
        }
    }
}
