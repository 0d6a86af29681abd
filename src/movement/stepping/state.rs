//! What a stepping agent remembers from tick to tick.

use std::ops::Range;

use bevy::math::DVec2;
use bevy::prelude::*;

use super::deadlock::DeadlockPolicy;
use super::distance_cache::DistanceCache;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::warn_once::WarnOnce;

/// The part of a step that is skipped. On the very edge between two cells, an agent that enters a cell and
/// one that leaves it could both be counted in it.
const CELL_EDGE: Range<f64> = 0.495..0.505;

#[derive(Component, Debug, Default)]
pub(crate) struct StepState {
    pub(super) step: Option<ActiveStep>,
    /// Where the agent stood or was heading in the last tick.
    pub(super) coord: Option<LatticeCoord>,
    /// The local translation that this tick takes the agent to.
    pub(super) destination: Option<Vec3>,
    pub(super) distances: DistanceCache,
    /// The cell on which the agent's request has just ended, which becomes its home.
    pub(super) arrived_on: Option<LatticeCoord>,
    /// Seconds until an agent that had to wait tries again, which keeps neighbours in time with each other.
    pub(super) seconds_to_wait: f32,
    /// PIBT's priority: the turns since the agent last stood where it wants to be. The highest chooses first.
    pub(super) priority: u32,
    /// The turns away from home since the agent last got a new goal. They seed its random choices, which must
    /// differ each time that it comes round to the same place.
    pub(super) turns: u32,
    pub(super) deadlock: DeadlockPolicy,
    /// Whether the agent has left its route, and has asked for another since it was last on one or stood still.
    pub(super) has_asked_for_repath: bool,
    /// Whether the agent's last turn was given back.
    pub(super) was_turn_given_back: bool,
    /// The seconds by which the step that has just ended ran over, which the next makes up. It may be negative.
    pub(super) overrun: f32,
    /// The seconds since the agent's last turn.
    pub(super) seconds_since_turn: f32,
    /// The `Path::tick` of the path that the distances are for.
    pub(super) path_tick: u64,
    /// The tick in which the agent got the command that it has yet to act on.
    pub(super) commanded_tick: Option<u64>,
    pub(super) bad_rate: WarnOnce,
    pub(in crate::movement) last_turn: TurnOutcome,
}

/// How an agent's turn has gone.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::movement) enum TurnOutcome {
    /// The agent has gone where it wanted to, or has stayed where it wants to be.
    #[default]
    Unhindered,
    PushedBy(Entity),
    /// `is_deadlocked` if the one in the way stands fast, or waits in vain itself.
    HeldUp {
        by: Option<Entity>,
        is_deadlocked: bool,
    },
}

/// A step that is being taken.
#[derive(Debug, Clone, Copy)]
pub(super) struct ActiveStep {
    pub(super) from: LatticeCoord,
    pub(super) to: LatticeCoord,
    /// Where the step began, in lattice coordinates so that it moves with the map.
    pub(super) start: DVec2,
    /// A step that starts off centre first joins the line between the centres, which is known to be clear.
    pub(super) via: DVec2,
    pub(super) is_portal: bool,
    /// How long the whole step takes.
    pub(super) seconds: f32,
    pub(super) elapsed: f32,
    /// The local translation in the plane that the agent was last given, by which a teleport is noticed.
    pub(super) translation: Vec2,
}

impl StepState {
    pub(in crate::movement) fn is_stepping(&self) -> bool {
        self.step.is_some()
    }
    /// Drops the step if the game has moved the agent since stepping last did.
    pub(super) fn cancel_step_if_teleported(&mut self, translation: Vec2) {
        if self.step.is_some_and(|step| step.translation != translation) {
            self.step = None;
        }
    }
}

impl ActiveStep {
    pub(super) fn is_over(&self) -> bool {
        self.elapsed >= self.seconds
    }

    /// Where on the lattice the step has got to.
    pub(super) fn point(&self) -> DVec2 {
        let end = self.to.xy.as_dvec2();
        if self.is_over() {
            return end;
        }
        if self.is_portal {
            return self.start;
        }
        let mut share = f64::from(self.elapsed / self.seconds);
        if CELL_EDGE.contains(&share) {
            share = CELL_EDGE.end;
        }
        let to_via = self.start.distance(self.via);
        let walked = share * (to_via + self.via.distance(end));
        if walked < to_via {
            self.start.move_towards(self.via, walked)
        } else {
            self.via.move_towards(end, walked - to_via)
        }
    }
}
