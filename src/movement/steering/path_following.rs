//! Path following in full: back onto the path, along it for one tick, and through a portal.

use bevy::math::DVec2;

use super::components::Steering;
use super::intent::PathProgress;
use super::portals::AtPortal;
use super::rejoin::{is_on_track, rejoin};
use super::speed_and_braking::walk;
use super::state::Motion;
use crate::grid::agent::step_rule::StepRule;
use crate::planning::inputs::PlanInputs;
use crate::planning::path::Path;
use crate::planning::path::cursor::Cursor;
use crate::planning::repath_cause::RepathCause;
use crate::planning::requests::active_request::ActiveRequest;
use crate::search::smoothing::PointKind;

/// The most ticks that an agent waits at the end of a partial path for a search that is running.
const MAX_TICKS_AT_PARTIAL_END: u8 = 30;
/// An agent in a crowd passes a checkpoint within this many of its radii, since another may stand on it.
pub(super) const NEAR_CHECKPOINT: f64 = 2.5;

/// One agent's tick of path following. It may repair the path's legs, but moves only its own cursor.
pub(super) struct Follower<'a> {
    pub(super) path: &'a mut Path,
    pub(super) cursor: Cursor,
    pub(super) request: &'a mut ActiveRequest,
    pub(super) motion: &'a mut Motion,
    pub(super) steering: &'a Steering,
    pub(super) rule: StepRule<'a>,
    pub(super) feet: DVec2,
    pub(super) floor: i32,
}

/// The part of a tick that is walked.
pub(super) struct Walk {
    pub(super) to: DVec2,
    pub(super) arrives: bool,
    /// Whether the agent stands at the end of its path.
    pub(super) rests: bool,
}

impl Follower<'_> {
    fn cell_width(&self) -> f64 {
        self.rule.grid.placement.width
    }

    pub(super) fn progress(&self) -> PathProgress {
        let leg = self.path.leg(self.cursor.next);
        PathProgress::new(self.path, self.cursor, &leg, self.cell_width())
    }

    /// Makes the path lead on from the agent's feet, if the game has moved it or a deviation is due a check.
    pub(super) fn return_to_path(&mut self, avoids_others: bool) {
        let is_check_due = self.motion.deviation.is_some_and(|deviation| {
            deviation.seconds_to_check <= 0.0 || !avoids_others || self.steering.waits_at_portals
        });
        let is_in_place = self.floor == self.path.leg_floor(self.cursor.next)
            && is_on_track(self.cursor, self.cell_width(), self.feet);
        if is_in_place && !is_check_due {
            return;
        }
        let deviation = self.motion.deviation.take();
        if let Some(deviation) = deviation {
            self.cursor.position = deviation.anchor.as_dvec2();
            self.pass_near_checkpoint();
        }
        // In a crowd, nobody can be sure of touching a corner.
        let mut smooth =
            deviation.is_some() || self.request.inputs().is_some_and(PlanInputs::is_smooth);
        let mut blocked = self.path.blocked.clone();
        // An agent that has been pushed onto a cell that it is to go round keeps to its legs.
        if blocked
            .as_ref()
            .is_some_and(|cells| cells.contains(self.rule.coord_at(self.feet, self.floor)))
        {
            blocked = None;
            smooth = false;
        }
        let rule = self.rule.blocking(blocked.as_deref());
        let repath = rejoin(self.path, &mut self.cursor, &rule, self.feet, self.floor, smooth);
        self.request.repath(repath, RepathCause::Strayed);
    }

    fn pass_near_checkpoint(&mut self) {
        let next = self.cursor.next;
        let point = self.path.point(next);
        if self.path.kind(next) == PointKind::Checkpoint
            && next < self.path.last_index()
            && point.distance(self.feet) <= NEAR_CHECKPOINT * self.rule.radius
            && self.rule.is_clear(self.feet, point, self.path.leg_floor(next))
        {
            self.cursor = Cursor { position: point, next: next + 1 };
        }
    }

    /// Keeps only the part of the old velocity that points along a new path.
    pub(super) fn turn_onto_new_path(&mut self) {
        if self.steering.acceleration.is_some() {
            let new =
                (self.path.point(self.cursor.next) - self.cursor.position).normalize_or_zero();
            let old = self.motion.heading.as_dvec2().normalize_or_zero();
            self.motion.speed *= new.dot(old).max(0.0);
        }
    }

    /// Walks for one tick, as far as the next portal or shut door at most.
    pub(super) fn walk(&mut self, seconds: f64) -> Walk {
        let start = self.cursor.position;
        let width = self.cell_width();
        let is_at_end = walk(
            self.path,
            &mut self.cursor,
            self.steering,
            &mut self.motion.speed,
            width,
            seconds,
        );
        let waited = &mut self.motion.ticks_at_partial_end;
        let may_go_farther = is_at_end && self.path.is_partial() && self.request.is_pending();
        *waited = if may_go_farther { waited.saturating_add(1) } else { 0 };
        let is_waiting = may_go_farther && *waited <= MAX_TICKS_AT_PARTIAL_END;
        let arrives = is_at_end && self.path.ends_in_arrival() && !is_waiting;
        // The feet differ from the cursor by rounding, which must not make an agent at rest twitch.
        let is_at_rest = self.cursor.position == start && !arrives;
        Walk {
            to: if is_at_rest { self.feet } else { self.cursor.position },
            arrives,
            rests: is_at_end && is_at_rest,
        }
    }

    /// If the agent has come to a portal, waits there or returns its exit. `released_at` is the portal that
    /// the game has let it cross.
    pub(super) fn cross_portal(
        &mut self,
        released_at: Option<AtPortal>,
        seconds: f64,
    ) -> Option<DVec2> {
        let exit = self.cursor.next;
        let [from, to] = self.path.portal_to(exit)?.map(|coord| self.rule.grid.layout.cell(coord));
        let portal = Some(AtPortal { from, to });
        let state = self.motion.portal.get_or_insert_default();
        let must_wait = self.steering.waits_at_portals && released_at != portal;
        if must_wait || seconds <= 0.0 {
            if self.steering.waits_at_portals {
                state.waits_at = portal;
            }
            return None;
        }
        state.new_floor = (to.floor != self.floor).then_some(to.floor);
        self.cursor = Cursor { position: self.path.point(exit), next: exit + 1 };
        Some(self.cursor.position)
    }
}
