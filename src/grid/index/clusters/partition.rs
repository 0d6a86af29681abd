//! Divides a map into nested clusters, along lines that cross few open cells.
//!
//! What is divided is the *quads*: the squares between the centres of four cells, open or not. Every step lies in
//! a quad, so each belongs to a leaf whatever is dug later, and an edit concerns at most four leaves.
//!
//! ```text
//!   ·───·───B───·      The B cells touch quads of both leaves, so they are border cells.
//!   │ 1 │ 1 │ 2 │      No path gets from one leaf to the other without standing on one.
//!   ·───B───B───·
//!   │ 1 │ 2 │ 2 │
//!   ·───B───·───·
//! ```

use bevy::math::{IRect, IVec2};

use super::seam::{Piece, Quads};
use crate::grid::coordinates::direction::Directions;
use crate::grid::index::support::area::Area;
use crate::grid::index::support::sliced::Meter;
use crate::grid::storage::store::Store;

/// The open cells that a cluster of each level should hold. Level 0 is the leaves.
const OPEN_CELLS: [usize; 3] = [360, 4096, 32_768];
/// An upper level is used only if the map holds this many of its clusters, since a search opens two of them.
const MIN_CLUSTERS: usize = 4;
/// The longest side of a leaf, which bounds the work of solving it however much of it is dug.
const MAX_LEAF_SIDE: i32 = 64;

/// About the bytes for a cluster here and in the list of tables.
const BYTES_A_CLUSTER: usize = 64;

pub(super) type ClusterId = u16;

pub(super) struct Cluster {
    pub(super) level: usize,
    pub(super) children: Vec<ClusterId>,
    /// A box round its quads, each of which is named by its lowest cell.
    pub(super) quads: IRect,
}

/// No repair changes it.
pub(super) struct Partition {
    size: IVec2,
    leaf_of_quad: Vec<ClusterId>,
    pub(super) clusters: Vec<Cluster>,
    /// Apart from the rest, since searches read nothing else of a cluster.
    parents: Vec<Option<ClusterId>>,
    pub(super) levels: usize,
}

impl Partition {
    /// `None` if there are too many clusters to number.
    pub(super) async fn new(store: &Store, area: &Area, meter: &Meter) -> Option<Self> {
        let (mut quads, whole) = Quads::read(store, area, meter).await;
        let upper = OPEN_CELLS[1..].iter().filter(|&size| size * MIN_CLUSTERS <= whole.open_cells);
        let levels = 1 + upper.count();
        let mut clusters: Vec<Cluster> = Vec::new();
        let mut parents = Vec::new();
        let mut leaf_of_piece = Vec::new();
        let mut stack = vec![(whole, levels - 1, None)];
        while let Some((piece, level, parent)) = stack.pop() {
            if let Some(halves) = split(&mut quads, &piece, level, meter).await {
                stack.extend(halves.map(|half| (half, level, parent)));
                continue;
            }
            let id = ClusterId::try_from(clusters.len()).ok()?;
            clusters.push(Cluster { level, children: Vec::new(), quads: piece.bounds });
            parents.push(parent);
            if let Some(parent) = parent {
                clusters[usize::from(parent)].children.push(id);
            }
            if level > 0 {
                stack.push((piece, level - 1, Some(id)));
            } else {
                leaf_of_piece.resize(leaf_of_piece.len().max(piece.id as usize + 1), 0);
                leaf_of_piece[piece.id as usize] = id;
            }
        }
        let mut leaf_of_quad = Vec::with_capacity(area.cell_count());
        for row in quads.rows() {
            leaf_of_quad.extend(row.iter().map(|quad| leaf_of_piece[quad.piece() as usize]));
            meter.spend(row.len()).await;
        }
        Some(Self { size: area.size, leaf_of_quad, clusters, parents, levels })
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.leaf_of_quad[..]) + self.clusters.len() * BYTES_A_CLUSTER
    }

    /// The leaf of the quad whose lowest cell this is.
    #[inline]
    pub(super) fn leaf_at(&self, xy: IVec2) -> ClusterId {
        self.leaf_of_quad[(xy.y * self.size.x + xy.x) as usize]
    }

    /// The leaves of the four quads round a cell, in the order of the diagonal directions.
    #[inline]
    pub(super) fn leaves_around(&self, xy: IVec2) -> [ClusterId; 4] {
        [xy, xy - IVec2::X, xy - IVec2::ONE, xy - IVec2::Y].map(|quad| self.leaf_at(quad))
    }

    /// The steps from a cell that lie in a leaf or along its edge.
    #[inline]
    pub(super) fn steps_within(&self, leaf: ClusterId, xy: IVec2) -> Directions {
        let around = self.leaves_around(xy).into_iter().rev();
        let quads = around.fold(0, |bits, other| bits << 1 | u8::from(other == leaf));
        Directions(quads << 4 | (quads | quads << 1 | quads >> 3) & 0x0f)
    }

    /// The leaves outside a cluster that a cell touches. A border cell has some.
    #[inline]
    pub(super) fn leaves_outside(
        &self,
        id: ClusterId,
        xy: IVec2,
    ) -> impl Iterator<Item = ClusterId> {
        let level = self.clusters[usize::from(id)].level;
        let is_outside = move |&leaf: &ClusterId| self.lineage(leaf).nth(level) != Some(id);
        self.leaves_around(xy).into_iter().filter(is_outside)
    }

    /// A cluster, and then each that holds it.
    #[inline(always)]
    pub(super) fn lineage(&self, id: ClusterId) -> impl Iterator<Item = ClusterId> {
        std::iter::successors(Some(id), |&id| self.parents[usize::from(id)])
    }

    pub(super) fn at_level(&self, level: usize) -> impl Iterator<Item = ClusterId> {
        let ids = (0..self.clusters.len()).filter(move |&id| self.clusters[id].level == level);
        ids.map(|id| id as ClusterId)
    }
}

/// Cuts a piece in two, if it is too large for a cluster of this level.
async fn split(
    quads: &mut Quads,
    piece: &Piece,
    level: usize,
    meter: &Meter,
) -> Option<[Piece; 2]> {
    // Halves are then from two thirds to four thirds of the right size.
    if 3 * piece.open_cells > 4 * OPEN_CELLS[level] {
        Some(quads.halve_open_cells(piece, meter).await)
    } else if level == 0 && piece.bounds.size().max_element() >= MAX_LEAF_SIDE {
        Some(quads.halve_longer_side(piece, meter).await)
    } else {
        None
    }
}
