//! The live cells of the `NavGrid` and of each `NavMap`, by owner.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavGrid;
use super::nav_map::NavMap;
use crate::grid::Grid;

#[derive(SystemParam)]
pub(crate) struct Grids<'w, 's> {
    main: Res<'w, NavGrid>,
    maps: Query<'w, 's, Ref<'static, NavMap>>,
}

impl Grids<'_, '_> {
    #[inline]
    pub(crate) fn get(&self, owner: Option<Entity>) -> Option<&Grid> {
        self.with_ticks(owner).map(Ref::into_inner)
    }

    /// Whether the grid has been written since the system last ran.
    pub(crate) fn is_changed(&self, owner: Option<Entity>) -> bool {
        self.with_ticks(owner).is_some_and(|grid| grid.is_changed())
    }

    #[inline]
    pub(super) fn with_ticks(&self, owner: Option<Entity>) -> Option<Ref<'_, Grid>> {
        Some(match owner {
            None => Ref::from(Res::clone(&self.main)).map(|grid| &grid.0),
            Some(owner) => self.maps.get(owner).ok()?.map(|map| &map.0),
        })
    }
}

#[derive(SystemParam)]
pub(crate) struct GridsMut<'w, 's> {
    main: ResMut<'w, NavGrid>,
    maps: Query<'w, 's, (Entity, &'static mut NavMap)>,
}

impl GridsMut<'_, '_> {
    pub(crate) fn get(&mut self, owner: Option<Entity>) -> Option<Mut<'_, Grid>> {
        Some(match owner {
            None => self.main.reborrow().map_unchanged(|grid| &mut grid.0),
            Some(owner) => self.maps.get_mut(owner).ok()?.1.map_unchanged(|map| &mut map.0),
        })
    }

    /// Every grid with its owner, in no stated order.
    pub(crate) fn iter(&mut self) -> impl Iterator<Item = (Option<Entity>, Mut<'_, Grid>)> {
        let maps = self
            .maps
            .iter_mut()
            .map(|(owner, map)| (Some(owner), map.map_unchanged(|map| &mut map.0)));
        [(None, self.main.reborrow().map_unchanged(|grid| &mut grid.0))].into_iter().chain(maps)
    }
}
