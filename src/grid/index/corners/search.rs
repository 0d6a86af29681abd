//! The search on the corner graph, with or without its hierarchy.
//!
//! Scans join the start and the ends to the graph. A* then runs from both, on one open list, over the edges that
//! lead up the hierarchy. The nodes at the top are the *core*, whose edges lead both ways and which only the
//! forward side expands. Each side's estimate bounds a whole path, so the search ends when the lowest reaches
//! the cheapest meeting.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::math::{IRect, IVec2};

use super::turns::{LATTICE, banned_steps, steps_of};
use crate::grid::coordinates::direction::Directions;
use crate::grid::index::node_landmarks::{GoalRows, RowHeuristic, Rows};
use crate::grid::index::support::lanes::{Cost, FAR};
use crate::grid::index::support::runs::{Walk, direct_runs};

/// An entry of the open list has this many bits for its corner.
const ID_BITS: u32 = 22;
pub(super) const MAX_CORNERS: usize = 1 << ID_BITS;
/// Each end takes a scan. With more ends than this to consider, a search over the cells is likely to be quicker.
const MAX_ENDS: usize = 64;

const FORWARD: usize = 0;
const BACKWARD: usize = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Edge {
    pub(super) to: u32,
    pub(super) cost: Cost,
    /// The steps with which it leaves, and those with which it arrives. They differ only on a shortcut.
    pub(super) first_steps: Directions,
    pub(super) last_steps: Directions,
}

/// What a search needs of a corner.
pub(super) struct Vertex<'a> {
    pub(super) obstacles: Directions,
    pub(super) is_core: bool,
    pub(super) edges: &'a [Edge],
}

pub(super) trait SearchGraph {
    const IS_ALL_CORE: bool;

    fn corner_count(&self) -> usize;

    fn vertex(&self, id: u32) -> Vertex<'_>;

    fn position(&self, id: u32) -> IVec2;

    /// Adds the corners that lie within an edge of `from`, beginning at its far end.
    fn unpack(&self, from: u32, edge: usize, corners: &mut Vec<IVec2>);
}

/// What one side knows of a corner.
#[derive(Clone, Copy)]
struct Label {
    cost: Cost,
    /// [`Label::NO_ESTIMATE`] until the side has reached it.
    estimate: Cost,
    /// The corner before, or for the first corner its entry in [`CornerSearch::joins`].
    parent: u32,
    /// Which of the parent's edges leads here, or [`Label::JOINED`].
    edge: u16,
    arrival: Directions,
}

impl Label {
    const NO_ESTIMATE: Cost = Cost::MAX;
    const JOINED: u16 = u16::MAX;
    const UNREACHED: Self = Self {
        cost: FAR,
        estimate: Self::NO_ESTIMATE,
        parent: 0,
        edge: Self::JOINED,
        arrival: Directions::NONE,
    };
}

/// A direct walk from the start or an end to a corner.
#[derive(Clone, Copy)]
struct Join {
    terminal: IVec2,
    corner: u32,
    cost: Cost,
    steps: Directions,
}

/// The cheapest path so far.
#[derive(Clone, Copy, Default)]
enum Best {
    #[default]
    None,
    Direct {
        end: IVec2,
    },
    Through {
        corner: u32,
    },
}

/// The memory of one search after another.
#[derive(Default)]
pub(crate) struct CornerSearch {
    start: IVec2,
    /// The ends that a direct walk does not rule out.
    ends: Vec<IVec2>,
    /// By side.
    joins: [Vec<Join>; 2],
    best: Best,
    best_cost: Cost,
    /// By corner, then by side.
    labels: Vec<[Label; 2]>,
    reached: Vec<u32>,
    open: BinaryHeap<Reverse<u64>>,
    positions: Vec<IVec2>,
    ids: Vec<u32>,
    cheaper_edges: Vec<u16>,
    pub(crate) expansions: u64,
    /// The nominal time of all searches.
    pub(crate) nanos: u64,
}

