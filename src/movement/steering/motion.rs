//! What steering remembers from tick to tick, and hands on to avoidance and to the move.

use bevy::prelude::*;

use crate::grid::coordinates::cell::NavCell;
use crate::movement::pose::PlaneRotation;
use crate::planning::path::{Leg, Path};
use crate::planning::requests::active_request::Arrival;

/// Marks an agent that [waits at a portal](crate::Steering::wait_at_portals). Remove it to let the
/// agent cross.
///
/// Meanwhile the game may move the agent freely. The plugin removes it if the path changes.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct AtPortal {
    /// The cell that the agent stands on.
    pub from: NavCell,
    /// The cell that it will appear on.
    pub to: NavCell,
}

#[derive(Component, Debug, Default)]
pub(crate) struct Motion {
    pub(crate) speed: f64,
    pub(crate) heading: Vec2,
    /// The local translation that steering saw, and the one that it leads to.
    pub(crate) translation: Option<[Vec3; 2]>,
    pub(crate) rotation: Option<PlaneRotation>,
    pub(crate) arrival: Option<Arrival>,
    /// Where an agent without a request is stepping out of a wall to.
    pub(crate) way_out: Option<Vec2>,
    pub(crate) has_warned: bool,
    /// `None` until it first comes to a portal.
    pub(crate) portal_state: Option<Box<PortalState>>,
    /// It has gone by a point of its path, which may be a checkpoint.
    pub(crate) has_passed_point: bool,
    /// The ticks for which it has stood at the end of a partial path, in case the way has opened.
    pub(crate) hesitation: u8,
    pub(crate) deviation: Option<Deviation>,
    /// If a physics engine moves the agent: the seconds of its step.
    pub(crate) physics_step: Option<f64>,
}

impl Motion {
    #[inline]
    pub(crate) fn is_at_portal(&self) -> bool {
        self.portal_state.as_ref().is_some_and(|portal_state| portal_state.waits_at.is_some())
    }
}

/// An agent's dealings with portals. They are kept apart, since every tick reads all of [`Motion`].
#[derive(Debug, Default)]
pub(crate) struct PortalState {
    pub(crate) waits_at: Option<AtPortal>,
    /// The portal that the game has been told of.
    pub(crate) announced: Option<AtPortal>,
    /// The floor that a portal has just taken it to.
    pub(crate) new_floor: Option<i32>,
}

/// Avoidance has moved an agent off its legs, so the line to its next point may not be clear.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deviation {
    /// Where the line was last known to be clear from.
    pub(crate) anchor: Vec2,
    /// The line is checked again when this runs out.
    pub(crate) seconds_to_check: f32,
}

/// What an agent would do this tick if it were alone. Steering fills it in where it is present.
#[derive(Component, Debug, Clone, Copy, Default)]
pub(crate) struct Intent {
    /// NaN if the agent is nowhere, or its body is out of range.
    pub(crate) feet: Vec2,
    pub(crate) floor: i32,
    pub(crate) radius: f32,
    pub(crate) stride: Vec2,
    /// Zero if it cannot be moved.
    pub(crate) top_speed: f32,
    /// Whether [`Motion`] has an arrival and a drift, which saves reading it again.
    pub(crate) is_arriving: bool,
    pub(crate) has_deviated: bool,
    pub(crate) course: Option<PathProgress>,
}

/// Where an agent was on its path before this tick's stride.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathProgress {
    pub(crate) next: u32,
    /// About how many cells are left.
    pub(crate) remaining: f32,
    /// The distance to the next point, if the agent must touch that, or else infinity.
    pub(crate) room: f32,
    /// From the agent to the next point.
    pub(crate) to_next: Vec2,
    pub(crate) end: Vec2,
    /// False while it waits for another path.
    pub(crate) ends_in_arrival: bool,
    pub(crate) is_new: bool,
}

impl PathProgress {
    #[inline(always)]
    pub(crate) fn of(path: &Path, leg: &Leg, cell_width: f64, is_new: bool) -> Self {
        let to_next = leg.point - path.position.as_vec2();
        let distance = to_next.length();
        Self {
            next: path.next as u32,
            remaining: leg.steps_beyond as f32 + (distance + leg.slack) / cell_width as f32,
            room: if leg.may_skip { f32::INFINITY } else { distance },
            to_next,
            end: leg.last_point,
            ends_in_arrival: path.ends_in_arrival(),
            is_new,
        }
    }
}
