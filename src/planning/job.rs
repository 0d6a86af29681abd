//! One search for one agent: from world positions to sites, and from a route to a [`Path`].

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;

use super::order::{Terms, Ticket};
use super::path::Path;
use super::request::NavPlace;
use crate::grid::Grid;
use crate::grid::cell::Site;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::search::error::PathError;
use crate::search::route::Route;
use crate::search::searcher::{Search, Searcher};
use crate::search::smooth::Smoother;

/// Everything that a search needs, away from the ECS.
pub(super) struct Job {
    pub(super) entity: Entity,
    pub(super) ticket: Ticket,
    pub(super) snapshot: Arc<Grid>,
    pub(super) terms: Terms,
    pub(super) feet: Vec2,
    /// When looking for a shortcut: a site of the present route, and the price from there.
    pub(super) to_beat: Option<(Site, Price)>,
}

pub(super) enum Outcome {
    Found(Path),
    Failed(PathError),
    /// The answer to a search for a shortcut.
    Shortcut {
        exists: bool,
    },
    /// The budget ran out first, or the job was cancelled.
    Dropped,
}

/// A job whose search has begun.
pub(super) struct Begun {
    search: Search,
    /// Where the feet should end up.
    end: DVec2,
}

impl Job {
    fn rule(&self) -> Result<StepRule<'_>, PathError> {
        StepRule::new(&self.snapshot, &self.terms.body).ok_or(PathError::INVALID_BODY)
    }

    pub(super) fn begin(&self, searcher: &mut Searcher) -> Result<Begun, Outcome> {
        let mut begin = || {
            let rule = self.rule()?;
            let on_map = self.snapshot.site_at(self.feet, 0).ok_or(PathError::OutsideMap)?;
            let (goal, end) = self.goal(&rule, on_map.floor)?;
            let start = self
                .to_beat
                .map_or_else(|| self.start(&rule, on_map.floor, goal), |(site, _)| site);
            Ok(Begun {
                search: searcher.begin(&rule, start, goal, self.terms.request.algorithm)?,
                end,
            })
        };
        begin().map_err(|error| self.failure(error))
    }

    /// Searches on for up to `work` expansions. Returns the outcome once there is one.
    pub(super) fn advance(
        &self,
        begun: &Begun,
        searcher: &mut Searcher,
        smoother: &mut Smoother,
        work: u64,
    ) -> Option<Outcome> {
        let rule = self.rule().ok()?;
        Some(match searcher.advance(&rule, &begun.search, work)? {
            Ok(route) => self.success(&rule, route, begun.end, smoother),
            Err(error) => self.failure(error),
        })
    }

    fn success(
        &self,
        rule: &StepRule,
        route: Route,
        end: DVec2,
        smoother: &mut Smoother,
    ) -> Outcome {
        if let Some((_, price)) = self.to_beat {
            return Outcome::Shortcut { exists: route.last().price < price };
        }
        let ends = [self.feet.as_dvec2(), rule.standing_room(route.last().site, end)];
        let legs = smoother.legs(rule, &route, ends, self.terms.smooth);
        Outcome::Found(Path::new(route, legs))
    }

    fn failure(&self, error: PathError) -> Outcome {
        if self.to_beat.is_some() {
            Outcome::Shortcut { exists: false }
        } else {
            Outcome::Failed(error)
        }
    }

    /// Where the agent stands or, from inside a wall, the nearest way out. Of ways that tie, it takes
    /// one on the goal's side.
    fn start(&self, rule: &StepRule, floor: i32, goal: Site) -> Site {
        let here = rule.site_at(self.feet.as_dvec2(), floor);
        if rule.fits(here) {
            return here;
        }
        let region = |site| rule.grid.region(rule.grid.store.node(site));
        let ways = rule.ways_out(self.feet.as_dvec2(), floor).into_iter();
        let promise = |&site: &Site| {
            (region(site) != region(goal), rule.grid.lattice().walk_length(goal.xy - site.xy))
        };
        ways.min_by_key(promise).unwrap_or(here)
    }

    /// The site to end on, and the position wanted there.
    fn goal(&self, rule: &StepRule, floor: i32) -> Result<(Site, DVec2), PathError> {
        let grid = rule.grid;
        let at = |position: Vec2| Some((grid.site_at(position, floor)?, position.as_dvec2()));
        let place = match self.terms.request.goal() {
            NavPlace::Position(position) => at(position),
            NavPlace::Point(point) => at(grid.plane.project(point)).filter(|_| point.is_finite()),
            NavPlace::Cell(cell) => {
                let site = grid.layout.site(cell);
                grid.contains(cell).then(|| (site, rule.centre(site)))
            }
        };
        let (cell, wanted) = place.ok_or(PathError::OutsideMap)?;
        // A wide body stands as near as it can while it covers the goal.
        let covering = rule
            .footprint
            .offsets()
            .map(|offset| cell.offset(-offset))
            .filter(|&site| rule.fits(site));
        let distance = |&site: &Site| rule.centre(site).distance_squared(wanted);
        let site = covering.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok((site.ok_or(PathError::GoalBlocked { cell: grid.layout.cell(cell) })?, wanted))
    }
}
