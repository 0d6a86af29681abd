//! What a game is told of each agent. `movement::status` keeps it current.

use std::fmt;

use bevy::prelude::*;

use super::repath_cause::RepathCause;
use crate::grid::coordinates::cell::NavCell;

/// What an agent is doing, and why it last planned. Every entity with a `PathRequest`, `Steering` or `Stepping` has one.
///
/// It is brought up to date in `NavSystems::Steer`, and counts as changed only when one of its two answers does. It is not
/// saved.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn report(agents: Query<(Entity, &NavStatus)>) {
///     for (agent, status) in &agents {
///         if let NavActivity::Blocked(Some(blocker)) = status.activity() {
///             info!("{agent} cannot get past {blocker}");
///         }
///     }
/// }
/// ```
#[derive(Component, Debug, Clone, Default)]
#[component(clone_behavior = Ignore)]
pub struct NavStatus {
    pub(crate) activity: NavActivity,
    pub(crate) last_repath: Option<RepathCause>,
    /// The last body that has held the agent up since it made progress.
    pub(crate) last_blocker: Option<Entity>,
}

impl NavStatus {
    /// What the agent is doing.
    pub const fn activity(&self) -> NavActivity {
        self.activity
    }

    /// Why the agent's latest path was planned. `None` until it has had one.
    pub const fn last_repath(&self) -> Option<RepathCause> {
        self.last_repath
    }
}

/// What an agent is doing. A steered agent counts as held up after a quarter of a second.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NavActivity {
    /// It has no request.
    #[default]
    Idle,
    /// There is no map.
    WaitingForMap,
    /// It has no path, or has walked what is left of the old one.
    WaitingForSearch,
    /// It is getting on along its path.
    Walking,
    /// It has a path and stands by choice: near its leader, with its group, or until its next turn.
    Standing,
    /// It has a path, but neither `Steering` nor `Stepping` to walk it.
    NotSteered,
    /// It waits its turn, behind this body if it touches one.
    Queueing(Option<Entity>),
    /// It gets no nearer, because of this body or of something that the grid does not show.
    Blocked(Option<Entity>),
    /// It makes room for this agent.
    GivingWay(Entity),
    /// It waits to be [let into](crate::AtDoor) this cell.
    AtDoor(NavCell),
    /// It waits [at a portal](crate::AtPortal).
    AtPortal,
    /// It is paused, or its speed is zero or out of range.
    Paused,
    /// It is on its way out of a wall, or of cells that it may not enter.
    LeavingWall,
    /// It is in a wall, and has no way out.
    Trapped,
}

impl fmt::Display for NavActivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Idle => write!(f, "idle"),
            Self::WaitingForMap => write!(f, "waiting for a map"),
            Self::WaitingForSearch => write!(f, "waiting for a search"),
            Self::Walking => write!(f, "walking"),
            Self::Standing => write!(f, "standing"),
            Self::NotSteered => write!(f, "not steered"),
            Self::Queueing(Some(other)) => write!(f, "queueing behind {other}"),
            Self::Queueing(None) => write!(f, "queueing"),
            Self::Blocked(Some(other)) => write!(f, "blocked by {other}"),
            Self::Blocked(None) => write!(f, "blocked"),
            Self::GivingWay(other) => write!(f, "giving way to {other}"),
            Self::AtDoor(cell) => write!(f, "at the door on {cell}"),
            Self::AtPortal => write!(f, "at a portal"),
            Self::Paused => write!(f, "paused"),
            Self::LeavingWall => write!(f, "leaving a wall"),
            Self::Trapped => write!(f, "trapped in a wall"),
        }
    }
}
