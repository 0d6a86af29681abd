//! A search that can be paused, and the choice of technique for it.

use smallvec::SmallVec;

use super::best_first::{Everywhere, Frontier, Target, Visit};
use super::expanders::astar::{self, AStarExpander, Step};
use super::expanders::jps::{self, JpsExpander};
use super::fewest_turns::FewestTurns;
use super::generic::GenericSearch;
use super::goal_set::{GoalDistance, GoalSet, ResolvedGoal};
use super::heuristics::{Goals, LandmarkHeuristic, MultiGoalHeuristic, SingleGoal};
use super::work_counter::WorkCounter;
use crate::graph::algorithm::Algorithm;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::grid::storage::store::Node;
use crate::request::error::PathError;
use crate::request::path_request::{GoalCondition, PathRequest};
use crate::route::Route;

/// The most cells round its goals that a search looks at beforehand, to list where it may end.
const LISTING_EFFORT: f64 = 2048.0;

/// Of several ends, this many get a fast search of their own, which mostly rules out all the rest.
const SEPARATE_SEARCHES: usize = 4;

/// The options of one search.
#[derive(Clone, Copy)]
pub(crate) struct SearchOptions {
    /// The least cost that is too much.
    pub(crate) limit: PathCost,
    allow_partial: bool,
    fewest_turns: bool,
    algorithm: Option<Algorithm>,
}

impl From<&PathRequest> for SearchOptions {
    fn from(request: &PathRequest) -> Self {
        let &PathRequest { allow_partial, fewest_turns, algorithm, .. } = request;
        Self { limit: request.limit(), allow_partial, fewest_turns, algorithm }
    }
}

/// A search that has begun. It goes on only with the same [`Searcher`], snapshot and body.
pub(crate) struct Search {
    pub(crate) aim: GoalSet,
    start: LatticeCoord,
    manner: SearchOptions,
    phase: Phase,
    /// The goal has been given up, for the cells that come closest.
    is_partial: bool,
    /// Ends that have yet to be searched for, each with a lower bound, the most promising last.
    rivals: Vec<(PathCost, LatticeCoord)>,
    /// The ends that have had a search of their own, and the cheapest route to any of them.
    tried: (usize, Option<Route>),
}

enum Phase {
    /// The common case, which has code of its own.
    Plain(Node),
    Tuned(Box<Goals>),
    GenericSearch(Box<(Goals, GenericSearch)>),
    FewestTurns(Box<(Goals, FewestTurns)>),
    /// Floods all that can be reached, for the cells that come closest.
    Closest(GoalDistance, SmallVec<[LatticeCoord; 1]>),
}

impl Search {
    fn cost_to_beat(&self) -> PathCost {
        self.tried.1.as_ref().map_or(self.manner.limit, |route| route.last().cost)
    }

    /// Whether a search for one end is so much faster, or its bound so sharp, that several pay.
    fn gains_by_rivals(&self, rule: &StepRule) -> bool {
        let is_plain = rule.is_plain()
            && rule.grid.portals.is_empty()
            && self.manner.algorithm.is_none()
            && !self.manner.fewest_turns;
        is_plain
            && (jps::applies(rule)
                || (self.aim.reach == GoalCondition::On && rule.grid.landmarks().is_some()))
    }
}

/// The ends with lower bounds on their costs, highest first.
fn ranked(
    rule: &StepRule,
    start: LatticeCoord,
    ends: &[LatticeCoord],
) -> Vec<(PathCost, LatticeCoord)> {
    let (store, from) = (&rule.grid.store, rule.grid.store.node(start));
    let at_least = |&end: &LatticeCoord| {
        let to = store.node(end);
        let surveyed =
            rule.grid.landmarks().map_or(0, |table| table.estimate(&table.towards_one(to), from));
        (SingleGoal::new(rule, to).estimate(from, start.xy).max(surveyed), end)
    };
    let mut ranked: Vec<_> = ends.iter().map(at_least).collect();
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    ranked
}

/// Runs one search at a time, and keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Searcher {
    pub(crate) frontier: Frontier,
}

impl Searcher {
    /// What all searches have done so far.
    pub(crate) fn counter(&self) -> WorkCounter {
        self.frontier.counter
    }

    /// The cheapest route between two open cells of one region, for a plain body and with no portals.
    pub(crate) fn find_plain(&mut self, rule: &StepRule, start: Node, goal: Node) -> Option<Route> {
        self.begin_plain(rule, start, goal);
        self.advance_plain(rule, goal, u64::MAX);
        self.frontier.route(rule)
    }

    fn begin_plain(&mut self, rule: &StepRule, start: Node, goal: Node) {
        let estimate = SingleGoal::new(rule, goal).estimate(start, rule.grid.store.coord(start).xy);
        self.frontier.begin(rule, start, estimate);
    }

