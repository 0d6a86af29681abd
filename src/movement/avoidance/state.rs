//! What an agent remembers of the crowd from tick to tick.

use bevy::prelude::*;

use super::backing_out::Retreat;
use super::jam_policy::JamPolicy;
use super::rank::PushState;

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
}
