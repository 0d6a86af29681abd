//! Enough of a path to tell that most edits do not concern it, without reading the path.

use bevy::math::{IRect, IVec2};

use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::route::{Corner, Route};
use crate::search::smoothing::{Legs, PointKind};

/// A block of a trail is 2 to this power cells wide.
const BLOCK_SHIFT: u32 = 2;
const BLOCKS: i32 = u32::BITS as i32;

#[derive(Debug, Clone)]
pub(crate) struct PathBounds {
    pub(crate) bounds: IRect,
    pub(crate) start: IVec2,
    pub(crate) end: LatticeCoord,
    pub(crate) cost: PathCost,
    pub(crate) goal_count: usize,
    /// `None` once the legs have been added to.
    pub(crate) trail: Option<Box<CoarseMask>>,
}

impl PathBounds {
    pub(crate) fn new(rule: &StepRule, route: &Route, legs: &Legs, goal_count: usize) -> Self {
        let mut trail = Box::<CoarseMask>::default();
        route.coords_from(0).for_each(|coord| trail.add(coord.xy));
        for (ends, info) in legs.points.windows(2).zip(&legs.info[1..]) {
            let [from, to] = [ends[0], ends[1]].map(|point| rule.lattice_point(point.as_dvec2()));
            let cells = if info.kind == PointKind::PortalExit {
                1.0
            } else {
                (to - from).abs().max_element()
            };
            let (samples, stride) = (cells as u32 + 1, (to - from) / cells.max(1.0));
            (0..=samples)
                .for_each(|sample| trail.add((from + stride * f64::from(sample)).as_ivec2()));
        }
        let coords = route.corners.iter().map(|corner| corner.coord.xy);
        let bounds = coords.fold(IRect::EMPTY, |bounds, xy| bounds.union_point(xy));
        let (start, Corner { coord: end, cost, .. }) = (route.corners[0].coord.xy, route.last());
        Self { bounds, start, end, cost, goal_count, trail: Some(trail) }
    }

    /// False only if neither the route nor any leg, as planned, has a point in the area.
    pub(crate) fn may_cross(&self, area: IRect) -> bool {
        // A sample is up to half a cell from a point of its leg, and is then rounded by up to one.
        self.trail.as_ref().is_none_or(|trail| trail.meets(area.inflate(2)))
    }
}

/// One bit for each block of cells, in a square that wraps round and holds all floors.
#[derive(Debug, Clone, Default)]
pub(crate) struct CoarseMask([u32; BLOCKS as usize]);

impl CoarseMask {
    fn add(&mut self, cell: IVec2) {
        let block = (cell >> BLOCK_SHIFT) & (BLOCKS - 1);
        self.0[block.y as usize] |= 1 << block.x;
    }

    fn meets(&self, area: IRect) -> bool {
        let first = area.min >> BLOCK_SHIFT;
        let size = ((area.max >> BLOCK_SHIFT) - first + 1).min(IVec2::splat(BLOCKS));
        let columns = (u32::MAX >> (BLOCKS - size.x)).rotate_left(first.x as u32);
        (first.y..first.y + size.y).any(|y| self.0[(y & (BLOCKS - 1)) as usize] & columns != 0)
    }
}
