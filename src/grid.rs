//! The plain [`Grid`] value: cells, neighbours, the step rule, regions, and cell ↔ position.

pub(crate) mod agent;
mod as_graph;
pub(crate) mod cell_properties;
pub(crate) mod changes;
pub(crate) mod class;
pub(crate) mod collision;
pub(crate) mod coordinates;
pub(crate) mod cost;
pub(crate) mod derived;
pub(crate) mod editing;
pub(crate) mod error;
pub(crate) mod index;
pub(crate) mod layers;
pub(crate) mod line_of_sight;
pub(crate) mod nav_regions;
mod nearest_cell;
#[cfg(feature = "serialize")]
mod saved;
pub(crate) mod storage;
pub(crate) mod terrain;
mod world_to_cell;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bevy::ecs::entity::Entity;
use bevy::math::DMat2;
use bevy::math::IRect;
use bevy::math::Rot2;
use bevy::math::{DAffine2, DVec2, Vec2};

use self::class::cache::SharedClassCache;
use self::coordinates::cell::NavCell;
use self::coordinates::diagonals::Diagonals;
use self::coordinates::lattice::Lattice;
use self::coordinates::placement::{NavPlane, Placement};
use self::coordinates::square_iso_hex::CellLayout;
use self::cost::CostRange;
use self::derived::regions::{Component, Region, Regions};
use self::error::GridError;
use self::index::Index;
use self::index::versions::IndexVersions;
use self::layers::Layers;
use self::storage::dirty_rect::DirtyRect;
use self::storage::portal_links::Portals;
use self::storage::store::Slot;
use self::storage::store::{Node, Store};
use self::terrain::NavTerrain;

/// JPS is used while at most one open cell in this many is uneven. Beyond that, its jumps are too short to
/// make up for what each costs.
const EVEN_ENOUGH: usize = 12;

/// A map of open and blocked cells with costs, placed in the world.
///
/// A grid needs no `App`. A clone is a cheap snapshot: it shares all cells with the original, and an edit
/// to either copies only the 64 × 64 cells round it. The default grid is empty.
///
/// Methods that take a cell accept a [`NavCell`], an `IVec2`, an `(i32, i32)` or a `TilePos`.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let mut grid = Grid::from_drawing(CellLayout::Square, ".....")?;
/// assert_eq!(grid.find_path((0, 0), (4, 0))?.cost(), 4.0);
/// grid.set_blocked((2, 0), true)?;
/// assert!(!grid.is_reachable((0, 0), (4, 0)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Grid {
    pub(crate) store: Store,
    pub(crate) layout: CellLayout,
    diagonals: Diagonals,
    pub(crate) plane: NavPlane,
    pub(crate) placement: Arc<Placement>,
    /// The costs of the open cells.
    pub(crate) cost_range: CostRange,
    /// The costs of all cells, for profiles that can enter blocked ones.
    cost_range_with_walls: CostRange,
    /// How many exits of cells fences and ledges close.
    closed_edges: usize,
    pub(crate) open_cells: usize,
    /// How many open cells are [uneven](storage::page::Page::uneven).
    pub(crate) uneven_cells: usize,
    /// How many cells have one blocked neighbour, which is a diagonal one.
    pub(crate) cells_by_lone_corners: usize,
    pub(crate) portals: Arc<Portals>,
    pub(crate) layers: Layers,
    /// The connected components, which the first query that needs them labels.
    regions: Arc<OnceLock<Regions>>,
    /// Names the last write of overlays, so that the plugin notices when the game puts in another grid.
    pub(crate) overlay_revision: u64,
    /// Present once an index has been built.
    index: Option<IndexVersions>,
    /// The grids of the classes of agent that synchronous queries have asked about.
    pub(crate) classes: SharedClassCache,
    /// Counts the times that tilemaps have started the grid afresh. Zero for a grid that the game built.
    pub(crate) epoch: u64,
    /// On the plugin's snapshots: the entity whose `NavMap` this is.
    pub(crate) owner: Option<Entity>,
    /// The same for a grid and its clones, and for no other.
    identity: u64,
    /// The index that [`Self::settle`] last built. Unlike those of the background, it does not depend on timing.
    pub(crate) index_from_game: Option<Arc<Index>>,
}

impl Default for Grid {
    fn default() -> Self {
        Self::empty(CellLayout::default())
    }
}

