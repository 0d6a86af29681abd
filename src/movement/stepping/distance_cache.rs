//! The cost from any cell near an agent's route to where the agent wants to be.
//!
//! A route is the cheapest, so on it the answer is known. Beside it, a small search finds the best way
//! back onto it. That stands in for the table of the whole map that PIBT expects for each agent.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::{HashMap, HashSet};

use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::{PathCost, STRAIGHT};
use crate::planning::path::Path;

/// The distance of a cell from which the search finds no way to the route. Costs can still be added to it.
pub(super) const FAR: PathCost = PathCost::MAX / 2;
/// The most cells that a search for the route expands.
const MAX_EXPANSIONS: usize = 1024;
/// A search goes on for this many steps after first meeting the route, in case a later meeting is better.
const SLACK_STEPS: u64 = 3;
/// The most cells off the route whose distances are remembered.
const MAX_OFF_ROUTE: usize = 512;

/// The steps of a route from the agent to its next checkpoint, portal or goal.
#[derive(Debug, Clone, Copy)]
struct Stretch {
    /// The step that the agent last stood on.
    current: u32,
    end: u32,
}

#[derive(Debug, Clone, Copy)]
struct RouteCell {
    step: u32,
    /// The cost from here to the end of the stretch.
    distance: PathCost,
}

#[derive(Debug, Default)]
pub(super) struct DistanceCache {
    stretch: Option<Stretch>,
    /// Where an agent without a path wants to be.
    home: Option<LatticeCoord>,
    /// The cells of the stretch, or only the home. Filled when first needed.
    on_route: HashMap<LatticeCoord, RouteCell>,
    off_route: HashMap<LatticeCoord, PathCost>,
}

impl DistanceCache {
    /// Forgets everything but the home.
    pub(super) fn clear(&mut self) {
        self.stretch = None;
        self.on_route.clear();
        self.clear_off_route();
    }

    pub(super) fn clear_off_route(&mut self) {
        self.off_route.clear();
    }

    pub(super) fn home(&self) -> Option<LatticeCoord> {
        self.home
    }

    pub(super) fn set_home(&mut self, home: Option<LatticeCoord>) {
        if self.home != home || (home.is_some() && self.stretch.is_some()) {
            self.clear();
        }
        self.home = home;
    }

    /// Notes where the agent is, and returns that step of the route, if it is on it.
    pub(super) fn locate(&mut self, path: &Path, coord: LatticeCoord) -> Option<u32> {
        let Stretch { current, end } = *self
            .stretch
            .get_or_insert_with(|| Stretch { current: 0, end: path.end_of_stretch(path.cursor()) });
        let is_here =
            |&step: &u32| path.route.at(step).coord == coord && step <= path.route.last().step;
        let step = [current, current + 1].into_iter().find(is_here).or_else(|| {
            self.fill_route(path);
            self.on_route.get(&coord).map(|cell| cell.step)
        })?;
        self.stretch = Some(Stretch { current: step, end });
        Some(step)
    }

    /// Measures distances to the step `end` from now on. Returns whether that is a change, as it is when
    /// the agent has passed a checkpoint or a portal.
    pub(super) fn set_stretch(&mut self, current: u32, end: u32) -> bool {
        let is_new = self.stretch.is_none_or(|stretch| stretch.end != end);
        if is_new {
            self.clear();
            self.stretch = Some(Stretch { current, end });
        }
        is_new
    }

    fn fill_route(&mut self, path: &Path) {
        let Some(Stretch { current, end }) = self.stretch else { return };
        if !self.on_route.is_empty() {
            return;
        }
        let total = path.route.at(end).cost;
        for here in (current.min(end)..=end).map(|step| path.route.at(step)) {
            let cell = RouteCell { step: here.step, distance: total - here.cost };
            self.on_route.insert(here.coord, cell);
        }
    }

    /// The cost from a cell to where the agent wants to be, or [`FAR`] if no way is near.
    pub(super) fn distance(
        &mut self,
        rule: &StepRule,
        path: Option<&Path>,
        coord: LatticeCoord,
        search: &mut LocalSearch,
    ) -> PathCost {
        if let Some(path) = path {
            self.fill_route(path);
        } else if let Some(home) = self.home {
            self.on_route.entry(home).or_insert(RouteCell { step: 0, distance: 0 });
        } else {
            return 0;
        }
        if let Some(cell) = self.on_route.get(&coord) {
            return cell.distance;
        }
        if self.off_route.len() > MAX_OFF_ROUTE {
            self.clear_off_route();
        }
        let search = || search.distance_by_route(&self.on_route, rule, coord).unwrap_or(FAR);
        *self.off_route.entry(coord).or_insert_with(search)
    }
}

/// A search from a cell to a route: Dijkstra's, or A* if the route is one cell. It keeps its memory.
///
/// `Explorer` would not do, since it breaks ties in another order. The order decides which cells are
/// reached within [`MAX_EXPANSIONS`], and so where agents step.
#[derive(Default)]
pub(super) struct LocalSearch {
    open: BinaryHeap<OpenCell>,
    closed: HashSet<LatticeCoord>,
}

/// The greatest is expanded first. Fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenCell {
    estimated_total: Reverse<PathCost>,
    cost: PathCost,
    coord: LatticeCoord,
}

impl LocalSearch {
    /// The least cost from `start` onto the route and along it to its end.
    fn distance_by_route(
        &mut self,
        route: &HashMap<LatticeCoord, RouteCell>,
        rule: &StepRule,
        start: LatticeCoord,
    ) -> Option<PathCost> {
        // With one cell to reach, the search can head for it, and so reach much farther.
        let only_goal = if route.len() == 1 { route.keys().next() } else { None };
        let heuristic = |coord: LatticeCoord| {
            only_goal.map_or(0, |goal| {
                let length = rule.grid.lattice().walk_length(goal.xy - coord.xy);
                rule.cost_range().cheapest.times(length)
            })
        };
        let open_cell = |coord, cost: PathCost| OpenCell {
            estimated_total: Reverse(cost + heuristic(coord)),
            cost,
            coord,
        };
        self.open.clear();
        self.closed.clear();
        self.open.push(open_cell(start, 0));
        let mut best = None;
        let mut max_cost = PathCost::MAX;
        while let Some(OpenCell { cost, coord, .. }) = self.open.pop() {
            if cost > max_cost
                || self.closed.len() >= MAX_EXPANSIONS
                || (only_goal.is_some() && best.is_some())
            {
                break;
            }
            if !self.closed.insert(coord) {
                continue;
            }
            if let Some(cell) = route.get(&coord) {
                best = Some(best.unwrap_or(PathCost::MAX).min(cost + cell.distance));
                max_cost = max_cost.min(cost + rule.cost(coord).times(SLACK_STEPS * STRAIGHT));
                continue;
            }
            for step in rule.moves(coord) {
                let next = coord.step(step);
                if !self.closed.contains(&next) {
                    self.open.push(open_cell(next, cost + rule.step_cost(coord, step)));
                }
            }
        }
        best
    }
}
