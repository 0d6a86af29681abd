//! A whole request: one search for each of its stages, joined into one route.
//!
//! A request through several points, or a patrol, has a stage for each point. Any other has one.

use std::sync::Arc;

use bevy::math::DVec2;
use smallvec::SmallVec;

use super::field::distance_field::FieldData;
use super::flee::Escape;
use super::goal_set::GoalSet;
use super::goal_set::edges::GoalOutline;
use super::options::SearchOptions;
use super::path_search::{PathSearch, check_start};
use super::searcher::Searcher;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::storage::cell_set::CellSet;
use crate::request::error::PathError;
use crate::request::path_request::{Goal, GoalCondition, PathRequest};
use crate::request::place::Location;
use crate::route::Route;

/// A longer route is refused, which keeps its sums from overflowing.
const MAX_STEPS: u32 = 1 << 26;

/// The work of beginning and ending a stage, apart from its goals and its route.
const STAGE_WORK: u64 = 20;
/// A stage looks for its ends among at most about this many cells in range of its goals.
const MAX_LISTED_CELLS: f64 = 2048.0;

/// A request's lists of cells, without those that the agent starts on.
#[derive(Debug, Clone, Default)]
pub(crate) struct CellMasks {
    pub(crate) blocked: Option<Arc<CellSet>>,
    pub(crate) occupied: Option<Arc<CellSet>>,
}

impl CellMasks {
    pub(crate) fn new(rule: &StepRule, request: &PathRequest, start: Option<LatticeCoord>) -> Self {
        Self::with_more(rule, request, &[], &[], start)
    }

    /// Adds the cells that the plugin itself wants the agent to avoid. Those may be the start, since two
    /// bodies can be in one cell.
    pub(crate) fn with_more(
        rule: &StepRule,
        request: &PathRequest,
        also_blocked: &[LatticeCoord],
        also_occupied: &[LatticeCoord],
        start: Option<LatticeCoord>,
    ) -> Self {
        let set = |cells: &[NavCell], more: &[LatticeCoord]| {
            let is_own = |coord: &LatticeCoord| {
                start.is_some_and(|start| {
                    start.floor == coord.floor && rule.footprint.covers(coord.xy - start.xy)
                })
            };
            let coords = cells.iter().map(|&cell| rule.grid.layout.coord(cell));
            let mut coords =
                coords.filter(|coord| !is_own(coord)).chain(more.iter().copied()).peekable();
            coords.peek().is_some().then(|| Arc::new(coords.collect()))
        };
        Self {
            blocked: set(&request.blocked, also_blocked),
            occupied: set(&request.occupied, also_occupied),
        }
    }
}

/// The end of one stage of a route.
#[derive(Debug, Clone, Copy)]
pub(super) struct StageEnd {
    pub(super) step: u32,
    /// Where the feet should be there, if they can.
    pub(super) wanted: DVec2,
}

/// The answer to a request.
pub(crate) struct Plan {
    pub(crate) route: Route,
    /// Never empty: the last is at the route's end.
    pub(super) stage_ends: SmallVec<[StageEnd; 1]>,
    /// Each goal that must be in sight, with the cell that sees it. An edit far from the route can
    /// break that line of sight.
    pub(crate) sight_lines: Vec<(GoalSet, LatticeCoord)>,
    /// Whether this is a patrol that can go no farther for now, so that its end is no checkpoint.
    pub(crate) is_held: bool,
    /// The cells that an escape keeps off, with those that the request blocks.
    pub(crate) blocked: Option<Arc<CellSet>>,
}

impl Plan {
    fn ending_at(route: Route, wanted: DVec2) -> Self {
        let stage_ends = [StageEnd { step: route.last().step, wanted }].into();
        Self { route, stage_ends, sight_lines: Vec::new(), is_held: false, blocked: None }
    }
}

/// A request on one snapshot, for one body.
#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    /// The body's step rule, with the request's blocked cells.
    pub(crate) rule: StepRule<'a>,
    pub(crate) request: &'a PathRequest,
    /// Where each of the request's goals is now.
    pub(crate) goals: &'a [Location],
    pub(crate) outlines: &'a [GoalOutline],
    pub(crate) masks: &'a CellMasks,
    /// How many of the request's points or cells the agent has passed.
    pub(crate) passed: usize,
    /// The way that the agent is running, if it flees from threats that have moved since its last path.
    pub(crate) chased_along: Option<DVec2>,
}

