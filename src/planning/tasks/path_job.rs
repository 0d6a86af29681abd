//! One search for one agent: from world positions to cells, and from a route to a [`Path`].

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;

use super::cancel_token::CancelToken;
use super::class_builders::{ClassBuilders, JobClass};
use super::field_job::FieldAnswer;
use super::priority_queue::QueueKey;
use super::scheduler::{Slice, SlicedJob};
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::approach::Braking;
use crate::planning::path::bounds::PathBounds;
use crate::planning::path::{Path, Purpose};
use crate::planning::requests::detour::DetourCells;
use crate::request::error::PathError;
use crate::request::path_request::Goal;
use crate::request::place::Location;
use crate::search::goal_set::edges::GoalOutline;
use crate::search::multi_stage::{
    CellMasks, MultiStageSearch, Plan, SearchContext, route_from_field,
};
use crate::search::searcher::Searcher;
use crate::search::smoothing::{Legs, Smoother, SmoothingProgress};
use crate::search::way_out::WayOut;

/// The work of searching between looks at the budget and the cancel flag.
const SLICE: u64 = 2_000;
/// The same for smoothing.
const SMOOTHING_SLICE: u64 = 8_000;
/// The work that any job takes, from leaving the queue to the delivery of its path.
const JOB_WORK: u64 = 100;

/// Everything that a search needs, away from the ECS.
pub(crate) struct Job {
    pub(crate) entity: Entity,
    pub(crate) token: CancelToken,
    pub(crate) key: QueueKey,
    /// The tick in which the job started.
    pub(crate) tick: u64,
    /// The tick as of which `goals` hold.
    pub(crate) goals_tick: u64,
    pub(crate) snapshot: Arc<Grid>,
    pub(crate) inputs: PlanInputs,
    pub(crate) class: JobClass,
    pub(crate) goals: Arc<[Location]>,
    pub(crate) outlines: Vec<GoalOutline>,
    /// Whether the one goal is only a point on the way.
    pub(crate) is_to_via: bool,
    /// The way that the agent is running, if it flees from threats that have moved since its last path.
    pub(crate) chased_along: Option<DVec2>,
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    /// How many of the request's points or cells the agent has passed.
    pub(crate) passed: usize,
    pub(crate) detour: DetourCells,
    /// Present if the agent does not fit where it stands.
    pub(crate) way_out: Option<Result<Arc<WayOut>, PathError>>,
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
    /// The worker had no time for the job. `is_long` if its search has proved long.
    NotRun {
        is_long: bool,
    },
}

/// How far a job has come. The phases follow one another in this order.
#[derive(Default)]
pub(crate) enum JobPhase {
    #[default]
    NotBegun,
    Searching {
        search: MultiStageSearch,
        masks: CellMasks,
    },
    Smoothing {
        plan: Plan,
        progress: SmoothingProgress,
        masks: CellMasks,
    },
}

/// The memory that one job after another uses.
#[derive(Default)]
pub(crate) struct JobScratch {
    searcher: Searcher,
    smoother: Smoother,
}

impl SlicedJob for Job {
    type Progress = JobPhase;
    type Scratch = JobScratch;
    type Outcome = JobOutcome;

    /// A millisecond or two.
    const SHORT_WORK: u64 = 20_000;

    fn key(&self) -> QueueKey {
        self.key
    }

    fn snapshot(&self) -> &Grid {
        &self.snapshot
    }

    fn prepare(&mut self, classes: &mut ClassBuilders) -> Option<u64> {
        if !matches!(self.class, JobClass::Outdated(_)) {
            return None;
        }
        let class = self.inputs.rule(&self.snapshot).ok()?.class();
        classes.advance(&mut self.class, class, &self.snapshot)
    }

