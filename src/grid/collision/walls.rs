//! A body among walls: which lines are clear, where it can stand, and how it slides.

use bevy::math::{DVec2, IRect, IVec2};

use super::sweep::{Sweep, WallContact};
use crate::grid::agent::body::Footprint;
use crate::grid::agent::step_rule::StepRule;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::coordinates::placement::edges;
use crate::grid::coordinates::rounding::{round_down, round_up};
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::grid::storage::page::{Page, PageKey, SIDE, ones, row_spans, split_by_page};
use crate::grid::storage::store::{Node, Store};

/// The gap kept from walls, in cell widths, so that rounding to `f32` leaves no overlap.
const SKIN: f64 = 1e-3;
/// The most walls that one slide turns along.
const MAX_DEFLECTIONS: usize = 8;
/// The longest push, in cells. A longer sweep would lose the precision to find the first wall.
pub(crate) const MAX_PUSH: f64 = 1e6;

impl<'a> StepRule<'a> {
    /// The body with its skin, but never so large that it sticks in a gap that it fits exactly.
    pub(crate) fn sweep(&self, floor: i32) -> Sweep<'a> {
        let placement = &*self.grid.placement;
        let skin = SKIN * placement.width;
        let room = self.footprint.inner_radius() * placement.width;
        Sweep { placement, radius: (self.radius + skin).min(room - skin / 10.0), floor }
    }

    /// A quick test that no move of `length` from `position` can meet a wall. False proves nothing.
    #[inline]
    pub(crate) fn is_in_the_open(&self, position: DVec2, floor: i32, length: f64) -> bool {
        let grid = self.grid;
        let has_open_neighbors = || {
            let node = grid.store.node(self.coord_at(position, floor));
            let local = node.local();
            let open = &grid.store.page(node).open.0;
            if !local.is_inner() {
                return is_amid_open_cells(&grid.store, node);
            }
            // Unlike the table of moves, these bits are few enough to stay in the cache.
            (open[local.y() - 1] & open[local.y()] & open[local.y() + 1]) >> (local.x() - 1) & 7
                == 7
        };
        // Even on hexes, the cells beyond a cell's neighbours are farther from it than this.
        self.radius + length < 0.55 * grid.placement.width
            && self.is_plain()
            && !grid.has_fences()
            && has_open_neighbors()
    }

    /// The first wall or fence on the way from a position on the map.
    pub(crate) fn contact(&self, sweep: &Sweep, from: DVec2, to: DVec2) -> Option<WallContact> {
        let wall = if self.is_box_open(sweep, from, to) {
            None
        } else {
            sweep.first_contact(from, to, self.obstacle_rows(from, sweep.floor))
        };
        // The wall cuts the line short, which also keeps it on the map.
        let reach = wall.map_or(1.0, |wall| wall.share);
        let fence = self.fence_contact(sweep, from, from.lerp(to, reach));
        fence.map(|fence| WallContact { share: fence.share * reach, ..fence }).or(wall)
    }

    /// A quick test that no wall is in the box round a line. False proves nothing.
    #[inline]
    fn is_box_open(&self, sweep: &Sweep, from: DVec2, to: DVec2) -> bool {
        let [from, to] = [from, to].map(|point| sweep.placement.lattice(point));
        let reach = sweep.placement.reach(sweep.radius);
        let low = from.min(to) - reach;
        let high = from.max(to) + reach;
        let is_small = (high - low).cmplt(DVec2::splat(SIDE as f64)).all();
        if !is_small || self.profile.is_some() || self.blocked.is_some() {
            return false;
        }
        let area = IRect {
            min: low.to_array().map(round_up).into(),
            max: high.to_array().map(round_down).into(),
        };
        split_by_page(area, sweep.floor)
            .all(|(key, part)| self.grid.store.page_at(key).open.has_all_in(part))
    }

    pub(crate) fn fence_contact(
        &self,
        sweep: &Sweep,
        from: DVec2,
        to: DVec2,
    ) -> Option<WallContact> {
        if self.is_blocked_by_fences() {
            sweep.first_fence(from, to, &self.grid.store)
        } else {
            None
        }
    }

    /// Whether a closed edge lies across the line itself, whatever the body's size.
    pub(crate) fn is_fenced_between(&self, from: DVec2, to: DVec2, floor: i32) -> bool {
        let line = Sweep { radius: SKIN * self.grid.placement.width, ..self.sweep(floor) };
        self.fence_contact(&line, from, to).is_some()
    }

    /// Whether the body can go straight from `from`, which must be on the map, to `to`.
    pub(crate) fn is_clear(&self, from: DVec2, to: DVec2, floor: i32) -> bool {
        self.contact(&self.sweep(floor), from, to).is_none()
    }

    /// Whether the straight line is clear, and costs no more than `cost` by [`Self::line_cost`].
    pub(crate) fn is_shortcut(&self, from: DVec2, to: DVec2, floor: i32, cost: f64) -> bool {
        self.is_clear(from, to, floor)
            && self.line_cost(from, to, floor).is_some_and(|line| line <= cost * (1.0 + 1e-6))
    }

    /// The point nearest to `wanted` at which a body on `coord` touches no wall.
    pub(crate) fn nearest_clear_point(&self, coord: LatticeCoord, wanted: DVec2) -> DVec2 {
        let centre = self.centre(coord);
        let sweep = self.sweep(coord.floor);
        if self.coord_at(wanted, coord.floor) != coord {
            return centre;
        }
        // The point keeps a little farther off, so that lines to it are still clear once it is an `f32`.
        let gap = SKIN / 20.0 * self.grid.placement.width;
        let wider = |gaps: f64| Sweep { radius: sweep.radius + gaps * gap, ..sweep };
        let freed = wider(1.5).push_out(wanted, self.obstacle_rows(centre, coord.floor));
        let room = self
            .contact(&wider(1.0), centre, freed)
            .map_or(freed, |contact| centre.lerp(freed, contact.share));
        if self.coord_at(room, coord.floor) == coord { room } else { centre }
    }

    /// The nearest cells where a body at `position` fits. Several tie, or none if it fits nowhere.
    pub(crate) fn exits_from_wall(&self, position: DVec2, floor: i32) -> Vec<LatticeCoord> {
        self.grid.nearest_coords(
            self.lattice_point(position),
            floor,
            |page| self.may_enter_page(page),
            |key, y| self.clear_row(key, y),
            |coord| self.fits(coord),
        )
    }

    /// Whether the body fits on any cell from which it may touch a box.
    pub(crate) fn fits_touching(&self, DirtyRect { area, floor }: DirtyRect) -> bool {
        let (low, high) = self.footprint.span();
        let min = area.min - high;
        let max = area.max - low;
        (min.y..=max.y).any(|y| {
            let first = LatticeCoord { xy: IVec2::new(min.x, y), floor };
            row_spans(first, max.x - min.x + 1).any(|span| {
                ones(self.clear_row(span.key, span.y) & span.mask)
                    .any(|x| self.fits(span.key.0.offset(IVec2::new(x as i32, span.y as i32))))
            })
        })
    }

    /// Whether the body's profile lets it into any cell of a page, whatever its layers ban.
    fn may_enter_page(&self, page: &Page) -> bool {
        match self.profile {
            Some(profile) => {
                (0..SIDE).any(|y| profile.passable_row(page, std::iter::empty(), y) != 0)
            }
            None => !page.open.is_empty(),
        }
    }

    /// The cells of one row of a page on which the body covers no wall. Fences are not looked at.
    fn clear_row(&self, key: PageKey, y: usize) -> u64 {
        let mut clear = !self.solid_row(key, y);
        if self.footprint == Footprint::Cell {
            return clear;
        }
        let (low, high) = self.footprint.span();
        for up in low..=high {
            if clear == 0 {
                break;
            }
            let row = y as i32 + up;
            let [west, middle, east] = [-1, 0, 1].map(|x| {
                let key = key.shifted(IVec2::new(x, row.div_euclid(SIDE as i32)));
                u128::from(self.solid_row(key, row.rem_euclid(SIDE as i32) as usize))
            });
            for right in (low..=high).filter(|&x| self.footprint.covers(IVec2::new(x, up))) {
                let solid = if right < 0 {
                    (middle << SIDE | west) >> (SIDE as i32 + right)
                } else {
                    (east << SIDE | middle) >> right
                };
                clear &= !(solid as u64);
            }
        }
        clear
    }

    /// The sweep for a body that is off its route, which must be able to slide into any open cell.
    pub(crate) fn sliding_sweep(&self, floor: i32) -> Sweep<'a> {
        let mut sweep = self.sweep(floor);
        if self.grid.layout.is_hex() && self.footprint == Footprint::Cell {
            // Between two walls, the way into the next hex is only as wide as their shared edge.
            let corners = &sweep.placement.corners;
            let skin = SKIN * sweep.placement.width;
            let gaps = edges(corners).map(|(a, b)| (a + b).normalize().perp_dot(a).abs());
            sweep.radius = gaps.fold(sweep.radius, |radius, gap| radius.min(gap - skin));
        }
        sweep
    }

    /// As [`Self::slide`], but the body gets nowhere that its paths could not: through no gap that is too narrow for
    /// its block of cells, and down no ledge.
    pub(crate) fn push(&self, from: DVec2, motion: DVec2, floor: i32) -> DVec2 {
        if !from.is_finite() || !self.fits(self.coord_at(from, floor)) {
            return from;
        }
        let to =
            self.slide(from, motion.clamp_length_max(MAX_PUSH * self.grid.placement.width), floor);
        let is_allowed = |&to: &DVec2| {
            (self.footprint == Footprint::Cell || self.has_clearance(from, to, floor))
                && !self.is_fenced_between(to, from, floor)
        };
        let along_axes = [to.with_y(from.y), to.with_x(from.x)].into_iter();
        let slides = along_axes.filter(|&to| self.is_clear(from, to, floor));
        [to].into_iter().chain(slides).find(is_allowed).unwrap_or(from)
    }

    /// Whether a wide body's whole block of cells fits all along a line. Its disc is smaller than that, and
    /// could be pushed through a gap that no path of its own takes.
    pub(crate) fn has_clearance(&self, from: DVec2, to: DVec2, floor: i32) -> bool {
        let [here, there] = [from, to].map(|point| self.coord_at(point, floor));
        match (there.xy - here.xy).abs().max_element() {
            0 => true,
            1 => self.cost_between(here, there, false).is_some() && !self.is_shut(here, there),
            _ => self.fits(there) && self.line_cost(from, to, floor).is_some(),
        }
    }

    /// Moves the body from a position on the map, turning along the walls that it meets.
    pub(crate) fn slide(&self, mut position: DVec2, mut motion: DVec2, floor: i32) -> DVec2 {
        let sweep = self.sliding_sweep(floor);
        let skin = SKIN * self.grid.placement.width;
        let intended = motion;
        for _ in 0..MAX_DEFLECTIONS {
            let Some(contact) = self.contact(&sweep, position, position + motion) else {
                return position + motion;
            };
            // Easing off the wall keeps the seams between its cells from catching the body.
            position +=
                motion * contact.share + contact.normal * (contact.depth.min(skin) + skin * 1e-3);
            motion *= 1.0 - contact.share;
            motion -= contact.normal * motion.dot(contact.normal);
            if motion.dot(intended) <= 1e-9 * intended.length_squared() {
                break;
            }
        }
        position
    }
}

/// Whether a cell and the eight round it are open, on whichever pages they lie.
#[cold]
fn is_amid_open_cells(store: &Store, node: Node) -> bool {
    store.is_open(node)
        && Directions::ALL.into_iter().all(|step| store.is_open(store.step(node, step)))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::{CellLayout, Grid, NavBody};

    #[test]
    fn the_line_to_a_goal_beside_a_wall_is_clear_after_rounding() {
        let grid = Grid::from_drawing(CellLayout::Square, "..#\n...\n##.").unwrap();
        let coord = grid.layout.coord((1, 1).into());
        let mut rng = Rng::with_seed(0);
        for _ in 0..1000 {
            let rule = StepRule::new(&grid, &NavBody::new(0.5 * rng.f32()), None).unwrap();
            let wanted = DVec2::new(rng.f64(), rng.f64()) * 0.98 + 0.51;
            let end = rule.nearest_clear_point(coord, wanted).as_vec2().as_dvec2();
            assert!(rule.is_clear(rule.centre(coord), end, 0), "{wanted} for {}", rule.radius);
        }
    }
}
