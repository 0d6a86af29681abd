//! How an agent treats others.

use bevy::prelude::*;

use super::state::AvoidanceState;
use crate::compat::OnRemove;
use crate::movement::steering::intent::Intent;
use crate::spawn_order::SpawnOrder;

/// Makes a steered agent keep out of the way of others.
///
/// The agent avoids others that have this, and every entity with this or a `NavBody` but no `Steering`,
/// such as a player, which it never moves. While idle it gives way. If its goal is taken it arrives
/// beside those who are there, and if others block it for good it fails with `PathError::Stuck`.
///
/// Such an agent covers at most two cells in a tick, or in a thirtieth of a second, while others are near.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands.spawn((Steering::new(90.0), Avoidance::default()));
///     // The villager makes way for the king.
///     commands.spawn((Steering::new(60.0), Avoidance::default().with_priority(1)));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
#[require(Transform, Intent, AvoidanceState, SpawnOrder)]
pub struct Avoidance {
    pub(super) priority: i32,
    pub(super) holds_ground: bool,
    groups: u32,
    avoided: u32,
    #[reflect(default)]
    foes: u32,
}

impl Default for Avoidance {
    fn default() -> Self {
        Self { priority: 0, holds_ground: false, groups: 1, avoided: u32::MAX, foes: 0 }
    }
}

impl Avoidance {
    /// Sets who gives way when two are walking: the lower does. Defaults to 0. Between equals, the one
    /// with less far to go comes first.
    #[must_use]
    pub const fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Stands fast while idle, so that others must go round. A paused agent always does.
    #[must_use]
    pub const fn hold_ground(mut self) -> Self {
        self.holds_ground = true;
        self
    }

    /// Sets the groups that the agent is in and those that it avoids, one bit for each. Two agents
    /// pass through each other unless each avoids a group of the other. By default it is in group
    /// `0b1`, and avoids all.
    #[must_use]
    pub const fn with_groups(mut self, groups: u32, avoided: u32) -> Self {
        self.groups = groups;
        self.avoided = avoided;
        self
    }

    /// Stands firm against agents that are in any of these [groups](Self::with_groups), and still gives way to the rest. No foe
    /// pushes it, idle or walking, whatever their priorities.
    #[must_use]
    pub const fn hold_ground_against(mut self, foes: u32) -> Self {
        self.foes = foes;
        self
    }

    #[inline]
    /// What [`Self::with_priority`] has set.
    pub const fn priority(&self) -> i32 {
        self.priority
    }

    /// True after [`Self::hold_ground`].
    pub const fn holds_ground(&self) -> bool {
        self.holds_ground
    }

    /// The [groups](Self::with_groups) that the agent is in.
    pub const fn groups(&self) -> u32 {
        self.groups
    }

    /// The [groups](Self::with_groups) that the agent avoids.
    pub const fn avoided(&self) -> u32 {
        self.avoided
    }

    /// What [`Self::hold_ground_against`] has set.
    pub const fn foes(&self) -> u32 {
        self.foes
    }

    pub(super) fn is_firm_against(&self, other: &Self) -> bool {
        self.foes & other.groups != 0
    }

    /// Whether each of two bodies avoids a group of the other.
    #[inline]
    pub(super) fn collides_with(&self, other: &Self) -> bool {
        (self.groups & other.avoided != 0) & (other.groups & self.avoided != 0)
    }
}

/// Removes what [`Avoidance`] has required, or steering would go on writing an `Intent` that nobody reads.
pub(crate) fn leave_crowd(removed: OnRemove<Avoidance>, mut commands: Commands) {
    commands.entity(removed.entity).queue_silenced(|mut agent: EntityWorldMut| {
        if !agent.contains::<Avoidance>() {
            agent.remove::<(Intent, AvoidanceState)>();
        }
    });
}
