//! A flow field or a movement range: the cost of each cell of an area, and the ways through it.

use std::fmt;
use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::grid::cost::{PathCost, path_cost_to_f32};
use crate::grid::storage::page::{LocalIndex, PageKey};
use crate::grid::storage::store::{Node, Store};
use crate::route::Route;
use crate::search::best_first::{FloodedPage, NO_STEP, ParentLink};

/// The answer to a [`FieldRequest`](crate::FieldRequest): a cost for each cell of an area.
///
/// A field describes the grid as it was; the plugin replaces the component after an edit. A clone is
/// cheap.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let grid = Grid::from_drawing(CellLayout::Square, "....")?;
/// let field = grid.query().field(&FieldRequest::to([(3, 0)]))?;
/// assert_eq!(field.cost((0, 0)), Some(3.0));
/// assert_eq!(field.next_step((0, 0)), Some(NavCell::new(1, 0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone)]
pub struct DistanceField(pub(crate) Arc<FieldData>);

/// The result of a flood, with the snapshot of the cells that it ran on.
pub(crate) struct FieldData {
    pub(super) store: Store,
    pub(super) layout: CellLayout,
    /// Whether this is a movement range, and not a flow field.
    pub(crate) is_range: bool,
    /// By slot. A page that the flood has not entered is `None`.
    pub(in crate::search) pages: Vec<Option<Box<FloodedPage>>>,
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

    fn cost(&self, node: Node) -> PathCost {
        self.page(node).map_or(0, |page| page.costs[node.local().index()])
    }

    /// The node of a cell, if that is in the field.
    fn listed(&self, coord: LatticeCoord) -> Option<Node> {
        let node = self.store.node(coord);
        self.page(node)?.listed.get(node.local()).then_some(node)
    }

    fn parent_link(&self, node: Node) -> ParentLink {
        match self.page(node).map_or(NO_STEP, |page| page.steps[node.local().index()]) {
            NO_STEP => {
                self.portals.get(&node).map_or(ParentLink::Start, |&end| ParentLink::Portal(end))
            }
            step => ParentLink::Step(Direction::from_index(step.into())),
        }
    }

    /// The node one step nearer to the source, and whether a portal joins the two.
    fn parent(&self, node: Node) -> Option<(Node, bool)> {
        match self.parent_link(node) {
            ParentLink::Start => None,
            ParentLink::Step(step) => Some((self.store.step(node, step.opposite()), false)),
            ParentLink::Portal(end) => Some((end, true)),
        }
    }

    /// The route from the start of a range to `coord`, or from `coord` to the goal of a flow field.
    pub(crate) fn route(&self, coord: LatticeCoord) -> Option<Route> {
        let mut node = self.listed(coord)?;
        let mut steps = Vec::new();
        while let Some((parent, by_portal)) = self.parent(node) {
            let entered = if self.is_range { node } else { parent };
            steps.push((self.store.coord(entered), self.cost(node) - self.cost(parent), by_portal));
            node = parent;
        }
        if self.is_range {
            steps.reverse();
        }
        let start = if self.is_range { self.store.coord(node) } else { coord };
        let mut route = Route::starting_at(self.layout, start);
        for (entered, cost, by_portal) in steps {
            route.push(entered, cost, by_portal);
        }
        route.goal_index = *self.sources.get(&node)?;
        Some(route)
    }
}

impl DistanceField {
    fn node(&self, cell: NavCell) -> Option<Node> {
        self.0.listed(self.0.layout.coord(cell))
    }

    /// The cost from the cell to the nearest goal or, in a range, from the start to the cell. `None` if
    /// the cell is not in the field.
    pub fn cost(&self, cell: impl Into<NavCell>) -> Option<f32> {
        self.node(cell.into()).map(|node| path_cost_to_f32(self.0.cost(node)))
    }

    /// The cell that is one step nearer to the goal or, in a range, to the start. `None` there, and
    /// for a cell that is not in the field.
    pub fn next_step(&self, cell: impl Into<NavCell>) -> Option<NavCell> {
        let (parent, _) = self.0.parent(self.node(cell.into())?)?;
        Some(self.0.layout.cell(self.0.store.coord(parent)))
    }

    /// The cheapest route from the cell to the nearest goal or, in a range, from the start to the cell.
    pub fn route(&self, cell: impl Into<NavCell>) -> Option<Route> {
        self.0.route(self.0.layout.coord(cell.into()))
    }

    /// Every cell of the field with its cost, in no stated order.
    pub fn cells(&self) -> impl Iterator<Item = (NavCell, f32)> {
        let data = &*self.0;
        let pages = data.store.slots().iter().zip(&data.pages);
        pages.filter_map(|(slot, page)| Some((slot.key, page.as_deref()?))).flat_map(
            move |(key, page)| {
                let entry = move |local: LocalIndex| {
                    (
                        data.layout.cell(key.coord(local)),
                        path_cost_to_f32(page.costs[local.index()]),
                    )
                };
                page.listed.local_indices().map(entry)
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
