//! The step rule: where one body may stand and step, and at what cost.
//!
//! Searches, smoothing and steering all ask this, or the tables derived from it.

use bevy::math::DVec2;

use super::agent_class::ClassRef;
use super::body::{Footprint, NavBody};
use super::profile::NavProfile;
use crate::grid::Grid;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::{Direction, Directions};
use crate::grid::cost::{CellCost, CostRange, PathCost};
use crate::grid::index::Index;
use crate::grid::index::cell_landmarks::Landmarks;
use crate::grid::storage::cell_set::CellSet;
use crate::grid::storage::page::{LocalIndex, Page, PageKey};
use crate::grid::storage::portal_links::Link;
use crate::grid::storage::store::{Node, Slot};

/// Why a body or a profile cannot be used.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InvalidAgent(pub(crate) &'static str);

/// One body's view of a grid.
#[derive(Clone, Copy)]
pub(crate) struct StepRule<'a> {
    pub(crate) grid: &'a Grid,
    /// The body's radius, in world units.
    pub(crate) radius: f64,
    pub(crate) footprint: Footprint,
    /// `None` for the default profile.
    pub(crate) profile: Option<&'a NavProfile>,
    /// Cells that are walls for this body alone.
    pub(crate) blocked: Option<&'a CellSet>,
    /// The grid whose tables, regions and index hold for this body, apart from `blocked`: `grid` itself, or
    /// [that of its class](crate::grid::class). Without one, every answer is worked out from the cells.
    pub(crate) tables: Option<&'a Grid>,
    /// The cell that the game has let the body step to, through the [doors](super::doors) there.
    pub(crate) let_into: Option<LatticeCoord>,
}

impl<'a> StepRule<'a> {
    #[inline(always)]
    pub(crate) fn new(
        grid: &'a Grid,
        body: &NavBody,
        profile: Option<&'a NavProfile>,
    ) -> Result<Self, InvalidAgent> {
        let width = grid.placement.width;
        let radius = body
            .radius_on(width)
            .ok_or(InvalidAgent("the radius of a NavBody must be from 0 to 32 cells"))?;
        if let Some(fault) = profile.and_then(NavProfile::fault) {
            return Err(InvalidAgent(fault));
        }
        let footprint = if radius <= 0.5 * width {
            Footprint::Cell
        } else {
            Footprint::holding(radius / width, grid.layout.is_hex())
        };
        let profile = profile.filter(|profile| !profile.is_default());
        let tables = ClassRef { footprint, profile }.is_default().then_some(grid);
        Ok(Self { grid, radius, footprint, profile, blocked: None, tables, let_into: None })
    }

    /// The view of a body without size.
    pub(crate) fn point(grid: &'a Grid) -> Self {
        Self {
            grid,
            radius: 0.0,
            footprint: Footprint::Cell,
            profile: None,
            blocked: None,
            tables: Some(grid),
            let_into: None,
        }
    }

