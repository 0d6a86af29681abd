//! An agent's way out of a place too narrow for two, and how long it waits for the other to pass.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::rank::Rank;
use super::tuning::{MAX_WAIT, STEPS_KEPT_FREE, WAYPOINT_REACH};
use crate::grid::agent::body::Footprint;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::movement::stuck::ProgressMonitor;
use crate::planning::path::Path;
use crate::planning::path::cursor::Cursor;

/// The path of the agent that is let by, and where on it this tick takes that agent.
#[derive(Clone, Copy)]
pub(super) struct PassingAgent<'a> {
    pub(super) path: &'a Path,
    pub(super) cursor: Cursor,
    pub(super) footprint: Footprint,
}

impl PassingAgent<'_> {
    fn coords_ahead(&self) -> impl Iterator<Item = LatticeCoord> {
        self.path.route.coords_from(self.path.step_at(self.cursor)).take(STEPS_KEPT_FREE)
    }

    /// The cells ahead that must be left free. A wider body looks less far, which bounds their number.
    pub(super) fn cells_needed(&self) -> impl Iterator<Item = LatticeCoord> {
        let cells = self
            .coords_ahead()
            .flat_map(|coord| self.footprint.offsets().map(move |offset| coord.offset(offset)));
        cells.take(16 * STEPS_KEPT_FREE)
    }

    /// Whether the agent covers `cell` when it stands on `coord`.
    pub(super) fn covers(&self, coord: LatticeCoord, cell: LatticeCoord) -> bool {
        coord.floor == cell.floor && self.footprint.covers(cell.xy - coord.xy)
    }

    fn steps_left(&self) -> u32 {
        self.path.route.last().step - self.path.step_at(self.cursor)
    }
}

/// A place beside the passing agent's route.
#[derive(Debug, Clone, Copy)]
pub(super) struct YieldSpot {
    /// Where the retreating agent waits.
    pub(super) coord: LatticeCoord,
    /// Where the way there leaves the passing agent's route.
    pub(super) junction: LatticeCoord,
}

/// Backing out to a [`YieldSpot`], and waiting there.
#[derive(Debug)]
pub(super) struct Retreat {
    /// The agent that is let by.
    pub(super) yields_to: Entity,
    /// The rank that is inherited from that agent.
    pub(super) rank: Rank,
    /// `None` until the spot has been searched for.
    pub(super) spot: Option<YieldSpot>,
    /// The waypoints to the spot that are still to come, last first.
    pub(super) waypoints: SmallVec<[Vec2; 8]>,
    /// The progress of the passing agent.
    monitor: ProgressMonitor<f64>,
    /// When that progress was last measured.
    last_measured: f64,
}

impl Retreat {
    pub(super) fn new(yields_to: Entity, rank: Rank, now: f64) -> Self {
        Self {
            yields_to,
            rank,
            spot: None,
            waypoints: default(),
            monitor: default(),
            last_measured: now,
        }
    }

    /// Measures the passing agent's progress. Returns whether that agent is still on its way to the junction.
    pub(super) fn keep_waiting(&mut self, passing: PassingAgent, now: f64) -> bool {
        if !self.monitor.measure(passing.steps_left() as f32) {
            self.monitor.hold_up(now - self.last_measured);
        }
        self.last_measured = now;
        let has_yet_to_pass = |spot: YieldSpot| {
            passing.coords_ahead().any(|coord| passing.covers(coord, spot.junction))
        };
        self.monitor.held_up() < MAX_WAIT && self.spot.is_some_and(has_yet_to_pass)
    }

    /// The stride towards the spot. `None` until the spot has been found.
    pub(super) fn stride(&mut self, feet: Vec2, max_stride: f32, cell_width: f32) -> Option<Vec2> {
        while let [.., _, next] = self.waypoints[..]
            && next.distance(feet) < max_stride.max(WAYPOINT_REACH * cell_width)
        {
            self.waypoints.pop();
        }
        Some((*self.waypoints.last()? - feet).clamp_length_max(max_stride))
    }
}
