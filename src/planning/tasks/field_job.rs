//! The flood for one distance field.

use std::sync::Arc;

use bevy::prelude::*;

use super::class_builders::{ClassBuilders, JobClass};
use super::priority_queue::{QueueKey, Urgency};
use super::scheduler::{Slice, SlicedJob};
use crate::grid::Grid;
use crate::grid::cost::STRAIGHT;
use crate::planning::inputs::FieldInputs;
use crate::request::error::PathError;
use crate::request::place::Location;
use crate::search::field::distance_field::DistanceField;
use crate::search::field::flood::Flood;
use crate::search::searcher::Searcher;

/// The work between looks at the budget.
const SLICE: u64 = 4_000;
/// The work of beginning a flood and of delivering its field, apart from its goals and pages.
const FIELD_WORK: u64 = 200;
/// The work of locating one goal, and starting the flood from it.
const GOAL_WORK: u64 = 4;

/// What one field is computed from.
#[derive(Debug, Clone)]
pub(crate) struct FieldJob {
    pub(crate) entity: Entity,
    pub(in crate::planning) inputs: Arc<FieldInputs>,
    pub(crate) goals: Arc<[Location]>,
    pub(crate) snapshot: Arc<Grid>,
    /// The tick in which the job started.
    pub(crate) tick: u64,
    pub(crate) key: QueueKey,
    pub(crate) class: JobClass,
}

#[derive(Debug)]
pub(crate) struct FieldAnswer {
    pub(crate) job: FieldJob,
    pub(crate) field: Result<DistanceField, PathError>,
}

/// Smaller fields come first, by the number of cells that their limit on cost lets them reach.
pub(in crate::planning) fn field_urgency(inputs: &FieldInputs, grid: &Grid) -> Urgency {
    let terms = &inputs.request.terms;
    let radius = terms.limit() / grid.cost_range.cheapest.times(STRAIGHT).max(1);
    let cells =
        radius.saturating_add(1).saturating_pow(2).saturating_mul(4 * terms.goals().len() as u64);
    let cells = cells.min(grid.store.node_count() as u64).max(1);
    // Fields of about one size keep their order.
    Urgency { is_required: true, priority: -(cells.ilog(4) as i32) }
}

impl SlicedJob for FieldJob {
    type Progress = Option<Flood>;
    type Scratch = Searcher;
    type Outcome = Result<DistanceField, PathError>;

    const SHORT_WORK: u64 = SLICE;

    fn key(&self) -> QueueKey {
        self.key
    }

    fn snapshot(&self) -> &Grid {
        &self.snapshot
    }

    fn prepare(&mut self, classes: &mut ClassBuilders) -> Option<u64> {
        let class = self.inputs.rule(&self.snapshot).ok()?.class();
        classes.advance(&mut self.class, class, &self.snapshot)
    }

    fn advance(
        &mut self,
        flood: &mut Option<Flood>,
        searcher: &mut Searcher,
    ) -> Slice<Self::Outcome> {
        let before = searcher.counter();
        let mut work = 0;
        if flood.is_none() {
            work += FIELD_WORK + GOAL_WORK * self.goals.len() as u64;
        }
        let outcome = self.flood(flood, searcher).transpose();
        let done = searcher.counter().since(before);
        Slice { work: work + done.work(), expansions: done.expansions, outcome }
    }
}

impl FieldJob {
    fn flood(
        &self,
        flood: &mut Option<Flood>,
        searcher: &mut Searcher,
    ) -> Result<Option<DistanceField>, PathError> {
        let inputs = &*self.inputs;
        let rule = inputs.rule(&self.snapshot)?.with_class_grid(self.class.grid());
        let flood = match flood {
            Some(flood) => flood,
            None => flood.insert(Flood::begin(&rule, &inputs.request, &self.goals, searcher)?),
        };
        Ok(flood.advance(&rule, searcher, SLICE))
    }
}
