//! The index that speeds up searches, and that is repaired where the map is edited.
//!
//! A grid has one of three structures, by its [`IndexKind`]:
//!
//! | Structure | For | Gives | After an edit |
//! |---|---|---|---|
//! | [`corners`] | Eight-way maps of one cost | The path | Repaired |
//! | [`clusters`] | Maps on which JPS does not apply | The path | Repaired |
//! | [`cell_landmarks`] | The rest, and when neither of those fits | A heuristic | Built again |
//!
//! An [`Index`] never changes, and knows the cells that it was made for. A repair makes a new one, which shares
//! most of its memory with the old. [`versions`] tells a search whether an index holds for its grid. So no search
//! sees a repair that is half done, and until one is complete the plain search answers.

pub(crate) mod cell_landmarks;
mod clusters;
mod corners;
mod node_landmarks;
pub(crate) mod support;
#[cfg(test)]
mod tests;
pub(crate) mod versions;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::math::{IRect, IVec2};

use self::cell_landmarks::Landmarks;
use self::clusters::ClusterTables;
use self::clusters::search::ClusterSearch;
use self::corners::CornerGraph;
use self::corners::search::CornerSearch;
use self::support::area::Area;
use self::support::runs::Walk;
use self::support::sliced::Meter;
use super::Grid;
use super::coordinates::cell::LatticeCoord;
use super::cost::CellCost;
use super::storage::page_diff::compare_pages;
use super::storage::portal_links::Portals;
use super::storage::store::Store;

/// An edit is repaired if at least this many cells are open for each that it has changed, or it is small. After a
/// larger one, a new index is hardly more work and is a better one.
const OPEN_CELLS_A_CHANGE: usize = 8;
const SMALL_EDIT: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexKind {
    Corners,
    Clusters,
    CellLandmarks,
}

