//! Works out a [`DistanceField`] by a flood that can be paused (Dijkstra, 1959).
//!
//! A movement range floods forwards from its start, and a flow field backwards from its goals.

use std::sync::Arc;

use bevy::platform::collections::HashMap;

use super::distance_field::{DistanceField, FieldData};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::STRAIGHT;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::page::{AREA, Bits};
use crate::grid::storage::store::{Node, Store};
use crate::request::error::PathError;
use crate::request::field_request::FieldRequest;
use crate::request::place::Location;
use crate::search::best_first::{BestFirst, FloodedPage, ParentLink};
use crate::search::expanders::backward_flood::BackwardFloodExpander;
use crate::search::expanders::table_flood::TableFloodExpander;
use crate::search::goal_set::GoalSet;
use crate::search::heuristics::ZeroHeuristic;
use crate::search::multi_stage::CellMasks;
use crate::search::options::SearchOptions;
use crate::search::path_search::check_start;
use crate::search::searcher::Searcher;
use crate::search::technique::{Objective, Technique, choose_technique};

/// The work of copying one page out of a flood.
const PAGE_COPY_WORK: u64 = 600;

/// A field under construction. It goes on only with the same [`Searcher`], snapshot and body.
pub(crate) struct Flood {
    goal_set: GoalSet,
    masks: CellMasks,
    is_range: bool,
    /// The index of the goal that each source stands for.
    sources: HashMap<Node, usize>,
    /// By slot, whether the flood has entered the page.
    touched: Vec<bool>,
    /// The pages that have been copied out so far. Present once the flood has ended.
    field: Option<FieldData>,
}

/// A cell that a flood starts from.
struct FloodSource {
    coord: LatticeCoord,
    goal_index: usize,
}

impl Flood {
    /// `goals` are where the request's goals are now or, for a range, its start.
    pub(crate) fn begin(
        rule: &StepRule,
        request: &FieldRequest,
        goals: &[Location],
        searcher: &mut Searcher,
    ) -> Result<Self, PathError> {
        let path_request = &request.terms;
        path_request.check()?;
        let resolve_goals = |occupied| {
            GoalSet::new(rule, goals.iter().copied().enumerate(), path_request.reach, occupied)
        };
        let first = resolve_goals(None)?.goals[0];
        let start = request.is_range.then(|| rule.coord_at(first.wanted, first.cell.floor));
        let masks = CellMasks::new(rule, path_request, start);
        let goal_set = resolve_goals(masks.occupied.clone())?;
        let rule = &rule.blocking(masks.blocked.as_deref());
        let sources = match start {
            Some(start) => {
                check_start(rule, start)?;
                vec![FloodSource { coord: start, goal_index: 0 }]
            }
            None => flow_field_sources(rule, &goal_set)?,
        };
        if sources.is_empty() {
            return Err(goal_set.blocked_error(rule));
        }

        let store = &rule.grid.store;
        let search = &mut searcher.best_first;
        search.begin_flood(rule.grid, rule.cost_range().cheapest.times(STRAIGHT));
        search.limit = path_request.limit();
        for source in &sources {
            search.add_start(store.node(source.coord), 0);
        }
        let sources =
            sources.iter().map(|source| (store.node(source.coord), source.goal_index)).collect();
        let touched = vec![false; store.slots().len()];
        Ok(Self { goal_set, masks, is_range: request.is_range, sources, touched, field: None })
    }

    /// Goes on for about `work` expansions. Returns the field once it is complete.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<DistanceField> {
        let pause_at = searcher.counter().work().saturating_add(work);
        let mut field = match self.field.take() {
            Some(field) => field,
            None if self.flood(rule, searcher, work) => FieldData {
                store: rule.grid.store.clone(),
                layout: rule.grid.layout,
                is_range: self.is_range,
                pages: Vec::with_capacity(self.touched.len()),
                portals: HashMap::new(),
                sources: std::mem::take(&mut self.sources),
            },
            None => return None,
        };
        let search = &mut searcher.best_first;
        while let Some(&is_touched) = self.touched.get(field.pages.len()) {
            if search.counter.work() >= pause_at {
                self.field = Some(field);
                return None;
            }
            let slot = field.pages.len();
            let page = is_touched.then(|| self.copy_page(rule, search, slot, &mut field.portals));
            search.counter.add_work(if is_touched { PAGE_COPY_WORK } else { 1 });
            field.pages.push(page);
        }
        Some(DistanceField(Arc::new(field)))
    }

    /// Returns whether the flood has ended.
    fn flood(&mut self, rule: &StepRule, searcher: &mut Searcher, work: u64) -> bool {
        let rule = &rule.blocking(self.masks.blocked.as_deref());
        let objective = if self.is_range { Objective::Range } else { Objective::FlowField };
        let touch = |node: Node| self.touched[node.slot()] = true;
        match choose_technique(rule, objective, &SearchOptions::DEFAULT) {
            Technique::TableFlood => {
                let expander = TableFloodExpander::new(rule, self.is_range);
                searcher.best_first.run(&expander, &ZeroHeuristic, work, touch)
            }
            Technique::ForwardFlood(expander) => searcher.flood(rule, expander, work, touch),
            Technique::BackwardFlood => {
                let expander = BackwardFloodExpander { rule };
                searcher.best_first.run(&expander, &ZeroHeuristic, work, touch)
            }
            _ => unreachable!("a field is always given a flood"),
        }
    }

    /// Copies one page out of the searcher, whose memory the next search overwrites.
    fn copy_page(
        &self,
        rule: &StepRule,
        search: &BestFirst,
        slot: usize,
        portals: &mut HashMap<Node, Node>,
    ) -> Box<FloodedPage> {
        let has_occupied = self.is_range && self.masks.occupied.is_some();
        let mut page =
            Box::new(FloodedPage { listed: Bits::EMPTY, costs: [0; AREA], steps: [0; AREA] });
        search.copy_page(slot, &mut page);
        if has_occupied || !rule.grid.portals.is_empty() {
            for local in page.listed.clone().local_indices() {
                let node = Node::new(slot, local);
                if has_occupied && !self.goal_set.is_free(rule, rule.grid.store.coord(node)) {
                    page.listed.set(local, false);
                }
                if let ParentLink::Portal(end) = search.parent_link(node) {
                    portals.insert(node, end);
                }
            }
        }
        page
    }
}

/// Each cell where a flow field ends, with the first goal that it serves.
fn flow_field_sources(rule: &StepRule, goal_set: &GoalSet) -> Result<Vec<FloodSource>, PathError> {
    let on_map = (rule.grid.store.page_count() * AREA) as f64;
    let in_range = goal_set.range().map_or(1.0, |range| (2.0 * range + 1.0) * (2.0 * range + 1.0));
    if in_range.min(on_map) * goal_set.goals.len() as f64 > (Store::MAX_PAGES * AREA) as f64 {
        let cause = "a field's goals times the cells within range of each must be at most 33554432";
        return Err(PathError::Invalid { cause });
    }
    let mut sources = Vec::new();
    let mut seen = CellSet::default();
    for goal in &goal_set.goals {
        goal_set.ends_of(rule, goal).for_each(|coord| {
            if !seen.contains(coord) {
                seen.set(coord, true);
                sources.push(FloodSource { coord, goal_index: goal.index });
            }
        });
    }
    Ok(sources)
}
