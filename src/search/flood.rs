//! Works out a [`DistanceField`], a slice at a time (Dijkstra, 1959).

use std::sync::Arc;

use bevy::platform::collections::HashMap;

use super::aim::Aim;
use super::error::PathError;
use super::field::{DistanceField, FieldData};
use super::field_request::FieldRequest;
use super::frontier::{Arrival, Everywhere, FloodedPage, Frontier, Visit};
use super::neighbors::{Step, Stepper};
use super::place::Location;
use super::searcher::{Searcher, check_start};
use super::trip::Units;
use crate::grid::cell::Site;
use crate::grid::cell_set::CellSet;
use crate::grid::cost::STRAIGHT;
use crate::grid::direction::Directions;
use crate::grid::page::{AREA, Bits};
use crate::grid::rule::StepRule;
use crate::grid::store::{Node, Store};

/// A field under construction. It goes on only with the same [`Searcher`], snapshot and body.
pub(crate) struct Flood {
    aim: Aim,
    units: Units,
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
            |occupied| Aim::new(rule, goals.iter().copied().enumerate(), terms.reach, occupied);
        let mark = aim(None)?.marks[0];
        let start = request.is_range.then(|| rule.site_at(mark.wanted, mark.cell.floor));
        let units = Units::new(rule, terms, &[], start);
        let (rule, aim) = (&rule.blocking(units.blocked.as_deref()), aim(units.occupied.clone())?);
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
        sources.iter().for_each(|&(site, _)| frontier.add_start(store.node(site), 0));
        let sources = sources.into_iter().map(|(site, goal)| (store.node(site), goal)).collect();
        let touched = vec![false; store.slots().len()];
        Ok(Self { aim, units, is_range: request.is_range, sources, touched })
    }

    /// Expands up to `work` nodes. Returns the field once it is complete.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        searcher: &mut Searcher,
        work: u64,
    ) -> Option<DistanceField> {
        let rule = &rule.blocking(self.units.blocked.as_deref());
        let (touched, stepper) = (&mut self.touched, Stepper::new(rule.grid));
        let has_portals = !rule.grid.portals.is_empty();
        let has_tables = rule.is_plain() && !rule.grid.has_fences() && !has_portals;
        let has_ended = if has_tables {
            let price = |step: &Step| if self.is_range { step.price() } else { step.price_back() };
            searcher.frontier.run(
                &Everywhere,
                work,
                #[inline(always)]
                |frontier, visit| {
                    touched[visit.node.slot()] = true;
                    stepper.expand(&Everywhere, frontier, visit, true, price);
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
        let has_occupied = self.is_range && self.units.occupied.is_some();
        let mut copy = |slot: usize| {
            let mut page =
                Box::new(FloodedPage { listed: Bits::EMPTY, prices: [0; AREA], steps: [0; AREA] });
            frontier.copy_page(slot, &mut page);
            if has_occupied || !rule.grid.portals.is_empty() {
                for node in page.listed.clone().spots().map(|spot| Node::new(slot, spot)) {
                    page.listed.set(
                        node.spot(),
                        !has_occupied || self.aim.is_free(rule, store.site(node)),
                    );
                    if let Arrival::Portal(end) = frontier.arrival(node) {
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

/// Each site where a flow field ends, with the first goal that it serves.
fn sources(rule: &StepRule, aim: &Aim) -> Result<Vec<(Site, usize)>, PathError> {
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
    let site = store.site(visit.node);
    let cost = rule.cost(site);
    // But for fences, every step can be taken back.
    let beside = lattice.moves(Directions::ALL.only(|step| rule.fits(site.step(step))));
    for step in beside.filter(|&step| !rule.fenced_off(site.step(step)).has(step.opposite())) {
        let price = visit.price + cost.times(lattice.step_length(step));
        frontier.offer(store.step(visit.node, step), price, visit.node, step, || 0);
    }
}

fn take_portals_backwards(rule: &StepRule, frontier: &mut Frontier, visit: Visit) {
    let store = &rule.grid.store;
    for link in rule.grid.portals.reaching(store.site(visit.node)).filter(|link| rule.fits(link.to))
    {
        frontier.offer_by_portal(store.node(link.to), visit.price + link.price, visit.node, 0);
    }
}
