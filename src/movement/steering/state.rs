//! What steering remembers from tick to tick, and the move that it has decided on.

use bevy::prelude::*;

use super::portals::PortalState;
use super::stuck_timer::StuckTimer;
use crate::movement::pose::{LocalMove, PlaneRotation};
use crate::warn_once::WarnOnce;

#[derive(Component, Debug, Default)]
pub(crate) struct Motion {
    /// The present speed, which a limit on acceleration keeps from jumping.
    pub(crate) speed: f64,
    /// The last velocity that was not zero.
    pub(super) heading: Vec2,
    /// The velocity at which the agent means to go in this tick, whatever pushes it.
    pub(crate) intended: Vec2,
    /// This tick's move, until `move_agents` applies it.
    pub(super) translation: Option<LocalMove>,
    pub(crate) rotation: Option<PlaneRotation>,
    /// Whether the agent has been in a wall, and is not yet clear of it.
    pub(in crate::movement) is_leaving_wall: bool,
    pub(crate) stuck_timer: StuckTimer,
    pub(super) bad_settings: WarnOnce,
    /// `None` until the agent first comes to a portal. It is boxed because every tick reads the rest.
    pub(super) portal: Option<Box<PortalState>>,
    /// The ticks for which the agent has stood at the end of a partial path, in case the way has opened.
    pub(super) ticks_at_partial_end: u8,
    pub(crate) deviation: Option<Deviation>,
    /// `None` unless a physics engine moves the agent.
    pub(crate) physics_step: Option<PhysicsStep>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct PhysicsStep {
    /// In virtual time.
    pub(crate) seconds: f64,
    /// How fast physics runs against virtual time. It is zero in a pause.
    pub(crate) rate: f64,
}

impl Motion {
    /// Whether the agent means to move along its path, and has lost no time since it last made progress.
    #[inline(always)]
    pub(super) fn is_unhindered(&self) -> bool {
        self.intended != Vec2::ZERO
            && self.stuck_timer.seconds_trying() == 0.0
            && !self.is_leaving_wall
    }

    #[inline]
    pub(in crate::movement) fn is_at_portal(&self) -> bool {
        self.portal.as_ref().is_some_and(|portal| portal.waits_at.is_some())
    }
}

/// Avoidance has moved an agent off its legs, so the line to its next waypoint may not be clear.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deviation {
    /// Where the line was last known to be clear from.
    pub(crate) anchor: Vec2,
    /// The line is checked again when this runs out.
    pub(crate) seconds_to_check: f32,
}
