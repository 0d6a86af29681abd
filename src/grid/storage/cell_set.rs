//! A set of cells, as rows of bits that lie over the pages.

use bevy::math::IRect;
use bevy::platform::collections::HashMap;

use super::page::{Bits, LocalIndex, PageKey, split_by_page};
use crate::grid::coordinates::cell::LatticeCoord;

#[derive(Debug, Clone, Default)]
pub(crate) struct CellSet(HashMap<PageKey, Box<Bits>>);

impl CellSet {
    pub(crate) fn from_pages(pages: impl Iterator<Item = (PageKey, Bits)>) -> Self {
        Self(pages.map(|(key, bits)| (key, Box::new(bits))).collect())
    }

    /// The members, in no stated order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = LatticeCoord> {
        self.0.iter().flat_map(|(key, bits)| bits.local_indices().map(|local| key.coord(local)))
    }

    pub(crate) fn set(&mut self, coord: LatticeCoord, is_member: bool) {
        let bits = self.0.entry(PageKey::of(coord)).or_insert_with(|| Box::new(Bits::EMPTY));
        bits.set(LocalIndex::of(coord.xy), is_member);
    }

    pub(crate) fn add_page(&mut self, key: PageKey, members: &Bits) {
        let bits = self.0.entry(key).or_insert_with(|| Box::new(Bits::EMPTY));
        bits.0.iter_mut().zip(members.0).for_each(|(row, more)| *row |= more);
    }

    pub(crate) fn contains(&self, coord: LatticeCoord) -> bool {
        self.0.get(&PageKey::of(coord)).is_some_and(|bits| bits.get(LocalIndex::of(coord.xy)))
    }

    /// Whether any member is in a box of cells. Both corners are inside the box.
    pub(crate) fn has_any_in(&self, area: IRect, floor: i32) -> bool {
        split_by_page(area, floor)
            .any(|(key, part)| self.0.get(&key).is_some_and(|bits| bits.has_any_in(part)))
    }

    #[inline]
    pub(crate) fn row(&self, key: PageKey, y: usize) -> u64 {
        self.0.get(&key).map_or(0, |bits| bits.0[y])
    }
}

impl FromIterator<LatticeCoord> for CellSet {
    fn from_iter<I: IntoIterator<Item = LatticeCoord>>(coords: I) -> Self {
        let mut set = Self::default();
        for coord in coords {
            set.set(coord, true);
        }
        set
    }
}
