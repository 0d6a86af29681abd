//! The [`NavGrid`] resource, the grids that are entities, and the event that reports their changes.

pub(crate) mod by_grid;
pub(crate) mod grids;
pub(crate) mod membership;
pub(crate) mod nav_map;
pub(crate) mod overlays;
pub(crate) mod rasterize;
pub(crate) mod snapshot;
pub(crate) mod sources;

use std::sync::Arc;

use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::changes::Changes;
use crate::grid::coordinates::cell::NavCell;
use crate::grid::coordinates::square_iso_hex::CellLayout;

/// The grid on which agents plan. It dereferences to [`Grid`], for queries and direct edits.
///
/// The resource exists from the start, and is empty until a map appears. Tilemaps fill it by themselves; a
/// game without them inserts `NavGrid::from(grid)`. A direct edit to a tilemap's cell holds until
/// its tiles change the same property of that cell.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn build_wall(mut grid: ResMut<NavGrid>) -> Result {
///     if let Some(cell) = grid.cell_at(Vec2::new(40.0, 8.0)) {
///         grid.set_blocked(cell, true)?;
///     }
///     Ok(())
/// }
/// ```
#[derive(Resource, Debug, Clone, Default, Deref, DerefMut)]
#[cfg_attr(
    feature = "serialize",
    derive(Reflect, serde::Serialize, serde::Deserialize),
    serde(transparent),
    reflect(opaque),
    reflect(Resource, Default, Clone, Serialize, Deserialize),
    type_path = "bevy_navgrid"
)]
pub struct NavGrid(Grid);

impl From<Grid> for NavGrid {
    fn from(grid: Grid) -> Self {
        Self(grid)
    }
}

/// Takes the removal of the [`NavGrid`] for the end of its map.
pub(crate) fn restore_grid(empty: Grid) -> impl Fn(Option<Res<NavGrid>>, Commands) {
    move |grid, mut commands| {
        if grid.is_none() {
            commands.insert_resource(NavGrid(empty.clone()));
        }
    }
}

/// Leaves a tilemap or a physics collider out of the grid: a backdrop, a minimap or a fog layer.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavIgnore;

/// A run condition that holds while the [`NavGrid`] has a map.
pub fn nav_grid_ready(grid: Option<Res<NavGrid>>) -> bool {
    grid.is_some_and(|grid| !grid.is_empty())
}

/// Sent to observers and as a message, at most once a tick for each grid that has changed. A cost layer is no part
/// of the map, and sends none.
#[derive(Event, Message, Debug, Clone)]
pub struct NavGridChanged {
    grid: Option<Entity>,
    changes: Arc<Changes>,
    layout: CellLayout,
    /// The cells, if all of them are new.
    new_map: Option<Arc<Grid>>,
}

impl NavGridChanged {
    fn new(changes: Arc<Changes>, grid: &Grid) -> Self {
        let mut event = Self { grid: grid.owner, changes, layout: grid.layout(), new_map: None };
        event.new_map = event.is_new_map().then(|| Arc::new(grid.cells_only()));
        event
    }

    /// The entity whose [`NavMap`](nav_map::NavMap) has changed, or `None` for the [`NavGrid`].
    pub fn grid(&self) -> Option<Entity> {
        self.grid
    }

    /// The cells that it [touches](Self::touches), each once and in a fixed order. On a new map, those are all that it has.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        let mut pages: Vec<_> =
            self.changes.pages.iter().filter(|_| self.new_map.is_none()).collect();
        pages.sort_unstable_by_key(|(key, _)| key.0);
        let edited = pages.into_iter().flat_map(|(key, page)| {
            page.any.local_indices().map(|local| self.layout.cell(key.coord(local)))
        });
        edited.chain(self.new_map.iter().flat_map(|grid| grid.cells()))
    }
    /// Whether a map has appeared, gone or been replaced by one built anew, or the layout or diagonal rule has changed.
    pub fn is_new_map(&self) -> bool {
        self.changes.is_new_map || self.changes.is_replaced
    }

    /// Whether the map has moved, turned or changed scale in the world. A `NavMap` that goes with its entity has not.
    pub fn has_moved(&self) -> bool {
        self.changes.moved.is_some()
    }

    /// Whether this cell has come, gone, opened, closed, or changed its cost, terrain, sight or fences. On a new map, all have.
    pub fn touches(&self, cell: impl Into<NavCell>) -> bool {
        self.is_new_map() || self.changes.touches(self.layout.coord(cell.into()))
    }
}
