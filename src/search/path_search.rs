//! The search for one path from a start to a set of goals, which can be paused.
//!
//! Most paths take one run of the best-first loop. Some take several phases: one for each of a few
//! ends, or a flood for the closest cells and then a search for a partial path to them.

use smallvec::SmallVec;

use super::fewest_turns::FewestTurns;
use super::goal_set::GoalSet;
use super::heuristics::SearchHeuristic;
use super::heuristics::alt::LandmarkHeuristic;
use super::heuristics::general::{
    GeneralHeuristic, GoalBounds, MAX_ENDS_FOR_LANDMARKS, end_distance,
};
use super::heuristics::single_goal::SingleGoalHeuristic;
use super::options::SearchOptions;
use super::partial_path::{ClosestCells, closest_by_regions};
use super::searcher::Searcher;
use super::status::SearchStatus;
use super::technique::{ExpanderKind, Objective, Technique, choose_technique, suits_index};
use super::textbook_algorithms::GenericSearch;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::storage::store::Node;
use crate::request::error::PathError;
use crate::route::Route;

/// The most cells round its goals that a search looks at beforehand, to list its ends.
const MAX_CELLS_TO_LIST: f64 = 2048.0;

/// This many ends get a search of their own, which mostly rules out the rest. Any that remain
/// share one search.
const MAX_SEPARATE_SEARCHES: usize = 4;

/// A search that has begun. It goes on only with the same [`Searcher`], snapshot and body.
pub(super) struct PathSearch {
    problem: PathProblem,
    phase: SearchPhase,
}

/// What a search is for, and what its finished phases have found.
struct PathProblem {
    start: LatticeCoord,
    goal_set: GoalSet,
    options: SearchOptions,
    /// Whether the goals have been given up for the cells that come closest.
    is_partial: bool,
    /// The ends that still wait for a separate search, the most promising last.
    waiting_ends: Vec<RankedEnd>,
    /// How many separate searches have begun.
    separate_searches: usize,
    best_route: Option<Route>,
}

/// The running part of a search, with the state that its [`Technique`] needs.
enum SearchPhase {
    /// The index has given the route.
    Answered(Option<Route>),
    SingleGoal {
        goal: Node,
        expander: ExpanderKind,
    },
    MultiGoal {
        bounds: Box<GoalBounds>,
        expander: ExpanderKind,
    },
    Generic {
        bounds: Box<GoalBounds>,
        search: GenericSearch,
    },
    FewestTurns {
        bounds: Box<GoalBounds>,
        search: FewestTurns,
    },
    FindClosest {
        closest: ClosestCells,
        expander: ExpanderKind,
    },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedEnd {
    /// A lower bound on the cost from the start.
    estimate: PathCost,
    coord: LatticeCoord,
}

impl PathSearch {
    /// Starts a search, unless the answer is already known to be an error.
    pub(super) fn begin(
        rule: &StepRule,
        searcher: &mut Searcher,
        start: LatticeCoord,
        goal_set: GoalSet,
        options: SearchOptions,
    ) -> Result<Self, PathError> {
        check_start(rule, start)?;
        let mut problem = PathProblem {
            start,
            goal_set,
            options,
            is_partial: false,
            waiting_ends: Vec::new(),
            separate_searches: 0,
            best_route: None,
        };
        let phase = problem.begin(rule, searcher)?;
        Ok(Self { problem, phase })
    }

    pub(super) fn into_goal_set(self) -> GoalSet {
        self.problem.goal_set
    }

    /// Searches on for about `work` expansions, or to the end of the phase. Returns the answer once
    /// there is one.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<Result<Route, PathError>> {
        let problem = &mut self.problem;
        let goal_set = &problem.goal_set;
        let status = match &mut self.phase {
            SearchPhase::Answered(route) => {
                let cost_to_beat = problem.cost_to_beat();
                let route = route.take().filter(|route| route.last().cost < cost_to_beat);
                route.map_or(SearchStatus::NoRoute, SearchStatus::Found)
            }
            SearchPhase::SingleGoal { goal, expander } => {
                searcher.advance_single_goal(rule, *goal, *expander, work)
            }
            SearchPhase::MultiGoal { bounds, expander } => {
                let heuristic = GeneralHeuristic::new(bounds, goal_set, rule);
                searcher.advance_multi_goal(rule, *expander, &bounds.stops, &heuristic, work)
            }
            SearchPhase::Generic { bounds, search } => {
                let heuristic = GeneralHeuristic::new(bounds, goal_set, rule);
                search.advance(rule, &heuristic, work, &mut searcher.best_first.counter)
            }
            SearchPhase::FewestTurns { bounds, search } => {
                let heuristic = GeneralHeuristic::new(bounds, goal_set, rule);
                search.advance(rule, &heuristic, work, &mut searcher.best_first.counter)
            }
            SearchPhase::FindClosest { closest, expander } => {
                let consider = |node| closest.consider(rule, goal_set, rule.grid.store.coord(node));
                if searcher.flood(rule, *expander, work, consider) {
                    // A suboptimal algorithm could exceed the limit on its way to these cells.
                    if problem.options.has_limit() {
                        problem.options.algorithm = None;
                    }
                    self.phase = problem.begin_to_ends(rule, searcher, &closest.cells);
                }
                return None;
            }
        };
        match status {
            SearchStatus::Paused => return None,
            SearchStatus::Found(route) => problem.best_route = Some(route),
            SearchStatus::NoRoute => {}
        }
        self.end_phase(rule, searcher)
    }

