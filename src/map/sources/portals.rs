//! Follows [`NavPortal`] components.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::grid::editing::nav_portal::NavPortal;
use crate::map::NavGrid;
use crate::warn_once::WarnOnce;

/// Keeps the grid's portals in step with the components. A portal whose cells are not on the map is kept,
/// and works once they are.
pub(crate) fn follow_portals(
    portals: Query<(NameOrEntity, &NavPortal)>,
    mut grid: ResMut<NavGrid>,
    mut warnings: Local<EntityHashMap<WarnOnce>>,
) {
    if grid.is_empty() {
        return;
    }
    warnings.retain(|&entity, _| portals.contains(entity));
    let mut links = Vec::new();
    for (name, portal) in &portals {
        let checked = match portal.links(&grid) {
            Ok(ways) => {
                links.extend(ways);
                grid.check_inside(portal.cells())
            }
            Err(error) => Err(error),
        };
        if let Err(error) = checked {
            let warning = warnings.entry(name.entity).or_default();
            warning.warn(format_args!("portal {name} leads nowhere: {error}"));
        }
    }
    links.sort_unstable();
    if grid.portals.placed() != links {
        grid.place_portals(links);
    }
}
