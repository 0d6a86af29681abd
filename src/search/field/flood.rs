//! Works out a [`DistanceField`], a slice at a time (Dijkstra, 1959).

use std::sync::Arc;

use bevy::platform::collections::HashMap;

use super::distance_field::{DistanceField, FieldData};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::cost::STRAIGHT;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::page::{AREA, Bits};
use crate::grid::storage::store::{Node, Store};
use crate::request::error::PathError;
use crate::request::field_request::FieldRequest;
use crate::request::place::Location;
use crate::search::best_first::{Everywhere, FloodedPage, Frontier, ParentLink, Visit};
use crate::search::expanders::astar::{AStarExpander, Step};
use crate::search::goal_set::GoalSet;
use crate::search::multi_stage::CellMasks;
use crate::search::searcher::{Searcher, check_start};

/// A field under construction. It goes on only with the same [`Searcher`], snapshot and body.
pub(crate) struct Flood {
    aim: GoalSet,
    masks: CellMasks,
    is_range: bool,
    sources: HashMap<Node, usize>,
    /// By slot.
    touched: Vec<bool>,
}

impl Flood {
    pub(crate) fn begin(
        rule: &StepRule,
        request: &FieldRequest,
        goals: &[Location],
        searcher: &mut Searcher,
    ) -> Result<Self, PathError> {
        let (terms, store) = (&request.terms, &rule.grid.store);
        terms.check()?;
        let aim =
            |occupied| GoalSet::new(rule, goals.iter().copied().enumerate(), terms.reach, occupied);
        let mark = aim(None)?.marks[0];
        let start = request.is_range.then(|| rule.coord_at(mark.wanted, mark.cell.floor));
        let masks = CellMasks::new(rule, terms, &[], start);
        let (rule, aim) = (&rule.blocking(masks.blocked.as_deref()), aim(masks.occupied.clone())?);
        let sources = match start {
            Some(start) => check_start(rule, start).map(|()| vec![(start, 0)])?,
            None => sources(rule, &aim)?,
        };
        if sources.is_empty() {
            return Err(aim.blocked(rule));
        }
        let frontier = &mut searcher.frontier;
        frontier.begin_flood(rule.grid, rule.cost_range().cheapest.times(STRAIGHT));
        frontier.limit = terms.limit();
        sources.iter().for_each(|&(coord, _)| frontier.add_start(store.node(coord), 0));
        let sources = sources.into_iter().map(|(coord, goal)| (store.node(coord), goal)).collect();
        let touched = vec![false; store.slots().len()];
        Ok(Self { aim, masks, is_range: request.is_range, sources, touched })
    }

    /// Expands up to `work` nodes. Returns the field once it is complete.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<DistanceField> {
        let rule = &rule.blocking(self.masks.blocked.as_deref());
        let (touched, stepper) = (&mut self.touched, AStarExpander::new(rule.grid));
        let has_portals = !rule.grid.portals.is_empty();
        let has_tables = rule.is_plain() && !rule.grid.has_fences() && !has_portals;
        let has_ended = if has_tables {
            let cost = |step: &Step| if self.is_range { step.cost() } else { step.cost_back() };
            searcher.frontier.run(
                &Everywhere,
                work,
                #[inline(always)]
                |frontier, visit| {
                    touched[visit.node.slot()] = true;
                    stepper.expand(&Everywhere, frontier, visit, true, cost);
                },
            )
        } else if self.is_range {
            searcher.run(rule, &Everywhere, None, work, |visit| touched[visit.node.slot()] = true)
        } else {
            searcher.frontier.run(&Everywhere, work, |frontier, visit| {
                touched[visit.node.slot()] = true;
                step_backwards(rule, frontier, visit);
                if has_portals {
                    take_portals_backwards(rule, frontier, visit);
                }
            })
        };
        has_ended.then(|| DistanceField(Arc::new(self.copy_out(rule, &searcher.frontier))))
    }

    fn copy_out(&self, rule: &StepRule, frontier: &Frontier) -> FieldData {
        let (store, mut portals) = (&rule.grid.store, HashMap::new());
        let has_occupied = self.is_range && self.masks.occupied.is_some();
        let mut copy = |slot: usize| {
            let mut page = Box::new(FloodedPage {
                listed: Bits::EMPTY,
                tag_costs: [0; AREA],
                steps: [0; AREA],
            });
            frontier.copy_page(slot, &mut page);
            if has_occupied || !rule.grid.portals.is_empty() {
                for node in page.listed.clone().local_indices().map(|local| Node::new(slot, local))
                {
                    page.listed.set(
                        node.local(),
                        !has_occupied || self.aim.is_free(rule, store.coord(node)),
                    );
                    if let ParentLink::Portal(end) = frontier.arrival(node) {
                        portals.insert(node, end);
                    }
                }
            }
            page
        };
        let pages = self
            .touched
            .iter()
            .enumerate()
            .map(|(slot, touched)| touched.then(|| copy(slot)))
            .collect();
        let (store, layout, sources) = (store.clone(), rule.grid.layout, self.sources.clone());
        FieldData { store, layout, is_range: self.is_range, pages, portals, sources }
    }
}

/// Each cell where a flow field ends, with the first goal that it serves.
fn sources(rule: &StepRule, aim: &GoalSet) -> Result<Vec<(LatticeCoord, usize)>, PathError> {
    let on_map = (rule.grid.store.page_count() * AREA) as f64;
    let in_range = aim.range().map_or(1.0, |range| (2.0 * range + 1.0) * (2.0 * range + 1.0));
    if in_range.min(on_map) * aim.marks.len() as f64 > (Store::MAX_PAGES * AREA) as f64 {
        let cause = "a field's goals times the cells within range of each must be at most 33554432";
        return Err(PathError::Invalid { cause });
    }
    let (mut sources, mut seen) = (Vec::new(), CellSet::default());
    for &mark in &aim.marks {
        for end in aim.only(mark).ends(rule, f64::INFINITY).into_iter().flatten() {
            if !seen.contains(end) {
                seen.set(end, true);
                sources.push((end, mark.index));
            }
        }
    }
    Ok(sources)
}

/// Offers each node from which a step leads to this one.
fn step_backwards(rule: &StepRule, frontier: &mut Frontier, visit: Visit) {
    let (store, lattice) = (&rule.grid.store, rule.grid.lattice());
    let coord = store.coord(visit.node);
    let cost = rule.cost(coord);
    // But for fences, every step can be taken back.
    let beside = lattice.moves(Directions::ALL.only(|step| rule.fits(coord.step(step))));
    for step in beside.filter(|&step| !rule.fenced_off(coord.step(step)).has(step.opposite())) {
        let cost = visit.cost + cost.times(lattice.step_length(step));
        frontier.offer(store.step(visit.node, step), cost, visit.node, step, || 0);
    }
}

fn take_portals_backwards(rule: &StepRule, frontier: &mut Frontier, visit: Visit) {
    let store = &rule.grid.store;
    for link in
        rule.grid.portals.reaching(store.coord(visit.node)).filter(|link| rule.fits(link.to))
    {
        frontier.offer_by_portal(store.node(link.to), visit.cost + link.cost, visit.node, 0);
    }
}
