//! What steering remembers from tick to tick, and hands on to avoidance and to the move.

use bevy::prelude::*;

use super::pose::Swivel;
use crate::grid::cell::NavCell;
use crate::planning::order::Arrival;
use crate::planning::path::{Leg, Path};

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
    pub(super) heading: Vec2,
    /// The local translation that steering saw, and the one that it leads to.
    pub(super) translation: Option<[Vec3; 2]>,
    pub(super) rotation: Option<Swivel>,
    pub(crate) arrival: Option<Arrival>,
    /// Where an agent without a request is stepping out of a wall to.
    pub(super) way_out: Option<Vec2>,
    pub(super) has_warned: bool,
    /// `None` until it first comes to a portal.
    pub(super) crossing: Option<Box<Crossing>>,
    /// It has gone by a point of its path, which may be a checkpoint.
    pub(super) has_passed_point: bool,
    /// The ticks for which it has stood at the end of a partial path, in case the way has opened.
    pub(super) hesitation: u8,
    pub(crate) drift: Option<Drift>,
    /// If a physics engine moves the agent: the seconds of its step.
    pub(crate) physics_step: Option<f64>,
}

impl Motion {
    #[inline]
    pub(super) fn is_at_portal(&self) -> bool {
        self.crossing.as_ref().is_some_and(|crossing| crossing.waits_at.is_some())
    }
}

/// An agent's dealings with portals. They are kept apart, since every tick reads all of [`Motion`].
#[derive(Debug, Default)]
pub(super) struct Crossing {
    pub(super) waits_at: Option<AtPortal>,
    /// The portal that the game has been told of.
    pub(super) announced: Option<AtPortal>,
    /// The floor that a portal has just taken it to.
    pub(super) new_floor: Option<i32>,
}

/// Avoidance has moved an agent off its legs, so the line to its next point may not be clear.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Drift {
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
    pub(crate) has_drifted: bool,
    pub(crate) course: Option<Course>,
}

/// Where an agent was on its path before this tick's stride.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Course {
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

impl Course {
    #[inline(always)]
    pub(super) fn of(path: &Path, leg: &Leg, cell_width: f64, is_new: bool) -> Self {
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
