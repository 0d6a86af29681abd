//! Which grid an entity belongs to.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::nav_map::{NavMap, OnGrid};
use crate::transforms::MAX_DEPTH;

type Links = (Has<NavMap>, Option<&'static OnGrid>, Option<&'static ChildOf>);
type IsGridOrMember = (Or<(With<NavMap>, With<OnGrid>)>, Allow<Disabled>);

/// Finds the owner of an entity's grid, which is `None` for the `NavGrid`. An owner need not exist.
#[derive(SystemParam)]
pub(crate) struct Membership<'w, 's> {
    links: Query<'w, 's, Links, Allow<Disabled>>,
    any: Query<'w, 's, (), IsGridOrMember>,
}

impl Membership<'_, '_> {
    /// False if everything is on the `NavGrid`.
    #[inline]
    pub(crate) fn is_in_use(&self) -> bool {
        !self.any.is_empty()
    }

    pub(crate) fn exists(&self, entity: Entity) -> bool {
        self.links.contains(entity)
    }

    /// Whether the entity has a `NavMap`, even if it is disabled.
    #[cfg(feature = "tilemap")]
    pub(crate) fn is_grid(&self, entity: Entity) -> bool {
        self.links.get(entity).is_ok_and(|(has_map, ..)| has_map)
    }

    /// For what stands on a grid. A ship that is an agent or an obstacle is not on its own deck.
    #[inline]
    pub(crate) fn of_body(&self, entity: Entity) -> Option<Entity> {
        self.is_in_use().then(|| self.find(entity, false))?
    }

    /// For what makes up a grid, and so may be on its entity: a tilemap, a fence, a portal or a cost layer.
    #[inline]
    pub(crate) fn of_part(&self, entity: Entity) -> Option<Entity> {
        self.is_in_use().then(|| self.find(entity, true))?
    }

    fn find(&self, mut entity: Entity, may_be_own_grid: bool) -> Option<Entity> {
        for depth in 0..MAX_DEPTH {
            match self.links.get(entity).ok()? {
                (true, ..) if may_be_own_grid || depth > 0 => return Some(entity),
                (_, Some(&OnGrid(owner)), _) => return Some(owner),
                (.., parent) => entity = parent?.parent(),
            }
        }
        None
    }
}
