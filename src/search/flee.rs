//! Keeps a way of escape clear of the threats.
//!
//! The cheapest way to a distant cell may lead straight past a threat. So the cells round each are blocked, out to a share
//! of its present distance, and the share is lowered until there is a way.
//!
//! An agent that is being chased looks first for an end ahead, which it is well nearer to than any threat is. The farthest end
//! of all is often behind the chaser, and heading for that again and again would take it round the chaser in circles. It turns back only if it must, since
//! the chaser gains at every turn.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use bevy::math::{DVec2, IVec2};

use super::goal_set::distance::GoalDistance;
use super::goal_set::{GoalSet, Lead};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::cell_set::CellSet;
use crate::request::error::PathError;
use crate::route::Route;

/// What one search asks of a way, in shares of a threat's present distance.
struct Attempt {
    /// The way keeps this far from the threat.
    margin: f64,
    /// The agent is this much nearer to the end than the threat is.
    lead: Option<f64>,
    /// Whether the way may not turn back. Only an agent that is being chased makes such attempts.
    runs_on: bool,
}

/// In the order in which they are made.
const ATTEMPTS: [Attempt; 9] = [
    Attempt { margin: 0.8, lead: Some(0.7), runs_on: true },
    Attempt { margin: 0.8, lead: Some(0.2), runs_on: true },
    Attempt { margin: 0.8, lead: None, runs_on: true },
    Attempt { margin: 0.6, lead: None, runs_on: true },
    Attempt { margin: 0.8, lead: None, runs_on: false },
    Attempt { margin: 0.6, lead: None, runs_on: false },
    Attempt { margin: 0.4, lead: None, runs_on: false },
    Attempt { margin: 0.2, lead: None, runs_on: false },
    Attempt { margin: 0.0, lead: None, runs_on: false },
];
/// A way that does not turn back keeps off the ground behind the agent for this many cells.
const BEHIND_CELLS: f64 = 8.0;
/// No way need keep more cells than this from a threat, which bounds the cells that are blocked.
const MAX_MARGIN: f64 = 24.0;
/// A cornered agent passes nearer to a threat only to get this many times as far from it.
const WORTHWHILE_GAIN: f64 = 1.5;

/// The searches of one agent that flees.
pub(super) struct Escape {
    pub(super) threats: GoalSet,
    pub(super) start: LatticeCoord,
    /// How far from the threats the agent is to get, in cells.
    distance: f64,
    /// The way that an agent which is being chased is running: one cell on the lattice, or zero if it stands.
    heading: DVec2,
    /// The index of the attempt that is being made.
    attempt: usize,
    /// The walls of that attempt, with the request's own.
    pub(super) blocked: Option<Arc<CellSet>>,
    /// The first partial route, with the walls that it was found among.
    cornered: Option<(Route, Option<Arc<CellSet>>)>,
}

impl Escape {
    pub(super) fn new(
        rule: &StepRule,
        threats: GoalSet,
        start: LatticeCoord,
        distance: f32,
        chased_along: Option<DVec2>,
    ) -> Self {
        let heading =
            rule.grid.placement.to_lattice.transform_vector2(chased_along.unwrap_or_default());
        let cells = rule.grid.lattice().distance(heading);
        let attempt =
            ATTEMPTS.iter().take_while(|attempt| chased_along.is_none() && attempt.runs_on).count();
        Self {
            threats,
            start,
            distance: distance.into(),
            heading: if cells > 0.0 { heading / cells } else { DVec2::ZERO },
            attempt,
            blocked: None,
            cornered: None,
        }
    }

    /// Sets the walls and the ends of the present attempt. Returns the work done.
    pub(super) fn block_threats(&mut self, rule: &StepRule) -> u64 {
        let attempt = &ATTEMPTS[self.attempt];
        let nearest = self.threats.closest(rule, self.start).0.cells().min(MAX_MARGIN);
        self.threats.lead =
            attempt.lead.map(|share| Lead { start: self.start, cells: share * nearest });
        let mut blocked = rule.blocked.cloned().unwrap_or_default();
        let mut count = 0;
        let mut block = |coord| {
            blocked.set(coord, true);
            count += 1;
        };
        for threat in
            self.threats.goals.iter().filter(|threat| threat.cell.floor == self.start.floor)
        {
            let distance = GoalDistance::between(rule, self.start, threat.cell).cells();
            disc(rule, threat.cell, attempt.margin * distance.min(self.distance).min(MAX_MARGIN))
                .for_each(&mut block);
        }
        if attempt.runs_on {
            let own_cells = SQRT_2 * f64::from(rule.footprint.span().1) + 0.5;
            let is_behind = |coord: &LatticeCoord| {
                let offset = (coord.xy - self.start.xy).as_dvec2();
                rule.grid.lattice().dot(offset, self.heading) < -own_cells
            };
            disc(rule, self.start, own_cells + BEHIND_CELLS).filter(is_behind).for_each(block);
        }
        self.blocked = (count > 0 || rule.blocked.is_some()).then(|| Arc::new(blocked));
        count
    }

    /// The answer, given what the present attempt has found. `None` if another is to be made.
    pub(super) fn judge(
        &mut self,
        rule: &StepRule,
        found: Result<Route, PathError>,
    ) -> Option<Result<Route, PathError>> {
        let is_last = self.attempt + 1 == ATTEMPTS.len();
        let distance = |coord| self.threats.closest(rule, coord).0.cells();
        let is_worthwhile = |route: &Route| {
            !is_last
                && distance(route.last().coord) >= WORTHWHILE_GAIN * distance(self.start).max(1.0)
        };
        match found {
            Ok(route) if !route.is_partial || is_worthwhile(&route) => return Some(Ok(route)),
            // A way that could not turn back may end nearer than another would.
            Ok(_) if ATTEMPTS[self.attempt].runs_on => {}
            Ok(route) => _ = self.cornered.get_or_insert((route, self.blocked.clone())),
            Err(error) if is_last => return Some(Err(error)),
            Err(_) => {}
        }
        if is_last && let Some((route, blocked)) = self.cornered.take() {
            self.blocked = blocked;
            return Some(Ok(route));
        }
        self.attempt += 1;
        None
    }
}

/// The cells that are less than `radius` cells from `middle`.
fn disc(rule: &StepRule, middle: LatticeCoord, radius: f64) -> impl Iterator<Item = LatticeCoord> {
    let is_near = move |offset: &IVec2| rule.grid.lattice().distance(offset.as_dvec2()) < radius;
    // On hexes, a cell can be a sixth farther off along an axis than in a straight line.
    Footprint::Block(2 * (1.2 * radius) as i32 + 1)
        .offsets()
        .filter(is_near)
        .map(move |offset| middle.offset(offset))
}
