//! A contraction hierarchy over the corner graph (Geisberger, Sanders, Schultes and Delling, 2008).
//!
//! Corners are taken out one by one, and *shortcuts* are put in where a shortest path ran through them:
//!
//! ```text
//!   a ═══════ b      m goes first, so it keeps its edges to a and b, and they
//!    ↖       ↗       lose theirs to m. The shortcut a–b stands for both.
//!        m
//! ```
//!
//! **Invariant.** Between any two corners there is a shortest path that only climbs to corners that went later,
//! then crosses the *core* of those that never went, and then only descends.
//!
//! An edit could change any shortcut, so a hierarchy is never repaired. [`super::contraction`] builds it.

use bevy::math::{IVec2, U16Vec2};

use super::search::{Edge, SearchGraph, Vertex};
use crate::grid::coordinates::direction::Directions;

pub(super) struct Hierarchy {
    /// By the ids of the corner graph.
    pub(super) corners: Vec<RankedCorner>,
    /// In the order in which their corners went, so the much used ones at the top lie together.
    pub(super) edges: Vec<Edge>,
    /// For each of `edges`.
    pub(super) halves: Vec<Option<Halves>>,
}

/// A corner, with its edges to those that went later.
#[derive(Clone, Copy)]
pub(super) struct RankedCorner {
    pub(super) xy: U16Vec2,
    pub(super) first_edge: u32,
    pub(super) edge_count: u16,
    pub(super) obstacles: Directions,
    pub(super) is_core: bool,
}

/// What a shortcut stands for.
#[derive(Clone, Copy)]
pub(super) struct Halves {
    pub(super) middle: U16Vec2,
    /// The edges from the middle to where the shortcut begins, and to where it ends.
    pub(super) edges: [u32; 2],
}

impl Hierarchy {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.corners[..])
            + size_of_val(&self.edges[..])
            + size_of_val(&self.halves[..])
    }

    /// The depth is that of the hierarchy, which the order of contraction keeps to a few dozen.
    fn unpack_from_far_end(&self, edge: usize, corners: &mut Vec<IVec2>) {
        let mut next = self.halves[edge];
        // Both halves lead away from the middle, so the first is walked backwards and the second forwards.
        let mut first = 1;
        while let Some(Halves { middle, edges }) = next {
            self.unpack_from_far_end(edges[first] as usize, corners);
            corners.push(middle.as_ivec2());
            next = self.halves[edges[1 - first] as usize];
            first = 0;
        }
    }
}

impl SearchGraph for Hierarchy {
    const IS_ALL_CORE: bool = false;

    fn corner_count(&self) -> usize {
        self.corners.len()
    }

    #[inline(always)]
    fn vertex(&self, id: u32) -> Vertex<'_> {
        let RankedCorner { first_edge, edge_count, obstacles, is_core, .. } =
            self.corners[id as usize];
        let edges = &self.edges[first_edge as usize..][..edge_count.into()];
        Vertex { obstacles, is_core, edges }
    }

    #[inline(always)]
    fn position(&self, id: u32) -> IVec2 {
        self.corners[id as usize].xy.as_ivec2()
    }

    #[inline]
    fn unpack(&self, from: u32, edge: usize, corners: &mut Vec<IVec2>) {
        self.unpack_from_far_end(self.corners[from as usize].first_edge as usize + edge, corners);
    }
}
