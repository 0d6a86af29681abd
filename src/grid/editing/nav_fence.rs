//! Closed edges between open cells.

use bevy::prelude::*;

use super::chunks::shifted;
use crate::grid::Grid;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::direction::Direction;
use crate::grid::error::GridError;

/// Closes the edge between two cells, and every diagonal past either end of that edge.
///
/// As a component it holds while its entity lives. [`Grid::set_fence`] is the direct edit.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct NavFence {
    from: NavCell,
    to: NavCell,
    is_ledge: bool,
}

/// A fence from cell (0, 0) to itself, which closes nothing and gets a warning.
impl Default for NavFence {
    fn default() -> Self {
        Self::between((0, 0), (0, 0))
    }
}

impl NavFence {
    /// A fence between two cells that share an edge.
    pub fn between(a: impl Into<NavCell>, b: impl Into<NavCell>) -> Self {
        Self { from: a.into(), to: b.into(), is_ledge: false }
    }

    /// A ledge: agents can step from `top` to `bottom`, but not back.
    pub fn ledge(top: impl Into<NavCell>, bottom: impl Into<NavCell>) -> Self {
        Self { from: bottom.into(), to: top.into(), is_ledge: true }
    }

    /// The cells on its two sides. They are in the order in which they were given.
    pub const fn cells(&self) -> [NavCell; 2] {
        if self.is_ledge { [self.to, self.from] } else { [self.from, self.to] }
    }

    /// Whether it can be crossed one way.
    pub const fn is_ledge(&self) -> bool {
        self.is_ledge
    }

    pub(super) fn shifted(self, origin: NavCell) -> Self {
        Self { from: shifted(self.from, origin), to: shifted(self.to, origin), ..self }
    }

    /// The steps that the fence forbids, whether or not its cells are on the map.
    pub(crate) fn exits(
        &self,
        grid: &Grid,
    ) -> Result<impl Iterator<Item = (LatticeCoord, Direction)> + use<>, GridError> {
        let [from, to] = [self.from, self.to].map(|cell| grid.layout.coord(cell));
        let step = Direction::of(to.xy - from.xy)
            .filter(|&step| from.floor == to.floor && grid.lattice().faces().has(step))
            .ok_or(GridError::NotNeighbors { a: self.from, b: self.to })?;
        let ways = if self.is_ledge { 1 } else { 2 };
        Ok([(from, step), (to, step.opposite())].into_iter().take(ways))
    }
}

impl Grid {
    /// Puts up a fence or a ledge, or takes it down.
    ///
    /// # Errors
    ///
    /// Either cell is outside the map, or the two do not share an edge.
    pub fn set_fence(&mut self, fence: NavFence, stands: bool) -> Result<(), GridError> {
        self.edit(|cells| cells.set_fence(fence, stands))
    }

    /// Every fence and ledge, from components and from direct edits, in no stated order.
    pub fn fences(&self) -> impl Iterator<Item = NavFence> {
        let fenced = self.store.loaded().flat_map(|(_, slot)| {
            let cells = slot.page.fences.iter().flat_map(|fences| fences.cells.local_indices());
            cells.map(|local| slot.key.coord(local))
        });
        let closed = |coord| self.store.closed(self.store.node(coord));
        fenced.flat_map(move |from| {
            closed(from).filter_map(move |step| {
                let to = from.step(step);
                let is_ledge = !closed(to).has(step.opposite());
                let fence =
                    NavFence { from: self.layout.cell(from), to: self.layout.cell(to), is_ledge };
                (is_ledge || from < to).then_some(fence)
            })
        })
    }
}
