//! The step rule: where one body may stand and step, and at what cost.
//!
//! Searches, smoothing and steering all ask this, or the tables derived from it.

use bevy::math::{DVec2, IVec2};

use super::Grid;
use super::body::{Footprint, NavBody};
use super::cell::Site;
use super::cost::{CellCost, Price};
use super::direction::{Direction, Directions};
use super::page::{PageKey, SIDE, Spot};

/// One body's view of a grid.
#[derive(Clone, Copy)]
pub(crate) struct StepRule<'a> {
    pub(crate) grid: &'a Grid,
    /// In world units.
    pub(crate) radius: f64,
    pub(crate) footprint: Footprint,
}

impl<'a> StepRule<'a> {
    /// `None` if the body's radius is out of range.
    pub(crate) fn new(grid: &'a Grid, body: &NavBody) -> Option<Self> {
        let width = grid.placement.width;
        let radius = body.radius_on(width)?;
        Some(Self {
            grid,
            radius,
            footprint: Footprint::holding(radius / width, grid.layout.is_hex()),
        })
    }

    /// The view of a body without size.
    pub(crate) fn point(grid: &'a Grid) -> Self {
        Self { grid, radius: 0.0, footprint: Footprint::Cell }
    }

    /// Whether the pages' own tables hold for this body.
    pub(crate) fn is_plain(&self) -> bool {
        self.footprint == Footprint::Cell
    }

    /// The cells of one row of a page that the body must not touch.
    #[inline]
    pub(crate) fn solid_row(&self, key: PageKey, y: usize) -> u64 {
        !self.grid.store.page_at(key).open.0[y]
    }

    pub(crate) fn fits(&self, site: Site) -> bool {
        self.footprint.rows().all(|(y, first, last)| {
            row_spans(site.offset(IVec2::new(first, y)), last - first + 1)
                .all(|(key, y, span)| self.solid_row(key, y) & span == 0)
        })
    }

    /// What the body pays for each unit of length on its way into `site`.
    pub(crate) fn cost(&self, site: Site) -> CellCost {
        let (store, range) = (&self.grid.store, self.grid.cost_range);
        if range.is_uniform() {
            return range.cheapest;
        }
        let costs =
            self.footprint.offsets().map(|offset| store.cost(store.node(site.offset(offset))));
        costs.max().unwrap_or(CellCost::ONE)
    }

    pub(crate) fn step_price(&self, from: Site, direction: Direction) -> Price {
        self.cost(from.step(direction)).times(self.grid.lattice().step_length(direction))
    }

    /// The steps allowed from a site where the body fits.
    pub(crate) fn moves(&self, site: Site) -> Directions {
        if self.is_plain() {
            self.grid.store.moves(self.grid.store.node(site))
        } else {
            self.grid.lattice().moves(Directions::ALL.only(|step| self.fits(site.step(step))))
        }
    }

    /// Where the body's middle is in the world when it stands on `site`.
    #[inline]
    pub(crate) fn centre(&self, site: Site) -> DVec2 {
        self.grid.placement.world(site.xy.as_dvec2() + self.footprint.middle())
    }

    /// A position of the body's middle, as the lattice point that it stands on.
    #[inline]
    pub(crate) fn standpoint(&self, position: DVec2) -> DVec2 {
        self.grid.placement.lattice(position) - self.footprint.middle()
    }

    /// The site that the body stands on when its middle is at a finite `position`.
    #[inline]
    pub(crate) fn site_at(&self, position: DVec2, floor: i32) -> Site {
        Site { xy: Site::tame(self.grid.lattice().round(self.standpoint(position))), floor }
    }

    /// Each cell's share of a straight line times its cost, summed. `None` if the line passes a site
    /// where a wide body does not fit; walls are otherwise not looked at.
    pub(crate) fn line_cost(&self, from: DVec2, to: DVec2, floor: i32) -> Option<f64> {
        let (from, to, lattice) = (self.standpoint(from), self.standpoint(to), self.grid.lattice());
        let length = lattice.distance(to - from);
        if self.is_plain() && self.grid.cost_range.is_uniform() {
            return Some(length * f64::from(self.grid.cost_range.cheapest.to_f32()));
        }
        let mut mean_cost = 0.0;
        let fits = lattice.trace(from, to, |xy, share| {
            let site = Site { xy, floor };
            mean_cost += share * f64::from(self.cost(site).to_f32());
            self.is_plain() || share * length < 1e-3 || self.fits(site)
        });
        fits.then_some(mean_cost * length)
    }
}

/// Splits `length` cells eastwards from `first` by page: the page, its row, and the cells' bits.
#[inline]
pub(crate) fn row_spans(
    mut first: Site,
    mut length: i32,
) -> impl Iterator<Item = (PageKey, usize, u64)> {
    std::iter::from_fn(move || {
        (length > 0).then(|| {
            let (key, spot) = (PageKey::of(first), Spot::of(first.xy));
            let count = length.min((SIDE - spot.x()) as i32);
            first.xy.x += count;
            length -= count;
            (key, spot.y(), u64::MAX >> (SIDE as i32 - count) << spot.x())
        })
    })
}
