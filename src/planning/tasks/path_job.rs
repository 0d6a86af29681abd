//! One search for one agent: from world positions to cells, and from a route to a [`Path`].

use std::sync::Arc;

use bevy::prelude::*;

use super::field_worker::FieldAnswer;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::planning::path::Path;
use crate::planning::requests::active_request::CancelToken;
use crate::planning::requests::inputs::PlanInputs;
use crate::request::error::PathError;
use crate::request::path_request::Goal;
use crate::request::place::Location;
use crate::search::multi_stage::{
    CellMasks, MultiStageSearch, Plan, SearchContext, route_from_field,
};
use crate::search::searcher::Searcher;
use crate::search::smoothing::Smoother;

/// Everything that a search needs, away from the ECS.
pub(crate) struct Job {
    pub(crate) entity: Entity,
    pub(crate) ticket: CancelToken,
    pub(crate) snapshot: Arc<Grid>,
    pub(crate) terms: PlanInputs,
    pub(crate) goals: Arc<[Location]>,
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    pub(crate) passed: usize,
    pub(crate) detour: Vec<LatticeCoord>,
    /// A field that may hold the answer.
    pub(crate) field: Option<Arc<FieldAnswer>>,
    /// When looking for a shortcut: a cell of the present route, and the cost from there.
    pub(crate) to_beat: Option<(LatticeCoord, PathCost)>,
}

pub(crate) enum JobOutcome {
    Found(Box<Path>),
    Failed(PathError),
    /// The answer to a search for a shortcut.
    Shortcut {
        exists: bool,
    },
    /// The budget ran out first, or the job was cancelled.
    Dropped,
}

/// A job whose search has begun.
pub(crate) struct RunningSearch {
    search: MultiStageSearch,
    masks: CellMasks,
}

impl Job {
    fn context<'a>(&'a self, masks: &'a CellMasks) -> Result<SearchContext<'a>, PathError> {
        let rule = self.terms.rule(&self.snapshot)?.blocking(masks.blocked.as_deref());
        Ok(SearchContext {
            rule,
            request: &self.terms.resolved,
            goals: &self.goals,
            masks,
            passed: self.passed,
        })
    }

    pub(crate) fn begin(&mut self, searcher: &mut Searcher) -> Result<RunningSearch, JobOutcome> {
        self.try_begin(searcher).map_err(|error| self.failure(error))
    }

    fn try_begin(&mut self, searcher: &mut Searcher) -> Result<RunningSearch, PathError> {
        let (rule, request) = (self.terms.rule(&self.snapshot)?, &self.terms.resolved);
        request.check()?;
        self.snapshot.coord_at(self.feet, self.floor).ok_or(PathError::OutsideMap)?;
        let here = self
            .to_beat
            .map_or(rule.coord_at(self.feet.as_dvec2(), self.floor), |(coord, _)| coord);
        let masks = CellMasks::new(&rule, request, &self.detour, Some(here));
        let context = self.context(&masks)?;
        let start = self.start(&context.rule, here);
        let known = self.field.as_ref().and_then(|answer| {
            Some((
                route_from_field(&context, &answer.field.as_ref().ok()?.0, start)?,
                answer.job.snapshot.clone(),
            ))
        });
        let Some((plan, snapshot)) = known else {
            return Ok(RunningSearch {
                search: MultiStageSearch::begin(&context, start, searcher)?,
                masks,
            });
        };
        // The answer is then checked against the edits since the field's snapshot.
        self.snapshot = snapshot;
        Ok(RunningSearch { search: MultiStageSearch::answered(plan), masks })
    }

    /// Searches on for up to `work` expansions. Returns the outcome once there is one.
    pub(crate) fn advance(
        &self,
        begun: &mut RunningSearch,
        searcher: &mut Searcher,
        smoother: &mut Smoother,
        work: u64,
    ) -> Option<JobOutcome> {
        let context = self.context(&begun.masks).ok()?;
        Some(match begun.search.advance(&context, searcher, work)? {
            Ok(plan) => self.success(&context, plan, smoother),
            Err(error) => self.failure(error),
        })
    }

    fn success(&self, context: &SearchContext, plan: Plan, smoother: &mut Smoother) -> JobOutcome {
        if let Some((_, cost)) = self.to_beat {
            return JobOutcome::Shortcut { exists: plan.route.last().cost < cost };
        }
        let is_endless = matches!(context.request.goal, Goal::Patrol(_));
        let legs = smoother.legs(
            &context.rule,
            &plan,
            self.feet.as_dvec2(),
            self.terms.is_smooth(),
            is_endless,
        );
        let mut path = Path::new(&context.rule, plan.route, legs, self.goals.clone());
        (path.blocked, path.sight_lines, path.is_endless) =
            (context.masks.blocked.clone(), plan.sight_lines.into(), is_endless);
        JobOutcome::Found(Box::new(path))
    }

    fn failure(&self, error: PathError) -> JobOutcome {
        if self.to_beat.is_some() {
            JobOutcome::Shortcut { exists: false }
        } else {
            JobOutcome::Failed(error)
        }
    }

    /// Where the agent stands or, from inside a wall, the nearest way out. Of ways that tie, it takes
    /// one on the side of the first goal.
    fn start(&self, rule: &StepRule, here: LatticeCoord) -> LatticeCoord {
        if rule.fits(here) {
            return here;
        }
        let grid = rule.grid;
        let goal = match self.goals.first() {
            Some(&Location::Cell(cell)) => grid.layout.coord(cell),
            Some(&Location::Position(position, floor)) => {
                grid.coord_at(position, floor).unwrap_or(here)
            }
            _ => here,
        };
        let region = |coord| grid.region(grid.store.node(coord));
        let promise = |&coord: &LatticeCoord| {
            (region(coord) != region(goal), grid.lattice().walk_length(goal.xy - coord.xy))
        };
        let (feet, ground) = (self.feet.as_dvec2(), rule.blocking(None));
        if !ground.fits(here) {
            return rule
                .exits_from_wall(feet, self.floor)
                .into_iter()
                .min_by_key(promise)
                .unwrap_or(here);
        }
        // Only another agent is in the way, which is no reason to go through a wall.
        let distance = |coord| rule.centre(coord).distance(feet);
        let beside =
            ground.moves(here).map(|step| here.step(step)).filter(|&coord| rule.fits(coord));
        let nearest = |a: &LatticeCoord, b: &LatticeCoord| {
            distance(*a).total_cmp(&distance(*b)).then_with(|| promise(a).cmp(&promise(b)))
        };
        beside.min_by(nearest).unwrap_or(here)
    }
}