    fn advance_plain(&mut self, rule: &StepRule, end: Node, work: u64) -> bool {
        let goal = SingleGoal::new(rule, end);
        match rule.grid.landmarks() {
            Some(table) => {
                let target = LandmarkHeuristic { goal, table, bound: table.towards_one(end) };
                self.run(rule, &target, Some(end), work, |_| {})
            }
            None => self.run(rule, &goal, Some(end), work, |_| {}),
        }
    }

    /// Starts a search, unless the answer is already known to be an error.
    pub(crate) fn begin(
        &mut self,
        rule: &StepRule,
        start: LatticeCoord,
        aim: GoalSet,
        manner: SearchOptions,
    ) -> Result<Search, PathError> {
        check_start(rule, start)?;
        let grid = rule.grid;
        let region = |coord| grid.region(grid.store.node(coord));
        let mut ends = aim.ends(rule, LISTING_EFFORT);
        let mut error = None;
        if let Some(ends) = &mut ends {
            let cause = if ends.is_empty() { aim.blocked(rule) } else { PathError::Unreachable };
            ends.retain(|end| !rule.stays_within_regions() || region(*end) == region(start));
            error = ends.is_empty().then_some(cause);
        }
        let mut search = Search {
            aim,
            start,
            manner,
            phase: Phase::Plain(Node(0)),
            is_partial: false,
            rivals: Vec::new(),
            tried: (0, None),
        };
        match error {
            None => match ends.as_deref() {
                Some(ends) if ends.len() > 1 && search.gains_by_rivals(rule) => {
                    search.rivals = ranked(rule, start, ends);
                    self.pursue_rivals(rule, &mut search);
                }
                ends => self.pursue(rule, &mut search, ends),
            },
            Some(_) if manner.allow_partial => self.settle_for_less(rule, &mut search),
            Some(error) => return Err(error),
        }
        Ok(search)
    }

    fn pursue(&mut self, rule: &StepRule, search: &mut Search, ends: Option<&[LatticeCoord]>) {
        let (grid, manner) = (rule.grid, search.manner);
        let start = grid.store.node(search.start);
        let goals = || Goals::new(rule, &search.aim, ends);
        search.phase = if let Some(algorithm) = manner.algorithm {
            Phase::GenericSearch(Box::new((
                goals().without_index(),
                GenericSearch::begin(algorithm, search.start),
            )))
        } else if manner.fewest_turns {
            Phase::FewestTurns(Box::new((goals(), FewestTurns::begin(start, manner.limit))))
        } else if let Some(&[end]) = ends.filter(|_| rule.is_plain() && grid.portals.is_empty()) {
            self.begin_plain(rule, start, grid.store.node(end));
            Phase::Plain(grid.store.node(end))
        } else {
            let goals = goals();
            let estimate = MultiGoalHeuristic { goals: &goals, aim: &search.aim, rule }
                .estimate(start, search.start.xy);
            self.frontier.begin(rule, start, estimate);
            Phase::Tuned(Box::new(goals))
        };
        self.frontier.limit = manner.limit;
    }

    /// Heads for the most promising of the ends that could beat the best route so far, or for all of them.
    fn pursue_rivals(&mut self, rule: &StepRule, search: &mut Search) {
        let first = if search.tried.0 < SEPARATE_SEARCHES { search.rivals.len() - 1 } else { 0 };
        let ends: SmallVec<[LatticeCoord; 1]> =
            search.rivals.drain(first..).map(|(_, end)| end).collect();
        self.pursue(rule, search, Some(&ends));
        search.tried.0 += 1;
        self.frontier.limit = search.cost_to_beat();
    }

    /// Heads for the cells that come closest, or first floods to find them if labels cannot.
    fn settle_for_less(&mut self, rule: &StepRule, search: &mut Search) {
        search.is_partial = true;
        let ends = closest_by_labels(rule, search);
        if !ends.is_empty() {
            return self.pursue(rule, search, Some(&ends));
        }
        self.frontier.begin_flood(rule.grid, rule.cost_range().cheapest.times(STRAIGHT));
        self.frontier.add_start(rule.grid.store.node(search.start), 0);
        self.frontier.limit = search.manner.limit;
        let (shortfall, _) = search.aim.closest(rule, search.start);
        search.phase = Phase::Closest(shortfall, [search.start].into());
    }

