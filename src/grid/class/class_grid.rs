//! The grid of one class of agent, as of one snapshot of the map.

use std::sync::Arc;

use crate::grid::Grid;
use crate::grid::agent::agent_class::{AgentClass, ClassRef};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::index::Index;
use crate::grid::layers::Layers;
use crate::grid::storage::store::Store;

/// A plain [`Grid`] on which the default agent can do exactly what one class can do on the map.
///
/// It has the map's pages in the map's slots, so a node means the same cell in both. Pages that do not
/// differ are shared. Only its open cells, costs, fences and portals have a meaning.
#[derive(Debug, Clone)]
pub(crate) struct ClassGrid {
    pub(super) class: AgentClass,
    pub(super) grid: Grid,
    /// The map's cells that `grid` was derived from.
    pub(super) basis: Store,
    /// Its cost layers at that time.
    pub(super) layers: Layers,
    /// The bytes that it does not share with the map, apart from its index.
    pub(super) page_bytes: usize,
    /// Whether the class has the map's own cells, and so can use the map's own index.
    pub(super) equals_map: bool,
}

impl ClassGrid {
    #[inline]
    pub(crate) fn class(&self) -> ClassRef<'_> {
        self.class.as_ref()
    }

    pub(crate) fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Whether `map` is the snapshot that this was derived from.
    #[inline]
    pub(crate) fn is_current_for(&self, map: &Grid) -> bool {
        self.basis.is_same(&map.store)
            && self.class().layers().iter().all(|&id| self.layers.has_same_layer(&map.layers, id))
            && Arc::ptr_eq(&self.grid.portals, &map.portals)
            && self.grid.lattice() == map.lattice()
    }

    /// Whether this can be brought up to date with `map`. Nodes must mean the same in both grids, so loading
    /// or unloading a page starts a class afresh.
    pub(crate) fn can_catch_up_with(&self, map: &Grid) -> bool {
        self.basis.has_same_slots(&map.store) && self.grid.lattice() == map.lattice()
    }

    /// Whether an index of its own would be of use, and it has none that has caught up with every edit.
    pub(crate) fn wants_index(&self) -> bool {
        !self.equals_map && !self.grid.is_settled()
    }

    pub(crate) fn index_bytes(&self) -> usize {
        self.grid.index_bytes()
    }

    pub(crate) fn with_index(&self, index: Option<Arc<Index>>) -> Self {
        let mut copy = self.clone();
        copy.grid.set_index(index);
        copy
    }
}

impl<'a> StepRule<'a> {
    /// The same rule, with the tables of its class. `class_grid` must be current for the rule's grid.
    #[inline]
    pub(crate) fn with_class_grid(self, class_grid: Option<&'a ClassGrid>) -> Self {
        let Some(class_grid) = class_grid else { return self };
        debug_assert!(class_grid.class() == self.class() && class_grid.is_current_for(self.grid));
        Self {
            tables: Some(if class_grid.equals_map { self.grid } else { &class_grid.grid }),
            ..self
        }
    }
}
