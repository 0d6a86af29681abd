//! A search that can be paused, and the choice of technique for it.

use bevy::math::IVec2;

use super::error::PathError;
use super::frontier::{Frontier, Target};
use super::jump::{self, Jumper};
use super::neighbors::{self, Stepper};
use super::route::Route;
use super::textbook::Textbook;
use crate::graph::algorithm::Algorithm;
use crate::grid::cell::Site;
use crate::grid::cost::{CellCost, Price};
use crate::grid::landmarks::Bound;
use crate::grid::lattice::Lattice;
use crate::grid::rule::StepRule;
use crate::grid::store::Node;

/// One goal, estimated by the walk across an open map of the cheapest terrain.
struct SingleGoal {
    node: Node,
    xy: IVec2,
    lattice: Lattice,
    cheapest: CellCost,
}

impl SingleGoal {
    fn new(rule: &StepRule, node: Node) -> Self {
        let grid = rule.grid;
        Self {
            node,
            xy: grid.store.site(node).xy,
            lattice: grid.lattice(),
            cheapest: grid.cost_range.cheapest,
        }
    }
}

impl Target for SingleGoal {
    #[inline(always)]
    fn estimate(&self, _: Node, xy: IVec2) -> Price {
        self.cheapest.times(self.lattice.walk_length(self.xy - xy))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        node == self.node
    }
}

/// One goal, estimated by the landmarks as well.
struct Surveyed<'a> {
    goal: SingleGoal,
    bound: Bound<'a>,
}

impl Target for Surveyed<'_> {
    #[inline(always)]
    fn estimate(&self, node: Node, xy: IVec2) -> Price {
        self.goal.estimate(node, xy).max(self.bound.from(node))
    }

    #[inline(always)]
    fn is_goal(&self, node: Node) -> bool {
        self.goal.is_goal(node)
    }
}

/// A search that has begun. It goes on only with the same [`Searcher`], snapshot and body.
pub(crate) struct Search {
    goal: Node,
}

/// Runs one search at a time, and keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Searcher {
    frontier: Frontier,
    /// Takes the place of the frontier in a search by a named algorithm.
    textbook: Option<Textbook>,
}

impl Searcher {
    /// Starts a search, unless the answer is already known to be an error.
    pub(crate) fn begin(
        &mut self,
        rule: &StepRule,
        start: Site,
        goal: Site,
        algorithm: Option<Algorithm>,
    ) -> Result<Search, PathError> {
        let grid = rule.grid;
        let (from, to) = (grid.store.node(start), grid.store.node(goal));
        let textbook = algorithm
            .map(|algorithm| Textbook::begin(algorithm, from).ok_or(PathError::INVALID_WEIGHT));
        self.textbook = textbook.transpose()?;
        if !grid.store.is_inside(from) || !grid.store.is_inside(to) {
            return Err(PathError::OutsideMap);
        }
        let fits =
            |node, site| if rule.is_plain() { grid.store.is_open(node) } else { rule.fits(site) };
        if !fits(from, start) {
            return Err(PathError::StartBlocked { cell: grid.layout.cell(start) });
        }
        if !fits(to, goal) {
            return Err(PathError::GoalBlocked { cell: grid.layout.cell(goal) });
        }
        if grid.region(from) != grid.region(to) {
            return Err(PathError::Unreachable);
        }
        let estimate = SingleGoal::new(rule, to).estimate(from, start.xy);
        self.frontier.begin(
            grid,
            from,
            grid.landmarks().map_or(0, |table| table.towards(to).from(from)).max(estimate),
        );
        Ok(Search { goal: to })
    }

    /// Expands up to `work` nodes. Returns the answer once there is one.
    pub(crate) fn advance(
        &mut self,
        rule: &StepRule,
        search: &Search,
        work: u64,
    ) -> Option<Result<Route, PathError>> {
        let goal = SingleGoal::new(rule, search.goal);
        match rule.grid.landmarks().filter(|_| self.textbook.is_none()) {
            Some(table) => self.pursue(
                rule,
                &Surveyed { goal, bound: table.towards(search.goal) },
                search,
                work,
            ),
            None => self.pursue(rule, &goal, search, work),
        }
    }

    fn pursue(
        &mut self,
        rule: &StepRule,
        target: &impl Target,
        search: &Search,
        work: u64,
    ) -> Option<Result<Route, PathError>> {
        let frontier = &mut self.frontier;
        if let Some(textbook) = &mut self.textbook {
            let route = textbook.advance(rule, target, work, &mut frontier.expansions)?;
            self.textbook = None;
            return Some(route.ok_or(PathError::Unreachable));
        }
        let ended = if jump::applies(rule) {
            let jumper = Jumper::new(rule, target, search.goal);
            frontier.run(target, work, |frontier, visit| jumper.expand(frontier, visit))
        } else if rule.is_plain() {
            let stepper = Stepper::new(rule.grid);
            frontier.run(target, work, |frontier, visit| stepper.expand(target, frontier, visit))
        } else {
            frontier.run(target, work, |frontier, visit| {
                neighbors::by_rule(rule, target, frontier, visit)
            })
        };
        ended.then(|| frontier.route(rule).ok_or(PathError::Unreachable))
    }

    /// Nodes expanded by all searches so far.
    pub(crate) fn expansions(&self) -> u64 {
        self.frontier.expansions
    }
}
