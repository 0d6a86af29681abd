//! Regions: the connected components of the open cells, so that an unreachable goal needs no search.
//!
//! Each page labels its own [`LocalRegions`], and [`Regions`] joins those across page seams and portals
//! with union-find. A one-way step counts as a connection. The first query that needs the labels computes
//! them. Most edits provably change no label, and the rest cost one page and the seams.

use std::sync::Arc;

use bevy::log::info_span;
use bevy::math::IVec2;

use super::union_find::{Labels, UnionFind};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{AREA, LocalIndex, LocalRegions, Page, SIDE};
use crate::grid::storage::portal_links::Portals;
use crate::grid::storage::store::{Node, Store};

/// The number of a connected component.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Region(pub(crate) u32);

/// The region of every local region of every page.
#[derive(Debug)]
pub(crate) struct Regions {
    /// Where each slot's local regions start in `regions`.
    first_label: Vec<u32>,
    regions: Vec<u32>,
    /// Whether every step can be taken back. If not, one region may hold cells that cannot reach others.
    pub(crate) is_two_way: bool,
}

impl Regions {
    pub(crate) fn new(store: &Store, lattice: Lattice, portals: &Portals) -> Self {
        let _span = info_span!("label_regions").entered();
        let mut sets = UnionFind::default();
        let all_pages = || store.slots().iter().map(|slot| local_regions(&slot.page, lattice));
        let first_label: Vec<u32> = all_pages().map(|page| sets.add(page.count)).collect();
        let mut is_two_way = all_pages().all(|page| !page.has_one_way_step);
        let set_of = |node: Node| first_label[node.slot()] + label(store, lattice, node);
        let has_fences = store.slots().iter().any(|slot| slot.page.fences.is_some());
        for (number, slot) in store.loaded() {
            for (local, outwards) in seam_crossings() {
                let node = Node::new(number, local);
                let moves = slot.page.moves[local.index()];
                let either_way = if has_fences { store.moves_either_way(node) } else { moves };
                for direction in either_way.and(outwards).and(lattice.connecting_steps()) {
                    let next = store.step(node, direction);
                    is_two_way &= !has_fences
                        || (moves.has(direction) && store.moves(next).has(direction.opposite()));
                    sets.join(set_of(node), set_of(next));
                }
            }
        }
        for link in portals.links() {
            let [from, to] = [link.from, link.to].map(|coord| store.node(coord));
            if store.is_open(from) && store.is_open(to) {
                is_two_way &= portals.leaving(link.to).any(|back| back.to == link.from);
                sets.join(set_of(from), set_of(to));
            }
        }
        Self { first_label, regions: sets.into_labels().of_member, is_two_way }
    }

    /// The region of an open cell.
    #[inline]
    pub(crate) fn of(&self, store: &Store, lattice: Lattice, node: Node) -> Region {
        Region(self.regions[(self.first_label[node.slot()] + label(store, lattice, node)) as usize])
    }
}

/// The cells on a page's east and north edges, with the steps that leave it there. The page on the
/// other side covers the remaining steps, in reverse.
fn seam_crossings() -> impl Iterator<Item = (LocalIndex, Directions)> {
    let last = SIDE as i32 - 1;
    let eastwards = Directions::ALL.only(|step| step.offset().x > 0);
    let northwards = Directions::ALL.only(|step| step.offset().y > 0);
    (0..=last).flat_map(move |along| {
        [
            (LocalIndex::of(IVec2::new(last, along)), eastwards),
            (LocalIndex::of(IVec2::new(along, last)), northwards),
        ]
    })
}

#[inline]
fn label(store: &Store, lattice: Lattice, node: Node) -> u32 {
    local_regions(store.page(node), lattice).labels[node.local().index()].into()
}

#[inline]
fn local_regions(page: &Page, lattice: Lattice) -> &LocalRegions {
    page.local_regions.get_or_init(|| Arc::new(label_page(page, lattice)))
}

/// Two-pass connected-component labelling: each cell joins the neighbours that were scanned before it.
fn label_page(page: &Page, lattice: Lattice) -> LocalRegions {
    let backwards =
        lattice.connecting_steps().only(|step| (step.offset().y, step.offset().x) < (0, 0));
    let mut sets = UnionFind::default();
    let mut labels = [0; AREA];
    let mut has_one_way_step = false;
    for local in page.open.local_indices() {
        let mut own = None;
        let moves = page.moves[local.index()];
        for step in if page.fences.is_some() { backwards } else { moves.and(backwards) } {
            let earlier = local.xy() + step.offset();
            let is_way_back = page.moves[LocalIndex::of(earlier).index()].has(step.opposite());
            let is_in_page = earlier >> 6 == IVec2::ZERO;
            if is_in_page && (moves.has(step) || is_way_back) {
                has_one_way_step |= moves.has(step) != is_way_back;
                let theirs = u32::from(labels[LocalIndex::of(earlier).index()]);
                sets.join(*own.get_or_insert(theirs), theirs);
            }
        }
        labels[local.index()] = own.unwrap_or_else(|| sets.add(1)) as u16;
    }
    let Labels { of_member: merged, count } = sets.into_labels();
    if count < merged.len() {
        for label in &mut labels {
            *label = merged[usize::from(*label)] as u16;
        }
    }
    LocalRegions { labels, count, has_one_way_step }
}

/// Keeps a page's local regions after the cell at `local` has opened or closed, if the cell's neighbours
/// show that no region has joined or split. Otherwise drops the labels and returns false.
pub(crate) fn patch_local_regions(page: &mut Page, lattice: Lattice, local: LocalIndex) -> bool {
    let Some(mut local_regions) = page.local_regions.take() else {
        return false;
    };
    if !local.is_inner() {
        return false;
    }
    let beside = |step: Direction| LocalIndex::of(local.xy() + step.offset());
    let ring = Directions::ALL.only(|step| page.open.get(beside(step)));
    let linked = ring.and(lattice.connecting_steps());
    let Some(first) = linked.into_iter().next() else {
        return false;
    };
    if page.open.get(local) {
        let label = |step| local_regions.labels[beside(step).index()];
        let joined = label(first);
        if linked.only(|step| label(step) == joined) != linked {
            return false;
        }
        if local_regions.labels[local.index()] != joined {
            Arc::make_mut(&mut local_regions).labels[local.index()] = joined;
        }
    } else if flood_ring(ring, first, lattice).and(linked) != linked {
        return false;
    }
    page.local_regions = local_regions.into();
    true
}

/// The cells of `ring`, the open neighbours of one cell, that `first` reaches without crossing that cell.
fn flood_ring(ring: Directions, first: Direction, lattice: Lattice) -> Directions {
    let adjacent = |a: Direction, b: Direction| {
        Direction::of(b.offset() - a.offset())
            .is_some_and(|step| lattice.connecting_steps().has(step))
    };
    let mut reached = Directions::NONE.with(first);
    loop {
        let grown = ring.only(|b| reached.has(b) || reached.into_iter().any(|a| adjacent(a, b)));
        if grown == reached {
            return reached;
        }
        reached = grown;
    }
}

#[cfg(test)]
mod tests;
