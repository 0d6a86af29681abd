//! The corner graph: the index of an eight-way map with one cost.
//!
//! A shortest path bends only beside the corners of walls, so those cells are the nodes. It is the subgoal graph
//! of Uras, Koenig and Hernández (2013), with only the taut edges, as in Harabor, Uras, Stuckey and Koenig (2019).
//!
//! ```text
//!   · · · · a · · b · · ·       s → a → b → t. Each edge is one diagonal run and one straight
//!   · · · / · # # · \ · ·       run. The walks that take those steps in any order fill a
//!   s → → · · # # · · \ ·       parallelogram. Two cells are in *direct reach* if theirs holds
//!   · · · · · # # · · · t       no wall, and no other corner that is usable for its slope.
//! ```
//!
//! **Invariant.** Each corner has an edge to every corner that [`Bitmaps::scan`] finds from it. The edge is
//! *taut* if both ends are [usable](turns) for its slope, and taut edges come in pairs, one each way.
//!
//! **Why it is exact.** Cut a shortest path into the longest parts that are as short as over open ground. Each
//! joint is a turn that only a corner's obstacle can force, and that corner is usable on both sides. If a part's
//! parallelogram holds a wall, the path passes that wall, and can be slid against its corner at no cost. If it
//! holds a usable corner but no wall, the path can go through that. Either splits the part in two, until all are
//! in direct reach. So some shortest path is a direct walk, or runs from the start over taut edges to the goal.
//!
//! **Repair.** An edit can change only the edges of the corners whose scans looked at it. Those are scanned again,
//! and the [landmarks' rows](super::node_landmarks) are lowered from there. The [`hierarchy`] is dropped.

mod bitmaps;
mod contraction;
mod hierarchy;
pub(super) mod search;
pub(super) mod turns;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use bevy::math::{IRect, IVec2, U16Vec2};

use self::bitmaps::Bitmaps;
use self::hierarchy::Hierarchy;
use self::search::{CornerSearch, Edge, MAX_CORNERS, SearchGraph, Vertex};
use self::turns::{LATTICE, is_taut, obstacles, steps_of};
use super::node_landmarks::{self, Neighbor, ReverseGraph, Rows};
use super::support::adjacency::Adjacency;
use super::support::area::Area;
use super::support::cow_vec::CowVec;
use super::support::lanes::{Cost, FAR, Row, relax};
use super::support::runs::Walk;
use super::support::sliced::Meter;
use crate::grid::Grid;
use crate::grid::coordinates::direction::Directions;
use crate::grid::storage::store::Store;

/// A row has four times this many landmarks.
const ROW_LANES: usize = 8;
/// The side of a block of [`CornerGraph::ids`].
const BLOCK: usize = 16;
/// The corners that share one of [`CornerGraph::group_reaches`].
const GROUP: usize = 64;
const NO_CORNER: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct CornerGraph {
    area: Area,
    bitmaps: Bitmaps,
    /// The corner on each cell, block by block.
    ids: CowVec<u32, { BLOCK * BLOCK }>,
    corners: CowVec<Corner, 32>,
    /// The cells on which each corner's edges depend.
    reaches: CowVec<IRect, GROUP>,
    /// A box round the reaches of each group of corners. Corners are numbered block by block, so it is small.
    group_reaches: Vec<IRect>,
    /// The ids of corners that have gone.
    vacant: Vec<u32>,
    rows: Rows<ROW_LANES>,
    edge_count: usize,
    hierarchy: Option<Arc<Hierarchy>>,
}

#[derive(Clone, Default)]
struct Corner {
    xy: U16Vec2,
    /// Empty if the corner has gone.
    obstacles: Directions,
    taut_count: u16,
    /// The taut edges come first. Searches use no others. The rest are the ways by which a path can end here, and
    /// without them a row would be more than the cost to its landmark.
    edges: Arc<[Edge]>,
}

impl Corner {
    #[inline(always)]
    fn taut_edges(&self) -> &[Edge] {
        &self.edges[..usize::from(self.taut_count)]
    }
}

