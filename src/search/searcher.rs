//! Holds the memory of searches, and runs the best-first loop with the chosen expander.

use super::best_first::BestFirst;
use super::expanders::astar_by_rule::AStarRuleExpander;
use super::expanders::astar_by_table::AStarTableExpander;
use super::expanders::jps::JpsExpander;
use super::expanders::portals::WithPortals;
use super::heuristics::SearchHeuristic;
use super::heuristics::alt::LandmarkHeuristic;
use super::heuristics::single_goal::SingleGoalHeuristic;
use super::status::SearchStatus;
use super::technique::ExpanderKind;
use super::work_counter::WorkCounter;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::storage::store::Node;

/// Runs one search at a time, and keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Searcher {
    pub(super) best_first: BestFirst,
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

    /// Goes on with a single-goal search, with landmarks (ALT) if the grid has them.
    pub(super) fn advance_single_goal(
        &mut self,
        rule: &StepRule,
        goal: Node,
        expander: ExpanderKind,
        work: u64,
    ) -> SearchStatus {
        match rule.grid.landmarks() {
            Some(landmarks) => {
                self.advance(rule, expander, &LandmarkHeuristic::new(rule, landmarks, goal), work)
            }
            None => self.advance(rule, expander, &SingleGoalHeuristic::new(rule, goal), work),
        }
    }

    /// Goes on with a search for a route, for about `work` expansions.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        expander: ExpanderKind,
        heuristic: &impl SearchHeuristic,
        work: u64,
    ) -> SearchStatus {
        if self.run(rule, expander, heuristic, work, |_| {}) {
            self.best_first.route(rule).map_or(SearchStatus::NoRoute, SearchStatus::Found)
        } else {
            SearchStatus::Paused
        }
    }

    /// As [`BestFirst::run`], with an expander of the given kind that also takes portals.
    pub(super) fn run(
        &mut self,
        rule: &StepRule,
        expander: ExpanderKind,
        heuristic: &impl SearchHeuristic,
        work: u64,
        on_expand: impl FnMut(Node),
    ) -> bool {
        match expander {
            ExpanderKind::Jps { goal } => {
                let expander = WithPortals::new(rule, JpsExpander::new(rule.grid, goal));
                self.best_first.run(&expander, heuristic, work, on_expand)
            }
            ExpanderKind::Table => {
                let expander = WithPortals::new(rule, AStarTableExpander::new(rule.grid));
                self.best_first.run(&expander, heuristic, work, on_expand)
            }
            ExpanderKind::StepRule => {
                let expander = WithPortals::new(rule, AStarRuleExpander { rule });
                self.best_first.run(&expander, heuristic, work, on_expand)
            }
        }
    }
}
