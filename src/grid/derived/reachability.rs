//! Which cells can be reached from one cell, by the labels of [`super::regions`] and with no search.

use super::regions::{Component, Regions};
use crate::grid::Grid;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::page::Bits;
use crate::grid::storage::store::Node;

/// The cells of a grid that can be reached from one of them.
pub(crate) struct Reachable<'a> {
    grid: &'a Grid,
    regions: &'a Regions,
    start: Component,
    /// By component, whether one-way steps lead there. Empty if none leaves `start`.
    beyond: Vec<bool>,
}

impl Reachable<'_> {
    #[inline]
    fn has(&self, component: Component) -> bool {
        component == self.start
            || self.beyond.get(component.index()).is_some_and(|&is_led_to| is_led_to)
    }

    #[inline]
    pub(crate) fn contains(&self, node: Node) -> bool {
        self.grid.component(node).is_some_and(|component| self.has(component))
    }

    /// False if no reachable cell is in the page in this slot.
    pub(crate) fn may_touch(&self, slot: usize) -> bool {
        self.regions.components_in(slot).any(|component| self.has(component))
    }

    /// The cells of a page on which the body fits, reachable or not.
    pub(crate) fn open(&self, slot: usize) -> &Bits {
        &self.grid.store.slots()[slot].page.open
    }
}

impl Grid {
    /// `None` if `start` is not open. Ledges and one-way portals cost a walk over the graph of components.
    #[inline]
    pub(crate) fn reachable_from(&self, start: Node) -> Option<Reachable<'_>> {
        let start = self.component(start)?;
        let regions = self.regions();
        let mut beyond = Vec::new();
        if regions.exits(start).next().is_some() {
            beyond.resize(regions.component_count(), false);
            let mut stack = vec![start];
            while let Some(component) = stack.pop() {
                for next in regions.exits(component) {
                    if !beyond[next.index()] {
                        beyond[next.index()] = true;
                        stack.push(next);
                    }
                }
            }
        }
        Some(Reachable { grid: self, regions, start, beyond })
    }

    /// Whether both cells are open, and some path leads from the first to the second.
    #[inline]
    pub(crate) fn leads_to(&self, from: Node, to: Node) -> bool {
        match (self.component(from), self.component(to)) {
            (Some(here), Some(there)) if here == there => true,
            (Some(_), Some(_)) => self.reachable_from(from).is_some_and(|cells| cells.contains(to)),
            _ => false,
        }
    }
}

impl<'a> StepRule<'a> {
    /// Exactly the cells that the body can reach from one where it fits, if labels can tell.
    pub(crate) fn reachable_from(&self, start: LatticeCoord) -> Option<Reachable<'a>> {
        let tables = self.tables.filter(|_| self.blocked.is_none())?;
        tables.reachable_from(tables.store.node(start))
    }

    /// Every cell that the body can reach from one where it fits, and perhaps more.
    pub(crate) fn at_most_reachable_from(&self, start: LatticeCoord) -> Option<Reachable<'a>> {
        let grid = self.tables.or(self.stays_within_regions().then_some(self.grid))?;
        grid.reachable_from(grid.store.node(start))
    }
}