    fn advance(&mut self, phase: &mut JobPhase, scratch: &mut JobScratch) -> Slice<JobOutcome> {
        let before = scratch.searcher.counter();
        let mut other_work = 0;
        loop {
            let outcome = self
                .advance_phase(phase, scratch, &mut other_work)
                .unwrap_or_else(|error| Some(self.failure(error)));
            let searched = scratch.searcher.counter().since(before);
            let work = searched.work() + other_work;
            if outcome.is_some() || work >= SLICE {
                return Slice { work, expansions: searched.expansions, outcome };
            }
        }
    }
}

impl Job {
    fn context<'a>(&'a self, masks: &'a CellMasks) -> Result<SearchContext<'a>, PathError> {
        let rule = self.inputs.rule(&self.snapshot)?.with_class_grid(self.class.grid());
        let rule = rule.blocking(masks.blocked.as_deref());
        Ok(SearchContext {
            rule,
            request: &self.inputs.resolved,
            goals: &self.goals,
            outlines: &self.outlines,
            masks,
            passed: self.passed,
            chased_along: self.chased_along,
        })
    }

    /// Works for about a slice, or to the end of the phase. Work that the searcher does not count is
    /// added to `work`.
    fn advance_phase(
        &mut self,
        phase: &mut JobPhase,
        scratch: &mut JobScratch,
        work: &mut u64,
    ) -> Result<Option<JobOutcome>, PathError> {
        match phase {
            JobPhase::NotBegun => *phase = self.begin(&mut scratch.searcher, work)?,
            JobPhase::Searching { search, masks } => {
                let context = self.context(masks)?;
                let Some(plan) =
                    search.advance(&context, &mut scratch.searcher, SLICE).transpose()?
                else {
                    return Ok(None);
                };
                if let Some(route) = &self.to_beat {
                    let exists = plan.route.last().cost < route.cost;
                    return Ok(Some(JobOutcome::Shortcut { exists }));
                }
                let start = match &self.way_out {
                    Some(Ok(way)) => context.rule.centre(way.exit()),
                    _ => self
                        .point_round_corner(&context.rule, &plan)
                        .unwrap_or(self.feet.as_dvec2()),
                };
                let progress =
                    SmoothingProgress::new(&plan, start, self.inputs.smoothing(), self.is_patrol());
                let mut masks = std::mem::take(masks);
                masks.blocked = plan.blocked.clone().or(masks.blocked);
                *phase = JobPhase::Smoothing { plan, progress, masks };
            }
            JobPhase::Smoothing { plan, progress, masks } => {
                let rule = self.context(masks)?.rule;
                *work += scratch.smoother.advance(&rule, plan, progress, SMOOTHING_SLICE);
                if progress.is_complete()
                    && let JobPhase::Smoothing { plan, progress, masks } = std::mem::take(phase)
                {
                    *work += PathBounds::work(&plan.route);
                    let path = self.path(plan, progress.into_legs(), masks)?;
                    return Ok(Some(JobOutcome::Found(Box::new(path))));
                }
            }
        }
        Ok(None)
    }

    fn begin(&mut self, searcher: &mut Searcher, work: &mut u64) -> Result<JobPhase, PathError> {
        let listed_cells = self.inputs.resolved.blocked.len() + self.inputs.resolved.occupied.len();
        *work += JOB_WORK
            + (self.inputs.request.goals().len() + listed_cells + self.detour.count()) as u64;
        let rule = self.inputs.rule(&self.snapshot)?;
        let request = &self.inputs.resolved;
        request.check()?;
        self.snapshot.coord_at(self.feet, self.floor).ok_or(PathError::OutsideMap)?;
        let here = match (&self.to_beat, self.way_out.clone()) {
            (Some(route), _) => route.start,
            (None, Some(way)) => way?.exit(),
            (None, None) => rule.coord_at(self.feet.as_dvec2(), self.floor),
        };
        let DetourCells { blocked, occupied } = &self.detour;
        let masks = CellMasks::with_more(&rule, request, blocked, occupied, Some(here));
        let context = self.context(&masks)?;
        let start = self.start(&context.rule, here);
        if let Some(answer) = &self.field
            && let Ok(field) = &answer.field
            && let Some(plan) = route_from_field(&context, &field.0, start)
        {
            // The path is then checked against the edits since the field's snapshot.
            self.snapshot = answer.job.snapshot.clone();
            self.class = JobClass::Unavailable;
            *work += u64::from(plan.route.last().step);
            return Ok(JobPhase::Searching { search: MultiStageSearch::answered(plan), masks });
        }
        let search = MultiStageSearch::begin(&context, start, searcher)?;
        Ok(JobPhase::Searching { search, masks })
    }

