//! Follows [`NavPortal`] components.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use crate::grid::editing::portal::NavPortal;
use crate::map::NavGrid;

/// A portal whose cells are not on the map is kept, and works once they are.
pub(crate) fn follow_portals(
    portals: Query<(NameOrEntity, &NavPortal)>,
    mut grid: ResMut<NavGrid>,
    mut warned: Local<EntityHashSet>,
) {
    if grid.is_empty() {
        return;
    }
    warned.retain(|&entity| portals.contains(entity));
    let mut links = Vec::new();
    for (name, portal) in &portals {
        let checked = portal
            .links(&grid)
            .map(|ways| links.extend(ways))
            .and(grid.check_inside(portal.cells()));
        if let Some(error) = checked.err().filter(|_| warned.insert(name.entity)) {
            warn!("portal {name} leads nowhere: {error}");
        }
    }
    links.sort_unstable();
    if grid.portals.placed() != links {
        grid.place_portals(links);
    }
}
