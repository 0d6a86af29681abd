//! Bounds on the cells that an edit has touched.

use bevy::math::IRect;

use super::page::{Bits, LocalIndex, PageKey, SIDE, ones};

/// A box of cells on one floor. Both corners are inside it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DirtyRect {
    pub(crate) area: IRect,
    pub(crate) floor: i32,
}

/// Whether two boxes share a cell. The corners of each are inside it.
#[inline]
pub(crate) fn overlap(a: IRect, b: IRect) -> bool {
    a.min.cmple(b.max).all() && a.max.cmpge(b.min).all()
}

impl DirtyRect {
    /// The bounding box of a page's set bits, or `None` if there are none.
    pub(crate) fn around(key: PageKey, bits: &Bits) -> Option<Self> {
        let rows = (0..SIDE).filter(|&y| bits.0[y] != 0);
        let columns = bits.0.iter().fold(0, |all, row| all | row);
        let left = ones(columns).next()?;
        let right = ones(columns).last()?;
        let bottom = rows.clone().min()?;
        let top = rows.max()?;
        let corner = |x, y| key.coord(LocalIndex::from_index(y * SIDE + x)).xy;
        Some(Self {
            area: IRect { min: corner(left, bottom), max: corner(right, top) },
            floor: key.0.floor,
        })
    }
}
