//! Enough of a path to tell that most edits do not concern it, without reading the path.

use bevy::math::{IRect, IVec2};

use crate::grid::cell::Site;
use crate::grid::cost::Price;
use crate::grid::rule::StepRule;
use crate::search::route::{Corner, Route};
use crate::search::smooth::{Legs, PointKind};

/// A block of a trail is 2 to this power cells wide.
const BLOCK_SHIFT: u32 = 2;
const BLOCKS: i32 = u32::BITS as i32;

#[derive(Debug, Clone)]
pub(super) struct Outline {
    pub(super) bounds: IRect,
    pub(super) start: IVec2,
    pub(super) end: Site,
    pub(super) price: Price,
    pub(super) goal_count: usize,
    /// `None` once the legs have been added to.
    pub(super) trail: Option<Box<Trail>>,
}

impl Outline {
    pub(super) fn new(rule: &StepRule, route: &Route, legs: &Legs, goal_count: usize) -> Self {
        let mut trail = Box::<Trail>::default();
        route.sites_from(0).for_each(|site| trail.add(site.xy));
        for (ends, mark) in legs.points.windows(2).zip(&legs.marks[1..]) {
            let [from, to] = [ends[0], ends[1]].map(|point| rule.standpoint(point.as_dvec2()));
            let cells = if mark.kind == PointKind::PortalExit {
                1.0
            } else {
                (to - from).abs().max_element()
            };
            let (samples, stride) = (cells as u32 + 1, (to - from) / cells.max(1.0));
            (0..=samples)
                .for_each(|sample| trail.add((from + stride * f64::from(sample)).as_ivec2()));
        }
        let sites = route.corners.iter().map(|corner| corner.site.xy);
        let bounds = sites.fold(IRect::EMPTY, |bounds, xy| bounds.union_point(xy));
        let (start, Corner { site: end, price, .. }) = (route.corners[0].site.xy, route.last());
        Self { bounds, start, end, price, goal_count, trail: Some(trail) }
    }

    /// False only if neither the route nor any leg, as planned, has a point in the area.
    pub(super) fn may_cross(&self, area: IRect) -> bool {
        // A sample is up to half a cell from a point of its leg, and is then rounded by up to one.
        self.trail.as_ref().is_none_or(|trail| trail.meets(area.inflate(2)))
    }
}

/// One bit for each block of cells, in a square that wraps round and holds all floors.
#[derive(Debug, Clone, Default)]
pub(super) struct Trail([u32; BLOCKS as usize]);

impl Trail {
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
