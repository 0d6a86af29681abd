//! Computes distance fields one after another, inside a task.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::background::Budget;
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::planning::inputs::FieldInputs;
use crate::request::error::PathError;
use crate::request::place::Location;
use crate::search::field::distance_field::DistanceField;
use crate::search::field::flood::Flood;
use crate::search::searcher::Searcher;

/// Expansions between looks at the clock.
const SLICE: u64 = 4_000;
/// Beginning a field and copying it out take about as long as this many expansions.
const OVERHEAD: u64 = 400;

/// What one field is computed from.
#[derive(Debug, Clone)]
pub(crate) struct FieldJob {
    pub(crate) entity: Entity,
    pub(in crate::planning) inputs: Arc<FieldInputs>,
    pub(crate) goals: Arc<[Location]>,
    pub(crate) snapshot: Arc<Grid>,
    /// The tick in which the job started.
    pub(crate) tick: u64,
}

#[derive(Debug)]
pub(crate) struct FieldAnswer {
    pub(crate) job: FieldJob,
    pub(crate) field: Result<DistanceField, PathError>,
}

#[derive(Default)]
pub(crate) struct FieldWorker {
    pub(crate) jobs: VecDeque<FieldJob>,
    pub(crate) answers: Vec<FieldAnswer>,
    /// The unfinished flood of the first job.
    flood: Option<Flood>,
    searcher: Searcher,
}

impl FieldWorker {
    /// Forgets the jobs that nobody waits for any more.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&FieldJob) -> bool) {
        if !self.jobs.front().is_some_and(&is_wanted) {
            self.flood = None;
        }
        self.jobs.retain(is_wanted);
    }

    pub(crate) fn run(&mut self, budget: Budget) {
        let _span = info_span!("flood_fields").entered();
        let started = Instant::now();
        let before = self.searcher.counter().work();
        let mut overhead = 0;
        while let Some(job) = self.jobs.pop_front() {
            match self.advance(&job).transpose() {
                Some(field) => self.answers.push(FieldAnswer { job, field }),
                None => self.jobs.push_front(job),
            }
            overhead += OVERHEAD;
            if budget.is_spent(started, self.searcher.counter().work() - before + overhead) {
                break;
            }
        }
    }

    fn advance(&mut self, job: &FieldJob) -> Result<Option<DistanceField>, PathError> {
        let inputs = &*job.inputs;
        let rule = StepRule::new(&job.snapshot, &inputs.body, inputs.profile.as_ref())?;
        let mut flood = match self.flood.take() {
            Some(flood) => flood,
            None => Flood::begin(&rule, &inputs.request, &job.goals, &mut self.searcher)?,
        };
        let field = flood.advance(&rule, &mut self.searcher, SLICE);
        if field.is_none() {
            self.flood = Some(flood);
        }
        Ok(field)
    }
}
