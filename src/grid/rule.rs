//! The step rule: where one body may stand and step, and at what cost.
//!
//! Searches, smoothing and steering all ask this, or the tables derived from it.

use bevy::math::{DVec2, IVec2};

use super::Grid;
use super::body::{Footprint, NavBody};
use super::cell::Site;
use super::cell_set::CellSet;
use super::cost::{CellCost, CostRange, Price};
use super::direction::{Direction, Directions};
use super::fence::fenced_off;
use super::links::Link;
use super::page::{Page, PageKey, row_spans};
use super::profile::NavProfile;
use super::store::Node;

/// Why a body or a profile cannot be used.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InvalidAgent(pub(crate) &'static str);

/// One body's view of a grid.
#[derive(Clone, Copy)]
pub(crate) struct StepRule<'a> {
    pub(crate) grid: &'a Grid,
    /// In world units.
    pub(crate) radius: f64,
    pub(crate) footprint: Footprint,
    /// `None` for the default.
    pub(crate) profile: Option<&'a NavProfile>,
    /// Cells that are walls for this body alone.
    pub(crate) blocked: Option<&'a CellSet>,
}

impl<'a> StepRule<'a> {
    #[inline]
    pub(crate) fn new(
        grid: &'a Grid,
        body: &NavBody,
        profile: Option<&'a NavProfile>,
    ) -> Result<Self, InvalidAgent> {
        let width = grid.placement.width;
        let radius = (body.radius_on(width))
            .ok_or(InvalidAgent("the radius of a NavBody must be from 0 to 32 cells"))?;
        if profile.is_some_and(|profile| !profile.is_valid()) {
            return Err(InvalidAgent("the costs of a NavProfile must be from 0.01 to 10000"));
        }
        let footprint = if radius <= 0.5 * width {
            Footprint::Cell
        } else {
            Footprint::holding(radius / width, grid.layout.is_hex())
        };
        let profile = profile.filter(|profile| !profile.is_default());
        Ok(Self { grid, radius, footprint, profile, blocked: None })
    }

    /// The view of a body without size.
    pub(crate) fn point(grid: &'a Grid) -> Self {
        Self { grid, radius: 0.0, footprint: Footprint::Cell, profile: None, blocked: None }
    }

