//! Line of sight between cells.

use super::Grid;
use super::coordinates::cell::{LatticeCoord, NavCell};

impl Grid {
    /// Whether the line between two cells' centres crosses only open cells.
    ///
    /// The two ends may be blocked, so a wall can be seen. The line may graze a corner, but not pass
    /// between two walls that touch. Fences do not stop it. The answer is the same in both directions,
    /// and false for cells that are outside the map or on different floors.
    pub fn line_of_sight(&self, from: impl Into<NavCell>, to: impl Into<NavCell>) -> bool {
        let from = from.into();
        let to = to.into();
        self.contains(from)
            && self.contains(to)
            && self.has_line_of_sight(self.layout.coord(from), self.layout.coord(to))
    }

    /// [`Self::line_of_sight`] in lattice coordinates, without the check that both ends are on the map.
    pub(crate) fn has_line_of_sight(&self, from: LatticeCoord, to: LatticeCoord) -> bool {
        let line = (to.xy - from.xy).as_dvec2();
        // A line through a corner or along an edge is tried slightly to either side.
        let nudge = line.perp().normalize_or_zero() * 1e-7;
        from.floor == to.floor
            && [nudge, -nudge].into_iter().any(|shift| {
                self.lattice().trace(shift, line + shift, |offset, _| {
                    let coord = from.offset(offset);
                    coord == from || coord == to || self.store.is_open(self.store.node(coord))
                })
            })
    }
}
