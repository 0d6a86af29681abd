//! bevy_northstar in its default mode.

use bevy::math::{IVec2, UVec3};
use bevy_northstar::prelude::{GridSettingsBuilder, Nav, OrdinalGrid, Path, PathfindArgs, filter};

use crate::level::{Level, Query};

pub(crate) struct Northstar(OrdinalGrid);

fn position(cell: IVec2) -> UVec3 {
    cell.as_uvec2().extend(0)
}

impl Northstar {
    /// `unit` is the cost of plain ground. Its heuristic counts 1000 to a step.
    pub(crate) fn new(level: &Level, unit: u32) -> Self {
        let size = level.size().map(|side| side.next_multiple_of(16));
        let settings = GridSettingsBuilder::new_2d(size.x, size.y)
            .chunk_size(16)
            .default_impassable()
            .add_neighbor_filter(filter::NoCornerCutting)
            .build();
        let mut grid = OrdinalGrid::new(&settings);
        for (x, y, cost) in level.map.cells() {
            if let Some(cost) = cost {
                grid.set_nav(UVec3::new(x, y, 0), Nav::Passable(cost as u32 * unit));
            }
        }
        grid.build();
        Self(grid)
    }

    pub(crate) fn find(&self, query: &Query) -> Option<Path> {
        self.0.pathfind(&mut PathfindArgs::new(position(query.start), position(query.goal)))
    }

    /// Every cell of a path, with the start, which the peer may leave out.
    pub(crate) fn cells(query: &Query, path: &Path) -> Vec<IVec2> {
        let mut cells = vec![query.start];
        cells.extend(path.clone().into_iter().map(|position| position.truncate().as_ivec2()));
        cells.dedup();
        cells
    }

    pub(crate) fn edit(&mut self, cell: IVec2, blocked: bool) {
        self.0.set_nav(position(cell), if blocked { Nav::Impassable } else { Nav::Passable(1) });
        self.0.build();
    }
}
