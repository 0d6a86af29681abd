//! How far any cell near an agent's route is from where the agent wants to be.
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

pub(super) const FAR: PathCost = PathCost::MAX / 2;
/// The most cells that a search for the route looks at.
const MAX_SEARCH: usize = 1024;
/// It goes on for this many steps after first meeting the route, in case a later meeting is better.
const SLACK_STEPS: u64 = 3;
/// The most cells beside the route that are remembered.
const MAX_REMEMBERED: usize = 512;

/// Keeps its memory between searches.
#[derive(Default)]
pub(super) struct LocalSearch {
    open: BinaryHeap<(Reverse<PathCost>, PathCost, LatticeCoord)>,
    closed: HashSet<LatticeCoord>,
}

#[derive(Debug, Default)]
pub(super) struct DistanceCache {
    /// The step of the route that the agent last stood on, and the last one that it is guided to.
    steps: Option<[u32; 2]>,
    /// Where an agent without a path wants to be.
    home: Option<LatticeCoord>,
    /// The step and the cost from each cell of the route. It is filled when first needed.
    route: HashMap<LatticeCoord, (u32, PathCost)>,
    beside: HashMap<LatticeCoord, PathCost>,
}

impl DistanceCache {
    pub(super) fn forget(&mut self) {
        self.steps = None;
        self.route.clear();
        self.forget_surroundings();
    }

    pub(super) fn forget_surroundings(&mut self) {
        self.beside.clear();
    }

    pub(super) fn home(&self) -> Option<LatticeCoord> {
        self.home
    }

    pub(super) fn set_home(&mut self, home: Option<LatticeCoord>) {
        if std::mem::replace(&mut self.home, home) != home
            || (home.is_some() && self.steps.is_some())
        {
            self.forget();
        }
    }

    /// Notes where the agent is, and returns that step of the route, if it is on it.
    pub(super) fn locate(&mut self, path: &Path, coord: LatticeCoord) -> Option<u32> {
        let [last_known, end] =
            *self.steps.get_or_insert_with(|| [0, path.end_of_stretch(path.cursor())]);
        let is_here =
            |&step: &u32| path.route.at(step).coord == coord && step <= path.route.last().step;
        let step = [last_known, last_known + 1].into_iter().find(is_here).or_else(|| {
            self.learn_route(path);
            self.route.get(&coord).map(|&(step, _)| step)
        })?;
        self.steps = Some([step, end]);
        Some(step)
    }

    /// Guides on to the next checkpoint or portal, if the agent has passed one. Returns whether it has.
    pub(super) fn catch_up(&mut self, end_of_stretch: u32, step: u32) -> bool {
        let has_passed = self.steps.is_none_or(|[_, end]| end != end_of_stretch);
        if has_passed {
            self.forget();
            self.steps = Some([step, end_of_stretch]);
        }
        has_passed
    }

    fn learn_route(&mut self, path: &Path) {
        let Some([first, end]) = self.steps.filter(|_| self.route.is_empty()) else { return };
        let (first, total) = (first.min(end), path.route.at(end).cost);
        for here in (first..=end).map(|step| path.route.at(step)) {
            self.route.insert(here.coord, (here.step, total - here.cost));
        }
    }

    /// The cost from a cell to where the agent wants to be. It is [`FAR`] if no way is near.
    pub(super) fn distance(
        &mut self,
        rule: &StepRule,
        path: Option<&Path>,
        coord: LatticeCoord,
        scout: &mut LocalSearch,
    ) -> PathCost {
        match (path, self.home) {
            (Some(path), _) => self.learn_route(path),
            (None, Some(home)) => _ = self.route.try_insert(home, (0, 0)),
            (None, None) => return 0,
        }
        if let Some(&(_, cost)) = self.route.get(&coord) {
            return cost;
        }
        if self.beside.len() > MAX_REMEMBERED {
            self.forget_surroundings();
        }
        let route = &self.route;
        *self.beside.entry(coord).or_insert_with(|| scout.way_to(route, rule, coord).unwrap_or(FAR))
    }
}

impl LocalSearch {
    fn way_to(
        &mut self,
        route: &HashMap<LatticeCoord, (u32, PathCost)>,
        rule: &StepRule,
        start: LatticeCoord,
    ) -> Option<PathCost> {
        // With one cell to reach, the search can head for it, and so reach much farther.
        let only = route.keys().next().filter(|_| route.len() == 1);
        let estimate = |coord: LatticeCoord| {
            only.map_or(0, |only| {
                rule.cost_range()
                    .cheapest
                    .times(rule.grid.lattice().walk_length(only.xy - coord.xy))
            })
        };
        self.open.clear();
        self.closed.clear();
        self.open.push((Reverse(estimate(start)), 0, start));
        let (mut best, mut farthest) = (None, PathCost::MAX);
        while let Some((_, cost, coord)) = self.open.pop() {
            if cost > farthest
                || self.closed.len() >= MAX_SEARCH
                || (only.is_some() && best.is_some())
            {
                break;
            }
            if !self.closed.insert(coord) {
                continue;
            }
            if let Some(&(_, rest)) = route.get(&coord) {
                best = Some(best.unwrap_or(PathCost::MAX).min(cost + rest));
                farthest = farthest.min(cost + rule.cost(coord).times(SLACK_STEPS * STRAIGHT));
                continue;
            }
            for step in rule.moves(coord).filter(|&step| !self.closed.contains(&coord.step(step))) {
                let (next, cost) = (coord.step(step), cost + rule.step_cost(coord, step));
                self.open.push((Reverse(cost + estimate(next)), cost, next));
            }
        }
        best
    }
}