impl SearchContext<'_> {
    fn stage_count(&self) -> usize {
        match self.request.goal {
            Goal::Through(_) => self.goals.len().saturating_sub(self.passed).max(1),
            // A lap and one point more, so that the next lap is planned before this one ends.
            Goal::Patrol(_) => self.goals.len() + 1,
            _ => 1,
        }
    }

    /// About the work of testing one step, which grows with the body.
    fn rule_work(&self) -> u64 {
        let (low, high) = self.rule.footprint.span();
        u64::from(high.abs_diff(low)) + 1
    }

    /// About the work of resolving the goals of one stage, and listing its ends.
    fn stage_work(&self) -> u64 {
        let goals = if self.request.has_checkpoints() { 1 } else { self.goals.len() as u64 };
        let cells_in_range = match self.request.reach {
            GoalCondition::Within(range) | GoalCondition::InSight(range) => {
                let side = 2.0 * f64::from(range.0) + 1.0;
                (side * side * goals as f64).min(MAX_LISTED_CELLS) as u64
            }
            GoalCondition::EdgeToEdge(_) => MAX_LISTED_CELLS as u64 / 4,
            GoalCondition::On | GoalCondition::Away(_) => 0,
        };
        STAGE_WORK + (2 * goals + cells_in_range) * self.rule_work().pow(2)
    }

    /// The goals of one stage, counted from the first that the agent has not passed.
    fn goal_set(&self, stage: usize) -> Result<GoalSet, PathError> {
        let count = self.goals.len();
        let only = |index: usize| index..index + 1;
        let indices = match self.request.goal {
            Goal::Through(_) => only((self.passed + stage).min(count - 1)),
            Goal::Patrol(_) => only((self.passed + stage) % count),
            _ => 0..count,
        };
        let goals = indices.map(|index| (index, self.goals[index]));
        let occupied = self.masks.occupied.clone();
        GoalSet::with_outlines(&self.rule, goals, self.outlines, self.request.reach, occupied)
    }

    fn begin_escape(
        &self,
        escape: &mut Escape,
        searcher: &mut Searcher,
    ) -> Result<PathSearch, PathError> {
        searcher.best_first.counter.add_work(escape.block_threats(&self.rule));
        let rule = self.rule.blocking(escape.blocked.as_deref());
        PathSearch::begin(
            &rule,
            searcher,
            escape.start,
            escape.threats.clone(),
            self.request.into(),
        )
    }
}

/// A request that is being answered.
pub(crate) struct MultiStageSearch {
    /// The stages so far.
    plan: Option<Plan>,
    /// The stage under way, or `None` once the plan is complete.
    search: Option<PathSearch>,
    /// The index of the first stage that has ended short of its goal.
    first_partial: Option<usize>,
    escape: Option<Box<Escape>>,
}

impl MultiStageSearch {
    /// The request must have been checked.
    pub(crate) fn begin(
        context: &SearchContext,
        start: LatticeCoord,
        searcher: &mut Searcher,
    ) -> Result<Self, PathError> {
        if let Goal::Route(cells) = &context.request.goal {
            let route = rest_of_given_route(context, cells, start)?;
            searcher.best_first.counter.add_work(cells.len() as u64 * context.rule_work());
            let end = context.rule.centre(route.last().coord);
            return Ok(Self::answered(Plan::ending_at(route, end)));
        }
        searcher.best_first.counter.add_work(context.stage_work());
        let goal_set = context.goal_set(0)?;
        let mut escape = None;
        let search = if let GoalCondition::Away(distance) = context.request.reach {
            let escape = escape.insert(Box::new(Escape::new(
                &context.rule,
                goal_set,
                start,
                distance.0,
                context.chased_along,
            )));
            context.begin_escape(escape, searcher)?
        } else {
            PathSearch::begin(&context.rule, searcher, start, goal_set, context.request.into())?
        };
        Ok(Self { plan: None, search: Some(search), first_partial: None, escape })
    }

    /// A search whose answer is already known.
    pub(crate) fn answered(plan: Plan) -> Self {
        Self { plan: Some(plan), search: None, first_partial: None, escape: None }
    }

