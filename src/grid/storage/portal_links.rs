//! The portals of a grid, as one link for each way that they lead.

use std::collections::BTreeMap;

use bevy::math::IVec2;

use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;

/// One way through a portal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub(crate) from: LatticeCoord,
    pub(crate) to: LatticeCoord,
    pub(crate) cost: PathCost,
}

impl Link {
    pub(crate) fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

/// Every link of a grid, counted, so that removing one of two that are alike leaves the other.
#[derive(Debug, Clone, Default)]
pub(crate) struct Portals {
    forwards: BTreeMap<Link, u32>,
    /// The same links, reversed.
    backwards: BTreeMap<Link, u32>,
    /// The links that come from `NavPortal` components, sorted.
    pub(crate) placed: Vec<Link>,
}

impl Portals {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.forwards.is_empty()
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = Link> + Clone {
        self.forwards.keys().copied()
    }

    pub(crate) fn leaving(&self, coord: LatticeCoord) -> impl Iterator<Item = Link> {
        starting_at(&self.forwards, coord)
    }

    /// The links that end on `coord`, reversed.
    pub(crate) fn reaching(&self, coord: LatticeCoord) -> impl Iterator<Item = Link> {
        starting_at(&self.backwards, coord)
    }

    /// The entrance of each link that leaves one of the `length` cells eastwards from `first`.
    pub(crate) fn entrances_in_row(
        &self,
        first: LatticeCoord,
        length: i32,
    ) -> impl Iterator<Item = LatticeCoord> {
        let end = first.offset(IVec2::new(length, 0));
        self.forwards.range(lowest_link(first)..lowest_link(end)).map(|(link, _)| link.from)
    }

    pub(crate) fn touches(&self, coord: LatticeCoord) -> bool {
        !self.is_empty() && self.leaving(coord).chain(self.reaching(coord)).next().is_some()
    }

    pub(crate) fn has_any_not_in(&self, other: &Self) -> bool {
        !std::ptr::eq(self, other)
            && sorted_difference(self.forwards.keys(), other.forwards.keys()).next().is_some()
    }

    /// How many times a link has been added.
    pub(crate) fn copies_of(&self, link: &Link) -> usize {
        self.forwards.get(link).map_or(0, |&count| count as usize)
    }

    pub(crate) fn placed(&self) -> &[Link] {
        &self.placed
    }

    /// Adds `change` copies of a link, or removes copies if it is negative.
    pub(crate) fn count(&mut self, link: Link, change: i32) {
        for (links, link) in [(&mut self.forwards, link), (&mut self.backwards, link.reversed())] {
            match links.get(&link).unwrap_or(&0).saturating_add_signed(change) {
                0 => links.remove(&link),
                count => links.insert(link, count),
            };
        }
    }
}

fn starting_at(links: &BTreeMap<Link, u32>, from: LatticeCoord) -> impl Iterator<Item = Link> {
    let links = links.range(lowest_link(from)..).map(|(&link, _)| link);
    links.take_while(move |link| link.from == from)
}

/// A link that sorts before all others that leave `from`.
fn lowest_link(from: LatticeCoord) -> Link {
    Link { from, to: LatticeCoord { xy: IVec2::MIN, floor: i32::MIN }, cost: 0 }
}

/// The links of one sorted list that another lacks. Each copy of a link cancels one copy.
pub(crate) fn sorted_difference<'a>(
    links: impl IntoIterator<Item = &'a Link>,
    others: impl IntoIterator<Item = &'a Link>,
) -> impl Iterator<Item = Link> {
    let mut others = others.into_iter().peekable();
    links.into_iter().copied().filter(move |link| {
        while others.next_if(|&other| other < link).is_some() {}
        others.next_if_eq(&link).is_none()
    })
}
