//! Steps between cells that are not neighbours.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::Grid;
use super::cell::{NavCell, Site};
use super::cost::{Price, price_of};
use super::error::GridError;

/// Stairs or a teleporter: one step between any two cells, on any floors.
///
/// As a component it holds while its entity lives. [`Grid::add_portal`] is the direct edit. An agent
/// can take it when its body fits at both ends.
#[derive(Component, Debug, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct NavPortal {
    from: NavCell,
    to: NavCell,
    is_two_way: bool,
    cost: FloatOrd,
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

    pub(crate) fn cells(&self) -> [NavCell; 2] {
        [self.from, self.to]
    }

    /// One link for each way that it leads, whether or not its cells are on the map.
    pub(crate) fn links(
        &self,
        grid: &Grid,
    ) -> Result<impl Iterator<Item = Link> + use<>, GridError> {
        let cost = self.cost.0;
        if !(0.0..=10_000.0).contains(&cost) {
            return Err(GridError::InvalidPortalCost { cost });
        }
        let [from, to] = self.cells().map(|cell| grid.layout.site(cell));
        let link = Link { from, to, price: price_of(cost) };
        let ways = if from == to { 0 } else { 1 + usize::from(self.is_two_way) };
        Ok([link, link.reversed()].into_iter().take(ways))
    }
}

/// One way through a portal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub(crate) from: Site,
    pub(crate) to: Site,
    pub(crate) price: Price,
}

impl Link {
    fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

/// Every link of a grid, counted, so that removing one of two that are alike leaves the other.
#[derive(Debug, Clone, Default)]
pub(crate) struct Portals {
    forwards: BTreeMap<Link, u32>,
    /// The same links, reversed.
    backwards: BTreeMap<Link, u32>,
    /// Those that come from components, in order.
    placed: Vec<Link>,
}

impl Portals {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.forwards.is_empty()
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = Link> + Clone {
        self.forwards.keys().copied()
    }

    pub(crate) fn leaving(&self, site: Site) -> impl Iterator<Item = Link> {
        starting_at(&self.forwards, site)
    }

    /// The links that end on `site`, reversed.
    pub(crate) fn reaching(&self, site: Site) -> impl Iterator<Item = Link> {
        starting_at(&self.backwards, site)
    }

    pub(crate) fn touches(&self, site: Site) -> bool {
        !self.is_empty() && self.leaving(site).chain(self.reaching(site)).next().is_some()
    }

    pub(crate) fn has_any_not_in(&self, other: &Self) -> bool {
        !std::ptr::eq(self, other) && self.links().any(|link| !other.forwards.contains_key(&link))
    }

    pub(crate) fn placed(&self) -> &[Link] {
        &self.placed
    }

    fn count(&mut self, link: Link, change: i32) {
        for (links, link) in [(&mut self.forwards, link), (&mut self.backwards, link.reversed())] {
            match links.get(&link).unwrap_or(&0).saturating_add_signed(change) {
                0 => links.remove(&link),
                count => links.insert(link, count),
            };
        }
    }
}

fn starting_at(links: &BTreeMap<Link, u32>, from: Site) -> impl Iterator<Item = Link> {
    let lowest = Link { from, to: Site { xy: IVec2::MIN, floor: i32::MIN }, price: 0 };
    links.range(lowest..).map(|(&link, _)| link).take_while(move |link| link.from == from)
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
            self.portals.forwards.get(link).is_some_and(|&count| count as usize > placed)
        };
        let links: Vec<_> = portal.links(self).into_iter().flatten().filter(was_added).collect();
        self.relink(&links, &[]);
    }

    /// Replaces the links that come from components. `links` must be in order.
    pub(crate) fn place_portals(&mut self, links: Vec<Link>) {
        let old = std::mem::replace(&mut Arc::make_mut(&mut self.portals).placed, links.clone());
        self.relink(&old, &links);
    }

    fn relink(&mut self, removed: &[Link], added: &[Link]) {
        if added.iter().any(|link| !self.portals.forwards.contains_key(link)) {
            self.index = None;
        }
        let portals = Arc::make_mut(&mut self.portals);
        added.iter().for_each(|&link| portals.count(link, 1));
        removed.iter().for_each(|&link| portals.count(link, -1));
        let mut editor = self.edit();
        added.iter().chain(removed).for_each(|link| editor.rewrite(link.from));
    }
}