    pub(crate) fn blocking<'b>(self, blocked: Option<&'b CellSet>) -> StepRule<'b>
    where
        'a: 'b,
    {
        StepRule { blocked, ..self }
    }

    /// Whether the pages' own tables hold for this body.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.footprint == Footprint::Cell && self.profile.is_none() && self.blocked.is_none()
    }

    /// Whether it can only go where the default body can, so that region labels can refuse its goals.
    pub(crate) fn keeps_to_regions(&self) -> bool {
        !self.profile.is_some_and(NavProfile::passes_walls)
    }

    /// Whether sharing a region also proves that there is a way.
    pub(crate) fn fills_regions(&self) -> bool {
        self.is_plain() && self.grid.regions().is_two_way
    }

    /// Whether no trip is cheaper for it than for the default body, so that the index bounds its own.
    pub(crate) fn suits_index(&self) -> bool {
        let mut prices = self.profile.into_iter().flat_map(NavProfile::prices);
        self.keeps_to_regions() && prices.all(|(_, cost)| cost >= self.grid.cost_range.dearest)
    }

    #[inline]
    pub(crate) fn heeds_fences(&self) -> bool {
        self.grid.has_fences() && !self.profile.is_some_and(NavProfile::flies)
    }

    /// Of all the cells that it may enter.
    #[inline]
    pub(crate) fn cost_range(&self) -> CostRange {
        let Some(profile) = self.profile else { return self.grid.cost_range };
        let own = match (profile.flies(), profile.passes_walls()) {
            (true, _) => CostRange::of(CellCost::ONE),
            (_, true) => self.grid.cost_range_with_walls,
            _ => self.grid.cost_range,
        };
        profile.prices().map(|(_, cost)| CostRange::of(cost)).fold(own, CostRange::union)
    }

    /// The cells of one row of a page that the body must not touch.
    #[inline]
    pub(crate) fn solid_row(&self, key: PageKey, y: usize) -> u64 {
        self.solid_in(self.grid.store.page_at(key), key, y)
    }

    #[inline]
    fn solid_in(&self, page: &Page, key: PageKey, y: usize) -> u64 {
        let passable = self.profile.map_or(page.open.0[y], |profile| profile.passable_row(page, y));
        !passable | self.blocked.map_or(0, |blocked| blocked.row(key, y))
    }

    #[inline]
    fn may_enter(&self, node: Node) -> bool {
        let (slot, spot) = (&self.grid.store.slots()[node.slot()], node.spot());
        self.solid_in(&slot.page, slot.key, spot.y()) >> spot.x() & 1 == 0
    }

    #[inline]
    pub(crate) fn fits(&self, site: Site) -> bool {
        if self.footprint == Footprint::Cell {
            return self.may_enter(self.grid.store.node(site));
        }
        let has_room = self.footprint.rows().all(|(y, first, last)| {
            row_spans(site.offset(IVec2::new(first, y)), last - first + 1)
                .all(|(key, y, span)| self.solid_row(key, y) & span == 0)
        });
        has_room && !(self.heeds_fences() && self.is_split_by_fence(site))
    }

    /// A wide body may straddle a ledge on its way down, but never a fence.
    fn is_split_by_fence(&self, site: Site) -> bool {
        let store = &self.grid.store;
        self.footprint.offsets().any(|offset| {
            let node = store.node(site.offset(offset));
            store.closed(node).any(|step| {
                self.footprint.covers(offset + step.offset())
                    && store.closed(store.step(node, step)).has(step.opposite())
            })
        })
    }

    /// What the body pays for each unit of length on its way into `site`.
    #[inline]
    pub(crate) fn cost(&self, site: Site) -> CellCost {
        let range = self.cost_range();
        if range.is_uniform() {
            return range.cheapest;
        }
        let costs = self
            .footprint
            .offsets()
            .map(|offset| self.cost_of(self.grid.store.node(site.offset(offset))));
        costs.max().unwrap_or(CellCost::ONE)
    }

    #[inline]
    fn cost_of(&self, node: Node) -> CellCost {
        let (page, spot) = (self.grid.store.page(node), node.spot());
        let Some(profile) = self.profile else { return page.costs[spot.index()] };
        let prices = profile
            .prices()
            .filter(|&(tags, _)| page.tagged_row(tags, spot.y()) >> spot.x() & 1 != 0);
        let own = if profile.flies() { CellCost::ONE } else { page.costs[spot.index()] };
        prices.map(|(_, cost)| cost).max().unwrap_or(own)
    }

    pub(crate) fn step_price(&self, from: Site, direction: Direction) -> Price {
        self.cost(from.step(direction)).times(self.grid.lattice().step_length(direction))
    }

    /// The steps allowed from a site where the body fits.
    pub(crate) fn moves(&self, site: Site) -> Directions {
        let (store, lattice) = (&self.grid.store, self.grid.lattice());
        let node = store.node(site);
        if self.is_plain() {
            return store.moves(node);
        }
        let moves = lattice.moves(Directions::ALL.only(|step| match self.footprint {
            Footprint::Cell => self.may_enter(store.step(node, step)),
            _ => self.fits(site.step(step)),
        }));
        moves.except(self.fenced_off(site))
    }

    /// The steps from `site` that a closed edge forbids to any of the body's cells.
    pub(crate) fn fenced_off(&self, site: Site) -> Directions {
        if !self.heeds_fences() {
            return Directions::NONE;
        }
        let (store, lattice) = (&self.grid.store, self.grid.lattice());
        let cells = self.footprint.offsets().map(|offset| store.node(site.offset(offset)));
        cells.map(|node| fenced_off(store, lattice, node)).fold(Directions::NONE, Directions::or)
    }

    /// The portals that the body can take from a site where it fits.
    pub(crate) fn portals(&self, site: Site) -> impl Iterator<Item = Link> {
        self.grid.portals.leaving(site).filter(|link| self.fits(link.to))
    }

    /// The price of one step or one portal between two sites, if the body can take it.
    pub(crate) fn price_between(&self, from: Site, to: Site, by_portal: bool) -> Option<Price> {
        if by_portal {
            return self.portals(from).find(|link| link.to == to).map(|link| link.price);
        }
        let step = Direction::of(to.xy - from.xy).filter(|_| from.floor == to.floor)?;
        self.moves(from).has(step).then(|| self.step_price(from, step))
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
        let (range, is_small) = (self.cost_range(), self.footprint == Footprint::Cell);
        if is_small && range.is_uniform() {
            return Some(length * f64::from(range.cheapest.to_f32()));
        }
        let mut mean_cost = 0.0;
        let fits = lattice.trace(from, to, |xy, share| {
            let site = Site { xy, floor };
            mean_cost += share * f64::from(self.cost(site).to_f32());
            is_small || share * length < 1e-3 || self.fits(site)
        });
        fits.then_some(mean_cost * length)
    }
}