impl CornerGraph {
    /// `None` if it does not fit in `memory` bytes.
    pub(super) async fn build(
        grid: &Grid,
        area: Area,
        memory: usize,
        meter: &Meter,
    ) -> Option<Self> {
        let blocks = area.size.to_array().map(|side| (side as usize).div_ceil(BLOCK));
        let mut graph = Self {
            area,
            bitmaps: Bitmaps::new(area.size),
            ids: CowVec::filled(NO_CORNER, blocks[0] * blocks[1] * BLOCK * BLOCK),
            corners: CowVec::filled(Corner::default(), 0),
            reaches: CowVec::filled(IRect::EMPTY, 0),
            group_reaches: Vec::new(),
            vacant: Vec::new(),
            rows: Rows::filled(Row::splat(FAR), 0),
            edge_count: 0,
            hierarchy: None,
        };
        for block in 0..blocks[0] * blocks[1] {
            let min =
                IVec2::new((block % blocks[0]) as i32, (block / blocks[0]) as i32) * BLOCK as i32;
            let max = (min + BLOCK as i32).min(area.size) - 1;
            area.for_each_cell(&grid.store, IRect { min, max }, |xy, page, local| {
                if page.open.get(local) {
                    graph.set_cell(xy, page.moves[local.index()]);
                }
            });
            graph.check_size(memory)?;
            meter.spend(20 * BLOCK * BLOCK).await;
        }
        let lines = (0..2).flat_map(|axis| (0..area.size[1 - axis]).map(move |line| (axis, line)));
        graph.cast_rays(&Bitmaps::new(area.size), lines.collect(), meter).await;
        let mut scratch = LinkScratch::default();
        for id in 0..graph.corners.len() {
            graph.link(id, &mut scratch);
            graph.check_size(memory)?;
            meter.spend(scratch.nanos()).await;
        }
        graph.measure_landmarks(grid, meter).await;
        Some(graph)
    }

    /// Adds a hierarchy, if one is worth its time and the whole still fits in `memory` bytes.
    pub(super) async fn contract(&mut self, memory: usize, meter: &Meter) {
        let hierarchy = contraction::contract(self, self.area.cell_count(), meter).await;
        self.hierarchy = hierarchy.filter(|new| self.bytes() + new.bytes() <= memory).map(Arc::new);
    }

    /// The graph of `store`, which differs from the cells of this one at the `changed` positions.
    pub(super) async fn repaired(
        &self,
        store: &Store,
        changed: &[IVec2],
        meter: &Meter,
    ) -> Option<Self> {
        let mut graph = Self { hierarchy: None, ..self.clone() };
        meter.spend(self.area.cell_count() / 8 + self.corners.len()).await;

        let mut affected = BTreeSet::new();
        let mut lines = BTreeSet::new();
        for &xy in changed {
            let around = IRect { min: xy - 1, max: xy + 1 };
            self.area.for_each_cell(store, around, |xy, page, local| {
                affected.extend(graph.set_cell(xy, page.moves[local.index()]));
                lines.extend([(0, xy.y), (1, xy.x)]);
            });
            meter.spend(1000).await;
        }
        graph.cast_rays(&self.bitmaps, lines, meter).await;
        graph.check_size(usize::MAX)?;
        for (group, bounds) in self.group_reaches.iter().enumerate() {
            let near: Vec<_> = changed.iter().filter(|&&xy| bounds.contains(xy)).collect();
            if !near.is_empty() {
                let ids = group * GROUP..self.corners.len().min((group + 1) * GROUP);
                affected.extend(
                    ids.filter(|&id| near.iter().any(|&&xy| self.reaches[id].contains(xy))),
                );
            }
            meter.spend(2 * changed.len() + GROUP * near.len()).await;
        }

        let mut scratch = LinkScratch::default();
        let mut relinked = Vec::new();
        for id in affected {
            if graph.link(id, &mut scratch) {
                relinked.push(id as u32);
            }
            meter.spend(scratch.nanos()).await;
        }
        graph.lower_rows(relinked, meter).await;
        Some(graph)
    }

    pub(super) fn area(&self) -> &Area {
        &self.area
    }

