//! Steps between cells that are not neighbours.

use std::sync::Arc;

use bevy::math::FloatOrd;
use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::cost::path_cost_of;
use crate::grid::cost::path_cost_to_f32;
use crate::grid::error::GridError;
use crate::grid::storage::portal_links::{Link, sorted_difference};

/// Stairs or a teleporter: one step between any two cells, on any floors.
///
/// As a component it holds while its entity lives. [`Grid::add_portal`] is the direct edit. An agent
/// can take it when its body fits at both ends.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) {
///     let stairs = NavCell::new(4, 2);
///     commands.spawn(NavPortal::between(stairs, stairs.on_floor(1)).with_cost(3.0));
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct NavPortal {
    from: NavCell,
    to: NavCell,
    is_two_way: bool,
    cost: FloatOrd,
}

/// A portal from cell (0, 0) to itself, which leads nowhere.
impl Default for NavPortal {
    fn default() -> Self {
        Self::between((0, 0), (0, 0))
    }
}

impl NavPortal {
    /// A portal that leads both ways.
    pub fn between(a: impl Into<NavCell>, b: impl Into<NavCell>) -> Self {
        Self { is_two_way: true, ..Self::one_way(a, b) }
    }

    /// A portal that leads one way.
    pub fn one_way(from: impl Into<NavCell>, to: impl Into<NavCell>) -> Self {
        Self { from: from.into(), to: to.into(), is_two_way: false, cost: FloatOrd(1.0) }
    }

    /// Sets the whole cost of the step, from 0 to 10,000, whatever its cells cost. Defaults to 1.
    #[must_use]
    pub fn with_cost(mut self, cost: f32) -> Self {
        self.cost = FloatOrd(cost);
        self
    }

    /// The entrance and the exit.
    pub const fn cells(&self) -> [NavCell; 2] {
        [self.from, self.to]
    }

    /// Whether it also leads back.
    pub const fn is_two_way(&self) -> bool {
        self.is_two_way
    }

    /// The whole cost of the step.
    pub const fn cost(&self) -> f32 {
        self.cost.0
    }

    /// One link for each way that the portal leads, whether or not its cells are on the map.
    pub(crate) fn links(
        &self,
        grid: &Grid,
    ) -> Result<impl Iterator<Item = Link> + use<>, GridError> {
        let cost = self.cost.0;
        if !(0.0..=10_000.0).contains(&cost) {
            return Err(GridError::InvalidPortalCost { cost });
        }
        let [from, to] = self.cells().map(|cell| grid.layout.coord(cell));
        let link = Link { from, to, cost: path_cost_of(cost) };
        let ways = if from == to { 0 } else { 1 + usize::from(self.is_two_way) };
        Ok([link, link.reversed()].into_iter().take(ways))
    }
}

impl Grid {
    /// Adds a portal.
    ///
    /// # Errors
    ///
    /// Either cell is outside the map, or the cost is out of range.
    pub fn add_portal(&mut self, portal: NavPortal) -> Result<(), GridError> {
        self.check_inside(portal.cells())?;
        let links: Vec<_> = portal.links(self)?.collect();
        self.relink(&[], &links);
        Ok(())
    }

    /// Removes a portal that equals this one, if one was added.
    pub fn remove_portal(&mut self, portal: NavPortal) {
        let was_added = |link: &Link| {
            let placed = self.portals.placed.iter().filter(|&placed| placed == link).count();
            self.portals.copies_of(link) > placed
        };
        let links: Vec<_> = portal.links(self).into_iter().flatten().filter(was_added).collect();
        self.relink(&links, &[]);
    }

    /// Every portal, from components and from direct edits, in no stated order. Those that are alike count as one,
    /// as do two that lead opposite ways at one cost.
    pub fn portals(&self) -> impl Iterator<Item = NavPortal> {
        self.portals.links().filter_map(|link| {
            let is_two_way = self.portals.copies_of(&link.reversed()) > 0;
            let [from, to] = [link.from, link.to].map(|coord| self.layout.cell(coord));
            let cost = FloatOrd(path_cost_to_f32(link.cost));
            (!is_two_way || link.from < link.to).then_some(NavPortal { from, to, is_two_way, cost })
        })
    }

    /// Replaces the links that come from components, and touches only those that differ. `links`
    /// must be sorted.
    pub(crate) fn place_portals(&mut self, links: Vec<Link>) {
        let old = self.portals.placed();
        let removed: Vec<_> = sorted_difference(old, &links).collect();
        let added: Vec<_> = sorted_difference(&links, old).collect();
        Arc::make_mut(&mut self.portals).placed = links;
        self.relink(&removed, &added);
    }

    pub(in crate::grid) fn relink(&mut self, removed: &[Link], added: &[Link]) {
        if added.iter().any(|link| self.portals.copies_of(link) == 0) {
            self.index = None;
        }
        let portals = Arc::make_mut(&mut self.portals);
        for &link in added {
            portals.count(link, 1);
        }
        for &link in removed {
            portals.count(link, -1);
        }
        let mut batch = self.batch();
        for link in added.iter().chain(removed) {
            batch.invalidate(link.from);
        }
        drop(batch);
        self.recount_index();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CellLayout;
    use crate::grid::storage::page::PageKey;

    #[test]
    fn placing_and_removing_one_portal_among_many_copies_only_its_page() {
        let mut grid = Grid::from_fn(CellLayout::Square, UVec2::splat(192), |_| Some(1.0)).unwrap();
        let coord = |x, y| CellLayout::Square.coord(NavCell::new(x, y));
        let link = |x, y| Link { from: coord(x, y), to: coord(0, 0), cost: 1 };
        let many: Vec<_> = (0..1000).map(|i| link(1 + i % 32 * 6, 1 + i / 32 * 6)).collect();
        grid.place_portals(many.clone());
        let added = link(100, 101);
        let mut more = [&many[..], &[added]].concat();
        more.sort_unstable();
        for (links, is_placed) in [(more, true), (many, false)] {
            let before = grid.clone();
            grid.place_portals(links.clone());
            let slots = grid.store.slots().iter().zip(before.store.slots());
            let copied = slots.filter(|(new, old)| !Arc::ptr_eq(&new.page, &old.page));
            let keys: Vec<_> = copied.map(|(slot, _)| slot.key).collect();
            assert_eq!(keys, [PageKey::of(added.from)]);
            assert_eq!(grid.portals.links().collect::<Vec<_>>(), links);
            let entrances = grid.store.loaded().map(|(_, slot)| slot.page.entrances.count());
            assert_eq!(entrances.sum::<usize>(), 1000 + usize::from(is_placed));
        }
    }
}
