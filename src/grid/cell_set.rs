//! A set of sites, as rows of bits that lie over the pages.

use bevy::platform::collections::HashMap;

use super::cell::Site;
use super::page::{Bits, PageKey, Spot};

#[derive(Debug, Clone, Default)]
pub(crate) struct CellSet(HashMap<PageKey, Box<Bits>>);

impl CellSet {
    pub(crate) fn set(&mut self, site: Site, is_member: bool) {
        let bits = self.0.entry(PageKey::of(site)).or_insert_with(|| Box::new(Bits::EMPTY));
        bits.set(Spot::of(site.xy), is_member);
    }

    pub(crate) fn contains(&self, site: Site) -> bool {
        self.0.get(&PageKey::of(site)).is_some_and(|bits| bits.get(Spot::of(site.xy)))
    }

    #[inline]
    pub(crate) fn row(&self, key: PageKey, y: usize) -> u64 {
        self.0.get(&key).map_or(0, |bits| bits.0[y])
    }
}

impl FromIterator<Site> for CellSet {
    fn from_iter<I: IntoIterator<Item = Site>>(sites: I) -> Self {
        let mut set = Self::default();
        sites.into_iter().for_each(|site| set.set(site, true));
        set
    }
}