impl CornerSearch {
    /// Tries the direct walks, and joins what they leave open to the graph. `scan` adds the positions and the ids
    /// of the corners in reach of a cell. Returns false if there are too many ends.
    #[inline]
    pub(super) fn begin(
        &mut self,
        start: IVec2,
        ends: &[IVec2],
        is_direct: impl Fn(IVec2) -> bool,
        scan: impl Fn(IVec2, &mut Vec<IVec2>, &mut Vec<u32>),
    ) -> bool {
        let length = |end: &IVec2| LATTICE.walk_length(end - start) as Cost;
        self.start = start;
        self.best = Best::None;
        self.best_cost = FAR;
        self.ends.clear();
        self.ends.extend(ends);
        self.ends.sort_by_key(length);
        if let Some(index) = self.ends.iter().take(MAX_ENDS).position(|&end| is_direct(end)) {
            let end = self.ends[index];
            self.best = Best::Direct { end };
            self.best_cost = length(&end);
            self.ends.retain(|other| length(other) < length(&end));
        }
        if self.ends.len() > MAX_ENDS {
            return false;
        }
        self.nanos += 300 + 1000 * self.ends.len() as u64;
        let starts = if self.ends.is_empty() { &[][..] } else { &[start] };
        for (joins, terminals) in self.joins.iter_mut().zip([starts, &self.ends]) {
            joins.clear();
            for &terminal in terminals {
                self.positions.clear();
                self.ids.clear();
                scan(terminal, &mut self.positions, &mut self.ids);
                joins.extend(self.positions.iter().zip(&self.ids).map(|(&xy, &corner)| {
                    let cost = LATTICE.walk_length(xy - terminal) as Cost;
                    Join { terminal, corner, cost, steps: steps_of(xy - terminal) }
                }));
            }
        }
        true
    }

    /// Searches with `4 × N` landmarks, and writes the walk. Returns whether there is one.
    pub(super) fn finish<const N: usize, const ROW: usize>(
        &mut self,
        graph: &impl SearchGraph,
        rows: &Rows<ROW>,
        walk: &mut Walk,
    ) -> bool {
        if !self.ends.is_empty() {
            self.search::<N, ROW, _>(graph, rows);
        }
        self.positions.clear();
        match self.best {
            Best::None => return false,
            Best::Direct { end } => {
                direct_runs(LATTICE, end - self.start).into_iter().for_each(|run| walk.push(run));
            }
            Best::Through { corner } => {
                self.trace(graph, corner, FORWARD);
                self.positions.reverse();
                self.positions.push(graph.position(corner));
                self.trace(graph, corner, BACKWARD);
                self.nanos += 30 * self.positions.len() as u64;
                write_walk(&self.positions, walk);
            }
        }
        true
    }

    fn search<const N: usize, const ROW: usize, G: SearchGraph>(
        &mut self,
        graph: &G,
        rows: &Rows<ROW>,
    ) {
        for corner in self.reached.drain(..) {
            self.labels[corner as usize] = [Label::UNREACHED; 2];
        }
        if self.labels.len() < graph.corner_count() {
            self.labels.resize(graph.corner_count(), [Label::UNREACHED; 2]);
        }
        self.open.clear();
        let targets = [BACKWARD, FORWARD].map(|side| {
            let is_needed = side == BACKWARD || !G::IS_ALL_CORE;
            Target::<N>::new(if is_needed { &self.joins[side] } else { &[] }, rows)
        });
        let estimate = |side: usize, corner: u32| {
            // A side that expands nothing needs no estimates, and this keeps it out of the open list.
            if G::IS_ALL_CORE && side == BACKWARD {
                return FAR;
            }
            let Target { landmarks, bounds } = &targets[side];
            let over_open_ground = LATTICE.walk_length_to_box(graph.position(corner), *bounds);
            landmarks.estimate(&rows[corner as usize].0, true).max(over_open_ground as Cost)
        };

        for side in [BACKWARD, FORWARD] {
            for index in 0..self.joins[side].len() {
                let Join { corner, cost, steps, .. } = self.joins[side][index];
                let label =
                    Label { cost, parent: index as u32, arrival: steps, ..Label::UNREACHED };
                if let Some(entry) = self.relax(side, corner, label, estimate) {
                    self.open.push(Reverse(entry));
                }
            }
        }
        // The best successor is held back, since it is often the next of all.
        let mut held = u64::MAX;
        loop {
            let entry = self.pop(std::mem::replace(&mut held, u64::MAX));
            let total = (entry >> 34) as Cost;
            if total >= self.best_cost {
                break;
            }
            let side = if G::IS_ALL_CORE { FORWARD } else { (entry >> ID_BITS) as usize & 1 };
            let corner = (entry % MAX_CORNERS as u64) as u32;
            let label = self.labels[corner as usize][side];
            let vertex = graph.vertex(corner);
            if label.cost + label.estimate != total || (side == BACKWARD && vertex.is_core) {
                continue;
            }
            self.expansions += 1;
            self.nanos += 60 + 10 * vertex.edges.len() as u64;
            let banned = banned_steps(vertex.obstacles, label.arrival);
            let count = self.list_cheaper_edges(side, label.cost, vertex.edges, banned);
            let prefetched = self.cheaper_edges[..count]
                .iter()
                .map(|&index| rows[vertex.edges[usize::from(index)].to as usize].get(0));
            std::hint::black_box(prefetched.fold(0, Cost::wrapping_add));
            for turn in 0..count {
                let index = usize::from(self.cheaper_edges[turn]);
                let edge = &vertex.edges[index];
                let onward = Label {
                    cost: label.cost + edge.cost,
                    parent: corner,
                    edge: index as u16,
                    arrival: edge.last_steps,
                    ..Label::UNREACHED
                };
                if let Some(entry) = self.relax(side, edge.to, onward, estimate) {
                    let worse = entry.max(held);
                    held = entry.min(held);
                    if worse != u64::MAX {
                        self.open.push(Reverse(worse));
                    }
                }
            }
        }
    }