impl Grid {
    pub(crate) fn empty(layout: CellLayout) -> Self {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);
        let unit_cells = DAffine2::from_mat2(layout.basis(DVec2::ONE));
        Self {
            store: Store::default(),
            layout,
            diagonals: Diagonals::default(),
            plane: NavPlane::default(),
            placement: Arc::new(Placement::new(unit_cells, layout.is_hex())),
            cost_range: CostRange::EMPTY,
            cost_range_with_walls: CostRange::EMPTY,
            closed_edges: 0,
            open_cells: 0,
            uneven_cells: 0,
            cells_by_lone_corners: 0,
            portals: Arc::default(),
            layers: Layers::default(),
            regions: Arc::default(),
            overlay_revision: 0,
            index: None,
            classes: SharedClassCache::default(),
            epoch: 0,
            owner: None,
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            index_from_game: None,
        }
    }

    /// Puts the centre of cell (0, 0) at `origin`, and makes each cell fill a box of `cell_size`
    /// world units. A negative side mirrors the grid. The defaults are zero and one.
    ///
    /// # Errors
    ///
    /// Sides that are not from 10⁻⁶ to 10⁹ long or differ over 10,000-fold, an origin over 2²⁴ cells away,
    /// or a value that is not finite.
    pub fn with_placement(mut self, origin: Vec2, cell_size: Vec2) -> Result<Self, GridError> {
        let to_world = DAffine2::from_mat2_translation(
            self.layout.basis(cell_size.as_dvec2()),
            origin.as_dvec2(),
        );
        Placement::check(to_world)?;
        self.place(to_world);
        Ok(self)
    }

    /// Turns the grid about the centre of cell (0, 0), from its x axis towards its y axis. Call it after [`Self::with_placement`].
    ///
    /// # Errors
    ///
    /// The rotation is not finite.
    pub fn with_rotation(mut self, rotation: Rot2) -> Result<Self, GridError> {
        let x_axis = Vec2::new(rotation.cos, rotation.sin).as_dvec2().normalize();
        let mut to_world = self.placement.to_world;
        to_world.matrix2 = DMat2::from_cols(x_axis, x_axis.perp()) * to_world.matrix2;
        Placement::check(to_world)?;
        self.place(to_world);
        Ok(self)
    }

    pub(crate) fn place(&mut self, to_world: DAffine2) {
        self.placement = Arc::new(Placement::new(to_world, self.layout.is_hex()));
    }

    /// Sets the plane on which the grid lies. Defaults to XY.
    #[must_use]
    pub fn with_plane(mut self, plane: NavPlane) -> Self {
        self.plane = plane;
        self
    }

    /// The diagonal rule.
    pub fn diagonals(&self) -> Diagonals {
        self.diagonals
    }

    /// How cells are numbered and arranged.
    pub fn layout(&self) -> CellLayout {
        self.layout
    }

    /// The plane on which the grid lies.
    pub fn plane(&self) -> NavPlane {
        self.plane
    }

    /// The diameter of a cell's inscribed circle, in world units.
    pub fn cell_width(&self) -> f32 {
        self.placement.width as f32
    }

    /// The box that a cell fills, as [`Self::with_placement`] takes it. The origin is the [position](Self::position_of) of
    /// cell (0, 0). On a grid that is turned, it is as before the turn, and only y shows a mirroring.
    pub fn cell_size(&self) -> Vec2 {
        let scale = self.placement.to_world.matrix2 * self.layout.basis(DVec2::ONE).inverse();
        let is_turned = scale.x_axis.y.abs() > 1e-9 * scale.x_axis.length();
        let signs = if is_turned {
            DVec2::new(1.0, scale.determinant())
        } else {
            DVec2::new(scale.x_axis.x, scale.y_axis.y)
        };
        DVec2::new(scale.x_axis.length(), scale.y_axis.length()).copysign(signs).as_vec2()
    }

    /// The floors that have any cells, the lowest first.
    pub fn floors(&self) -> impl Iterator<Item = i32> + use<> {
        self.store.loaded().map(|(_, slot)| slot.key.0.floor).collect::<BTreeSet<_>>().into_iter()
    }

    /// The smallest box round the cells of a floor, with both corners inside it. `None` if the floor has no cells.
    pub fn bounds(&self, floor: i32) -> Option<IRect> {
        let pages =
            self.store.loaded().map(|(_, slot)| slot).filter(|slot| slot.key.0.floor == floor);
        let bounds_of = |slot: &Slot| {
            if !self.layout.is_sheared() {
                return DirtyRect::around(slot.key, &slot.page.inside)
                    .map_or(IRect::EMPTY, |rect| rect.area);
            }
            let cells = slot
                .page
                .inside
                .local_indices()
                .map(|local| self.layout.cell(slot.key.coord(local)));
            cells.fold(IRect::EMPTY, |bounds, cell| bounds.union_point(cell.xy()))
        };
        pages.map(bounds_of).reduce(|a, b| a.union(b))
    }

    /// Whether the grid has no cells at all.
    pub fn is_empty(&self) -> bool {
        self.store.page_count() == 0
    }

    /// Every cell of the map, open or blocked, in no stated order.
    pub fn cells(&self) -> impl Iterator<Item = NavCell> {
        let coords = self.store.loaded().flat_map(|(_, slot)| {
            slot.page.inside.local_indices().map(|local| slot.key.coord(local))
        });
        coords.map(|coord| self.layout.cell(coord))
    }

    /// Whether the cell is on the map, open or blocked.
    pub fn contains(&self, cell: impl Into<NavCell>) -> bool {
        self.store.is_inside(self.node(cell.into()))
    }

    /// Whether the cell is on the map and not blocked.
    pub fn is_open(&self, cell: impl Into<NavCell>) -> bool {
        self.store.is_open(self.node(cell.into()))
    }

    /// The cost of entering the cell, or `None` if it is blocked or outside the map.
    pub fn cost(&self, cell: impl Into<NavCell>) -> Option<f32> {
        let node = self.node(cell.into());
        self.store.is_open(node).then(|| self.store.cost(node).to_f32())
    }

    /// As [`Self::cost`], but also for a cell that is blocked: the cost beneath the wall.
    pub fn ground_cost(&self, cell: impl Into<NavCell>) -> Option<f32> {
        let node = self.node(cell.into());
        self.store.is_inside(node).then(|| self.store.cost(node).to_f32())
    }

    /// The cell's terrain tags. Outside the map it has none.
    pub fn terrain(&self, cell: impl Into<NavCell>) -> NavTerrain {
        self.store.state(self.node(cell.into())).properties.terrain
    }

    /// A snapshot that keeps no class grid alive.
    pub(crate) fn without_classes(&self) -> Self {
        Self { index: self.index.clone(), ..self.cells_only() }
    }

    /// A snapshot that keeps no index and no class grid alive.
    pub(crate) fn cells_only(&self) -> Self {
        Self {
            store: self.store.clone(),
            placement: self.placement.clone(),
            portals: self.portals.clone(),
            layers: self.layers.clone(),
            regions: self.regions.clone(),
            index: None,
            index_from_game: None,
            classes: SharedClassCache::default(),
            ..*self
        }
    }

    pub(crate) fn check_inside(
        &self,
        cells: impl IntoIterator<Item = NavCell>,
    ) -> Result<(), GridError> {
        match cells.into_iter().find(|&cell| !self.contains(cell)) {
            Some(cell) => Err(GridError::OutsideMap { cell }),
            None => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn has_fences(&self) -> bool {
        self.closed_edges > 0
    }

    /// Whether the map is eight-way, and so much of it is like open ground that JPS applies.
    #[inline]
    pub(crate) fn is_mostly_even(&self) -> bool {
        self.lattice() == Lattice::Square(Diagonals::NoCornerCutting)
            && self.uneven_cells * EVEN_ENOUGH <= self.open_cells
    }

    /// False if every step to or from an open cell can be taken back.
    #[inline]
    pub(crate) fn may_be_beside_fence(&self, node: Node) -> bool {
        self.has_fences() && self.store.page(node).uneven.get(node.local())
    }

    #[inline]
    pub(crate) fn lattice(&self) -> Lattice {
        self.layout.lattice(self.diagonals)
    }

    #[inline]
    pub(crate) fn node(&self, cell: NavCell) -> Node {
        self.store.node(self.layout.coord(cell))
    }

    /// The region of a cell, if the cell is open.
    #[inline]
    pub(crate) fn region(&self, node: Node) -> Option<Region> {
        self.component(node).map(|component| self.regions().region(component))
    }

    #[inline]
    fn component(&self, node: Node) -> Option<Component> {
        self.store
            .is_open(node)
            .then(|| self.regions().component(&self.store, self.lattice(), node))
    }

    #[inline]
    fn regions(&self) -> &Regions {
        self.regions.get_or_init(|| Regions::new(&self.store, self.lattice(), &self.portals))
    }
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("layout", &self.layout)
            .field("diagonals", &self.diagonals)
            .field("pages", &self.store.page_count())
            .finish_non_exhaustive()
    }
}
