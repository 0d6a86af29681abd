//! Labels that say which cells are connected, so that an unreachable goal needs no search.
//!
//! Each page labels its own islands, and [`Regions`] joins those across the seams. Both are worked
//! out by the first query that needs them. Most edits provably change neither, and the rest cost
//! one page and the seams, so the labels are always exact.

use std::sync::Arc;

use bevy::log::info_span;
use bevy::math::IVec2;

use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::coordinates::lattice::Lattice;
use crate::grid::storage::page::{AREA, Islands, LocalIndex, Page, SIDE};
use crate::grid::storage::portal_links::Portals;
use crate::grid::storage::store::{Node, Store};

/// Names a set of connected cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Region(pub(crate) u32);

/// The region of every island of every page.
#[derive(Debug)]
pub(crate) struct Regions {
    /// Where each slot's islands start in `regions`.
    first_island: Vec<u32>,
    regions: Vec<u32>,
    /// Whether every step can be taken back. If not, one region may hold cells that cannot reach others.
    pub(crate) is_two_way: bool,
}

impl Regions {
    pub(crate) fn new(store: &Store, lattice: Lattice, portals: &Portals) -> Self {
        let _span = info_span!("label_regions").entered();
        let mut sets = DisjointSets::default();
        let all_islands = || store.slots().iter().map(|slot| islands(&slot.page, lattice));
        let first_island: Vec<u32> = all_islands().map(|islands| sets.add(islands.count)).collect();
        let mut is_two_way = all_islands().all(|islands| !islands.has_one_way_step);
        let island = |node: Node| first_island[node.slot()] + label(store, lattice, node);
        let has_fences = store.slots().iter().any(|slot| slot.page.fences.is_some());
        for (number, slot) in store.loaded() {
            for (local, outwards) in seam_crossings() {
                let (node, moves) = (Node::new(number, local), slot.page.moves[local.index()]);
                let either_way = if has_fences { store.moves_either_way(node) } else { moves };
                for direction in either_way.and(outwards).and(lattice.links()) {
                    let next = store.step(node, direction);
                    is_two_way &= !has_fences
                        || (moves.has(direction) && store.moves(next).has(direction.opposite()));
                    sets.join(island(node), island(next));
                }
            }
        }
        for link in portals.links() {
            let [from, to] = [link.from, link.to].map(|coord| store.node(coord));
            if store.is_open(from) && store.is_open(to) {
                is_two_way &= portals.leaving(link.to).any(|back| back.to == link.from);
                sets.join(island(from), island(to));
            }
        }
        Self { first_island, regions: sets.into_labels().0, is_two_way }
    }

    /// The region of an open cell.
    #[inline]
    pub(crate) fn of(&self, store: &Store, lattice: Lattice, node: Node) -> Region {
        Region(
            self.regions[(self.first_island[node.slot()] + label(store, lattice, node)) as usize],
        )
    }
}

/// The spots on a page's east and north edges, with the steps that leave it there. The page on the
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
    islands(store.page(node), lattice).labels[node.local().index()].into()
}

#[inline]
fn islands(page: &Page, lattice: Lattice) -> &Islands {
    page.islands.get_or_init(|| Arc::new(find_islands(page, lattice)))
}

fn find_islands(page: &Page, lattice: Lattice) -> Islands {
    let backwards = lattice.links().only(|step| (step.offset().y, step.offset().x) < (0, 0));
    let mut sets = DisjointSets::default();
    let (mut labels, mut has_one_way_step) = ([0; AREA], false);
    for local in page.open.local_indices() {
        let mut own = None;
        let moves = page.moves[local.index()];
        for step in if page.fences.is_some() { backwards } else { moves.and(backwards) } {
            let earlier = local.xy() + step.offset();
            let is_way_back = page.moves[LocalIndex::of(earlier).index()].has(step.opposite());
            if earlier >> 6 == IVec2::ZERO && (moves.has(step) || is_way_back) {
                has_one_way_step |= moves.has(step) != is_way_back;
                let theirs = u32::from(labels[LocalIndex::of(earlier).index()]);
                sets.join(*own.get_or_insert(theirs), theirs);
            }
        }
        labels[local.index()] = own.unwrap_or_else(|| sets.add(1)) as u16;
    }
    let (merged, count) = sets.into_labels();
    if count < merged.len() {
        for label in &mut labels {
            *label = merged[usize::from(*label)] as u16;
        }
    }
    Islands { labels, count, has_one_way_step }
}

/// Keeps a page's islands after `local` has opened or closed, if its neighbours show that nothing
/// has joined or split. Otherwise forgets them and returns false.
pub(crate) fn patch_islands(page: &mut Page, lattice: Lattice, local: LocalIndex) -> bool {
    let Some(mut islands) = page.islands.take().filter(|_| local.is_inner()) else {
        return false;
    };
    let beside = |step: Direction| LocalIndex::of(local.xy() + step.offset());
    let ring = Directions::ALL.only(|step| page.open.get(beside(step)));
    let linked = ring.and(lattice.links());
    let Some(first) = linked.into_iter().next() else {
        return false;
    };
    if page.open.get(local) {
        let label = |step| islands.labels[beside(step).index()];
        let joined = label(first);
        if linked.only(|step| label(step) == joined) != linked {
            return false;
        }
        if islands.labels[local.index()] != joined {
            Arc::make_mut(&mut islands).labels[local.index()] = joined;
        }
    } else if flood_ring(ring, first, lattice).and(linked) != linked {
        return false;
    }
    page.islands = islands.into();
    true
}

/// The cells of `ring` that `first` reaches without crossing the middle.
fn flood_ring(ring: Directions, first: Direction, lattice: Lattice) -> Directions {
    let adjacent = |a: Direction, b: Direction| {
        Direction::of(b.offset() - a.offset()).is_some_and(|step| lattice.links().has(step))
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

/// Union–find in which a set's root is its lowest member.
#[derive(Default)]
struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Adds `count` sets, and returns the first.
    fn add(&mut self, count: usize) -> u32 {
        let first = self.parents.len() as u32;
        self.parents.extend(first..first + count as u32);
        first
    }

    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    #[inline]
    fn join(&mut self, a: u32, b: u32) {
        if a != b {
            let (a, b) = (self.root(a), self.root(b));
            self.parents[a.max(b) as usize] = a.min(b);
        }
    }

    /// Numbers the sets from zero. Returns each member's number, and how many sets there are.
    fn into_labels(self) -> (Vec<u32>, usize) {
        let (mut labels, mut count) = (self.parents, 0);
        for member in 0..labels.len() {
            let parent = labels[member] as usize;
            labels[member] = if parent == member { count } else { labels[parent] };
            count += u32::from(parent == member);
        }
        (labels, count as usize)
    }
}