    /// Searches on for about `work` units. Returns the answer once there is one.
    pub(crate) fn advance(
        &mut self,
        context: &SearchContext,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<Result<Plan, PathError>> {
        let pause_at = searcher.counter().work().saturating_add(work);
        while let Some(search) = &mut self.search {
            let left = pause_at.saturating_sub(searcher.counter().work());
            if left == 0 {
                return None;
            }
            let blocked = self
                .escape
                .as_ref()
                .map_or(context.rule.blocked, |escape| escape.blocked.as_deref());
            if let Some(found) = search.advance(&context.rule.blocking(blocked), searcher, left)
                && let Err(error) = self.end_search(context, found, searcher)
            {
                return Some(Err(error));
            }
        }
        let blocked = self.escape.take().and_then(|escape| escape.blocked);
        self.plan.take().map(|plan| Ok(Plan { blocked, ..plan }))
    }

    /// Ends the stage, unless an escape needs another attempt.
    fn end_search(
        &mut self,
        context: &SearchContext,
        mut found: Result<Route, PathError>,
        searcher: &mut Searcher,
    ) -> Result<(), PathError> {
        if let Some(escape) = &mut self.escape {
            let Some(answer) = escape.judge(&context.rule, found) else {
                self.search = Some(context.begin_escape(escape, searcher)?);
                return Ok(());
            };
            found = answer;
        }
        self.end_stage(context, found?, searcher)
    }

    /// Adds the route of a stage to the plan, and begins the next stage if there is one.
    fn end_stage(
        &mut self,
        context: &SearchContext,
        mut route: Route,
        searcher: &mut Searcher,
    ) -> Result<(), PathError> {
        let Some(search) = self.search.take() else { return Ok(()) };
        let goal_set = search.into_goal_set();
        let rule = &context.rule;
        let end = route.last().coord;
        let goal = goal_set.reached(rule, end).unwrap_or_else(|| goal_set.closest(rule, end).1);
        let wanted =
            if route.is_partial { rule.centre(end) } else { goal_set.place_on(rule, end, &goal) };
        let needs_sight =
            matches!(goal_set.condition, GoalCondition::InSight(_)) && !route.is_partial;
        route.goal_index = goal.index;
        let is_partial = route.is_partial;
        searcher.best_first.counter.add_work(route.corners.len() as u64);
        let plan = match &mut self.plan {
            Some(plan) => {
                plan.route.append(&route);
                plan.stage_ends.push(StageEnd { step: plan.route.last().step, wanted });
                plan
            }
            none => none.insert(Plan::ending_at(route, wanted)),
        };
        if is_partial {
            self.first_partial.get_or_insert(plan.stage_ends.len() - 1);
        }
        if matches!(context.request.goal, Goal::Patrol(_))
            && let Some(first_partial) = self.first_partial
        {
            let is_cut_off = is_partial && !goal_set.is_blocked(rule);
            let is_empty_lap = plan.stage_ends.len() == context.stage_count()
                && plan.route.last().step == plan.stage_ends[0].step;
            if is_empty_lap {
                plan.stage_ends.truncate(first_partial + 1);
            }
            plan.is_held = is_cut_off || is_empty_lap;
        }
        if needs_sight {
            plan.sight_lines.push((goal_set.only(goal), end));
        }
        if plan.route.last().step > MAX_STEPS {
            return Err(PathError::Invalid { cause: "a route may have at most 2²⁶ steps" });
        }
        if plan.stage_ends.len() < context.stage_count() && !plan.is_held {
            let mut options = SearchOptions::from(context.request);
            if options.has_limit() {
                options.limit -= plan.route.last().cost;
            }
            searcher.best_first.counter.add_work(context.stage_work());
            let next_goals = context.goal_set(plan.stage_ends.len())?;
            self.search = Some(PathSearch::begin(rule, searcher, end, next_goals, options)?);
        }
        Ok(())
    }
}

/// What remains of a given route for a body on `start`, at the snapshot's costs.
fn rest_of_given_route(
    context: &SearchContext,
    cells: &[(NavCell, bool)],
    start: LatticeCoord,
) -> Result<Route, PathError> {
    let rule = &context.rule;
    let layout = rule.grid.layout;
    check_start(rule, start)?;
    let ahead = &cells[context.passed.min(cells.len().saturating_sub(1))..];
    let coords = || ahead.iter().map(|&(cell, _)| layout.coord(cell));
    let here = coords().position(|coord| coord == start);
    let first = match here {
        Some(here) => here + 1,
        None => coords()
            .position(|coord| rule.cost_between(start, coord, false).is_some())
            .ok_or(PathError::OffRoute)?,
    };
    let mut route = Route::starting_at(layout, start);
    for (index, &(cell, by_portal)) in ahead.iter().enumerate().skip(first) {
        let coord = layout.coord(cell);
        // A body beside the route joins it on foot, even at the exit of a portal.
        let is_joining = here.is_none() && route.step_count() == 0;
        let by_portal = by_portal && !is_joining;
        let cost = rule.cost_between(route.last().coord, coord, by_portal);
        if cost.is_none() && context.request.stops_at_obstacle {
            route.is_partial = true;
            route.steps_cut = (ahead.len() - index) as u32;
            break;
        }
        route.push(coord, cost.ok_or(PathError::RouteBlocked { cell })?, by_portal);
    }
    if route.last().cost < context.request.limit() {
        Ok(route)
    } else {
        Err(PathError::OverCostLimit)
    }
}

/// The plan that a flow field with the context's goals and rule holds for `start`, if it holds one.
pub(crate) fn route_from_field(
    context: &SearchContext,
    field: &FieldData,
    start: LatticeCoord,
) -> Option<Plan> {
    let route = field.route(start).filter(|route| route.last().cost < context.request.limit())?;
    let wanted = match context.goals.get(route.goal_index)? {
        Location::Position(position, _) if context.request.reach == GoalCondition::On => {
            position.as_dvec2()
        }
        _ => context.rule.centre(route.last().coord),
    };
    Some(Plan::ending_at(route, wanted))
}
