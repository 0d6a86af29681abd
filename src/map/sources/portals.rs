//! Follows [`NavPortal`] components.

use std::sync::{Arc, Weak};

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::grid::editing::nav_portal::NavPortal;
use crate::grid::storage::portal_links::Portals;
use crate::map::NavGrid;
use crate::map::overlays::Overlays;
use crate::warn_once::WarnOnce;

/// What [`follow_portals`] saw when it last worked out the links.
#[derive(Default)]
pub(crate) struct SeenPortals {
    /// The components, in the order of the query. Comparing them also notices entities that were
    /// disabled, or despawned while the system did not run.
    components: Vec<(Entity, NavPortal)>,
    /// The grid's portals afterwards, which tell whether the game has put in another grid.
    links: Weak<Portals>,
}

/// Keeps the grid's portals in step with the components. A portal whose cells are not on the map is kept,
/// and works once they are.
pub(crate) fn follow_portals(
    portals: Query<(Entity, &NavPortal)>,
    names: Query<NameOrEntity>,
    overlays: Single<&Overlays>,
    mut grid: ResMut<NavGrid>,
    mut seen: Local<SeenPortals>,
    mut warnings: Local<EntityHashMap<WarnOnce>>,
) {
    if grid.is_empty() {
        return;
    }
    let components = || portals.iter().map(|(entity, &portal)| (entity, portal));
    let is_same_map = !overlays.is_reset
        && overlays.new_extent.is_empty()
        && seen.links.as_ptr() == Arc::as_ptr(&grid.portals);
    if is_same_map && components().eq(seen.components.iter().copied()) {
        return;
    }
    warnings.retain(|&entity, _| portals.contains(entity));
    let mut links = Vec::new();
    for (entity, portal) in &portals {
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
            let warning = warnings.entry(entity).or_default();
            warning.warn(format_args!("portal {name} leads nowhere: {error}"));
        }
    }
    links.sort_unstable();
    if grid.portals.placed() != links {
        grid.place_portals(links);
    }
    seen.components = components().collect();
    seen.links = Arc::downgrade(&grid.portals);
}