    /// Lists the edges that are allowed and lead somewhere for less than before, and returns how many. With no
    /// branch to mispredict, the cache misses of their labels overlap.
    #[inline(always)]
    fn list_cheaper_edges(
        &mut self,
        side: usize,
        cost: Cost,
        edges: &[Edge],
        banned: Directions,
    ) -> usize {
        if self.cheaper_edges.len() < edges.len() {
            self.cheaper_edges.resize(edges.len(), 0);
        }
        let mut count = 0;
        for (index, edge) in edges.iter().enumerate() {
            let is_allowed = edge.first_steps.and(banned) == Directions::NONE;
            let is_cheaper = cost + edge.cost < self.labels[edge.to as usize][side].cost;
            self.cheaper_edges[count] = index as u16;
            count += usize::from(is_allowed & is_cheaper);
        }
        count
    }

    /// Takes the lowest of the open list and `held`, which joins the list if it is not the one.
    #[inline(always)]
    fn pop(&mut self, held: u64) -> u64 {
        if held == u64::MAX {
            return self.open.pop().map_or(held, |Reverse(entry)| entry);
        }
        match self.open.peek_mut() {
            Some(mut top) if top.0 < held => std::mem::replace(&mut top.0, held),
            _ => held,
        }
    }

    /// Gives a corner a label if that is cheaper than its own. Returns an entry for the open list, if the corner
    /// may be on a cheaper path than the best.
    #[inline(always)]
    fn relax(
        &mut self,
        side: usize,
        corner: u32,
        mut new: Label,
        estimate: impl Fn(usize, u32) -> Cost,
    ) -> Option<u64> {
        let labels = &mut self.labels[corner as usize];
        if new.cost >= labels[side].cost {
            return None;
        }
        new.estimate = labels[side].estimate;
        if new.estimate == Label::NO_ESTIMATE {
            new.estimate = estimate(side, corner);
            self.reached.push(corner);
        }
        labels[side] = new;
        let whole = new.cost + labels[1 - side].cost;
        if whole < self.best_cost {
            self.best_cost = whole;
            self.best = Best::Through { corner };
        }
        let total = new.cost + new.estimate;
        // A tie goes to the corner that is nearer to its target.
        let nearness = u64::from(new.estimate >> 14).min(2047);
        let entry =
            u64::from(total) << 34 | (nearness << 1 | side as u64) << ID_BITS | u64::from(corner);
        (total < self.best_cost).then_some(entry)
    }

    /// Adds the corners after `corner` on the way back to where a side began, and that cell too.
    fn trace(&mut self, graph: &impl SearchGraph, mut corner: u32, side: usize) {
        loop {
            let Label { parent, edge, .. } = self.labels[corner as usize][side];
            if edge == Label::JOINED {
                return self.positions.push(self.joins[side][parent as usize].terminal);
            }
            graph.unpack(parent, edge.into(), &mut self.positions);
            self.positions.push(graph.position(parent));
            corner = parent;
        }
    }
}

/// What one side heads for.
struct Target<const N: usize> {
    landmarks: RowHeuristic<N>,
    bounds: IRect,
}

impl<const N: usize> Target<N> {
    #[inline(always)]
    fn new<const ROW: usize>(joins: &[Join], rows: &Rows<ROW>) -> Self {
        let mut goal = GoalRows::new();
        let first = joins.first().map_or(IVec2::ZERO, |join| join.terminal);
        let mut bounds = IRect { min: first, max: first };
        for join in joins {
            goal.add_exit(&rows[join.corner as usize].0, join.cost);
            bounds = bounds.union_point(join.terminal);
        }
        Self { landmarks: goal.into_heuristic(), bounds }
    }
}

/// Joins cells that are in direct reach of one another. Either run can come first, so one that saves a turn does.
fn write_walk(cells: &[IVec2], walk: &mut Walk) {
    for pair in cells.windows(2) {
        let [diagonal, straight] = direct_runs(LATTICE, pair[1] - pair[0]);
        let goes_straight_on =
            walk.0.last().is_some_and(|last| last.direction == straight.direction);
        let runs = if goes_straight_on { [straight, diagonal] } else { [diagonal, straight] };
        runs.into_iter().for_each(|run| walk.push(run));
    }
}
