//! Regions: the connected components of the open cells, so that an unreachable goal needs no search.
//!
//! Each page labels its own [`LocalRegions`], and [`Regions`] joins those across page seams and portals
//! with union-find. Two-way steps join cells into *components*, within which every cell can reach every other.
//! Ledges and one-way portals are the edges of a directed graph of those components, and a *region* is all
//! that hangs together in that graph, whichever way its edges lead.
//!
//! The first query that needs the labels computes them. Most edits provably change no label, and the rest
//! cost one page and the seams.

use std::sync::Arc;

use bevy::log::info_span;
use bevy::math::IVec2;

use super::union_find::{Labels, UnionFind};
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{AREA, LocalIndex, LocalRegions, Page, SIDE};
use crate::grid::storage::portal_links::Portals;
use crate::grid::storage::store::{Node, Store};

/// The number of a set of cells that steps join, in one direction or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Region(pub(crate) u32);

/// The number of a set of cells that two-way steps join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Component(u32);

impl Component {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The component and the region of every local region of every page.
#[derive(Debug)]
pub(crate) struct Regions {
    /// Where each slot's local regions start in `components`, and last where they all end.
    first_label: Vec<u32>,
    components: Vec<u32>,
    /// By component.
    regions: Vec<u32>,
    /// The components that each one-way step leaves and enters, sorted.
    one_way: Vec<[Component; 2]>,
}

/// The connections between local regions, as they are found.
#[derive(Default)]
struct Connections {
    two_way: UnionFind,
    one_way: Vec<[u32; 2]>,
}

impl Connections {
    #[inline]
    fn add(&mut self, a: u32, b: u32, leads_there: bool, leads_back: bool) {
        match (leads_there, leads_back) {
            (true, true) => self.two_way.join(a, b),
            (true, false) => self.one_way.push([a, b]),
            (false, true) => self.one_way.push([b, a]),
            (false, false) => {}
        }
    }
}

impl Regions {
    pub(crate) fn new(store: &Store, lattice: Lattice, portals: &Portals) -> Self {
        let _span = info_span!("label_regions").entered();
        let mut connections = Connections::default();
        let mut first_label = Vec::with_capacity(store.slots().len() + 1);
        for slot in store.slots() {
            let page = local_regions(&slot.page, lattice);
            let first = connections.two_way.add(page.count);
            let steps =
                page.one_way_steps.iter().map(|step| step.map(|label| first + u32::from(label)));
            connections.one_way.extend(steps);
            first_label.push(first);
        }
        first_label.push(connections.two_way.add(0));
        let label_of = |node: Node| first_label[node.slot()] + label(store, lattice, node);
        for (slot, _) in store.loaded() {
            for outwards in [IVec2::X, IVec2::Y] {
                cross_seam(store, lattice, slot, outwards, |from, to, there, back| {
                    connections.add(label_of(from), label_of(to), there, back);
                });
            }
        }
        for link in portals.links() {
            let [from, to] = [link.from, link.to].map(|coord| store.node(coord));
            if store.is_open(from) && store.is_open(to) {
                let leads_back = portals.leaving(link.to).any(|back| back.to == link.from);
                connections.add(label_of(from), label_of(to), true, leads_back);
            }
        }

        let Labels { of_member: components, count } = connections.two_way.into_labels();
        let component = |label: u32| Component(components[label as usize]);
        let steps = connections.one_way.into_iter().map(|step| step.map(component));
        let mut one_way: Vec<_> = steps.filter(|[from, to]| from != to).collect();
        one_way.sort_unstable();
        one_way.dedup();
        let mut regions = UnionFind::default();
        regions.add(count);
        for [from, to] in &one_way {
            regions.join(from.0, to.0);
        }
        Self { first_label, components, regions: regions.into_labels().of_member, one_way }
    }

    /// The component of an open cell.
    #[inline]
    pub(crate) fn component(&self, store: &Store, lattice: Lattice, node: Node) -> Component {
        let label = self.first_label[node.slot()] + label(store, lattice, node);
        Component(self.components[label as usize])
    }

    #[inline]
    pub(crate) fn region(&self, component: Component) -> Region {
        Region(self.regions[component.index()])
    }

