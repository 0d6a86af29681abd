//! A summary of a path, which shows that most edits do not concern it without reading its route.

use bevy::math::{IRect, IVec2};

use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::PathCost;
use crate::route::Route;
use crate::search::smoothing::{Legs, PointKind};

/// A block of a [`CoarseMask`] is 2 to this power cells wide.
const BLOCK_SHIFT: u32 = 2;
/// The blocks along each side of a [`CoarseMask`].
const BLOCKS: i32 = u32::BITS as i32;
/// A longer route gets no mask: it would set most of the bits, and take long to do so.
const MAX_MASKED_STEPS: u32 = 1 << 14;
/// A mask has a sample of the route and of each leg in every this many cells.
const SAMPLE_SPACING: u32 = 2;
/// The steps that are added to a mask for one unit of work.
const STEPS_PER_WORK: u32 = 8;

#[derive(Debug, Clone)]
pub(crate) struct PathBounds {
    /// The bounding box of the route's cells, on all floors.
    pub(crate) rect: IRect,
    pub(crate) start: IVec2,
    pub(crate) end: LatticeCoord,
    pub(crate) cost: PathCost,
    pub(crate) goal_count: usize,
    /// The blocks that the route and the legs cross. `None` for a very long route, and once a waypoint
    /// has been added.
    pub(super) mask: Option<Box<CoarseMask>>,
}

impl PathBounds {
    pub(super) fn new(rule: &StepRule, route: &Route, legs: &Legs, goal_count: usize) -> Self {
        let corners = route.corners.iter().map(|corner| corner.coord.xy);
        Self {
            rect: corners.fold(IRect::EMPTY, |rect, xy| rect.union_point(xy)),
            start: route.corners[0].coord.xy,
            end: route.last().coord,
            cost: route.last().cost,
            goal_count,
            mask: (route.last().step <= MAX_MASKED_STEPS)
                .then(|| CoarseMask::of(rule, route, legs)),
        }
    }

    /// About the work that [`Self::new`] takes for a route.
    pub(crate) fn work(route: &Route) -> u64 {
        u64::from(route.last().step.min(MAX_MASKED_STEPS) / STEPS_PER_WORK)
    }

    /// False only if neither the route nor any leg, as planned, has a point in the area.
    pub(crate) fn may_cross(&self, area: IRect) -> bool {
        // A sample is up to a cell from a point of its leg, and is then rounded by up to one.
        self.mask.as_ref().is_none_or(|mask| mask.meets(area.inflate(2)))
    }
}

/// One bit for each block of cells. Coordinates wrap round and floors are merged, so a set bit may be a
/// false positive, but a clear one is certain.
#[derive(Debug, Clone, Default)]
pub(super) struct CoarseMask([u32; BLOCKS as usize]);

impl CoarseMask {
    fn of(rule: &StepRule, route: &Route, legs: &Legs) -> Box<Self> {
        let mut mask = Box::<Self>::default();
        mask.add(route.corners[0].coord.xy);
        for &[from, to] in route.corners.array_windows() {
            let stride = (to.coord.xy - from.coord.xy).signum() * SAMPLE_SPACING as i32;
            let samples = (to.step - from.step).div_ceil(SAMPLE_SPACING);
            (0..samples as i32).for_each(|sample| mask.add(to.coord.xy - stride * sample));
        }
        for (ends, info) in legs.points.array_windows::<2>().zip(&legs.info[1..]) {
            let [from, to] = ends.map(|point| rule.lattice_point(point.as_dvec2()));
            let is_walked = info.kind != PointKind::PortalExit;
            let cells = if is_walked { (to - from).abs().max_element() } else { 0.0 };
            let samples = cells as u32 / SAMPLE_SPACING + 1;
            let stride = (to - from) / f64::from(samples);
            for sample in 0..=samples {
                mask.add((from + stride * f64::from(sample)).as_ivec2());
            }
        }
        mask
    }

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
