//! A whole request: one search for each of its stages, joined into one route.

use std::sync::Arc;

use bevy::math::DVec2;
use smallvec::SmallVec;

use super::field::distance_field::FieldData;
use super::goal_set::GoalSet;
use super::searcher::{Search, SearchOptions, Searcher, check_start};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::storage::cell_set::CellSet;
use crate::request::error::PathError;
use crate::request::path_request::{Goal, GoalCondition, PathRequest};
use crate::request::place::Location;
use crate::route::Route;

/// A longer route is refused, which keeps its sums from overflowing.
const MAX_STEPS: u32 = 1 << 26;

/// A request's lists of cells, without those that the agent starts on.
#[derive(Debug, Clone, Default)]
pub(crate) struct CellMasks {
    pub(crate) blocked: Option<Arc<CellSet>>,
    pub(crate) occupied: Option<Arc<CellSet>>,
}

impl CellMasks {
    /// `also_blocked` is what the plugin itself wants the agent to go round. That may be the start,
    /// since two bodies can be in one cell.
    pub(crate) fn new(
        rule: &StepRule,
        request: &PathRequest,
        also_blocked: &[LatticeCoord],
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
        Self { blocked: set(&request.blocked, also_blocked), occupied: set(&request.occupied, &[]) }
    }
}

/// The end of one stage of a route.
#[derive(Debug, Clone, Copy)]
pub(crate) struct StageEnd {
    pub(crate) step: u32,
    /// Where the feet should be there, if they can.
    pub(crate) wanted: DVec2,
}

/// The answer to a request.
pub(crate) struct Plan {
    pub(crate) route: Route,
    /// Never empty: the last is at the route's end.
    pub(crate) stops: SmallVec<[StageEnd; 1]>,
    /// The aims that were met with a line of sight, which an edit far from the route can break.
    pub(crate) sight_lines: Vec<(GoalSet, LatticeCoord)>,
}

impl Plan {
    pub(crate) fn ending_at(route: Route, wanted: DVec2) -> Self {
        let stops = [StageEnd { step: route.last().step, wanted }].into();
        Self { route, stops, sight_lines: Vec::new() }
    }
}

/// A request on one snapshot, for one body.
#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    /// With the request's blocked cells.
    pub(crate) rule: StepRule<'a>,
    pub(crate) request: &'a PathRequest,
    /// One for each of the request's goals.
    pub(crate) goals: &'a [Location],
    pub(crate) masks: &'a CellMasks,
    /// The points or cells that the agent has passed.
    pub(crate) passed: usize,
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

    pub(crate) fn aim(&self, stage: usize) -> Result<GoalSet, PathError> {
        let count = self.goals.len();
        let only = |index: usize| index..index + 1;
        let indices = match self.request.goal {
            Goal::Through(_) => only((self.passed + stage).min(count - 1)),
            Goal::Patrol(_) => only((self.passed + stage) % count),
            _ => 0..count,
        };
        let goals = indices.map(|index| (index, self.goals[index]));
        GoalSet::new(&self.rule, goals, self.request.reach, self.masks.occupied.clone())
    }
}

/// A request that is being answered.
pub(crate) struct MultiStageSearch {
    /// The stages so far.
    plan: Option<Plan>,
    search: Option<Search>,
}

impl MultiStageSearch {
    /// The request must have been checked.
    pub(crate) fn begin(
        context: &SearchContext,
        start: LatticeCoord,
        searcher: &mut Searcher,
    ) -> Result<Self, PathError> {
        if let Goal::Route(cells) = &context.request.goal {
            let route = retrace(context, cells, start)?;
            let end = context.rule.centre(route.last().coord);
            return Ok(Self::answered(Plan::ending_at(route, end)));
        }
        let search =
            searcher.begin(&context.rule, start, context.aim(0)?, context.request.into())?;
        Ok(Self { plan: None, search: Some(search) })
    }

    pub(crate) fn answered(plan: Plan) -> Self {
        Self { plan: Some(plan), search: None }
    }

    /// Searches on for about `work` expansions. Returns the answer once there is one.
    pub(crate) fn advance(
        &mut self,
        context: &SearchContext,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<Result<Plan, PathError>> {
        let pause_at = searcher.counter().work().saturating_add(work);
        while let Some(search) = &mut self.search {
            let left = pause_at.checked_sub(searcher.counter().work()).filter(|&left| left > 0)?;
            if let Some(found) = searcher.advance(&context.rule, search, left)
                && let Err(error) = found.and_then(|route| self.end_stage(context, route, searcher))
            {
                return Some(Err(error));
            }
        }
        self.plan.take().map(Ok)
    }

    fn end_stage(
        &mut self,
        context: &SearchContext,
        mut route: Route,
        searcher: &mut Searcher,
    ) -> Result<(), PathError> {
        let Some(Search { aim, .. }) = self.search.take() else { return Ok(()) };
        let (rule, end) = (&context.rule, route.last().coord);
        let mark = aim.reached(rule, end).unwrap_or_else(|| aim.closest(rule, end).1);
        let is_on_goal = aim.reach == GoalCondition::On && !route.is_partial;
        let wanted = if is_on_goal { mark.wanted } else { rule.centre(end) };
        let is_sighting = matches!(aim.reach, GoalCondition::InSight(_)) && !route.is_partial;
        route.goal_index = mark.index;
        let plan = match &mut self.plan {
            Some(plan) => {
                plan.route.append(&route);
                plan.stops.push(StageEnd { step: plan.route.last().step, wanted });
                plan
            }
            none => none.insert(Plan::ending_at(route, wanted)),
        };
        plan.sight_lines.extend(is_sighting.then_some((aim, end)));
        if plan.route.last().step > MAX_STEPS {
            return Err(PathError::Invalid { cause: "a route may have at most 2²⁶ steps" });
        }
        if plan.stops.len() < context.stage_count() {
            let mut manner = SearchOptions::from(context.request);
            if manner.limit != u64::MAX {
                manner.limit -= plan.route.last().cost;
            }
            self.search =
                Some(searcher.begin(rule, end, context.aim(plan.stops.len())?, manner)?);
        }
        Ok(())
    }
}

/// What remains of a given route for a body on `start`, at today's costs.
fn retrace(
    context: &SearchContext,
    cells: &[(NavCell, bool)],
    start: LatticeCoord,
) -> Result<Route, PathError> {
    let (rule, layout) = (&context.rule, context.rule.grid.layout);
    check_start(rule, start)?;
    let ahead = &cells[context.passed.min(cells.len().saturating_sub(1))..];
    let find = |is_way_on: &dyn Fn(LatticeCoord) -> bool| {
        ahead.iter().position(|step| is_way_on(layout.coord(step.0)))
    };
    let (first, is_beside) = match find(&|coord| coord == start) {
        Some(here) => (here + 1, false),
        None => (
            find(&|coord| rule.cost_between(start, coord, false).is_some())
                .ok_or(PathError::OffRoute)?,
            true,
        ),
    };
    let mut route = Route::starting_at(layout, start);
    for &(cell, by_portal) in &ahead[first..] {
        let (coord, by_portal) =
            (layout.coord(cell), by_portal && !(is_beside && route.step_count() == 0));
        let cost = rule.cost_between(route.last().coord, coord, by_portal);
        route.push(coord, cost.ok_or(PathError::RouteBlocked { cell })?, by_portal);
    }
    if route.last().cost < context.request.limit() {
        Ok(route)
    } else {
        Err(PathError::OverCostLimit)
    }
}

/// The plan that a flow field with the brief's goals and rule holds for `start`, if it holds one.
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
