//! Converts between world positions and cells.

use bevy::math::Vec2;

use super::Grid;
use super::coordinates::cell::{LatticeCoord, NavCell};

impl Grid {
    /// The cell on floor 0 at a world position, or `None` if that is outside the map or not finite.
    pub fn cell_at(&self, position: Vec2) -> Option<NavCell> {
        self.cell_on_floor(position, 0)
    }

    /// As [`Self::cell_at`], on any floor.
    pub fn cell_on_floor(&self, position: Vec2, floor: i32) -> Option<NavCell> {
        self.coord_at(position, floor).map(|coord| self.layout.cell(coord))
    }

    /// The world position of a cell's centre, whether or not the cell is on the map.
    pub fn position_of(&self, cell: impl Into<NavCell>) -> Vec2 {
        self.placement.centre(self.layout.coord(cell.into()).xy).as_vec2()
    }

    /// The cell of the map at a world position, if there is one.
    pub(crate) fn coord_at(&self, position: Vec2, floor: i32) -> Option<LatticeCoord> {
        let xy = self.lattice().round(self.placement.lattice(position.as_dvec2()));
        let coord = LatticeCoord { xy: LatticeCoord::clamp_to_range(xy), floor };
        (position.is_finite() && self.store.is_inside(self.store.node(coord))).then_some(coord)
    }
}
