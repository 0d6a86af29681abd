//! Works out fields one after another, inside a task.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::background::Budget;
use crate::grid::Grid;
use crate::grid::body::NavBody;
use crate::grid::profile::NavProfile;
use crate::grid::rule::StepRule;
use crate::search::error::PathError;
use crate::search::field::DistanceField;
use crate::search::field_request::FieldRequest;
use crate::search::flood::Flood;
use crate::search::place::Location;
use crate::search::searcher::Searcher;

/// Expansions between looks at the clock.
const SLICE: u64 = 4_000;
/// Beginning a field and copying it out take about as long as this many expansions.
const OVERHEAD: u64 = 400;

/// All that decides a field, apart from the map and where its goals are.
#[derive(Debug, PartialEq)]
pub(crate) struct FieldTerms {
    pub(super) request: FieldRequest,
    pub(super) body: NavBody,
    pub(super) profile: Option<NavProfile>,
    pub(super) floor: i32,
}

/// What one field is worked out from.
#[derive(Debug, Clone)]
pub(super) struct FieldJob {
    pub(super) entity: Entity,
    pub(super) terms: Arc<FieldTerms>,
    pub(super) goals: Arc<[Location]>,
    pub(super) snapshot: Arc<Grid>,
    /// The planner's tick when it set out.
    pub(super) tick: u64,
}

#[derive(Debug)]
pub(super) struct FieldAnswer {
    pub(super) job: FieldJob,
    pub(super) field: Result<DistanceField, PathError>,
}

#[derive(Default)]
pub(crate) struct FieldWorker {
    pub(super) jobs: VecDeque<FieldJob>,
    pub(super) answers: Vec<FieldAnswer>,
    /// Of the first job.
    flood: Option<Flood>,
    searcher: Searcher,
}

impl FieldWorker {
    /// Forgets the jobs that nobody waits for any more.
    pub(super) fn retain(&mut self, is_wanted: impl Fn(&FieldJob) -> bool) {
        self.flood.take_if(|_| !self.jobs.front().is_some_and(&is_wanted));
        self.jobs.retain(is_wanted);
    }

    pub(super) fn run(&mut self, budget: Budget) {
        let _span = info_span!("flood_fields").entered();
        let (started, before, mut overhead) = (Instant::now(), self.searcher.meter().work(), 0);
        while let Some(job) = self.jobs.pop_front() {
            match self.advance(&job).transpose() {
                Some(field) => self.answers.push(FieldAnswer { job, field }),
                None => self.jobs.push_front(job),
            }
            overhead += OVERHEAD;
            if budget.is_spent(started, self.searcher.meter().work() - before + overhead) {
                break;
            }
        }
    }

    fn advance(&mut self, job: &FieldJob) -> Result<Option<DistanceField>, PathError> {
        let terms = &*job.terms;
        let rule = StepRule::new(&job.snapshot, &terms.body, terms.profile.as_ref())?;
        let mut flood = match self.flood.take() {
            Some(flood) => flood,
            None => Flood::begin(&rule, &terms.request, &job.goals, &mut self.searcher)?,
        };
        let field = flood.advance(&rule, &mut self.searcher, SLICE);
        self.flood = field.is_none().then_some(flood);
        Ok(field)
    }
}
