//! A* that finds the path with the fewest turns among the cheapest.
//!
//! Each cell has one label: its least cost, the fewest turns at that cost, and the set of headings
//! with which such paths arrive. A path that arrives with more turns is dominated, since one turn
//! leads from any heading to any other. A cell is expanded again if it gains a heading.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::HashMap;

use super::heuristics::SearchHeuristic;
use super::status::SearchStatus;
use super::work_counter::WorkCounter;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::PathCost;
use crate::grid::storage::page::AREA;
use crate::grid::storage::store::Node;
use crate::route::Route;

/// Taking an entry off the open list takes about as long as this many scans.
const SCANS_PER_POP: u64 = 20;
/// Looking at the neighbours of a cell takes about as long as this many scans, on top of a plain
/// expansion.
const SCANS_PER_EXPANSION: u64 = 20;
/// Making the labels of a page takes about as long as this many scans.
const SCANS_PER_PAGE: u64 = 1024;

/// A search for the fewest turns that has begun.
pub(super) struct FewestTurns {
    start: Node,
    /// By slot, the labels of each page that the search has entered.
    labels: Vec<Option<Box<[Label]>>>,
    /// For each cell that a best path enters by a portal, the entrance of that portal.
    entrances: HashMap<Node, Node>,
    open_list: BinaryHeap<TurnsEntry>,
    /// A path must cost less than this.
    limit: PathCost,
}

/// Compares by cost, then by turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CostAndTurns {
    cost: PathCost,
    turns: u32,
}

/// The best paths found to a cell. The fields of [`CostAndTurns`] lie flat, to fit 16 bytes.
#[derive(Clone, Copy)]
struct Label {
    cost: PathCost,
    turns: u32,
    /// The last steps of the best paths.
    headings: Directions,
    /// Whether a best path arrives with no heading, so that no next step is a turn. That is so at
    /// the start, and after a portal.
    may_leave_any_way: bool,
    /// Whether the open list has an entry for this label.
    is_open: bool,
}

impl Label {
    const UNREACHED: Self = Self::new(CostAndTurns { cost: PathCost::MAX, turns: u32::MAX });

    const fn new(CostAndTurns { cost, turns }: CostAndTurns) -> Self {
        Self { cost, turns, headings: Directions::NONE, may_leave_any_way: false, is_open: false }
    }

    fn total(self) -> CostAndTurns {
        CostAndTurns { cost: self.cost, turns: self.turns }
    }

    fn may_leave_without_turning(self, step: Direction) -> bool {
        self.may_leave_any_way || self.headings.has(step)
    }

    /// The heading with which to arrive, for a path that goes on by `next_step` if by any. `None`
    /// stands for a portal.
    fn best_heading(mut self, next_step: Option<Direction>) -> Option<Direction> {
        match next_step {
            Some(step) if self.headings.has(step) => Some(step),
            Some(_) if self.may_leave_any_way => None,
            // A label has headings only if a step made it. Preferring that step keeps the path
            // from going round a cycle of portals that cost nothing.
            _ => self.headings.next(),
        }
    }
}

/// How a path enters a cell.
#[derive(Clone, Copy)]
enum Arrival {
    Step(Direction),
    Portal { entrance: Node },
}

/// An entry of the open list. The lowest estimate comes first, then the fewest turns, then the
/// farthest from the start.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TurnsEntry {
    /// The estimated cost of the whole path.
    estimate: Reverse<PathCost>,
    turns: Reverse<u32>,
    cost: PathCost,
    node: Node,
}

impl FewestTurns {
    pub(super) fn begin(start: Node, limit: PathCost) -> Self {
        let entry = TurnsEntry { estimate: Reverse(0), turns: Reverse(0), cost: 0, node: start };
        let mut search = Self {
            start,
            labels: Vec::new(),
            entrances: HashMap::new(),
            open_list: [entry].into(),
            limit,
        };
        let zero = Label::new(CostAndTurns { cost: 0, turns: 0 });
        search.set_label(start, Label { may_leave_any_way: true, is_open: true, ..zero });
        search
    }

