//! How far any cell near an agent's route is from where the agent wants to be.
//!
//! A route is the cheapest, so on it the answer is known. Beside it, a small search finds the best way
//! back onto it. That stands in for the table of the whole map that PIBT expects for each agent.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::platform::collections::{HashMap, HashSet};

use crate::grid::cell::Site;
use crate::grid::cost::{Price, STRAIGHT};
use crate::grid::rule::StepRule;
use crate::planning::path::Path;

pub(super) const FAR: Price = Price::MAX / 2;
/// The most cells that a search for the route looks at.
const MAX_SEARCH: usize = 1024;
/// It goes on for this many steps after first meeting the route, in case a later meeting is better.
const SLACK_STEPS: u64 = 3;
/// The most cells beside the route that are remembered.
const MAX_REMEMBERED: usize = 512;

/// Keeps its memory between searches.
#[derive(Default)]
pub(super) struct Scout {
    open: BinaryHeap<(Reverse<Price>, Price, Site)>,
    closed: HashSet<Site>,
}

#[derive(Debug, Default)]
pub(super) struct Guide {
    /// The step of the route that the agent last stood on, and the last one that it is guided to.
    steps: Option<[u32; 2]>,
    /// Where an agent without a path wants to be.
    home: Option<Site>,
    /// The step and the price from each site of the route. It is filled when first needed.
    route: HashMap<Site, (u32, Price)>,
    beside: HashMap<Site, Price>,
}

impl Guide {
    pub(super) fn forget(&mut self) {
        self.steps = None;
        self.route.clear();
        self.forget_surroundings();
    }

    pub(super) fn forget_surroundings(&mut self) {
        self.beside.clear();
    }

    pub(super) fn home(&self) -> Option<Site> {
        self.home
    }

    pub(super) fn set_home(&mut self, home: Option<Site>) {
        if std::mem::replace(&mut self.home, home) != home
            || (home.is_some() && self.steps.is_some())
        {
            self.forget();
        }
    }

    /// Notes where the agent is, and returns that step of the route, if it is on it.
    pub(super) fn locate(&mut self, path: &Path, site: Site) -> Option<u32> {
        let [last_known, end] = *self.steps.get_or_insert_with(|| [0, path.end_of_stretch()]);
        let is_here =
            |&step: &u32| path.route.at(step).site == site && step <= path.route.last().step;
        let step = [last_known, last_known + 1].into_iter().find(is_here).or_else(|| {
            self.learn_route(path);
            self.route.get(&site).map(|&(step, _)| step)
        })?;
        self.steps = Some([step, end]);
        Some(step)
    }

    /// Guides on to the next checkpoint or portal, if the agent has passed one. Returns whether it has.
    pub(super) fn catch_up(&mut self, path: &Path, step: u32) -> bool {
        let has_passed = self.steps.is_none_or(|[_, end]| end != path.end_of_stretch());
        if has_passed {
            self.forget();
            self.steps = Some([step, path.end_of_stretch()]);
        }
        has_passed
    }

    fn learn_route(&mut self, path: &Path) {
        let Some([first, end]) = self.steps.filter(|_| self.route.is_empty()) else { return };
        let (first, total) = (first.min(end), path.route.at(end).price);
        for here in (first..=end).map(|step| path.route.at(step)) {
            self.route.insert(here.site, (here.step, total - here.price));
        }
    }

    /// The price from a site to where the agent wants to be. It is [`FAR`] if no way is near.
    pub(super) fn distance(
        &mut self,
        rule: &StepRule,
        path: Option<&Path>,
        site: Site,
        scout: &mut Scout,
    ) -> Price {
        match (path, self.home) {
            (Some(path), _) => self.learn_route(path),
            (None, Some(home)) => _ = self.route.try_insert(home, (0, 0)),
            (None, None) => return 0,
        }
        if let Some(&(_, price)) = self.route.get(&site) {
            return price;
        }
        if self.beside.len() > MAX_REMEMBERED {
            self.forget_surroundings();
        }
        let route = &self.route;
        *self.beside.entry(site).or_insert_with(|| scout.way_to(route, rule, site).unwrap_or(FAR))
    }
}

impl Scout {
    fn way_to(
        &mut self,
        route: &HashMap<Site, (u32, Price)>,
        rule: &StepRule,
        start: Site,
    ) -> Option<Price> {
        // With one site to reach, the search can head for it, and so reach much farther.
        let only = route.keys().next().filter(|_| route.len() == 1);
        let estimate = |site: Site| {
            only.map_or(0, |only| {
                rule.cost_range().cheapest.times(rule.grid.lattice().walk_length(only.xy - site.xy))
            })
        };
        self.open.clear();
        self.closed.clear();
        self.open.push((Reverse(estimate(start)), 0, start));
        let (mut best, mut farthest) = (None, Price::MAX);
        while let Some((_, price, site)) = self.open.pop() {
            if price > farthest
                || self.closed.len() >= MAX_SEARCH
                || (only.is_some() && best.is_some())
            {
                break;
            }
            if !self.closed.insert(site) {
                continue;
            }
            if let Some(&(_, rest)) = route.get(&site) {
                best = Some(best.unwrap_or(Price::MAX).min(price + rest));
                farthest = farthest.min(price + rule.cost(site).times(SLACK_STEPS * STRAIGHT));
                continue;
            }
            for step in rule.moves(site).filter(|&step| !self.closed.contains(&site.step(step))) {
                let (next, price) = (site.step(step), price + rule.step_price(site, step));
                self.open.push((Reverse(price + estimate(next)), price, next));
            }
        }
        best
    }
}