    pub(super) fn bytes(&self) -> usize {
        let edge_lists =
            self.edge_count * size_of::<Edge>() + self.corners.len() * 2 * size_of::<usize>();
        self.bitmaps.bytes()
            + self.ids.bytes()
            + self.corners.bytes()
            + self.reaches.bytes()
            + self.rows.bytes()
            + edge_lists
            + self.hierarchy.as_ref().map_or(0, |hierarchy| hierarchy.bytes())
    }

    /// Writes a shortest walk from `start` to any of `ends`. Returns
    /// whether it found one.
    #[inline]
    pub(super) fn find(
        &self,
        start: IVec2,
        ends: &[IVec2],
        search: &mut CornerSearch,
        walk: &mut Walk,
    ) -> bool {
        self.bitmaps.prefetch(start);
        ends.iter().take(1).for_each(|&end| self.bitmaps.prefetch(end));
        let join = |xy, found: &mut Vec<IVec2>, ids: &mut Vec<u32>| {
            let first = found.len();
            self.bitmaps.scan(xy, found);
            ids.extend(found[first..].iter().map(|&xy| self.ids[self.id_index(xy)]));
        };
        if !search.begin(start, ends, |end| self.bitmaps.is_direct(start, end), join) {
            return false;
        }
        match &self.hierarchy {
            // The hierarchy searches so few nodes that more landmarks cost more than they save.
            Some(hierarchy) => {
                search.finish::<{ ROW_LANES / 2 }, ROW_LANES>(&**hierarchy, &self.rows, walk)
            }
            None => search.finish::<ROW_LANES, ROW_LANES>(self, &self.rows, walk),
        }
    }

    fn check_size(&self, memory: usize) -> Option<()> {
        (self.corners.len() <= MAX_CORNERS && self.bytes() <= memory).then_some(())
    }

    #[inline(always)]
    fn id_index(&self, xy: IVec2) -> usize {
        let [x, y] = xy.to_array().map(|value| value as usize);
        let block = y / BLOCK * (self.area.size.x as usize).div_ceil(BLOCK) + x / BLOCK;
        (block * BLOCK + y % BLOCK) * BLOCK + x % BLOCK
    }

    /// Writes a cell from its moves. Returns the id of its corner, if that is new, has changed or has gone.
    #[inline]
    fn set_cell(&mut self, xy: IVec2, moves: Directions) -> Option<usize> {
        self.bitmaps.set_cell(xy, moves);
        let obstacles = obstacles(moves);
        let index = self.id_index(xy);
        let old = self.ids[index];
        if old == NO_CORNER && obstacles == Directions::NONE {
            return None;
        }
        let id = if old == NO_CORNER { self.new_id() } else { old as usize };
        if self.corners[id].obstacles == obstacles {
            return None;
        }
        let corner = &mut self.corners[id];
        corner.xy = xy.as_u16vec2();
        corner.obstacles = obstacles;
        self.ids[index] = if obstacles == Directions::NONE { NO_CORNER } else { id as u32 };
        Some(id)
    }

    fn new_id(&mut self) -> usize {
        if let Some(id) = self.vacant.pop() {
            self.rows[id as usize] = Row::splat(FAR);
            return id as usize;
        }
        self.corners.push(Corner::default());
        self.reaches.push(IRect::EMPTY);
        self.rows.push(Row::splat(FAR));
        self.group_reaches.resize(self.corners.len().div_ceil(GROUP), IRect::EMPTY);
        self.corners.len() - 1
    }

    /// Casts the rays of some lines, each named by its axis and its number, after their cells have been written.
    async fn cast_rays(&mut self, before: &Bitmaps, lines: BTreeSet<(usize, i32)>, meter: &Meter) {
        for (axis, line) in lines {
            let changed = self.bitmaps.cast_rays(before, axis, line);
            meter.spend(500 + 10 * changed).await;
        }
    }

