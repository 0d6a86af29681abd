//! Chooses the technique for a search: JPS, A* by table, A* by step rule, or a flood.

use super::options::SearchOptions;
use crate::graph::algorithm::Algorithm;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::store::Node;
use crate::request::path_request::GoalCondition;

/// What a search has to find.
#[derive(Debug, Clone, Copy)]
pub(super) enum Objective {
    /// The cheapest path to one cell.
    OneEnd(Node),
    /// The cheapest path to any of several listed cells, which may be searched for one at a time.
    SeparableEnds(GoalCondition),
    /// The cheapest path to any of several cells, listed or not, in one search.
    AnyEnd,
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
    Jps { goal: Node },
    Table,
    StepRule,
}

/// The fastest technique that is correct for this body, grid and objective.
///
/// # What makes a search slow
///
/// Each cause counts for the whole grid, however far it is from the path.
///
/// | Cause | What the search loses |
/// |---|---|
/// | A named algorithm, or fewest turns | The tuned loop: it runs on a binary heap and a hash table |
/// | A wide body, a profile or a blocked cell | The move tables, and with them JPS, pruning, the single-goal heuristic and the table flood |
/// | A portal | The single-goal heuristic, separate searches and the table flood |
/// | A fence or a ledge | JPS and the table flood, and all [pruning](super::expanders::pruning) |
/// | Cells of different costs | JPS |
/// | Hexes, four-way movement or corner cutting | JPS |
/// | Several ends | JPS and the single-goal heuristic, unless each end gets a search of its own |
///
/// Whatever the technique, the heuristic is weaker without landmarks (ALT). They are missing until
/// the index is built, for goals with too many ends to list, and for a profile that fails
/// [`StepRule::can_use_landmarks`].
#[inline]
pub(super) fn choose_technique(
    rule: &StepRule,
    objective: Objective,
    options: &SearchOptions,
) -> Technique {
    let grid = rule.grid;
    let has_tables = rule.is_plain();
    let has_portals = !grid.portals.is_empty();
    let can_use_single_goal = has_tables && !has_portals;
    // The table flood prunes, and takes each step to be reversible.
    let can_flood_by_table = has_tables && !has_portals && !grid.has_fences();
    let can_jump = has_tables
        && !grid.has_fences()
        && grid.cost_range.is_uniform()
        && grid.lattice() == Lattice::Square(Diagonals::NoCornerCutting);
    let stepwise = if has_tables { ExpanderKind::Table } else { ExpanderKind::StepRule };

    match (objective, options.algorithm) {
        (Objective::Range | Objective::FlowField, _) if can_flood_by_table => Technique::TableFlood,
        (Objective::Range | Objective::ClosestCells, _) => Technique::ForwardFlood(stepwise),
        (Objective::FlowField, _) => Technique::BackwardFlood,
        (_, Some(algorithm)) => Technique::Generic(algorithm),
        _ if options.fewest_turns => Technique::FewestTurns,
        (Objective::OneEnd(goal), None) => {
            let expander = if can_jump { ExpanderKind::Jps { goal } } else { stepwise };
            if can_use_single_goal {
                Technique::SingleGoal { goal, expander }
            } else {
                Technique::MultiGoal(expander)
            }
        }
        (Objective::SeparableEnds(condition), None) => {
            // Several searches beat one only if each is much faster, or rules out most other ends.
            let has_tight_bounds = condition == GoalCondition::On && grid.landmarks().is_some();
            if can_use_single_goal && (can_jump || has_tight_bounds) {
                Technique::SeparateSearches
            } else {
                Technique::MultiGoal(stepwise)
            }
        }
        (Objective::AnyEnd, None) => Technique::MultiGoal(stepwise),
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::{FloatOrd, UVec2};

    use super::ExpanderKind::{StepRule as ByRule, Table};
    use super::Technique::*;
    use super::*;
    use crate::grid::storage::cell_set::CellSet;
    use crate::{CellLayout, Grid, NavBody, NavFence, NavPortal, NavProfile};

    const GOAL: Node = Node(7);
    const JPS: ExpanderKind = ExpanderKind::Jps { goal: GOAL };
    const OBJECTIVES: [Objective; 6] = [
        Objective::OneEnd(GOAL),
        Objective::SeparableEnds(GoalCondition::On),
        Objective::AnyEnd,
        Objective::ClosestCells,
        Objective::Range,
        Objective::FlowField,
    ];

    fn open_ground() -> Grid {
        Grid::from_fn(CellLayout::Square, UVec2::splat(8), |_| Some(1.0)).unwrap()
    }

    fn single_goal(expander: ExpanderKind) -> Technique {
        SingleGoal { goal: GOAL, expander }
    }

    /// One technique for each of [`OBJECTIVES`].
    fn techniques(rule: &StepRule) -> [Technique; 6] {
        OBJECTIVES.map(|objective| choose_technique(rule, objective, &SearchOptions::DEFAULT))
    }

    #[test]
    fn open_ground_gets_every_fast_technique() {
        assert_eq!(
            techniques(&StepRule::point(&open_ground())),
            [
                single_goal(JPS),
                SeparateSearches,
                MultiGoal(Table),
                ForwardFlood(Table),
                TableFlood,
                TableFlood
            ]
        );
    }

    #[test]
    fn a_second_cost_or_another_lattice_loses_jps_but_keeps_the_tables() {
        let mut muddy = open_ground();
        muddy.set_cost((7, 7), 2.0).unwrap();
        let corner_cutting = open_ground().with_diagonals(Diagonals::Always);
        let four_way = open_ground().with_diagonals(Diagonals::Never);
        for grid in [muddy, corner_cutting, four_way] {
            assert_eq!(
                techniques(&StepRule::point(&grid)),
                [
                    single_goal(Table),
                    MultiGoal(Table),
                    MultiGoal(Table),
                    ForwardFlood(Table),
                    TableFlood,
                    TableFlood
                ]
            );
        }
    }

    #[test]
    fn a_fence_loses_jps_and_the_table_flood() {
        let mut grid = open_ground();
        grid.set_fence(NavFence::between((0, 0), (1, 0)), true).unwrap();
        assert_eq!(
            techniques(&StepRule::point(&grid)),
            [
                single_goal(Table),
                MultiGoal(Table),
                MultiGoal(Table),
                ForwardFlood(Table),
                ForwardFlood(Table),
                BackwardFlood
            ]
        );
    }

    #[test]
    fn a_portal_keeps_jps_but_needs_the_general_heuristic() {
        let mut grid = open_ground();
        grid.add_portal(NavPortal::between((0, 0), (7, 7))).unwrap();
        assert_eq!(
            techniques(&StepRule::point(&grid)),
            [
                MultiGoal(JPS),
                MultiGoal(Table),
                MultiGoal(Table),
                ForwardFlood(Table),
                ForwardFlood(Table),
                BackwardFlood
            ]
        );
    }

    #[test]
    fn a_wide_body_a_profile_or_a_blocked_cell_needs_the_step_rule() {
        let grid = open_ground();
        let flying = NavProfile::flying();
        let blocked: CellSet = [grid.layout.coord((3, 3).into())].into_iter().collect();
        let rules = [
            StepRule::new(&grid, &NavBody::new(1.0), None).unwrap(),
            StepRule::new(&grid, &NavBody::default(), Some(&flying)).unwrap(),
            StepRule::point(&grid).blocking(Some(&blocked)),
        ];
        for rule in rules {
            assert_eq!(
                techniques(&rule),
                [
                    MultiGoal(ByRule),
                    MultiGoal(ByRule),
                    MultiGoal(ByRule),
                    ForwardFlood(ByRule),
                    ForwardFlood(ByRule),
                    BackwardFlood
                ]
            );
        }
    }

    #[test]
    fn landmarks_bring_separate_searches_only_for_exact_goals() {
        let mut grid = open_ground();
        grid.set_cost((7, 7), 2.0).unwrap();
        grid.settle();
        let choose = |condition| {
            let objective = Objective::SeparableEnds(condition);
            choose_technique(&StepRule::point(&grid), objective, &SearchOptions::DEFAULT)
        };
        assert_eq!(choose(GoalCondition::On), SeparateSearches);
        assert_eq!(choose(GoalCondition::Within(FloatOrd(2.0))), MultiGoal(Table));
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
