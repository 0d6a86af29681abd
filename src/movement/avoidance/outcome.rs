//! What an agent's solved stride means for its path and its request.

use bevy::prelude::*;

use super::arrival::{Approach, ArrivalClusters, is_fenced_off};
use super::body::CrowdBody;
use super::contact_constraints::Separation;
use super::detours::blockers;
use super::jam_policy::{BlockCause, JamTick};
use super::state::Signal;
use super::stride::{AgentSolve, AvoidedStride};
use super::tuning::{
    CLAIM_CELLS, LINE_CHECK_INTERVAL, MAX_SPEED_KEPT, NEAR_WAYPOINT_CELLS, PLACE_TIMEOUT,
    QUEUE_STALLED_AFTER, URGENT_CHECK_RATE,
};
use crate::movement::steering::agent::SteeredAgentItem;
use crate::movement::steering::state::Deviation;
use crate::planning::path::Purpose;
use crate::planning::path::cursor::{Arrival, Cursor};
use crate::planning::requests::detour::Delay;

impl AgentSolve<'_> {
    /// Replaces the progress that path following has proposed, if the agent goes elsewhere.
    #[inline(always)]
    pub(super) fn propose_progress(&self, agent: &mut SteeredAgentItem, solution: &AvoidedStride) {
        let motion = agent.motion.bypass_change_detection();
        let (Some(update), Some(progress)) = (&mut agent.update, self.intent.progress) else {
            motion.deviation = None;
            return;
        };
        let next = progress.next as usize;
        if solution.stride == self.intent.stride {
            if let Some(deviation) = &mut motion.deviation {
                deviation.seconds_to_check = 0.0;
                let is_on_new_leg = update.cursor.is_some_and(|cursor| cursor.next != next);
                if is_on_new_leg {
                    motion.deviation = None;
                }
            }
            return;
        }
        let position = (self.intent.feet + solution.stride).as_dvec2();
        let update = update.bypass_change_detection();
        update.cursor = Some(Cursor { position, next });
        // Catching up with prey that moves takes no exact stride. The path is a cache miss away, so it is read last.
        update.arrival = update.arrival.filter(|_| {
            agent.path.as_ref().is_some_and(|path| path.has_limits && path.approach.keeps_up)
        });
        let max_speed = MAX_SPEED_KEPT * solution.stride.length() / self.seconds;
        motion.speed = motion.speed.min(f64::from(max_speed));
        let near = 2.0 * self.rule.radius + NEAR_WAYPOINT_CELLS * self.rule.grid.placement.width;
        let to_next = (progress.to_next - solution.stride).as_dvec2();
        let is_urgent = solution.has_met_wall | (to_next.length_squared() < near * near);
        let deviation = motion.deviation.get_or_insert(Deviation {
            anchor: self.intent.feet,
            seconds_to_check: LINE_CHECK_INTERVAL,
        });
        deviation.seconds_to_check -=
            self.seconds * if is_urgent { URGENT_CHECK_RATE } else { 1.0 };
    }

    /// Whether the agent is right behind a body that passes a test.
    #[inline(always)]
    fn touches(&self, is_wanted: impl Fn(&CrowdBody) -> bool) -> bool {
        let own = self.body();
        self.crowd.contacts(self.index).any(|(index, other)| {
            is_wanted(other) && {
                let separation = Separation::between((self.index, own), (index, other));
                separation.is_close(own, other)
                    && separation.towards.dot(own.preferred_velocity) >= 0.0
                    && !is_fenced_off(&self.rule, own, other)
            }
        })
    }

    /// Arrives beside a goal that is taken, or asks for a detour round a jam. Tells the stuck timer of a queue.
    #[inline(always)]
    pub(super) fn update_request(
        &mut self,
        agent: &mut SteeredAgentItem,
        solution: &AvoidedStride,
        clusters: &mut ArrivalClusters,
        stuck_time: f32,
    ) {
        let (Some(path), Some(request), Some(progress)) =
            (&agent.path, &mut agent.request, self.intent.progress)
        else {
            return;
        };
        let held_up = self.state.jam.seconds_held_up();
        // One that loses place after place is never held up for long, and must give up all the same.
        let has_given_up = agent.motion.stuck_timer.seconds_trying() > stuck_time;
        let seeks_place = progress.purpose == Purpose::Range && !path.is_aimed();
        let approach = if self.touches(|other| self.prey == Some(other.entity)) {
            Approach::NearEnough
        } else if !seeks_place || held_up > PLACE_TIMEOUT {
            clusters.approach(self.crowd, self.index, &self.rule, progress.end, held_up)
        } else if (request.has_no_free_end() || has_given_up)
            && progress.remaining < CLAIM_CELLS
            && self.touches(|other| other.is_parked && !other.is_waiting)
        {
            Approach::NearEnough
        } else {
            Approach::Direct
        };
        if let Approach::GoRound(direction) = approach {
            self.state.round_cluster = direction;
            self.state.needs_solve = true;
        }
        if approach == Approach::NearEnough
            && let Some(update) = &mut agent.update
            && path.is_on_last_stretch(update.cursor.unwrap_or(path.cursor()))
        {
            if progress.ends_in_arrival {
                update.arrival.get_or_insert(Arrival::BesideOthers);
                self.state.arrived_at = Some(progress.end);
                return;
            } else if progress.purpose == Purpose::Follow {
                request.rest();
            }
        }
        let now = self.crowd.now;
        let last_progress_time = self.state.push.last_progress_time;
        let is_at_impasse = self.body().rank.is_cornered && self.state.is_at_impasse;
        let timer = &mut agent.motion.bypass_change_detection().stuck_timer;
        timer.is_queueing = match self.state.signal {
            Signal::Wait { is_moving } | Signal::ClearWay { is_moving, .. } => {
                self.state.jam.excuse();
                is_moving
            }
            // Two at an impasse push each other to and fro, so one of them always seems to make progress.
            _ if is_at_impasse || solution.block_cause == BlockCause::FixedBody => false,
            _ => self.state.retreat.is_some() || now - last_progress_time < QUEUE_STALLED_AFTER,
        };
        let tick = JamTick {
            cause: solution.block_cause,
            seconds: self.seconds,
            now,
            last_progress_time,
            index: self.index,
        };
        if self.state.jam.needs_detour(tick) {
            let seconds = timer.seconds_lost();
            let steps_lost = seconds * self.intent.top_speed / self.rule.grid.cell_width();
            let delay = Delay { steps_lost, share_of_stuck_time: seconds / stuck_time };
            request.propose_detour(blockers(self.crowd, self.index, self.rule.grid), delay);
        }
    }
}
