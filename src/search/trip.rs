//! A whole request: one search for each of its stages, joined into one route.

use std::sync::Arc;

use bevy::math::DVec2;
use smallvec::SmallVec;

use super::aim::Aim;
use super::error::PathError;
use super::field::FieldData;
use super::place::Location;
use super::request::{Goal, PathRequest, Reach};
use super::route::Route;
use super::searcher::{Manner, Search, Searcher, check_start};
use crate::grid::cell::{NavCell, Site};
use crate::grid::cell_set::CellSet;
use crate::grid::rule::StepRule;

/// A longer route is refused, which keeps its sums from overflowing.
const MAX_STEPS: u32 = 1 << 26;

/// A request's lists of cells, without those that the agent starts on.
#[derive(Debug, Clone, Default)]
pub(crate) struct Units {
    pub(crate) blocked: Option<Arc<CellSet>>,
    pub(super) occupied: Option<Arc<CellSet>>,
}

impl Units {
    /// `also_blocked` is what the plugin itself wants the agent to go round. That may be the start,
    /// since two bodies can be in one cell.
    pub(crate) fn new(
        rule: &StepRule,
        request: &PathRequest,
        also_blocked: &[Site],
        start: Option<Site>,
    ) -> Self {
        let set = |cells: &[NavCell], more: &[Site]| {
            let is_own = |site: &Site| {
                start.is_some_and(|start| {
                    start.floor == site.floor && rule.footprint.covers(site.xy - start.xy)
                })
            };
            let sites = cells.iter().map(|&cell| rule.grid.layout.site(cell));
            let mut sites =
                sites.filter(|site| !is_own(site)).chain(more.iter().copied()).peekable();
            sites.peek().is_some().then(|| Arc::new(sites.collect()))
        };
        Self { blocked: set(&request.blocked, also_blocked), occupied: set(&request.occupied, &[]) }
    }
}

/// The end of one stage of a route.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stop {
    pub(crate) step: u32,
    /// Where the feet should be there, if they can.
    pub(crate) wanted: DVec2,
}

/// The answer to a request.
pub(crate) struct Plan {
    pub(crate) route: Route,
    /// Never empty: the last is at the route's end.
    pub(crate) stops: SmallVec<[Stop; 1]>,
    /// The aims that were met with a line of sight, which an edit far from the route can break.
    pub(crate) sightings: Vec<(Aim, Site)>,
}

impl Plan {
    pub(super) fn ending_at(route: Route, wanted: DVec2) -> Self {
        let stops = [Stop { step: route.last().step, wanted }].into();
        Self { route, stops, sightings: Vec::new() }
    }
}

/// A request on one snapshot, for one body.
#[derive(Clone, Copy)]
pub(crate) struct Brief<'a> {
    /// With the request's blocked cells.
    pub(crate) rule: StepRule<'a>,
    pub(crate) request: &'a PathRequest,
    /// One for each of the request's goals.
    pub(crate) goals: &'a [Location],
    pub(crate) units: &'a Units,
    /// The points or cells that the agent has passed.
    pub(crate) passed: usize,
}

impl Brief<'_> {
    fn stage_count(&self) -> usize {
        match self.request.goal {
            Goal::Through(_) => self.goals.len().saturating_sub(self.passed).max(1),
            // A lap and one point more, so that the next lap is planned before this one ends.
            Goal::Patrol(_) => self.goals.len() + 1,
            _ => 1,
        }
    }

    pub(super) fn aim(&self, stage: usize) -> Result<Aim, PathError> {
        let count = self.goals.len();
        let only = |index: usize| index..index + 1;
        let indices = match self.request.goal {
            Goal::Through(_) => only((self.passed + stage).min(count - 1)),
            Goal::Patrol(_) => only((self.passed + stage) % count),
            _ => 0..count,
        };
        let goals = indices.map(|index| (index, self.goals[index]));
        Aim::new(&self.rule, goals, self.request.reach, self.units.occupied.clone())
    }
}

/// A request that is being answered.
pub(crate) struct Trip {
    /// The stages so far.
    plan: Option<Plan>,
    search: Option<Search>,
}

impl Trip {
    /// The request must have been checked.
    pub(crate) fn begin(
        brief: &Brief,
        start: Site,
        searcher: &mut Searcher,
    ) -> Result<Self, PathError> {
        if let Goal::Route(cells) = &brief.request.goal {
            let route = retrace(brief, cells, start)?;
            let end = brief.rule.centre(route.last().site);
            return Ok(Self::answered(Plan::ending_at(route, end)));
        }
        let search = searcher.begin(&brief.rule, start, brief.aim(0)?, brief.request.into())?;
        Ok(Self { plan: None, search: Some(search) })
    }

