//! Closed edges between open cells.

use bevy::prelude::*;

use crate::grid::Grid;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::error::GridError;
use crate::grid::storage::store::{Node, Store};

/// Closes the edge between two cells, and every diagonal past either end of that edge.
///
/// As a component it holds while its entity lives. [`Grid::set_fence`] is the direct edit.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct NavFence {
    from: NavCell,
    to: NavCell,
    is_ledge: bool,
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

    pub(crate) fn cells(&self) -> [NavCell; 2] {
        [self.from, self.to]
    }

    /// The steps that it forbids, whether or not its cells are on the map.
    pub(crate) fn exits(
        &self,
        grid: &Grid,
    ) -> Result<impl Iterator<Item = (LatticeCoord, Direction)> + use<>, GridError> {
        let [from, to] = self.cells().map(|cell| grid.layout.coord(cell));
        let step = Direction::of(to.xy - from.xy)
            .filter(|&step| from.floor == to.floor && grid.lattice().faces().has(step))
            .ok_or(GridError::NotNeighbors { a: self.from, b: self.to })?;
        Ok([(from, step), (to, step.opposite())].into_iter().take(2 - usize::from(self.is_ledge)))
    }
}

impl Grid {
    /// Puts up a fence or a ledge, or takes it down.
    ///
    /// # Errors
    ///
    /// Either cell is outside the map, or the two do not share an edge.
    pub fn set_fence(&mut self, fence: NavFence, stands: bool) -> Result<(), GridError> {
        self.check_inside(fence.cells())?;
        let exits = fence.exits(self)?;
        let mut editor = self.edit();
        for (coord, step) in exits {
            let mut state = editor.base(coord);
            state.closed =
                if stands { state.closed.with(step) } else { state.closed.without(step) };
            editor.set(coord, state);
        }
        Ok(())
    }
}

/// The steps from a cell that would cross a closed edge, or pass the end of one.
#[inline]
pub(crate) fn fenced_off(store: &Store, lattice: Lattice, node: Node) -> Directions {
    let own = store.closed(node);
    if lattice == Lattice::Hex {
        return own;
    }
    Directions::STRAIGHT.fold(own, |closed, first| {
        let beyond = store.closed(store.step(node, first));
        let turns = first.turns().into_iter();
        turns
            .filter(|&(side, _)| own.has(first) || beyond.has(side))
            .fold(closed, |closed, (_, diagonal)| closed.with(diagonal))
    })
}
