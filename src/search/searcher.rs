//! Holds the memory of searches, and runs the best-first loop with the chosen expander.

use super::best_first::{BestFirst, Expander};
use super::expanders::astar_by_rule::AStarRuleExpander;
use super::expanders::astar_by_table::AStarTableExpander;
use super::expanders::blocked_cells::WithBlockedCells;
use super::expanders::jps::{JpsExpander, OnlyGoal, is_even};
use super::expanders::portals::WithPortals;
use super::heuristics::alt::LandmarkHeuristic;
use super::heuristics::single_goal::SingleGoalHeuristic;
use super::heuristics::{SearchHeuristic, ZeroHeuristic};
use super::status::SearchStatus;
use super::stop_cells::StopCells;
use super::technique::ExpanderKind;
use super::work_counter::WorkCounter;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::index::IndexSearch;
use crate::grid::storage::store::Node;

/// Runs one search at a time, and keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Searcher {
    pub(super) best_first: BestFirst,
    pub(super) index_search: IndexSearch,
}

impl Searcher {
    /// What all searches have done so far.
    pub(crate) fn counter(&self) -> WorkCounter {
        self.best_first.counter
    }

    /// Begins a single-goal search between two open cells of one region.
    pub(super) fn begin_single_goal(&mut self, rule: &StepRule, start: Node, goal: Node) {
        let start_xy = rule.grid.store.coord(start).xy;
        let estimate = SingleGoalHeuristic::new(rule, goal).estimate(start, start_xy);
        self.best_first.begin(rule, start, estimate);
    }

    /// Goes on with a single-goal search, with landmarks (ALT) if there are any.
    pub(super) fn advance_single_goal(
        &mut self,
        rule: &StepRule,
        goal: Node,
        expander: ExpanderKind,
        work: u64,
    ) -> SearchStatus {
        let has_ended = match rule.landmarks() {
            Some(landmarks) => {
                let heuristic = LandmarkHeuristic::new(rule, landmarks, goal);
                self.run_to_one(rule, goal, expander, &heuristic, work)
            }
            None => {
                self.run_to_one(rule, goal, expander, &SingleGoalHeuristic::new(rule, goal), work)
            }
        };
        self.status(rule, has_ended)
    }

    fn run_to_one(
        &mut self,
        rule: &StepRule,
        goal: Node,
        expander: ExpanderKind,
        heuristic: &impl SearchHeuristic,
        work: u64,
    ) -> bool {
        let tables = rule.tables.unwrap_or(rule.grid);
        let goal = OnlyGoal { node: goal, xy: tables.store.coord(goal).xy };
        let search = &mut self.best_first;
        if expander != ExpanderKind::Jps {
            search.run(&AStarTableExpander::new(tables), heuristic, work, |_| {})
        } else if is_even(tables) {
            search.run(&JpsExpander::<_, true>::new(tables, goal), heuristic, work, |_| {})
        } else {
            search.run(&JpsExpander::<_, false>::new(tables, goal), heuristic, work, |_| {})
        }
    }

    /// Goes on with a search for any goals, for about `work` expansions.
    pub(super) fn advance_multi_goal(
        &mut self,
        rule: &StepRule,
        expander: ExpanderKind,
        stops: &StopCells,
        heuristic: &impl SearchHeuristic,
        work: u64,
    ) -> SearchStatus {
        let has_ended = match (expander, rule.tables) {
            (ExpanderKind::Jps, Some(tables)) => {
                let elsewhere = JpsExpander::<_, false>::new(tables, stops);
                self.run(rule, WithBlockedCells { elsewhere, rule, stops }, heuristic, work, |_| {})
            }
            (ExpanderKind::Table, Some(tables)) => {
                let elsewhere = AStarTableExpander::new(tables);
                self.run(rule, WithBlockedCells { elsewhere, rule, stops }, heuristic, work, |_| {})
            }
            _ => self.run(rule, AStarRuleExpander { rule }, heuristic, work, |_| {}),
        };
        self.status(rule, has_ended)
    }

    /// Goes on with a flood that shows every node to `on_expand`. Returns whether it has ended.
    pub(super) fn flood(
        &mut self,
        rule: &StepRule,
        expander: ExpanderKind,
        work: u64,
        on_expand: impl FnMut(Node),
    ) -> bool {
        match (expander, rule.tables) {
            (ExpanderKind::Table, Some(tables)) => self.run(
                rule,
                AStarTableExpander::new(tables).without_runs(),
                &ZeroHeuristic,
                work,
                on_expand,
            ),
            _ => self.run(rule, AStarRuleExpander { rule }, &ZeroHeuristic, work, on_expand),
        }
    }

    /// As [`BestFirst::run`], with an expander that is made to take portals too.
    fn run(
        &mut self,
        rule: &StepRule,
        on_foot: impl Expander,
        heuristic: &impl SearchHeuristic,
        work: u64,
        on_expand: impl FnMut(Node),
    ) -> bool {
        self.best_first.run(&WithPortals::new(rule, on_foot), heuristic, work, on_expand)
    }

    fn status(&mut self, rule: &StepRule, has_ended: bool) -> SearchStatus {
        if has_ended {
            self.best_first.route(rule).map_or(SearchStatus::NoRoute, SearchStatus::Found)
        } else {
            SearchStatus::Paused
        }
    }
}
