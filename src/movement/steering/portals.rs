//! Waiting at portals, and telling the game of the waits and of changes of floor.

use bevy::prelude::*;

use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::floor::NavFloor;

/// Marks an agent that [waits at a portal](crate::Steering::wait_at_portals). Remove it to let the
/// agent cross.
///
/// Meanwhile the game may move the agent freely. The plugin removes it if the path changes.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
#[non_exhaustive]
pub struct AtPortal {
    /// The cell that the agent stands on.
    pub from: NavCell,
    /// The cell that it will appear on.
    pub to: NavCell,
}

/// What a steered agent is doing at a portal.
#[derive(Debug, Default)]
pub(super) struct PortalState {
    pub(super) waits_at: Option<AtPortal>,
    /// The [`AtPortal`] that the agent was last given.
    announced: Option<AtPortal>,
    /// The floor that this tick's move takes the agent to.
    pub(super) new_floor: Option<i32>,
}

impl PortalState {
    pub(super) fn has_news(&self) -> bool {
        self.new_floor.is_some() || self.announced != self.waits_at
    }

    /// Brings the agent's `NavFloor` and [`AtPortal`] up to date.
    pub(super) fn announce(&mut self, entity: Entity, commands: &mut Commands) {
        if let Some(floor) = self.new_floor.take() {
            commands.entity(entity).try_insert(NavFloor(floor));
        }
        if self.announced == self.waits_at {
            return;
        }
        self.announced = self.waits_at;
        let mut agent = commands.entity(entity);
        agent.try_remove::<AtPortal>();
        if let Some(portal) = self.waits_at {
            agent.try_insert(portal);
        }
    }
}