    /// Returns the answer, or begins the next phase.
    fn end_phase(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
    ) -> Option<Result<Route, PathError>> {
        let problem = &mut self.problem;
        let cost_to_beat = problem.cost_to_beat();
        problem.waiting_ends.retain(|end| end.estimate < cost_to_beat);
        if !problem.waiting_ends.is_empty() {
            self.phase = problem.begin_separate_search(rule, searcher);
            return None;
        }
        match problem.best_route.take() {
            Some(route) if route.last().cost < problem.options.limit => {
                Some(Ok(Route { is_partial: problem.is_partial, ..route }))
            }
            _ => {
                let error = if problem.options.has_limit() {
                    PathError::OverCostLimit
                } else {
                    PathError::Unreachable
                };
                problem
                    .recover(rule, searcher, error)
                    .map(|phase| self.phase = phase)
                    .err()
                    .map(Err)
            }
        }
    }
}

impl PathProblem {
    fn begin(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
    ) -> Result<SearchPhase, PathError> {
        Ok(match ends_in_region(rule, &self.goal_set, self.start) {
            Ok(Some(ends)) if (2..=MAX_ENDS_FOR_LANDMARKS).contains(&ends.len()) => {
                let objective = Objective::SeparableEnds(self.goal_set.condition);
                self.begin_phase(rule, searcher, objective, Some(&ends))
            }
            Ok(Some(ends)) => self.begin_to_ends(rule, searcher, &ends),
            Ok(None) => {
                let is_bounded = end_distance(rule, &self.goal_set).is_some();
                let objective =
                    if is_bounded { Objective::AnyEnd } else { Objective::UnboundedEnds };
                self.begin_phase(rule, searcher, objective, None)
            }
            Err(error) => self.recover(rule, searcher, error)?,
        })
    }

    /// Settles for less after an error, if the request allows that.
    #[cold]
    fn recover(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        error: PathError,
    ) -> Result<SearchPhase, PathError> {
        if self.is_partial {
            Err(error)
        } else if error == PathError::Unreachable && self.goal_set.allow_any_cover(rule) {
            self.begin(rule, searcher)
        } else if self.options.allow_partial {
            Ok(self.begin_partial(rule, searcher))
        } else if self.goal_set.is_blocked(rule) {
            // Ends that were too many to list may have been none.
            Err(self.goal_set.blocked_error(rule))
        } else {
            Err(error)
        }
    }

    fn cost_to_beat(&self) -> PathCost {
        self.best_route.as_ref().map_or(self.options.limit, |route| route.last().cost)
    }

