//! Draws walls, tunnels and trips on a map that keeps changing.

use bevy::math::IVec2;
use bevy_navgrid::prelude::Grid;
use fastrand::Rng;

use crate::level::{Level, Query};
use crate::plain::{PlainMap, SIDES};

const MAX_LENGTH: i32 = 6;

/// A wall or a tunnel.
pub(crate) struct Edit {
    cells: Vec<IVec2>,
    is_wall: bool,
}

impl Edit {
    pub(crate) fn apply(&self, grid: &mut Grid) {
        for &cell in &self.cells {
            grid.set_blocked(cell, self.is_wall).expect("the cell is on the map");
        }
    }

    /// A cell keeps its cost beneath a wall, and rock costs 1 once it is dug.
    pub(crate) fn apply_to_plain(&self, plain: &mut PlainMap, level: &Level) {
        for &cell in &self.cells {
            plain.set_cost(cell, if self.is_wall { 0 } else { level.plain.cost(cell).max(1) });
        }
    }
}

pub(crate) struct DigSite<'a> {
    level: &'a Level,
    /// The map after the edits so far.
    pub(crate) plain: PlainMap,
    grid: Grid,
    rng: Rng,
    edits: usize,
}

impl<'a> DigSite<'a> {
    pub(crate) fn new(level: &'a Level) -> Self {
        Self {
            level,
            plain: level.plain.clone(),
            grid: level.grid(),
            rng: Rng::with_seed(7),
            edits: 0,
        }
    }

    fn cell_where(&mut self, is_wanted: impl Fn(&PlainMap, IVec2) -> bool) -> Option<IVec2> {
        let size = self.level.size().as_ivec2();
        let cells =
            std::iter::repeat_with(|| IVec2::new(self.rng.i32(0..size.x), self.rng.i32(0..size.y)));
        cells.take(100_000).find(|&cell| is_wanted(&self.plain, cell))
    }

    /// A trip between random cells that some path joins. Its cost is not worked out.
    pub(crate) fn trip(&mut self) -> Query {
        loop {
            let [start, goal] =
                [(); 2].map(|()| self.cell_where(PlainMap::is_open).expect("some cell is open"));
            if self.grid.is_reachable(start, goal) {
                return Query { start, goal, cost: f64::NAN };
            }
        }
    }

    /// In turn builds a wall from an open cell, and digs a tunnel from an exposed wall. Neither touches `spared`.
    pub(crate) fn edit(&mut self, spared: &[IVec2]) -> Edit {
        self.edits += 1;
        let is_wall = self.edits % 2 == 1;
        let first =
            self.cell_where(if is_wall { PlainMap::is_open } else { PlainMap::is_exposed_wall });
        let direction = SIDES[self.rng.usize(..4)];
        let line =
            (0..self.rng.i32(1..=MAX_LENGTH)).filter_map(|step| Some(first? + direction * step));
        let cells =
            line.filter(|&cell| self.grid.contains(cell) && !spared.contains(&cell)).collect();
        let edit = Edit { cells, is_wall };
        edit.apply(&mut self.grid);
        edit.apply_to_plain(&mut self.plain, self.level);
        edit
    }
}
