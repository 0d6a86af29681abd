//! What an agent remembers of the crowd from tick to tick.

use bevy::prelude::*;

use super::jam_policy::JamPolicy;
use super::kept_place::KeptPlace;
use super::rank::PushState;
use super::retreat::Retreat;

#[derive(Component, Debug, Default)]
pub(crate) struct AvoidanceState {
    /// The agent's index in the crowd, when it was last in it.
    pub(super) index: u32,
    /// Whether a swerve, a push or a retreat is under way, which must go on even if nobody is near.
    pub(super) needs_solve: bool,
    /// The velocity that is added to the preferred one, to pass others.
    pub(super) swerve: Vec2,
    /// The direction round those that have arrived at the agent's goal. The next swerve uses it up.
    pub(super) round_cluster: Vec2,
    pub(super) push: PushState,
    /// The goal at or beside which the agent has arrived.
    pub(super) arrived_at: Option<Vec2>,
    pub(super) jam: JamPolicy,
    /// Boxed because few agents retreat at a time, and every tick reads the rest.
    pub(super) retreat: Option<Box<Retreat>>,
    /// The earliest time at which the agent may consider another retreat.
    pub(super) next_retreat_check: f64,
    /// Having found nowhere to yield to, the agent outranks others until this time.
    pub(super) cornered_until: f64,
    /// Whether the one that last cornered the agent was cornered too, so that neither can yield.
    pub(super) is_at_impasse: bool,
    pub(super) signal: Signal,
    /// Boxed because few agents have one.
    pub(super) kept_place: Option<Box<KeptPlace>>,
}

impl AvoidanceState {
    /// The agent for which this one retreats into a side passage.
    pub(in crate::movement) fn retreats_for(&self) -> Option<Entity> {
        self.retreat.as_ref().map(|retreat| retreat.yields_to)
    }

    /// The agent that pushes this one off its own way.
    pub(in crate::movement) fn yields_to(&self) -> Option<Entity> {
        self.push.yields_to
    }

    /// Whether the agent waits for its turn at a passage.
    pub(in crate::movement) fn waits_at_signal(&self) -> bool {
        self.signal.is_holding()
    }
}

/// What the signal of a passage tells an agent. `is_moving` says that traffic gets through meanwhile.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Signal {
    #[default]
    None,
    /// The agent is in the passage or just beyond, and has right of way.
    Go,
    /// The agent walks on until it meets the queue.
    Approach,
    Wait {
        is_moving: bool,
    },
    /// The agent is in the way of the direction whose turn it is.
    ClearWay {
        to: Vec2,
        is_moving: bool,
    },
}

impl Signal {
    /// Whether the signal keeps the agent from following its path.
    #[inline]
    pub(super) fn is_holding(self) -> bool {
        matches!(self, Self::Wait { .. } | Self::ClearWay { .. })
    }

    /// The stride that takes the place of the one along the path.
    #[inline]
    pub(super) fn stride(self, feet: Vec2, max_stride: f32) -> Option<Vec2> {
        match self {
            Self::Wait { .. } => Some(Vec2::ZERO),
            Self::ClearWay { to, .. } => Some((to - feet).clamp_length_max(max_stride)),
            Self::None | Self::Go | Self::Approach => None,
        }
    }
}