    /// Expands up to `work` nodes. Returns the answer once there is one.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        search: &mut Search,
        work: u64,
    ) -> Option<Result<Route, PathError>> {
        let (aim, store) = (&search.aim, &rule.grid.store);
        let route = match &mut search.phase {
            &mut Phase::Plain(end) => {
                self.advance_plain(rule, end, work).then(|| self.frontier.route(rule))?
            }
            Phase::Tuned(goals) => {
                let ended = self.run(
                    rule,
                    &MultiGoalHeuristic { goals, aim, rule },
                    goals.only_end,
                    work,
                    |_| {},
                );
                ended.then(|| self.frontier.route(rule))?
            }
            Phase::GenericSearch(state) => {
                let target = MultiGoalHeuristic { goals: &state.0, aim, rule };
                state.1.advance(rule, &target, work, &mut self.frontier.counter)?
            }
            Phase::FewestTurns(state) => {
                let target = MultiGoalHeuristic { goals: &state.0, aim, rule };
                state.1.advance(rule, &target, work, &mut self.frontier.counter)?
            }
            Phase::Closest(best, ends) => {
                let has_ended = self.run(rule, &Everywhere, None, work, |visit| {
                    let coord = store.coord(visit.node);
                    let (shortfall, _) = aim.closest(rule, coord);
                    if shortfall <= *best && aim.is_free(rule, coord) {
                        if std::mem::replace(best, shortfall) != shortfall {
                            ends.clear();
                        }
                        ends.push(coord);
                    }
                });
                if has_ended {
                    // An algorithm that is not optimal could miss what the flood has found.
                    search.manner.algorithm.take_if(|_| search.manner.limit != PathCost::MAX);
                    let ends = std::mem::take(ends);
                    self.pursue(rule, search, Some(&ends));
                }
                return None;
            }
        };
        search.tried.1 = route.or(search.tried.1.take());
        let to_beat = search.cost_to_beat();
        search.rivals.retain(|&(at_least, _)| at_least < to_beat);
        if !search.rivals.is_empty() {
            self.pursue_rivals(rule, search);
            return None;
        }
        let has_limit = search.manner.limit != PathCost::MAX;
        match search.tried.1.take().filter(|route| route.last().cost < search.manner.limit) {
            Some(route) => Some(Ok(Route { is_partial: search.is_partial, ..route })),
            None if search.manner.allow_partial && !search.is_partial => {
                self.settle_for_less(rule, search);
                None
            }
            None => {
                Some(Err(if has_limit { PathError::OverCostLimit } else { PathError::Unreachable }))
            }
        }
    }

    /// Runs the frontier with the fastest expansion that is right, and shows `note` each node.
    pub(crate) fn run<T: Target>(
        &mut self,
        rule: &StepRule,
        target: &T,
        only_end: Option<Node>,
        work: u64,
        mut note: impl FnMut(Visit),
    ) -> bool {
        let has_portals = !T::IS_SINGLE_GOAL && !rule.grid.portals.is_empty();
        let mut also = |frontier: &mut Frontier, visit: Visit| {
            note(visit);
            if has_portals {
                astar::by_portal(rule, target, frontier, visit);
            }
        };
        if let Some(end) = only_end.filter(|_| jps::applies(rule)) {
            let jumper = JpsExpander::new(rule, target, end);
            self.frontier.run(
                target,
                work,
                #[inline(always)]
                |frontier, visit| {
                    jumper.expand(frontier, visit);
                    also(frontier, visit);
                },
            )
        } else if rule.is_plain() {
            let stepper = AStarExpander::new(rule.grid);
            self.frontier.run(
                target,
                work,
                #[inline(always)]
                |frontier, visit| {
                    stepper.expand(target, frontier, visit, T::IS_SINGLE_GOAL, Step::cost);
                    also(frontier, visit);
                },
            )
        } else {
            self.frontier.run(
                target,
                work,
                #[inline(always)]
                |frontier, visit| {
                    astar::by_rule(rule, target, frontier, visit);
                    also(frontier, visit);
                },
            )
        }
    }
}

pub(crate) fn check_start(rule: &StepRule, start: LatticeCoord) -> Result<(), PathError> {
    let grid = rule.grid;
    if rule.fits(start) {
        Ok(())
    } else if grid.store.is_inside(grid.store.node(start)) {
        Err(PathError::StartBlocked { cell: grid.layout.cell(start) })
    } else {
        Err(PathError::OutsideMap)
    }
}

/// The reachable cells that come closest to the goals, or none if region labels cannot tell.
fn closest_by_labels(rule: &StepRule, search: &Search) -> Vec<LatticeCoord> {
    let (grid, aim) = (rule.grid, &search.aim);
    if !rule.reaches_whole_region()
        || search.manner.limit != PathCost::MAX
        || matches!(aim.reach, GoalCondition::Away(_))
    {
        return Vec::new();
    }
    let home = grid.region(grid.store.node(search.start));
    let will_do = |coord| grid.region(grid.store.node(coord)) == home && aim.is_free(rule, coord);
    let near = |cell: LatticeCoord| {
        grid.nearest_coords(cell.xy.as_dvec2(), cell.floor, |page| &page.open, will_do)
    };
    let nearest_to = |&mark: &ResolvedGoal| {
        let own = aim.only(mark);
        near(mark.cell).into_iter().map(move |end| (own.closest(rule, end).0, end))
    };
    let mut ends: Vec<_> = aim.marks.iter().flat_map(nearest_to).collect();
    ends.sort_unstable();
    ends.dedup();
    ends.iter().take_while(|end| end.0 == ends[0].0).map(|end| end.1).collect()
}