    /// The same rule, with `blocked` as the cells that are walls for this body alone.
    pub(crate) fn blocking<'b>(self, blocked: Option<&'b CellSet>) -> StepRule<'b>
    where
        'a: 'b,
    {
        StepRule { blocked, ..self }
    }

    #[inline]
    pub(crate) fn class(&self) -> ClassRef<'a> {
        ClassRef { footprint: self.footprint, profile: self.profile }
    }

    /// Whether this is the default agent, for which the map's own tables hold.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.footprint == Footprint::Cell && self.profile.is_none() && self.blocked.is_none()
    }

    /// Whether the body can go only where the default body can, so that a goal in another region is
    /// unreachable.
    pub(crate) fn stays_within_regions(&self) -> bool {
        !self.profile.is_some_and(NavProfile::passes_walls)
    }

    /// An index by which no trip is more expensive than for this body, and whether it is of exactly the body's cells. It
    /// is that of the body's class or, failing that, the map's.
    #[inline]
    pub(crate) fn index(&self) -> Option<(&'a Index, bool)> {
        let usable =
            |grid: &'a Grid| grid.closest_index().filter(|version| version.is_lower_bound());
        if let Some(own) = self.tables.and_then(usable) {
            return Some((&own.index, own.is_current() && self.blocked.is_none()));
        }
        let is_nowhere_cheaper = self.stays_within_regions()
            && self.profile.is_none_or(|profile| {
                profile.is_nowhere_cheaper(self.grid.cost_range.most_expensive)
            });
        usable(self.grid).filter(|_| is_nowhere_cheaper).map(|version| (&*version.index, false))
    }

    /// Cell landmarks (ALT) whose bounds hold for this body.
    #[inline]
    pub(crate) fn landmarks(&self) -> Option<&'a Landmarks> {
        self.index()?.0.landmarks()
    }

    #[inline]
    pub(crate) fn is_blocked_by_fences(&self) -> bool {
        self.grid.has_fences() && !self.profile.is_some_and(NavProfile::flies)
    }

    /// The range of costs of all the cells that the body may enter.
    #[inline]
    pub(crate) fn cost_range(&self) -> CostRange {
        if let Some(tables) = self.tables {
            return tables.cost_range;
        }
        let Some(profile) = self.profile else { return self.grid.cost_range };
        let grid = self.grid;
        profile.cost_range(if profile.passes_walls() {
            grid.cost_range_with_walls
        } else {
            grid.cost_range
        })
    }

    /// What the body pays for each unit of length on its way into `coord`.
    #[inline]
    pub(crate) fn cost(&self, coord: LatticeCoord) -> CellCost {
        let range = self.cost_range();
        if range.is_uniform() {
            return range.cheapest;
        }
        if let Some(tables) = self.tables {
            return tables.store.cost(tables.store.node(coord));
        }
        let costs = self
            .footprint
            .offsets()
            .map(|offset| self.cost_of(self.grid.store.node(coord.offset(offset))));
        costs.max().unwrap_or(CellCost::ONE)
    }

    /// [`Self::cost`], for many cells that are near each other: it remembers the last page.
    #[inline]
    pub(crate) fn costs(&self) -> impl FnMut(LatticeCoord) -> CellCost {
        let mut last = None::<(PageKey, &Page)>;
        #[inline(always)]
        move |coord| {
            let Some(tables) = self.tables.filter(|tables| !tables.cost_range.is_uniform()) else {
                return self.cost(coord);
            };
            let key = PageKey::of(coord);
            let page = match last {
                Some((known, page)) if known == key => page,
                _ => last.insert((key, tables.store.page_at(key))).1,
            };
            page.costs[LocalIndex::of(coord.xy).index()]
        }
    }

    #[inline]
    fn cost_of(&self, node: Node) -> CellCost {
        let Slot { page, key, .. } = &self.grid.store.slots()[node.slot()];
        let local = node.local();
        self.profile.map_or(page.costs[local.index()], |profile| {
            profile.cost_in(page, profile.layer_pages(self.grid, *key), local)
        })
    }

    pub(crate) fn step_cost(&self, from: LatticeCoord, direction: Direction) -> PathCost {
        self.cost(from.step(direction)).times(self.grid.lattice().step_length(direction))
    }

    /// The steps allowed from a cell where the body fits.
    pub(crate) fn moves(&self, coord: LatticeCoord) -> Directions {
        let store = &self.grid.store;
        let lattice = self.grid.lattice();
        let node = store.node(coord);
        if let (Some(tables), None) = (self.tables, self.blocked) {
            return tables.store.moves(node);
        }
        let moves = lattice.moves(Directions::ALL.only(|step| match self.footprint {
            Footprint::Cell => self.may_enter(store.step(node, step)),
            _ => self.fits(coord.step(step)),
        }));
        moves.except(self.closed_steps(coord))
    }

    /// The steps from `coord` that fences, ledges or doors forbid, however open the cells.
    pub(crate) fn closed_steps(&self, coord: LatticeCoord) -> Directions {
        self.fenced_off(coord).or(self.diagonals_by_doors(coord))
    }

    /// The steps from `coord` that a closed edge forbids to any of the body's cells.
    pub(crate) fn fenced_off(&self, coord: LatticeCoord) -> Directions {
        if !self.is_blocked_by_fences() {
            return Directions::NONE;
        }
        let store = &self.grid.store;
        let lattice = self.grid.lattice();
        if let Some(tables) = self.tables {
            return tables.store.fenced_off(lattice, store.node(coord));
        }
        let cells = self.footprint.offsets().map(|offset| store.node(coord.offset(offset)));
        cells.map(|node| store.fenced_off(lattice, node)).fold(Directions::NONE, Directions::or)
    }

    /// The portals that the body can take from a cell where it fits.
    pub(crate) fn portals(&self, coord: LatticeCoord) -> impl Iterator<Item = Link> {
        self.grid.portals.leaving(coord).filter(|link| self.fits(link.to))
    }

    /// The cost of one step or one portal between two cells, if the body can take it.
    pub(crate) fn cost_between(
        &self,
        from: LatticeCoord,
        to: LatticeCoord,
        by_portal: bool,
    ) -> Option<PathCost> {
        if by_portal {
            return self.portals(from).find(|link| link.to == to).map(|link| link.cost);
        }
        if from.floor != to.floor {
            return None;
        }
        let step = Direction::of(to.xy - from.xy)?;
        self.moves(from).has(step).then(|| self.step_cost(from, step))
    }

    /// Where the body's middle is in the world when it stands on `coord`.
    #[inline]
    pub(crate) fn centre(&self, coord: LatticeCoord) -> DVec2 {
        self.grid.placement.world(coord.xy.as_dvec2() + self.footprint.middle())
    }

    /// A position of the body's middle, as the lattice point that it stands on.
    #[inline]
    pub(crate) fn lattice_point(&self, position: DVec2) -> DVec2 {
        self.grid.placement.lattice(position) - self.footprint.middle()
    }

    /// The cell that the body stands on when its middle is at a finite `position`.
    #[inline]
    pub(crate) fn coord_at(&self, position: DVec2, floor: i32) -> LatticeCoord {
        LatticeCoord {
            xy: LatticeCoord::clamp_to_range(
                self.grid.lattice().round(self.lattice_point(position)),
            ),
            floor,
        }
    }

    /// Each cell's share of a straight line times its cost, summed. `None` if the line passes a cell
    /// where a wide body does not fit; walls are otherwise not looked at.
    pub(crate) fn line_cost(&self, from: DVec2, to: DVec2, floor: i32) -> Option<f64> {
        let from = self.lattice_point(from);
        let to = self.lattice_point(to);
        let lattice = self.grid.lattice();
        let length = lattice.distance(to - from);
        let range = self.cost_range();
        let is_small = self.footprint == Footprint::Cell;
        if is_small && range.is_uniform() {
            return Some(length * f64::from(range.cheapest.to_f32()));
        }
        let start = LatticeCoord { xy: lattice.round(from), floor };
        let mut cost = self.costs();
        let mut mean_cost = 0.0;
        let fits = lattice.trace(from, to, |xy, share| {
            let coord = LatticeCoord { xy, floor };
            mean_cost += share * f64::from(cost(coord).to_f32());
            is_small || share * length < 1e-3 || (self.fits(coord) && !self.is_shut(start, coord))
        });
        fits.then_some(mean_cost * length)
    }
}
