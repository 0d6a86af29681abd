//! The table of one cluster: the cheapest way within it between each two of its border cells.

use std::ops::Range;

use bevy::math::{IVec2, U16Vec2};

use super::partition::ClusterId;
use super::tile::Tile;
use crate::grid::coordinates::direction::Direction;
use crate::grid::index::support::adjacency::Adjacency;
use crate::grid::index::support::lanes::{Cost, Lanes, lane};
use crate::grid::index::support::runs::{Run, Walk};

/// Border cells are numbered from 0 within each table.
///
/// Costs are stored for every pair. Walks are stored only for the *edges*: the pairs of which no cheapest way
/// passes a third border cell. Every other way is a chain of those.
#[derive(Default)]
pub(super) struct Table {
    /// Each border cell's number among those of the whole map.
    pub(super) nodes: Vec<u32>,
    pub(super) cells: Vec<U16Vec2>,
    pub(super) segments: Vec<Segment>,
    /// Row by row, from each border cell to all. A row is padded to whole lanes.
    pub(super) costs: Vec<Lanes>,
    /// For each border cell, those that have an edge to it, in order.
    pub(super) edges: Adjacency<u16>,
    /// For each of the items of `edges`.
    pub(super) walks: Adjacency<PackedRun>,
    /// Empty unless the cluster is a leaf.
    pub(super) tile: Tile,
}

/// Some border cells that all touch one leaf outside the cluster.
pub(super) struct Segment {
    pub(super) borders: Range<u16>,
    pub(super) leaf: ClusterId,
}

impl Segment {
    #[inline(always)]
    pub(super) fn range(&self) -> Range<usize> {
        self.borders.start.into()..self.borders.end.into()
    }
}

impl Table {
    /// About its own size. It is the same on every target, as is the number of levels that it decides.
    const OVERHEAD: usize = 240;

    #[inline(always)]
    pub(super) fn lanes_a_row(&self) -> usize {
        self.cells.len().div_ceil(4)
    }

    #[inline(always)]
    pub(super) fn row(&self, from: usize) -> &[Lanes] {
        &self.costs[from * self.lanes_a_row()..][..self.lanes_a_row()]
    }

    #[inline(always)]
    pub(super) fn cost(&self, from: usize, to: usize) -> Cost {
        lane(&self.costs, 4 * from * self.lanes_a_row() + to)
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = IVec2> {
        self.cells.iter().copied().map(U16Vec2::as_ivec2)
    }

    /// Adds the runs of the cheapest way between two border cells, the last run first.
    pub(super) fn trace(&self, from: usize, mut to: usize, walk: &mut Walk) -> Option<()> {
        let row = self.row(from);
        while to != from {
            let sources = self.edges.of(to);
            let whole = lane(row, to);
            let is_on_the_way = |&via: &u16| {
                let before = lane(row, via.into());
                before < whole && before + self.cost(via.into(), to) == whole
            };
            let edge = sources
                .binary_search(&(from as u16))
                .ok()
                .or_else(|| sources.iter().position(is_on_the_way))?;
            for run in self.walks.of(self.edges.range(to).start + edge).iter().rev() {
                walk.push(run.unpack());
            }
            to = sources[edge].into();
        }
        Some(())
    }

    pub(super) fn bytes(&self) -> usize {
        Self::OVERHEAD
            + size_of_val(&self.nodes[..])
            + size_of_val(&self.cells[..])
            + size_of_val(&self.segments[..])
            + size_of_val(&self.costs[..])
            + size_of_val(&self.tile.cells[..])
            + self.edges.bytes()
            + self.walks.bytes()
    }
}

/// A direction, and from 1 to 32 steps.
#[derive(Clone, Copy)]
pub(super) struct PackedRun(u8);

impl PackedRun {
    /// One step in each direction.
    pub(super) const STEPS: &[Self; 8] =
        &[Self(0), Self(1), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7)];

    #[inline(always)]
    fn unpack(self) -> Run {
        Run { direction: Direction::from_index(self.0.into()), steps: u32::from(self.0 >> 3) + 1 }
    }

    /// Both as one, if they have the same direction and few enough steps.
    #[inline(always)]
    pub(super) fn joined(self, next: Self) -> Option<Self> {
        let sum = self.0.checked_add(next.0 & !7)?.checked_add(8)?;
        (self.0 & 7 == next.0 & 7).then_some(Self(sum))
    }
}
