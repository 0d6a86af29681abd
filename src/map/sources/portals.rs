//! Follows [`NavPortal`] components.

use std::sync::{Arc, Weak};

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::editing::nav_portal::NavPortal;
use crate::grid::storage::portal_links::Portals;
use crate::map::by_grid::GridStates;
use crate::map::grids::GridsMut;
use crate::map::membership::Membership;
use crate::map::overlays::Overlays;
use crate::warn_once::WarnOnce;

/// What [`follow_portals`] saw when it last worked out the links.
#[derive(Component, Default)]
pub(crate) struct SeenPortals {
    /// The components, in the order of the query. Comparing them also notices entities that were
    /// disabled, or despawned while the system did not run.
    components: Vec<(Entity, NavPortal)>,
    /// The grid's portals afterwards, which tell whether the game has put in another grid.
    links: Weak<Portals>,
    warnings: EntityHashMap<WarnOnce>,
}

/// Keeps the grid's portals in step with the components. A portal whose cells are not on the map is kept,
/// and works once they are.
pub(crate) fn follow_portals(
    portals: Query<(Entity, &NavPortal)>,
    names: Query<NameOrEntity>,
    membership: Membership,
    mut states: GridStates<(&'static Overlays, &'static mut SeenPortals)>,
    mut grids: GridsMut,
) {
    let mut by_owner = HashMap::<_, Vec<_>>::new();
    for (entity, &portal) in &portals {
        by_owner.entry(membership.of_part(entity)).or_default().push((entity, portal));
    }
    for (owner, (overlays, mut seen)) in states.write_all().with_owners() {
        let Some(grid) = grids.get(owner).filter(|grid| !grid.is_empty()) else { continue };
        let components = by_owner.remove(&owner).unwrap_or_default();
        let is_same_map = !overlays.is_reset
            && overlays.new_extent.is_empty()
            && seen.links.as_ptr() == Arc::as_ptr(&grid.portals);
        if !is_same_map || components != seen.components {
            seen.warnings.retain(|&entity, _| portals.contains(entity));
            seen.components = components;
            seen.place(grid, &names);
        }
    }
}

impl SeenPortals {
    fn place(&mut self, mut grid: Mut<Grid>, names: &Query<NameOrEntity>) {
        let mut links = Vec::new();
        for &(entity, portal) in &self.components {
            let checked = match portal.links(&grid) {
                Ok(ways) => {
                    links.extend(ways);
                    grid.check_inside(portal.cells())
                }
                Err(error) => Err(error),
            };
            if let Err(error) = checked
                && let Ok(name) = names.get(entity)
            {
                let warning = self.warnings.entry(entity).or_default();
                warning.warn(format_args!("portal {name} leads nowhere: {error}"));
            }
        }
        links.sort_unstable();
        if grid.portals.placed() != links {
            grid.place_portals(links);
        }
        self.links = Arc::downgrade(&grid.portals);
    }
}