    pub(crate) fn answered(plan: Plan) -> Self {
        Self { plan: Some(plan), search: None }
    }

    /// Searches on for about `work` expansions. Returns the answer once there is one.
    pub(crate) fn advance(
        &mut self,
        brief: &Brief,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<Result<Plan, PathError>> {
        let pause_at = searcher.meter().work().saturating_add(work);
        while let Some(search) = &mut self.search {
            let left = pause_at.checked_sub(searcher.meter().work()).filter(|&left| left > 0)?;
            if let Some(found) = searcher.advance(&brief.rule, search, left)
                && let Err(error) = found.and_then(|route| self.end_stage(brief, route, searcher))
            {
                return Some(Err(error));
            }
        }
        self.plan.take().map(Ok)
    }

    fn end_stage(
        &mut self,
        brief: &Brief,
        mut route: Route,
        searcher: &mut Searcher,
    ) -> Result<(), PathError> {
        let Some(Search { aim, .. }) = self.search.take() else { return Ok(()) };
        let (rule, end) = (&brief.rule, route.last().site);
        let mark = aim.reached(rule, end).unwrap_or_else(|| aim.closest(rule, end).1);
        let is_on_goal = aim.reach == Reach::On && !route.is_partial;
        let wanted = if is_on_goal { mark.wanted } else { rule.centre(end) };
        let is_sighting = matches!(aim.reach, Reach::InSight(_)) && !route.is_partial;
        route.goal_index = mark.index;
        let plan = match &mut self.plan {
            Some(plan) => {
                plan.route.append(&route);
                plan.stops.push(Stop { step: plan.route.last().step, wanted });
                plan
            }
            none => none.insert(Plan::ending_at(route, wanted)),
        };
        plan.sightings.extend(is_sighting.then_some((aim, end)));
        if plan.route.last().step > MAX_STEPS {
            return Err(PathError::Invalid { cause: "a route may have at most 2²⁶ steps" });
        }
        if plan.stops.len() < brief.stage_count() {
            let mut manner = Manner::from(brief.request);
            if manner.limit != u64::MAX {
                manner.limit -= plan.route.last().price;
            }
            self.search = Some(searcher.begin(rule, end, brief.aim(plan.stops.len())?, manner)?);
        }
        Ok(())
    }
}

/// What remains of a given route for a body on `start`, at today's prices.
fn retrace(brief: &Brief, cells: &[(NavCell, bool)], start: Site) -> Result<Route, PathError> {
    let (rule, layout) = (&brief.rule, brief.rule.grid.layout);
    check_start(rule, start)?;
    let ahead = &cells[brief.passed.min(cells.len().saturating_sub(1))..];
    let find = |is_way_on: &dyn Fn(Site) -> bool| {
        ahead.iter().position(|step| is_way_on(layout.site(step.0)))
    };
    let (first, is_beside) = match find(&|site| site == start) {
        Some(here) => (here + 1, false),
        None => (
            find(&|site| rule.price_between(start, site, false).is_some())
                .ok_or(PathError::OffRoute)?,
            true,
        ),
    };
    let mut route = Route::starting_at(layout, start);
    for &(cell, by_portal) in &ahead[first..] {
        let (site, by_portal) =
            (layout.site(cell), by_portal && !(is_beside && route.step_count() == 0));
        let price = rule.price_between(route.last().site, site, by_portal);
        route.push(site, price.ok_or(PathError::RouteBlocked { cell })?, by_portal);
    }
    if route.last().price < brief.request.limit() {
        Ok(route)
    } else {
        Err(PathError::OverCostLimit)
    }
}

/// The plan that a flow field with the brief's goals and rule holds for `start`, if it holds one.
pub(crate) fn read_off(brief: &Brief, field: &FieldData, start: Site) -> Option<Plan> {
    let route = field.route(start).filter(|route| route.last().price < brief.request.limit())?;
    let wanted = match brief.goals.get(route.goal_index)? {
        Location::Position(position, _) if brief.request.reach == Reach::On => position.as_dvec2(),
        _ => brief.rule.centre(route.last().site),
    };
    Some(Plan::ending_at(route, wanted))
}
