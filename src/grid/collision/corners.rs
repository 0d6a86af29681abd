//! Finds the corners of walls that a line meets when it is pulled across a triangle.

use bevy::math::{DVec2, IVec2};

use super::sweep::{fenced_row, nearest_on_line};
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::rounding::{round_down, round_up};
use crate::grid::cost::CellCost;
use crate::grid::storage::page::{LocalIndex, SIDE, ones, row_spans};

/// The triangle between two legs and the straight line from the start of one to the end of the other.
#[derive(Clone, Copy)]
pub(crate) struct Bend {
    pub(crate) from: DVec2,
    pub(crate) via: DVec2,
    pub(crate) to: DVec2,
}

impl Bend {
    /// Twice the area, which is positive for a left turn.
    #[inline]
    pub(crate) fn turn(&self) -> f64 {
        (self.via - self.from).perp_dot(self.to - self.via)
    }

    /// Whether a point is inside the triangle, or within `margin` of the straight line.
    #[inline]
    fn holds(&self, side: f64, point: DVec2, margin: f64) -> bool {
        let Self { from, via, to } = *self;
        let is_inside = |a: DVec2, b: DVec2| (b - a).perp_dot(point - a) * side >= 0.0;
        if is_inside(to, from) {
            is_inside(from, via) && is_inside(via, to)
        } else {
            // Most points are far from the whole line, which takes no division to tell.
            let across = (to - from).perp_dot(point - from);
            across * across <= margin * margin * from.distance_squared(to)
                && nearest_on_line(from, to, point).distance_squared(point) < margin * margin
        }
    }
}

impl StepRule<'_> {
    /// Adds the corners of walls and fences that are inside a bend, or within `margin` of its straight line. Cells
    /// that cost more than `max_cost` count as walls. Those that cannot be on the convex hull may be left out.
    pub(crate) fn corners_in(
        &self,
        bend: Bend,
        floor: i32,
        margin: f64,
        max_cost: Option<CellCost>,
        corners: &mut Vec<DVec2>,
    ) {
        let placement = &*self.grid.placement;
        let store = &self.grid.store;
        let solid_row = self.obstacle_rows(bend.from, floor);
        let mut cost = self.costs();
        let side = bend.turn().signum();
        let reach = placement.reach(margin);
        let mut points = [bend.from, bend.via, bend.to].map(|point| placement.lattice(point));
        points.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [low, middle, high] = points;
        let edges = [(low, middle), (middle, high), (low, high)]
            .map(|(a, b)| (a, b, (b.x - a.x) / (b.y - a.y)));
        let mut add = |coord: LatticeCoord, offsets: &[DVec2]| {
            let centre = placement.centre(coord.xy);
            let points = offsets.iter().map(|&offset| centre + offset);
            corners.extend(points.filter(|&point| bend.holds(side, point, margin)));
        };
        for y in round_up(low.y - reach.y)..=round_down(high.y + reach.y) {
            let enters = f64::from(y) - reach.y;
            let leaves = f64::from(y) + reach.y;
            let mut left = f64::INFINITY;
            let mut right = f64::NEG_INFINITY;
            for &(a, b, slope) in edges.iter().filter(|(a, b, _)| a.y <= leaves && b.y >= enters) {
                let first = if enters > a.y { a.x + (enters - a.y) * slope } else { a.x };
                let last = if leaves < b.y { b.x - (b.y - leaves) * slope } else { b.x };
                left = left.min(first).min(last);
                right = right.max(first).max(last);
            }
            let first = LatticeCoord { xy: IVec2::new(round_up(left - reach.x), y), floor };
            let length = round_down(right + reach.x).saturating_sub(first.xy.x).saturating_add(1);
            for span in row_spans(first, length) {
                let coord = |x: usize| span.key.coord(LocalIndex::from_index(span.y * SIDE + x));
                let mut solid = solid_row(span.key, span.y);
                if let Some(max_cost) = max_cost {
                    let costly = ones(span.mask & !solid).filter(|&x| cost(coord(x)) > max_cost);
                    solid |= costly.fold(0, |bits, x| bits | 1 << x);
                }
                let ends_of_runs = solid & !(solid << 1 & solid >> 1);
                ones(ends_of_runs & span.mask).for_each(|x| add(coord(x), &placement.corners));
                if self.is_blocked_by_fences() {
                    for coord in ones(fenced_row(store, span.key, span.y) & span.mask).map(coord) {
                        let faces = store.closed(store.node(coord));
                        faces.for_each(|face| add(coord, &placement.edge(face)));
                    }
                }
            }
        }
    }
}
