//! One search for one agent: from world positions to sites, and from a route to a [`Path`].

use std::sync::Arc;

use bevy::prelude::*;

use super::field_worker::FieldAnswer;
use super::order::Ticket;
use super::path::Path;
use super::terms::Terms;
use crate::grid::Grid;
use crate::grid::cell::Site;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::search::error::PathError;
use crate::search::place::Location;
use crate::search::request::Goal;
use crate::search::searcher::Searcher;
use crate::search::smooth::Smoother;
use crate::search::trip::{Brief, Plan, Trip, Units, read_off};

/// Everything that a search needs, away from the ECS.
pub(super) struct Job {
    pub(super) entity: Entity,
    pub(super) ticket: Ticket,
    pub(super) snapshot: Arc<Grid>,
    pub(super) terms: Terms,
    pub(super) goals: Arc<[Location]>,
    pub(super) feet: Vec2,
    pub(super) floor: i32,
    pub(super) passed: usize,
    pub(super) detour: Vec<Site>,
    /// A field that may hold the answer.
    pub(super) field: Option<Arc<FieldAnswer>>,
    /// When looking for a shortcut: a site of the present route, and the price from there.
    pub(super) to_beat: Option<(Site, Price)>,
}

pub(super) enum Outcome {
    Found(Box<Path>),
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
    trip: Trip,
    units: Units,
}

impl Job {
    fn brief<'a>(&'a self, units: &'a Units) -> Result<Brief<'a>, PathError> {
        let rule = self.terms.rule(&self.snapshot)?.blocking(units.blocked.as_deref());
        Ok(Brief {
            rule,
            request: &self.terms.resolved,
            goals: &self.goals,
            units,
            passed: self.passed,
        })
    }

    pub(super) fn begin(&mut self, searcher: &mut Searcher) -> Result<Begun, Outcome> {
        self.try_begin(searcher).map_err(|error| self.failure(error))
    }

    fn try_begin(&mut self, searcher: &mut Searcher) -> Result<Begun, PathError> {
        let (rule, request) = (self.terms.rule(&self.snapshot)?, &self.terms.resolved);
        request.check()?;
        self.snapshot.site_at(self.feet, self.floor).ok_or(PathError::OutsideMap)?;
        let here =
            self.to_beat.map_or(rule.site_at(self.feet.as_dvec2(), self.floor), |(site, _)| site);
        let units = Units::new(&rule, request, &self.detour, Some(here));
        let brief = self.brief(&units)?;
        let start = self.start(&brief.rule, here);
        let known = self.field.as_ref().and_then(|answer| {
            Some((
                read_off(&brief, &answer.field.as_ref().ok()?.0, start)?,
                answer.job.snapshot.clone(),
            ))
        });
        let Some((plan, snapshot)) = known else {
            return Ok(Begun { trip: Trip::begin(&brief, start, searcher)?, units });
        };
        // The answer is then checked against the edits since the field's snapshot.
        self.snapshot = snapshot;
        Ok(Begun { trip: Trip::answered(plan), units })
    }

    /// Searches on for up to `work` expansions. Returns the outcome once there is one.
    pub(super) fn advance(
        &self,
        begun: &mut Begun,
        searcher: &mut Searcher,
        smoother: &mut Smoother,
        work: u64,
    ) -> Option<Outcome> {
        let brief = self.brief(&begun.units).ok()?;
        Some(match begun.trip.advance(&brief, searcher, work)? {
            Ok(plan) => self.success(&brief, plan, smoother),
            Err(error) => self.failure(error),
        })
    }

    fn success(&self, brief: &Brief, plan: Plan, smoother: &mut Smoother) -> Outcome {
        if let Some((_, price)) = self.to_beat {
            return Outcome::Shortcut { exists: plan.route.last().price < price };
        }
        let is_endless = matches!(brief.request.goal, Goal::Patrol(_));
        let legs = smoother.legs(
            &brief.rule,
            &plan,
            self.feet.as_dvec2(),
            self.terms.is_smooth(),
            is_endless,
        );
        let mut path = Path::new(&brief.rule, plan.route, legs, self.goals.clone());
        (path.blocked, path.sightings, path.is_endless) =
            (brief.units.blocked.clone(), plan.sightings.into(), is_endless);
        Outcome::Found(Box::new(path))
    }

    fn failure(&self, error: PathError) -> Outcome {
        if self.to_beat.is_some() {
            Outcome::Shortcut { exists: false }
        } else {
            Outcome::Failed(error)
        }
    }

    /// Where the agent stands or, from inside a wall, the nearest way out. Of ways that tie, it takes
    /// one on the side of the first goal.
    fn start(&self, rule: &StepRule, here: Site) -> Site {
        if rule.fits(here) {
            return here;
        }
        let grid = rule.grid;
        let goal = match self.goals.first() {
            Some(&Location::Cell(cell)) => grid.layout.site(cell),
            Some(&Location::Position(position, floor)) => {
                grid.site_at(position, floor).unwrap_or(here)
            }
            _ => here,
        };
        let region = |site| grid.region(grid.store.node(site));
        let promise = |&site: &Site| {
            (region(site) != region(goal), grid.lattice().walk_length(goal.xy - site.xy))
        };
        let (feet, ground) = (self.feet.as_dvec2(), rule.blocking(None));
        if !ground.fits(here) {
            return rule.ways_out(feet, self.floor).into_iter().min_by_key(promise).unwrap_or(here);
        }
        // Only another agent is in the way, which is no reason to go through a wall.
        let distance = |site| rule.centre(site).distance(feet);
        let beside = ground.moves(here).map(|step| here.step(step)).filter(|&site| rule.fits(site));
        let nearest = |a: &Site, b: &Site| {
            distance(*a).total_cmp(&distance(*b)).then_with(|| promise(a).cmp(&promise(b)))
        };
        beside.min_by(nearest).unwrap_or(here)
    }
}
