//! One search for one agent: from world positions to cells, and from a route to a [`Path`].

use std::sync::Arc;

use bevy::prelude::*;

use super::cancel_token::CancelToken;
use super::field_worker::FieldAnswer;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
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
    pub(crate) token: CancelToken,
    pub(crate) snapshot: Arc<Grid>,
    pub(crate) inputs: PlanInputs,
    pub(crate) goals: Arc<[Location]>,
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    /// How many of the request's points or cells the agent has passed.
    pub(crate) passed: usize,
    /// Cells to go round, because other agents stand there.
    pub(crate) detour: Vec<LatticeCoord>,
    /// A field that may hold the answer.
    pub(crate) field: Option<Arc<FieldAnswer>>,
    /// Present if the job only asks whether there is a shortcut.
    pub(crate) to_beat: Option<RouteToBeat>,
}

/// What is left of an agent's route.
pub(crate) struct RouteToBeat {
    pub(crate) start: LatticeCoord,
    pub(crate) cost: PathCost,
}

pub(crate) enum JobOutcome {
    Found(Box<Path>),
    Failed(PathError),
    /// The answer to a search for a shortcut.
    Shortcut {
        exists: bool,
    },
    /// The budget ran out first, or the job was cancelled.
    NotRun,
}

/// A job whose search has begun.
pub(crate) struct RunningSearch {
    search: MultiStageSearch,
    masks: CellMasks,
}

impl Job {
    fn context<'a>(&'a self, masks: &'a CellMasks) -> Result<SearchContext<'a>, PathError> {
        let rule = self.inputs.rule(&self.snapshot)?.blocking(masks.blocked.as_deref());
        Ok(SearchContext {
            rule,
            request: &self.inputs.resolved,
            goals: &self.goals,
            masks,
            passed: self.passed,
        })
    }

    pub(crate) fn begin(&mut self, searcher: &mut Searcher) -> Result<RunningSearch, JobOutcome> {
        self.try_begin(searcher).map_err(|error| self.failure(error))
    }

    fn try_begin(&mut self, searcher: &mut Searcher) -> Result<RunningSearch, PathError> {
        let rule = self.inputs.rule(&self.snapshot)?;
        let request = &self.inputs.resolved;
        request.check()?;
        self.snapshot.coord_at(self.feet, self.floor).ok_or(PathError::OutsideMap)?;
        let here = match &self.to_beat {
            Some(route) => route.start,
            None => rule.coord_at(self.feet.as_dvec2(), self.floor),
        };
        let masks = CellMasks::new(&rule, request, &self.detour, Some(here));
        let context = self.context(&masks)?;
        let start = self.start(&context.rule, here);
        if let Some(answer) = &self.field
            && let Ok(field) = &answer.field
            && let Some(plan) = route_from_field(&context, &field.0, start)
        {
            // The path is then checked against the edits since the field's snapshot.
            self.snapshot = answer.job.snapshot.clone();
            return Ok(RunningSearch { search: MultiStageSearch::answered(plan), masks });
        }
        let search = MultiStageSearch::begin(&context, start, searcher)?;
        Ok(RunningSearch { search, masks })
    }

    /// Searches on for up to `work` expansions. Returns the outcome once there is one.
    pub(crate) fn advance(
        &self,
        running: &mut RunningSearch,
        searcher: &mut Searcher,
        smoother: &mut Smoother,
        work: u64,
    ) -> Option<JobOutcome> {
        let context = self.context(&running.masks).ok()?;
        Some(match running.search.advance(&context, searcher, work)? {
            Ok(plan) => self.success(&context, plan, smoother),
            Err(error) => self.failure(error),
        })
    }

    fn success(&self, context: &SearchContext, plan: Plan, smoother: &mut Smoother) -> JobOutcome {
        if let Some(route) = &self.to_beat {
            return JobOutcome::Shortcut { exists: plan.route.last().cost < route.cost };
        }
        let is_patrol = matches!(context.request.goal, Goal::Patrol(_));
        let legs = smoother.legs(
            &context.rule,
            &plan,
            self.feet.as_dvec2(),
            self.inputs.is_smooth(),
            is_patrol,
        );
        let mut path = Path::new(&context.rule, plan.route, legs, self.goals.clone());
        path.blocked = context.masks.blocked.clone();
        path.sight_lines = plan.sight_lines.into();
        path.is_patrol = is_patrol;
        JobOutcome::Found(Box::new(path))
    }

    fn failure(&self, error: PathError) -> JobOutcome {
        if self.to_beat.is_some() {
            JobOutcome::Shortcut { exists: false }
        } else {
            JobOutcome::Failed(error)
        }
    }

    /// The cell to search from: the agent's own or, from inside a wall, the nearest way out. A tie goes to
    /// the side of the first goal.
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
        let tie_break = |&coord: &LatticeCoord| {
            (region(coord) != region(goal), grid.lattice().walk_length(goal.xy - coord.xy))
        };
        let feet = self.feet.as_dvec2();
        let ground = rule.blocking(None);
        if !ground.fits(here) {
            return rule
                .exits_from_wall(feet, self.floor)
                .into_iter()
                .min_by_key(tie_break)
                .unwrap_or(here);
        }
        // Only another agent is in the way, which is no reason to go through a wall.
        let distance = |coord| rule.centre(coord).distance(feet);
        let beside =
            ground.moves(here).map(|step| here.step(step)).filter(|&coord| rule.fits(coord));
        let nearest = |a: &LatticeCoord, b: &LatticeCoord| {
            distance(*a).total_cmp(&distance(*b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
        };
        beside.min_by(nearest).unwrap_or(here)
    }
}
