//! The box of cells that an index covers, in which it counts from zero.

use bevy::math::{IRect, IVec2};

use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::grid::storage::page::{AREA, LocalIndex, Page, cells_in, split_by_page};
use crate::grid::storage::store::{Node, Store};

/// Positions must fit 16 bits, and the length of any straight walk must be far below the highest cost.
const MAX_SIDE: i32 = 1 << 14;
/// The box may be this many times as large as the loaded pages.
const MAX_SPARSENESS: usize = 4;

/// The bounds of a map on one floor, with a margin of one cell that is never open. So no scan needs to look for
/// the edge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Area {
    origin: LatticeCoord,
    pub(crate) size: IVec2,
}

impl Area {
    /// `None` if the map is empty, has several floors, or is made of parts that lie far apart.
    pub(crate) fn around(store: &Store) -> Option<Self> {
        let mut parts =
            store.loaded().filter_map(|(_, slot)| DirtyRect::around(slot.key, &slot.page.inside));
        let DirtyRect { mut area, floor } = parts.next()?;
        for part in parts {
            if part.floor != floor {
                return None;
            }
            area = area.union(part.area);
        }
        let size = area.size() + 3;
        let is_compact = size.max_element() <= MAX_SIDE
            && size.element_product() as usize <= MAX_SPARSENESS * AREA * store.page_count();
        is_compact.then_some(Self { origin: LatticeCoord { xy: area.min - 1, floor }, size })
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.size.element_product() as usize
    }

    /// A cell's position, if it is within the margin.
    #[inline]
    pub(crate) fn position(&self, coord: LatticeCoord) -> Option<IVec2> {
        let xy = coord.xy - self.origin.xy;
        let is_within = xy.cmpgt(IVec2::ZERO).all() && xy.cmplt(self.size - 1).all();
        (is_within && coord.floor == self.origin.floor).then_some(xy)
    }

    #[inline]
    pub(crate) fn node(&self, store: &Store, xy: IVec2) -> Node {
        store.node(self.origin.offset(xy))
    }

    /// Shows `visit` each cell of a box of positions, with its page. Both corners are inside the box.
    #[inline]
    pub(crate) fn for_each_cell(
        &self,
        store: &Store,
        positions: IRect,
        mut visit: impl FnMut(IVec2, &Page, LocalIndex),
    ) {
        let origin = self.origin.xy;
        let cells = IRect { min: positions.min + origin, max: positions.max + origin };
        for (key, part) in split_by_page(cells, self.origin.floor) {
            let page = store.page_at(key);
            cells_in(part).for_each(|xy| visit(xy - origin, page, LocalIndex::of(xy)));
        }
    }

    pub(crate) fn row(&self, y: i32) -> IRect {
        IRect { min: IVec2::new(0, y), max: IVec2::new(self.size.x - 1, y) }
    }
}