    /// Scans from a corner for its edges. Returns whether they have changed.
    fn link(&mut self, id: usize, scratch: &mut LinkScratch) -> bool {
        let Corner { xy, obstacles, .. } = self.corners[id];
        let from = xy.as_ivec2();
        let LinkScratch { found, edges } = scratch;
        found.clear();
        let mut reach = IRect::EMPTY;
        if obstacles == Directions::NONE {
            // Only now is its id free: no edge to it will be left when this repair ends.
            self.vacant.push(id as u32);
        } else {
            reach = self.bitmaps.scan(from, found);
        }
        self.reaches.replace_if_different(id, reach);
        self.group_reaches[id / GROUP] = self.group_reaches[id / GROUP].union(reach);

        edges.clear();
        edges.extend(found.iter().map(|&to| {
            let steps = steps_of(to - from);
            let cost = LATTICE.walk_length(to - from) as Cost;
            Edge { to: self.ids[self.id_index(to)], cost, first_steps: steps, last_steps: steps }
        }));
        edges.sort_by_key(|edge| !is_taut(obstacles, edge.first_steps));
        let taut_count = edges.partition_point(|edge| is_taut(obstacles, edge.first_steps)) as u16;
        let old = &self.corners[id];
        if old.taut_count == taut_count && *old.edges == **edges {
            return false;
        }
        self.edge_count = self.edge_count + edges.len() - old.edges.len();
        self.corners[id] = Corner { xy, obstacles, taut_count, edges: edges[..].into() };
        true
    }

    async fn measure_landmarks(&mut self, grid: &Grid, meter: &Meter) {
        let count = self.corners.len();
        let mut cells = Vec::with_capacity(count);
        let mut edges = Adjacency::default();
        let mut last_edges = Adjacency::default();
        let neighbor = |edge: &Edge| Neighbor { node: edge.to, cost: edge.cost };
        for id in 0..count {
            let corner = &self.corners[id];
            cells.push(self.area.node(&grid.store, corner.xy.as_ivec2()));
            edges.push(corner.taut_edges().iter().map(neighbor));
            last_edges.push(corner.edges.iter().map(neighbor));
            meter.spend(80).await;
        }
        let graph = ReverseGraph { cells: &cells, edges: &edges, last_edges: &last_edges };
        self.rows = node_landmarks::measure(grid, graph, meter).await;
        self.lower_rows((0..count as u32).collect(), meter).await;
    }

    /// Lowers rows until the landmarks' invariant holds again. It may be broken at the `seeds` only.
    async fn lower_rows(&mut self, seeds: Vec<u32>, meter: &Meter) {
        let mut is_queued = vec![false; self.corners.len()];
        seeds.iter().for_each(|&id| is_queued[id as usize] = true);
        let mut queue = VecDeque::from(seeds);
        while let Some(id) = queue.pop_front() {
            let id = id as usize;
            is_queued[id] = false;
            if self.lower_row(id) {
                for edge in self.corners[id].taut_edges() {
                    if !std::mem::replace(&mut is_queued[edge.to as usize], true) {
                        queue.push_back(edge.to);
                    }
                }
            }
            meter.spend(30 + 8 * self.corners[id].edges.len()).await;
        }
    }

    /// Returns whether the row has changed.
    fn lower_row(&mut self, id: usize) -> bool {
        let mut row = self.rows[id];
        for edge in self.corners[id].edges.iter() {
            relax(&mut row.0, &self.rows[edge.to as usize].0, edge.cost);
        }
        let has_changed = row.differs_from(&self.rows[id]);
        if has_changed {
            self.rows[id] = row;
        }
        has_changed
    }
}

/// The plain graph is searched as a hierarchy that is all core.
impl SearchGraph for CornerGraph {
    const IS_ALL_CORE: bool = true;

    fn corner_count(&self) -> usize {
        self.corners.len()
    }

    #[inline(always)]
    fn vertex(&self, id: u32) -> Vertex<'_> {
        let corner = &self.corners[id as usize];
        let edges = corner.taut_edges();
        Vertex { obstacles: corner.obstacles, is_core: true, edges }
    }

    #[inline(always)]
    fn position(&self, id: u32) -> IVec2 {
        self.corners[id as usize].xy.as_ivec2()
    }

    fn unpack(&self, _: u32, _: usize, _: &mut Vec<IVec2>) {}
}

#[derive(Default)]
struct LinkScratch {
    found: Vec<IVec2>,
    edges: Vec<Edge>,
}

impl LinkScratch {
    /// The nominal time of the last [`CornerGraph::link`].
    fn nanos(&self) -> usize {
        400 + 50 * self.edges.len()
    }
}
