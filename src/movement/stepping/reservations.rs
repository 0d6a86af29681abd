//! Which cells stepping agents have taken.

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::square_iso_hex::CellLayout;

/// The cells that agents with [`Stepping`](crate::Stepping) stand on or are stepping into.
///
/// The cells are worked out afresh in each tick's `NavSystems::Steer`, so one is free in the tick after
/// its agent is despawned or teleported.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn round_everyone(goal: NavCell, taken: &Reservations) -> PathRequest {
///     PathRequest::to(goal).with_blocked_cells(taken.cells())
/// }
/// ```
#[derive(Resource, Debug, Default)]
pub struct Reservations {
    pub(super) layout: CellLayout,
    pub(super) holders: HashMap<LatticeCoord, Entity>,
    /// Those of the grids that are entities.
    pub(super) others: EntityHashMap<Self>,
}

impl Reservations {
    /// The cells that are taken on the grid of an entity with a [`NavMap`](crate::NavMap). The resource itself has those of the
    /// `NavGrid`.
    pub fn on(&self, grid: Entity) -> &Self {
        static NONE: Reservations = Reservations {
            layout: CellLayout::Square,
            holders: HashMap::new(),
            others: EntityHashMap::new(),
        };
        self.others.get(&grid).unwrap_or(&NONE)
    }

    /// The agent that has taken a cell.
    pub fn holder(&self, cell: impl Into<NavCell>) -> Option<Entity> {
        self.holders.get(&self.layout.coord(cell.into())).copied()
    }

    /// Every cell that is taken, in order of floor, row and column.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> + use<> {
        let mut cells: Vec<_> = self.holders.keys().map(|&coord| self.layout.cell(coord)).collect();
        cells.sort_unstable_by_key(|cell| (cell.floor, cell.y, cell.x));
        cells.into_iter()
    }
}
