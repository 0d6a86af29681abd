//! The costs of a whole area, and the ways through it.

use std::fmt;
use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::frontier::{Arrival, FloodedPage, NO_STEP};
use super::route::Route;
use crate::grid::cell::{NavCell, Site};
use crate::grid::cost::{Price, price_to_f32};
use crate::grid::direction::{Direction, Directions};
use crate::grid::layout::CellLayout;
use crate::grid::page::{PageKey, Spot};
use crate::grid::store::{Node, Store};

/// The answer to a [`FieldRequest`](crate::FieldRequest): a cost for each cell of an area.
///
/// It describes the grid as it was; the plugin replaces the component after an edit. A clone is cheap.
#[derive(Component, Clone)]
pub struct DistanceField(pub(crate) Arc<FieldData>);

pub(crate) struct FieldData {
    pub(super) store: Store,
    pub(super) layout: CellLayout,
    pub(crate) is_range: bool,
    /// By slot, where the flood has been.
    pub(super) pages: Vec<Option<Box<FloodedPage>>>,
    /// For each node reached by a portal, the other end of it.
    pub(super) portals: HashMap<Node, Node>,
    /// The index of the goal that each source stands for.
    pub(super) sources: HashMap<Node, usize>,
}

impl FieldData {
    fn page(&self, node: Node) -> Option<&FloodedPage> {
        self.pages[node.slot()].as_deref()
    }

    /// Whether the flood has been in a page or beside it.
    pub(crate) fn is_near(&self, key: PageKey) -> bool {
        let mut around = Directions::ALL.map(|pages| key.shifted(pages.offset())).chain([key]);
        around.any(|key| self.pages[self.store.slot_of(key)].is_some())
    }

    fn price(&self, node: Node) -> Price {
        self.page(node).map_or(0, |page| page.prices[node.spot().index()])
    }

    fn listed(&self, site: Site) -> Option<Node> {
        let node = self.store.node(site);
        self.page(node)?.listed.get(node.spot()).then_some(node)
    }

    fn arrival(&self, node: Node) -> Arrival {
        match self.page(node).map_or(NO_STEP, |page| page.steps[node.spot().index()]) {
            NO_STEP => self.portals.get(&node).map_or(Arrival::Start, |&end| Arrival::Portal(end)),
            step => Arrival::Step(Direction::from_index(step.into())),
        }
    }

    /// One step nearer to the source, and whether that is by a portal.
    fn parent(&self, node: Node) -> Option<(Node, bool)> {
        match self.arrival(node) {
            Arrival::Start => None,
            Arrival::Step(step) => Some((self.store.step(node, step.opposite()), false)),
            Arrival::Portal(end) => Some((end, true)),
        }
    }

    pub(crate) fn route(&self, site: Site) -> Option<Route> {
        let mut node = self.listed(site)?;
        let mut steps = Vec::new();
        while let Some((parent, by_portal)) = self.parent(node) {
            let entered = if self.is_range { node } else { parent };
            steps.push((
                self.store.site(entered),
                self.price(node) - self.price(parent),
                by_portal,
            ));
            node = parent;
        }
        if self.is_range {
            steps.reverse();
        }
        let mut route = Route::starting_at(
            self.layout,
            if self.is_range { self.store.site(node) } else { site },
        );
        steps.into_iter().for_each(|(site, price, by_portal)| route.push(site, price, by_portal));
        route.goal_index = *self.sources.get(&node)?;
        Some(route)
    }
}

impl DistanceField {
    fn node(&self, cell: NavCell) -> Option<Node> {
        self.0.listed(self.0.layout.site(cell))
    }

    /// The cost from the cell to the nearest goal or, in a range, from the start to the cell. `None` if
    /// the cell is not in the field.
    pub fn cost(&self, cell: impl Into<NavCell>) -> Option<f32> {
        self.node(cell.into()).map(|node| price_to_f32(self.0.price(node)))
    }

    /// The cell that is one step nearer to the goal or, in a range, to the start. `None` there, and
    /// for a cell that is not in the field.
    pub fn next_step(&self, cell: impl Into<NavCell>) -> Option<NavCell> {
        let (parent, _) = self.0.parent(self.node(cell.into())?)?;
        Some(self.0.layout.cell(self.0.store.site(parent)))
    }

    /// The cheapest route from the cell to the nearest goal or, in a range, from the start to the cell.
    pub fn route(&self, cell: impl Into<NavCell>) -> Option<Route> {
        self.0.route(self.0.layout.site(cell.into()))
    }

    /// Every cell of the field with its cost, in no stated order.
    pub fn cells(&self) -> impl Iterator<Item = (NavCell, f32)> {
        let data = &*self.0;
        let pages = data.store.slots().iter().zip(&data.pages);
        pages.filter_map(|(slot, page)| Some((slot.key, page.as_deref()?))).flat_map(
            move |(key, page)| {
                let entry = move |spot: Spot| {
                    (data.layout.cell(key.site(spot)), price_to_f32(page.prices[spot.index()]))
                };
                page.listed.spots().map(entry)
            },
        )
    }
}

impl fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DistanceField")
            .field("cells", &self.cells().count())
            .finish_non_exhaustive()
    }
}