    /// Sets up the technique that suits `objective`. `ends` is `None` if they are not listed.
    fn begin_phase(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        objective: Objective,
        ends: Option<&[LatticeCoord]>,
    ) -> SearchPhase {
        if let Some(ends) = ends.filter(|_| suits_index(&self.options))
            && let Some(route) = searcher.find_by_index(rule, self.start, ends)
        {
            return SearchPhase::Answered(Some(route));
        }
        let start = rule.grid.store.node(self.start);
        let goal_set = &self.goal_set;
        let bounds = || GoalBounds::new(rule, goal_set, ends);
        let phase = match choose_technique(rule, objective, &self.options) {
            Technique::SingleGoal { goal, expander } => {
                searcher.begin_single_goal(rule, start, goal);
                SearchPhase::SingleGoal { goal, expander }
            }
            Technique::SeparateSearches => {
                self.waiting_ends = rank_ends(rule, self.start, ends.unwrap_or_default());
                self.begin_separate_search(rule, searcher)
            }
            Technique::MultiGoal(expander) => {
                let bounds = Box::new(bounds());
                searcher.best_first.counter.scans += bounds.stops.words_written / 2;
                let heuristic = GeneralHeuristic::new(&bounds, goal_set, rule);
                searcher.best_first.begin(rule, start, heuristic.estimate(start, self.start.xy));
                SearchPhase::MultiGoal { bounds, expander }
            }
            Technique::FewestTurns => SearchPhase::FewestTurns {
                bounds: Box::new(bounds()),
                search: FewestTurns::begin(start, self.options.limit),
            },
            Technique::Generic(algorithm) => SearchPhase::Generic {
                // A textbook algorithm keeps to the textbook's heuristic.
                bounds: Box::new(bounds().without_landmarks()),
                search: GenericSearch::begin(algorithm, self.start),
            },
            Technique::ForwardFlood(expander) => {
                let cheapest_step = rule.cost_range().cheapest.times(STRAIGHT);
                searcher.best_first.begin_flood(rule.grid, cheapest_step);
                searcher.best_first.add_start(start, 0);
                let closest = ClosestCells::new(rule, goal_set, self.start);
                SearchPhase::FindClosest { closest, expander }
            }
            Technique::TableFlood | Technique::BackwardFlood => {
                unreachable!("only a field is given these techniques")
            }
        };
        searcher.best_first.limit = self.cost_to_beat();
        phase
    }

    /// Begins one search for the cheapest of `ends`.
    fn begin_to_ends(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        ends: &[LatticeCoord],
    ) -> SearchPhase {
        let objective = match ends {
            &[end] => Objective::OneEnd(rule.grid.store.node(end)),
            _ => Objective::AnyEnd,
        };
        self.begin_phase(rule, searcher, objective, Some(ends))
    }

    /// Heads for the most promising of the waiting ends or, after enough such searches, for all.
    fn begin_separate_search(&mut self, rule: &StepRule, searcher: &mut Searcher) -> SearchPhase {
        let takes_one = self.separate_searches < MAX_SEPARATE_SEARCHES;
        let first = if takes_one { self.waiting_ends.len() - 1 } else { 0 };
        let ends: SmallVec<[LatticeCoord; 1]> =
            self.waiting_ends.drain(first..).map(|end| end.coord).collect();
        self.separate_searches += 1;
        self.begin_to_ends(rule, searcher, &ends)
    }

    /// Heads for the cells that come closest, or first floods to find them.
    fn begin_partial(&mut self, rule: &StepRule, searcher: &mut Searcher) -> SearchPhase {
        self.is_partial = true;
        let ends = closest_by_regions(rule, &self.goal_set, self.start, &self.options);
        if ends.is_empty() {
            self.begin_phase(rule, searcher, Objective::ClosestCells, None)
        } else {
            self.begin_to_ends(rule, searcher, &ends)
        }
    }
}

/// Fails unless the body fits on `start`.
pub(super) fn check_start(rule: &StepRule, start: LatticeCoord) -> Result<(), PathError> {
    let grid = rule.grid;
    if rule.fits(start) {
        Ok(())
    } else if grid.store.is_inside(grid.store.node(start)) {
        Err(PathError::StartBlocked { cell: grid.layout.cell(start) })
    } else {
        Err(PathError::OutsideMap)
    }
}

/// The ends that region labels do not rule out, or `None` if there are too many to list. It fails
/// if no end is left.
fn ends_in_region(
    rule: &StepRule,
    goal_set: &GoalSet,
    start: LatticeCoord,
) -> Result<Option<SmallVec<[LatticeCoord; 1]>>, PathError> {
    let Some(mut ends) = goal_set.ends(rule, MAX_CELLS_TO_LIST) else { return Ok(None) };
    if ends.is_empty() {
        return Err(goal_set.blocked_error(rule));
    }
    if let Some(reachable) = rule.at_most_reachable_from(start) {
        ends.retain(|end| reachable.contains(rule.grid.store.node(*end)));
    }
    if ends.is_empty() { Err(PathError::Unreachable) } else { Ok(Some(ends)) }
}

/// The ends with their estimates, highest first.
fn rank_ends(rule: &StepRule, start: LatticeCoord, ends: &[LatticeCoord]) -> Vec<RankedEnd> {
    let store = &rule.grid.store;
    let from = store.node(start);
    let rank = |&coord: &LatticeCoord| {
        let end = store.node(coord);
        let estimate = match rule.landmarks() {
            Some(landmarks) => {
                LandmarkHeuristic::new(rule, landmarks, end).estimate(from, start.xy)
            }
            None => SingleGoalHeuristic::new(rule, end).estimate(from, start.xy),
        };
        RankedEnd { estimate, coord }
    };
    let mut ranked: Vec<_> = ends.iter().map(rank).collect();
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    ranked
}