    pub(super) fn component_count(&self) -> usize {
        self.regions.len()
    }

    /// The components that the cells of one page are in.
    pub(super) fn components_in(&self, slot: usize) -> impl Iterator<Item = Component> {
        let labels = self.first_label[slot] as usize..self.first_label[slot + 1] as usize;
        self.components[labels].iter().copied().map(Component)
    }

    /// The other components that one step leads to from this one.
    #[inline]
    pub(super) fn exits(&self, component: Component) -> impl Iterator<Item = Component> {
        let first = self.one_way.partition_point(|&[from, _]| from < component);
        let steps = self.one_way[first..].iter().take_while(move |&&[from, _]| from == component);
        steps.map(|&[_, to]| to)
    }
}

/// Calls `connect` with the cells on both sides of a page's east or north edge, and whether a step leads
/// there and back. The page on the other side covers its west or south edge in the same way.
fn cross_seam(
    store: &Store,
    lattice: Lattice,
    slot: usize,
    outwards: IVec2,
    mut connect: impl FnMut(Node, Node, bool, bool),
) {
    let slots = store.slots();
    let page = &slots[slot].page;
    let crossing = lattice.connecting_steps().only(|step| step.offset().dot(outwards) > 0);
    let mut around = Directions::ALL.map(|pages| &slots[slots[slot].beside(pages.offset())].page);
    let is_near_fence = page.fences.is_some() || around.any(|page| page.fences.is_some());
    let mut previous = Directions::NONE;
    for along in 0..SIDE as i32 {
        let local = LocalIndex::of(outwards * (SIDE as i32 - 1) + (IVec2::ONE - outwards) * along);
        let node = Node::new(slot, local);
        let moves = page.moves[local.index()].and(crossing);
        if is_near_fence {
            for step in crossing {
                let next = store.step(node, step);
                let leads_back = store.moves(next).has(step.opposite());
                if moves.has(step) || leads_back {
                    connect(node, next, moves.has(step), leads_back);
                }
            }
        } else if moves != previous {
            // With the same steps as the cell before, it would only join their neighbours again.
            moves.for_each(|step| connect(node, store.step(node, step), true, true));
        }
        previous = moves;
    }
}

#[inline]
fn label(store: &Store, lattice: Lattice, node: Node) -> u32 {
    local_regions(store.page(node), lattice).labels[node.local().index()].into()
}

#[inline]
fn local_regions(page: &Page, lattice: Lattice) -> &LocalRegions {
    page.local_regions.get_or_init(|| Arc::new(label_page(page, lattice)))
}

/// Labels one page now, so that the first query of a large map can be spread over several ticks.
pub(crate) fn label_in_advance(page: &Page, lattice: Lattice) {
    local_regions(page, lattice);
}

/// Two-pass connected-component labelling: each cell joins the neighbours that were scanned before it.
fn label_page(page: &Page, lattice: Lattice) -> LocalRegions {
    let backwards =
        lattice.connecting_steps().only(|step| (step.offset().y, step.offset().x) < (0, 0));
    let mut sets = UnionFind::default();
    let mut labels = [0; AREA];
    let mut one_way = Vec::new();
    for local in page.open.local_indices() {
        let mut own = None;
        let moves = page.moves[local.index()];
        for step in if page.fences.is_some() { backwards } else { moves.and(backwards) } {
            let xy = local.xy() + step.offset();
            if xy >> 6 != IVec2::ZERO {
                continue;
            }
            let earlier = LocalIndex::of(xy);
            match (moves.has(step), page.moves[earlier.index()].has(step.opposite())) {
                (true, true) => {
                    let theirs = u32::from(labels[earlier.index()]);
                    sets.join(*own.get_or_insert(theirs), theirs);
                }
                (true, false) => one_way.push([local, earlier]),
                (false, true) => one_way.push([earlier, local]),
                (false, false) => {}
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
    let steps = one_way.into_iter().map(|step| step.map(|local| labels[local.index()]));
    let mut one_way_steps: Vec<_> = steps.filter(|[from, to]| from != to).collect();
    one_way_steps.sort_unstable();
    one_way_steps.dedup();
    LocalRegions { labels, count, one_way_steps }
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