impl IndexKind {
    /// The fastest kind for a grid.
    pub(crate) fn of(grid: &Grid) -> Self {
        if !grid.portals.is_empty() {
            Self::CellLandmarks
        } else if grid.lattice() == corners::turns::LATTICE
            && grid.cost_range.is_uniform()
            && !grid.has_fences()
        {
            Self::Corners
        } else if grid.is_mostly_even() {
            Self::CellLandmarks
        } else {
            Self::Clusters
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    /// It follows from its cells alone.
    New,
    /// It is exact, but not as fast as it could be.
    Repaired,
    /// It has been repaired, and then made about as fast as a new one.
    CaughtUp,
}

#[derive(Clone)]
enum Structure {
    Corners(Box<CornerGraph>),
    Clusters(ClusterTables),
    CellLandmarks(Arc<Landmarks>),
}

pub(crate) struct Index {
    structure: Structure,
    bytes: usize,
    /// The cells and the portals that it was made for.
    basis: Store,
    portals: Arc<Portals>,
    /// The cost of every open cell, if they all have the same.
    only_cost: Option<CellCost>,
    condition: Condition,
    /// The same for the result of a build and its repairs, and for no other.
    build: u64,
    /// The nominal time that repairs may still take before they have cost as much as a new index. Each leaves the
    /// landmarks and the partition a little worse, and rebuilding then at most doubles the cost of keeping up.
    nanos_until_worn: u64,
}

impl Index {
    fn new(structure: Structure, grid: &Grid, nanos_until_worn: u64) -> Self {
        static NEXT_BUILD: AtomicU64 = AtomicU64::new(0);
        Self {
            bytes: match &structure {
                Structure::Corners(graph) => graph.bytes(),
                Structure::Clusters(tables) => tables.bytes(),
                Structure::CellLandmarks(landmarks) => landmarks.bytes(),
            },
            structure,
            basis: grid.store.clone(),
            portals: grid.portals.clone(),
            only_cost: grid.cost_range.is_uniform().then_some(grid.cost_range.cheapest),
            condition: Condition::New,
            build: NEXT_BUILD.fetch_add(1, Ordering::Relaxed),
            nanos_until_worn,
        }
    }

    pub(crate) fn from_landmarks(landmarks: Landmarks, grid: &Grid) -> Self {
        Self::new(Structure::CellLandmarks(Arc::new(landmarks)), grid, 0)
    }

    /// A new corner graph or new cluster tables. `None` if neither suits the grid, or fits in `memory` bytes.
    ///
    /// While the map `is_being_edited`, a hierarchy would be dropped before it was used. A corner graph then gets
    /// none, and counts as repaired.
    pub(crate) async fn build(
        grid: &Grid,
        memory: usize,
        is_being_edited: bool,
        meter: &Meter,
    ) -> Option<Self> {
        let area = Area::around(&grid.store)?;
        let began = meter.spent();
        let mut condition = Condition::New;
        let structure = match IndexKind::of(grid) {
            IndexKind::Corners => {
                let mut graph = CornerGraph::build(grid, area, memory, meter).await?;
                if is_being_edited {
                    condition = Condition::Repaired;
                } else {
                    graph.contract(memory, meter).await;
                }
                Structure::Corners(Box::new(graph))
            }
            IndexKind::Clusters => {
                Structure::Clusters(ClusterTables::build(grid, area, memory, meter).await?)
            }
            IndexKind::CellLandmarks => return None,
        };
        Some(Self { condition, ..Self::new(structure, grid, meter.spent() - began) })
    }

    /// False if [`Self::repaired`] is sure to fail.
    pub(crate) fn may_be_repaired_for(&self, grid: &Grid) -> bool {
        match self.structure {
            Structure::Corners(_) => IndexKind::of(grid) == IndexKind::Corners,
            Structure::Clusters(_) => grid.portals.is_empty(),
            Structure::CellLandmarks(_) => false,
        }
    }

    /// An index of `grid`, which has come from this one's cells by edits. `None` if that takes a new build.
    pub(crate) async fn repaired(&self, grid: &Grid, meter: &Meter) -> Option<Self> {
        let began = meter.spent();
        let changed =
            self.changed_cells(grid, meter).await.filter(|_| self.may_be_repaired_for(grid))?;
        let structure = match &self.structure {
            structure if changed.is_empty() => structure.clone(),
            Structure::Corners(graph) => {
                Structure::Corners(Box::new(graph.repaired(&grid.store, &changed, meter).await?))
            }
            Structure::Clusters(tables) => {
                Structure::Clusters(tables.repaired(grid, &changed, meter).await?)
            }
            Structure::CellLandmarks(_) => return None,
        };
        Some(Self {
            condition: if changed.is_empty() { self.condition } else { Condition::Repaired },
            build: self.build,
            ..Self::new(
                structure,
                grid,
                self.nanos_until_worn.saturating_sub(meter.spent() - began),
            )
        })
    }

    /// A settled index of `grid` that keeps most of this one. `None` if a new build is better.
    pub(crate) async fn caught_up(
        &self,
        grid: &Grid,
        memory: usize,
        meter: &Meter,
    ) -> Option<Self> {
        // Most of a corner graph's time goes on its landmarks and hierarchy, which are what repairs spoil.
        if !matches!(self.structure, Structure::Clusters(_))
            || IndexKind::of(grid) != IndexKind::Clusters
        {
            return None;
        }
        let repaired = self.repaired(grid, meter).await.filter(|index| !index.is_worn())?;
        let Structure::Clusters(mut tables) = repaired.structure else { return None };
        tables.solve_upper_levels(memory, meter).await;
        let index = Self::new(Structure::Clusters(tables), grid, repaired.nanos_until_worn);
        (index.bytes() <= memory).then_some(Self { condition: Condition::CaughtUp, ..index })
    }

    /// The positions of the cells that differ on `grid`. `None` if they are too many, or some have no position.
    async fn changed_cells(&self, grid: &Grid, meter: &Meter) -> Option<Vec<IVec2>> {
        let area = self.area()?;
        let mut changed = Vec::new();
        for (key, changes) in compare_pages(&self.basis, &grid.store) {
            let page = grid.store.page_at(key);
            for local in changes.better.local_indices().chain(changes.worse.local_indices()) {
                let position = area.position(key.coord(local));
                if position.is_none() && page.open.get(local) {
                    return None;
                }
                changed.extend(position);
            }
            if changed.len() > SMALL_EDIT.max(grid.open_cells / OPEN_CELLS_A_CHANGE) {
                return None;
            }
            meter.spend(3000).await;
        }
        Some(changed)
    }

    fn area(&self) -> Option<&Area> {
        match &self.structure {
            Structure::Corners(graph) => Some(graph.area()),
            Structure::Clusters(tables) => Some(tables.area()),
            Structure::CellLandmarks(_) => None,
        }
    }

    pub(crate) fn kind(&self) -> IndexKind {
        match self.structure {
            Structure::Corners(_) => IndexKind::Corners,
            Structure::Clusters(_) => IndexKind::Clusters,
            Structure::CellLandmarks(_) => IndexKind::CellLandmarks,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The cells that it was made for.
    pub(crate) fn basis(&self) -> &Store {
        &self.basis
    }

    pub(crate) fn only_cost(&self) -> Option<CellCost> {
        self.only_cost
    }

    pub(crate) fn condition(&self) -> Condition {
        self.condition
    }

    /// Whether it was built afresh for this very grid.
    pub(crate) fn is_new_for(&self, grid: &Grid) -> bool {
        self.condition == Condition::New
            && self.basis.is_same(&grid.store)
            && Arc::ptr_eq(&self.portals, &grid.portals)
    }

    /// Whether it is time for a new index, even though edits go on.
    pub(crate) fn is_worn(&self) -> bool {
        self.condition == Condition::Repaired && self.nanos_until_worn == 0
    }

    pub(crate) fn is_from_same_build(&self, other: &Self) -> bool {
        self.build == other.build
    }

    #[inline]
    pub(crate) fn landmarks(&self) -> Option<&Landmarks> {
        if let Structure::CellLandmarks(landmarks) = &self.structure {
            Some(landmarks)
        } else {
            None
        }
    }

    /// A cheapest walk over the [basis](Self::basis) from `start` to any of `ends`, which must all be open there.
    ///
    /// `None` says nothing about the map. The index may only give bounds, the ends may be too many, or the walk
    /// may cost more than it can count.
    #[inline]
    pub(crate) fn find<'a>(
        &self,
        search: &'a mut IndexSearch,
        start: LatticeCoord,
        ends: &[LatticeCoord],
    ) -> Option<&'a Walk> {
        let area = self.area()?;
        let start = area.position(start)?;
        let IndexSearch { corners, clusters, positions, walk } = search;
        positions.clear();
        positions.extend(ends.iter().filter_map(|&end| area.position(end)));
        drop_enclosed(positions, start);
        walk.0.clear();
        let is_found = match &self.structure {
            Structure::Corners(graph) => graph.find(start, positions, corners, walk),
            Structure::Clusters(tables) => {
                clusters.find(tables, &self.basis, start, positions, walk)
            }
            Structure::CellLandmarks(_) => false,
        };
        is_found.then_some(walk)
    }
}

/// Drops the ends whose eight neighbours are all ends, since a path comes to one of those first. That leaves the
/// rim of a range.
#[inline]
fn drop_enclosed(ends: &mut Vec<IVec2>, start: IVec2) {
    if ends.len() < 9 {
        return;
    }
    let bounds = ends.iter().fold(IRect::EMPTY, |bounds, &end| bounds.union_point(end));
    if bounds.size().max_element() >= 62 {
        return;
    }
    let place = |end: IVec2| (end - bounds.min).to_array().map(|value| value as usize);
    let mut rows = [0u64; 64];
    for [x, y] in ends.iter().copied().map(place) {
        rows[y + 1] |= 2 << x;
    }
    ends.retain(|&end| {
        let [x, y] = place(end);
        end == start || rows[y..y + 3].iter().any(|row| row >> x & 7 != 7)
    });
}

/// The memory that one [`Index::find`] after another uses.
#[derive(Default)]
pub(crate) struct IndexSearch {
    corners: CornerSearch,
    clusters: ClusterSearch,
    positions: Vec<IVec2>,
    walk: Walk,
}

/// What searches have done.
pub(crate) struct IndexWork {
    /// Corners expanded, and clusters visited.
    pub(crate) expansions: u64,
    /// The nominal time of everything.
    pub(crate) nanos: u64,
}

impl IndexSearch {
    /// The work since this was last called.
    #[inline]
    pub(crate) fn take_work(&mut self) -> IndexWork {
        let take = std::mem::take;
        IndexWork {
            expansions: take(&mut self.corners.expansions) + take(&mut self.clusters.expansions),
            nanos: take(&mut self.corners.nanos) + take(&mut self.clusters.nanos),
        }
    }
}
