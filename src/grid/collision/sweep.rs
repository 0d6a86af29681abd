//! Swept-circle tests: moving a round body in a straight line until it touches a cell.
//!
//! A contact is where the line meets a cell's outline grown by the radius: an edge moved outwards, or a
//! circle about a corner. Cells are convex, and only those near the line are tested.

use bevy::math::{DVec2, IVec2};

use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::placement::{Placement, edges};
use crate::grid::coordinates::rounding::{round_down, round_up};
use crate::grid::storage::page::{LocalIndex, PageKey, SIDE, ones, row_spans};
use crate::grid::storage::store::Store;

/// A long line is tested in pieces of this many cells, so that an early wall ends the work.
const PIECE: f64 = 16.0;

/// Where a moving body first touches a cell.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WallContact {
    /// The share of the line covered.
    pub(crate) share: f64,
    /// Points away from the cell.
    pub(crate) normal: DVec2,
    /// How far the body already overlapped the cell at the start.
    pub(crate) depth: f64,
}

/// A round body on one floor.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub(crate) placement: &'a Placement,
    pub(crate) radius: f64,
    pub(crate) floor: i32,
}

impl Sweep<'_> {
    /// The first contact on the way between two positions, with the cells that `solid_row` picks
    /// from a row of a page. A body that overlaps a cell may leave it, but go no deeper.
    pub(crate) fn first_contact(
        &self,
        from: DVec2,
        to: DVec2,
        solid_row: impl Fn(PageKey, usize) -> u64,
    ) -> Option<WallContact> {
        let line = to - from;
        // A line that runs along a wall is near many cells, which this rules out quickly. Both are times its length.
        let half_width =
            self.placement.corners.iter().map(|corner| corner.perp_dot(line)).fold(0.0, f64::max);
        let half_length =
            self.placement.corners.iter().map(|corner| corner.dot(line)).fold(0.0, f64::max);
        let radius = self.radius * line.length() * (1.0 + 1e-9);
        let clearance = half_width + radius;
        let ahead = -(line.length_squared() + half_length + radius)..=half_length;
        self.first_touch(from, to, solid_row, |coord| {
            let start = from - self.placement.centre(coord.xy);
            // The second test is for a cell that is out of reach beyond the end, or wholly behind the start.
            if start.perp_dot(line).abs() > clearance || !ahead.contains(&start.dot(line)) {
                return None;
            }
            self.touch(&self.placement.corners, start, gap_from_cell(self.placement, start)?, line)
        })
    }

    /// The first contact with a closed edge. An edge stops only a body that sets out on its closed side.
    pub(super) fn first_fence(&self, from: DVec2, to: DVec2, store: &Store) -> Option<WallContact> {
        let fenced_row = |key, y| fenced_row(store, key, y);
        self.first_touch(from, to, fenced_row, |coord| {
            let start = from - self.placement.centre(coord.xy);
            let contacts = self.fences_facing(store, coord, start).filter_map(|ends| {
                self.touch(
                    &ends,
                    start,
                    start - nearest_on_line(ends[0], ends[1], start),
                    to - from,
                )
            });
            contacts.min_by(|a, b| a.share.total_cmp(&b.share))
        })
    }

    /// The closed edges of a cell that have a point, given from the cell's centre, on their inner side.
    fn fences_facing(
        &self,
        store: &Store,
        coord: LatticeCoord,
        point: DVec2,
    ) -> impl Iterator<Item = [DVec2; 2]> {
        let edges = store.closed(store.node(coord)).map(|face| self.placement.edge(face));
        edges.filter(move |&[a, b]| (b - a).perp_dot(point - a) > 0.0)
    }

    /// The earliest contact that `touch` finds among the cells near the line that `rows` picks.
    fn first_touch(
        &self,
        from: DVec2,
        to: DVec2,
        rows: impl Fn(PageKey, usize) -> u64,
        touch: impl Fn(LatticeCoord) -> Option<WallContact>,
    ) -> Option<WallContact> {
        let start = self.placement.lattice(from);
        let end = self.placement.lattice(to);
        let pieces = round_up((end - start).abs().max_element() / PIECE).max(1);
        let reach = self.placement.reach(self.radius);
        let mut first: Option<WallContact> = None;
        let mut far = 0.0;
        for piece in 1..=pieces {
            let near = std::mem::replace(&mut far, f64::from(piece) / f64::from(pieces));
            self.for_cells_near(
                start.lerp(end, near),
                start.lerp(end, far),
                reach,
                &rows,
                |coord| {
                    if let Some(contact) = touch(coord)
                        && first.is_none_or(|first| contact.share < first.share)
                    {
                        first = Some(contact);
                    }
                },
            );
            if first.is_some_and(|first| first.share <= far) {
                break;
            }
        }
        first
    }

    /// Moves a body straight out of the cells that it overlaps.
    pub(super) fn push_out(
        &self,
        mut position: DVec2,
        solid_row: impl Fn(PageKey, usize) -> u64,
    ) -> DVec2 {
        let point = self.placement.lattice(position);
        // Deepest first, or the corner between two cells of a flat wall would push sideways.
        for _ in 0..4 {
            let mut push = DVec2::ZERO;
            self.for_cells_near(
                point,
                point,
                self.placement.reach(self.radius),
                &solid_row,
                |coord| {
                    if let Some(away) =
                        gap_from_cell(self.placement, position - self.placement.centre(coord.xy))
                    {
                        let needed =
                            away.normalize_or_zero() * (self.radius - away.length()).max(0.0);
                        if needed.length_squared() > push.length_squared() {
                            push = needed;
                        }
                    }
                },
            );
            if push == DVec2::ZERO {
                break;
            }
            position += push;
        }
        position
    }

    /// Visits every solid cell that a body of this `reach` could touch between two lattice points.
    #[inline(always)]
    fn for_cells_near(
        &self,
        start: DVec2,
        end: DVec2,
        reach: DVec2,
        solid_row: &impl Fn(PageKey, usize) -> u64,
        mut visit: impl FnMut(LatticeCoord),
    ) {
        let (low, high) = if start.y <= end.y { (start, end) } else { (end, start) };
        let slope = (high.x - low.x) / (high.y - low.y);
        for y in round_up(low.y - reach.y)..=round_down(high.y + reach.y) {
            // The line is within reach of this row between x = `a` and x = `b`.
            let enters = f64::from(y) - reach.y;
            let leaves = f64::from(y) + reach.y;
            let a = if enters > low.y { low.x + (enters - low.y) * slope } else { low.x };
            let b = if leaves < high.y { high.x - (high.y - leaves) * slope } else { high.x };
            let left = round_up(a.min(b).max(low.x.min(high.x)) - reach.x);
            let right = round_down(a.max(b).min(low.x.max(high.x)) + reach.x);
            let first = LatticeCoord { xy: IVec2::new(left, y), floor: self.floor };
            for span in row_spans(first, right - left + 1) {
                for x in ones(solid_row(span.key, span.y) & span.mask) {
                    visit(span.key.coord(LocalIndex::from_index(span.y * SIDE + x)));
                }
            }
        }
    }

    /// Where a body that moves by `line` from `start` touches the outline through `corners`. `away` is the
    /// vector to `start` from the nearest point of the outline.
    fn touch(
        &self,
        corners: &[DVec2],
        start: DVec2,
        away: DVec2,
        line: DVec2,
    ) -> Option<WallContact> {
        // The outline is convex, so a body that is not closing on it now never will.
        let scale = away.length_squared().max(line.length_squared()).min(self.radius * self.radius);
        if away.dot(line) >= -1e-9 * scale {
            return None;
        }
        if away.length_squared() <= self.radius * self.radius {
            let distance = away.length();
            return Some(WallContact {
                share: 0.0,
                normal: away / distance,
                depth: self.radius - distance,
            });
        }
        let mut first = None;
        let mut consider = |share: f64, normal: DVec2| {
            if (0.0..=first.map_or(1.0, |first: WallContact| first.share)).contains(&share) {
                first = Some(WallContact { share, normal, depth: 0.0 });
            }
        };
        for (a, b) in edges(corners) {
            let edge = b - a;
            let offset = start - a;
            // The edge, moved outwards by the radius.
            if edge.perp_dot(line) > 0.0 {
                let normal = -edge.perp().normalize();
                let share = (self.radius - offset.dot(normal)) / line.dot(normal);
                if (0.0..=edge.length_squared()).contains(&(offset + line * share).dot(edge)) {
                    consider(share, normal);
                }
            }
            // The circle about the corner `a`.
            let miss = offset.perp_dot(line);
            let discriminant = self.radius * self.radius * line.length_squared() - miss * miss;
            if discriminant > 0.0 {
                let share = (-offset.dot(line) - discriminant.sqrt()) / line.length_squared();
                consider(share, (offset + line * share) / self.radius);
            }
        }
        first
    }
}

#[inline]
pub(super) fn fenced_row(store: &Store, key: PageKey, y: usize) -> u64 {
    store.page_at(key).fences.as_ref().map_or(0, |fences| fences.cells.0[y])
}

/// The vector to `point` from the nearest point of a cell at the origin. `None` inside the cell.
#[inline]
pub(crate) fn gap_from_cell(placement: &Placement, point: DVec2) -> Option<DVec2> {
    edges(&placement.corners)
        .filter(|&(a, b)| (b - a).perp_dot(point - a) < 0.0)
        .map(|(a, b)| point - nearest_on_line(a, b, point))
        .min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}

/// The point between `a` and `b` that is nearest to `point`.
#[inline]
pub(crate) fn nearest_on_line(a: DVec2, b: DVec2, point: DVec2) -> DVec2 {
    let line = b - a;
    let along = (point - a).dot(line);
    if along <= 0.0 { a } else { a + line * (along / line.length_squared()).min(1.0) }
}

#[cfg(test)]
mod tests;