    fn is_patrol(&self) -> bool {
        matches!(self.inputs.resolved.goal, Goal::Patrol(_))
    }

    fn path(&self, plan: Plan, mut legs: Legs, masks: CellMasks) -> Result<Path, PathError> {
        let rule = self.inputs.rule(&self.snapshot)?;
        if let Some(Ok(way)) = &self.way_out {
            let feet = self.feet.as_dvec2();
            let mut points = vec![feet];
            points.extend(way.points_from(&rule, feet, self.floor).into_iter().flatten());
            // The last is the exit, where the legs begin.
            legs.prepend(&points[..(points.len() - 1).max(1)]);
        } else if self.point_round_corner(&rule, &plan).is_some() {
            legs.prepend(&[self.feet.as_dvec2()]);
        }
        let mut path = Path::new(&rule, plan.route, legs, self.goals.clone());
        path.tick = self.tick;
        path.goals_tick = self.goals_tick;
        path.has_own_walls = !self.inputs.resolved.blocked.is_empty();
        path.blocked = masks.blocked;
        path.sight_lines = plan.sight_lines.into();
        path.approach.target = self.inputs.target(path.route.goal_index);
        path.purpose = self.purpose(&path);
        if self.is_to_via {
            path.approach.braking = Braking::Never;
        }
        Ok(path)
    }

    fn purpose(&self, path: &Path) -> Purpose {
        if self.is_to_via {
            Purpose::Via
        } else if self.is_patrol() {
            Purpose::Patrol
        } else if self.inputs.request.follows {
            Purpose::Follow
        } else if self.inputs.range(&self.snapshot).is_some() && !path.is_partial() {
            Purpose::Range
        } else if path.approach.target.is_some() {
            Purpose::Chase
        } else {
            Purpose::Goal
        }
    }

    /// The centre of the agent's cell, if its route [starts](Self::start) on the next one and a wall is in the way
    /// from where it stands.
    fn point_round_corner(&self, rule: &StepRule, plan: &Plan) -> Option<DVec2> {
        let feet = self.feet.as_dvec2();
        let here = rule.coord_at(feet, self.floor);
        let first = plan.route.corners[0].coord;
        let is_hidden =
            first != here && !rule.blocking(None).is_clear(feet, rule.centre(first), self.floor);
        is_hidden.then(|| rule.centre(here))
    }

    fn failure(&self, error: PathError) -> JobOutcome {
        if self.to_beat.is_some() {
            JobOutcome::Shortcut { exists: false }
        } else {
            JobOutcome::Failed(error)
        }
    }

    /// The cell to search from: the agent's own or, if it shares that with one that it is to go round, the
    /// nearest beside it. A tie goes to the side of the first goal.
    fn start(&self, rule: &StepRule, here: LatticeCoord) -> LatticeCoord {
        let ground = rule.blocking(None);
        if rule.fits(here) || !ground.fits(here) {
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
        let tie_break = |&coord: &LatticeCoord| grid.lattice().walk_length(goal.xy - coord.xy);
        let feet = self.feet.as_dvec2();
        let distance = |coord| rule.centre(coord).distance(feet);
        let beside =
            ground.moves(here).map(|step| here.step(step)).filter(|&coord| rule.fits(coord));
        let nearest = |a: &LatticeCoord, b: &LatticeCoord| {
            distance(*a).total_cmp(&distance(*b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
        };
        beside.min_by(nearest).unwrap_or(here)
    }
}