    /// Searches on for about as long as `work` tuned expansions take.
    pub(super) fn advance(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        work: u64,
        counter: &mut WorkCounter,
    ) -> SearchStatus {
        let pause_at = counter.work().saturating_add(work);
        while counter.work() < pause_at {
            let Some(TurnsEntry { turns: Reverse(turns), cost, node, .. }) = self.open_list.pop()
            else {
                return SearchStatus::NoRoute;
            };
            counter.scans += SCANS_PER_POP;
            let label = self.label(node);
            let is_outdated = label.total() != CostAndTurns { cost, turns };
            if is_outdated {
                continue;
            }
            if heuristic.is_goal(node) {
                return SearchStatus::Found(self.route(rule, node));
            }
            self.set_label(node, Label { is_open: false, ..label });
            self.expand(rule, heuristic, node, counter);
        }
        SearchStatus::Paused
    }

    fn page(&self, node: Node) -> Option<&[Label]> {
        self.labels.get(node.slot())?.as_deref()
    }

    fn label(&self, node: Node) -> Label {
        self.page(node).map_or(Label::UNREACHED, |page| page[node.local().index()])
    }

    fn set_label(&mut self, node: Node, label: Label) {
        if self.labels.len() <= node.slot() {
            self.labels.resize(node.slot() + 1, None);
        }
        let unreached = || vec![Label::UNREACHED; AREA].into_boxed_slice();
        self.labels[node.slot()].get_or_insert_with(unreached)[node.local().index()] = label;
    }

    fn expand(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        node: Node,
        counter: &mut WorkCounter,
    ) {
        counter.expansions += 1;
        counter.scans += SCANS_PER_EXPANSION;
        let store = &rule.grid.store;
        let coord = store.coord(node);
        let label = self.label(node);
        for step in rule.moves(coord) {
            let next = store.step(node, step);
            // Steps cost something, so this spares the look-up of a cost that cannot help.
            if self.label(next).cost <= label.cost {
                continue;
            }
            let total = CostAndTurns {
                cost: label.cost + rule.step_cost(coord, step),
                turns: label.turns + u32::from(!label.may_leave_without_turning(step)),
            };
            self.relax(rule, heuristic, next, total, Arrival::Step(step), counter);
        }
        for link in rule.portals(coord) {
            let total = CostAndTurns { cost: label.cost + link.cost, turns: label.turns };
            let arrival = Arrival::Portal { entrance: node };
            self.relax(rule, heuristic, store.node(link.to), total, arrival, counter);
        }
    }

    fn relax(
        &mut self,
        rule: &StepRule,
        heuristic: &impl SearchHeuristic,
        node: Node,
        total: CostAndTurns,
        arrival: Arrival,
        counter: &mut WorkCounter,
    ) {
        let mut label = self.label(node);
        if total > label.total() {
            return;
        }
        if total < label.total() {
            label = Label::new(total);
        }
        match arrival {
            Arrival::Step(step) if !label.may_leave_without_turning(step) => {
                label.headings = label.headings.with(step);
            }
            Arrival::Portal { .. } if !label.may_leave_any_way => label.may_leave_any_way = true,
            _ => return,
        }
        if !label.is_open {
            let CostAndTurns { cost, turns } = total;
            let estimate = cost + heuristic.estimate(node, rule.grid.store.coord(node).xy);
            if estimate >= self.limit {
                return;
            }
            let entry =
                TurnsEntry { estimate: Reverse(estimate), turns: Reverse(turns), cost, node };
            self.open_list.push(entry);
            label.is_open = true;
        }
        if let Arrival::Portal { entrance } = arrival {
            self.entrances.insert(node, entrance);
        }
        if self.page(node).is_none() {
            counter.scans += SCANS_PER_PAGE;
        }
        self.set_label(node, label);
    }

    fn route(&self, rule: &StepRule, end: Node) -> Route {
        let store = &rule.grid.store;
        let mut backwards = Vec::new();
        let mut node = end;
        let mut heading = None;
        while node != self.start {
            let label = self.label(node);
            heading = label.best_heading(heading);
            let parent = match heading {
                Some(step) => store.step(node, step.opposite()),
                None => self.entrances[&node],
            };
            let cost = label.cost - self.label(parent).cost;
            backwards.push(RouteEdge { to: node, cost, is_portal: heading.is_none() });
            node = parent;
        }
        let mut route = Route::starting_at(rule.grid.layout, store.coord(self.start));
        for edge in backwards.into_iter().rev() {
            route.push(store.coord(edge.to), edge.cost, edge.is_portal);
        }
        route
    }
}

/// One step or portal of the path that has been found.
struct RouteEdge {
    to: Node,
    cost: PathCost,
    is_portal: bool,
}

#[cfg(test)]
mod tests;
