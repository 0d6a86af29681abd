//! A grid as serde stores it. `docs/grids.md` describes the format, whose names and order are frozen.

use std::collections::{BTreeSet, HashMap};

use bevy::math::{DAffine2, IVec2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Grid;
use super::cell_properties::{CellProperties, NavSight};
use super::coordinates::cell::{LatticeCoord, NavCell};
use super::coordinates::diagonals::Diagonals;
use super::coordinates::placement::{NavPlane, Placement};
use super::coordinates::square_iso_hex::CellLayout;
use super::cost::{CellCost, path_cost_to_f32};
use super::editing::nav_fence::NavFence;
use super::editing::nav_portal::NavPortal;
use super::error::GridError;
use super::layers::CostLayerId;
use super::layers::cost_layer::{CostLayer, SavedLayer};
use super::storage::cell_state::CellState;
use super::storage::page::{AREA, LocalIndex, PageKey, SIDE};
use super::storage::store::Store;
use super::terrain::NavTerrain;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Grid", deny_unknown_fields)]
struct SavedGrid {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    layout: CellLayout,
    diagonals: Diagonals,
    plane: NavPlane,
    /// The lattice's x axis, y axis and origin, in the world.
    placement: [f64; 6],
    kinds: Vec<SavedKind>,
    pages: Vec<SavedPage>,
    /// Each step that a fence or a ledge forbids.
    closed: Vec<(NavCell, NavCell)>,
    /// Each way through a portal, with its cost.
    portals: Vec<(NavCell, NavCell, f32)>,
    layers: Vec<(u32, SavedLayer)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Kind", deny_unknown_fields)]
struct SavedKind {
    solid: bool,
    cost: f32,
    terrain: u16,
    sight: Option<NavSight>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Page", deny_unknown_fields)]
struct SavedPage {
    /// The lattice coordinates of its first cell.
    x: i32,
    y: i32,
    floor: i32,
    /// Row by row: a number of cells, and their kind counted from 1, or 0 outside the map.
    runs: Vec<(u16, u32)>,
}

/// Why a grid cannot be saved or loaded.
#[derive(Debug, thiserror::Error)]
enum FormatError {
    #[error(transparent)]
    Grid(#[from] GridError),
    #[error("on floor {floor}, the page at ({x}, {y}) {fault}")]
    Page { x: i32, y: i32, floor: i32, fault: &'static str },
    #[error("cost layer {0} comes twice")]
    LayerTwice(u32),
    #[error("the cost layers of a saved grid may together touch 8192 pages of 64 × 64 cells")]
    TooManyLayerPages,
}

/// The version comes first, so that a later format is refused by its number and not by its fields.
fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(de::Error::custom(format_args!(
            "the grid has format version {other}, and this release reads version {VERSION}"
        ))),
    }
}

/// The number of each kind of cell, by whether it is solid, its cost, its tags and its sight.
type KindNumbers = HashMap<(bool, u32, u16, Option<NavSight>), u32>;

/// The portals that no component has placed.
fn own_portals(grid: &Grid) -> Vec<(NavCell, NavCell, f32)> {
    let mut ways = Vec::new();
    for link in grid.portals.links() {
        let of_components = grid.portals.placed().iter().filter(|&&placed| placed == link).count();
        let way =
            (grid.layout.cell(link.from), grid.layout.cell(link.to), path_cost_to_f32(link.cost));
        ways.extend(std::iter::repeat_n(way, grid.portals.copies_of(&link) - of_components));
    }
    ways
}

fn numbered_layers(grid: &Grid) -> Vec<(u32, SavedLayer)> {
    let save = |id| match id {
        CostLayerId::Number(number) => Some((number, grid.layer(id)?.to_saved())),
        CostLayerId::Entity(_) => None,
    };
    let mut layers = Vec::from_iter(grid.layers().filter_map(save));
    layers.sort_unstable_by_key(|&(number, _)| number);
    layers
}

impl SavedKind {
    fn state(&self) -> Result<CellState, GridError> {
        Ok(CellState::new(CellProperties {
            solid: self.solid,
            cost: Some(CellCost::new(self.cost)?),
            terrain: NavTerrain::from_bits(self.terrain),
            sight: self.sight,
            is_bridge: false,
        }))
    }
}

impl SavedPage {
    /// The cells that are on the map, each with its kind.
    fn cells(&self) -> impl Iterator<Item = (LatticeCoord, usize)> {
        let key = PageKey::of(LatticeCoord { xy: IVec2::new(self.x, self.y), floor: self.floor });
        let kinds = self
            .runs
            .iter()
            .flat_map(|&(count, kind)| std::iter::repeat_n(kind as usize, count.into()));
        LocalIndex::all()
            .map(move |local| key.coord(local))
            .zip(kinds)
            .filter(|&(_, kind)| kind != 0)
    }
}

impl SavedGrid {
    fn of(grid: &Grid) -> Result<Self, FormatError> {
        let mut saved = Self {
            version: VERSION,
            layout: grid.layout,
            diagonals: grid.diagonals,
            plane: grid.plane,
            placement: grid.placement.to_world.to_cols_array(),
            kinds: Vec::new(),
            pages: Vec::new(),
            closed: Vec::new(),
            portals: own_portals(grid),
            layers: numbered_layers(grid),
        };
        let mut kind_numbers = KindNumbers::new();
        for (_, slot) in grid.store.loaded() {
            saved.add_page(grid, slot.key, &mut kind_numbers);
        }
        saved.check_layers()?;
        Ok(saved)
    }

    fn add_page(&mut self, grid: &Grid, key: PageKey, kind_numbers: &mut KindNumbers) {
        let cell = |coord| grid.layout.cell(coord);
        let mut runs: Vec<(u16, u32)> = Vec::new();
        let mut last = None;
        for coord in LocalIndex::all().map(|local| key.coord(local)) {
            let state = grid.store.base(grid.store.node(coord));
            self.closed.extend(state.closed.map(|step| (cell(coord), cell(coord.step(step)))));
            let properties = state.inside.then_some(state.properties);
            match runs.last_mut() {
                Some((count, _)) if last == Some(properties) => *count += 1,
                _ => {
                    let kind =
                        properties.map(|properties| self.number_kind(properties, kind_numbers));
                    runs.push((1, kind.unwrap_or(0)));
                }
            }
            last = Some(properties);
        }
        let LatticeCoord { xy: IVec2 { x, y }, floor } = key.0;
        self.pages.push(SavedPage { x, y, floor, runs });
    }

    fn number_kind(
        &mut self,
        CellProperties { solid, cost, terrain, sight, .. }: CellProperties<CellCost>,
        numbers: &mut KindNumbers,
    ) -> u32 {
        *numbers.entry((solid, cost.thousandths(), terrain.bits(), sight)).or_insert_with(|| {
            self.kinds.push(SavedKind {
                solid,
                cost: cost.to_f32(),
                terrain: terrain.bits(),
                sight,
            });
            self.kinds.len() as u32
        })
    }

    /// Checks what decides how much memory the cells take, before any is taken.
    fn check_pages(&self) -> Result<(), FormatError> {
        if self.pages.len() > Store::MAX_PAGES {
            return Err(GridError::Full.into());
        }
        let mut seen = BTreeSet::new();
        for &SavedPage { x, y, floor, ref runs } in &self.pages {
            let require = |holds: bool, fault| {
                if holds { Ok(()) } else { Err(FormatError::Page { x, y, floor, fault }) }
            };
            require(
                x.unsigned_abs().max(y.unsigned_abs()) <= 2 * LatticeCoord::LIMIT as u32,
                "is too far from cell (0, 0)",
            )?;
            require(x % SIDE as i32 == 0 && y % SIDE as i32 == 0, "is not on a multiple of 64")?;
            require(seen.insert((x, y, floor)), "comes twice")?;
            require(
                runs.iter().map(|&(count, _)| u64::from(count)).sum::<u64>() == AREA as u64,
                "does not have 4096 cells",
            )?;
            require(
                runs.iter().all(|&(_, kind)| kind as usize <= self.kinds.len()),
                "has a kind of cell that is not listed",
            )?;
        }
        Ok(())
    }

    /// A few bytes of a file can name a whole page of a layer, so their number is limited.
    fn check_layers(&self) -> Result<(), FormatError> {
        let mut pages = BTreeSet::new();
        for (number, (_, cells)) in &self.layers {
            for &(x, y, floor, _) in cells {
                pages.insert((
                    number,
                    PageKey::of(self.layout.coord(NavCell::new(x, y).on_floor(floor))).0,
                ));
                if pages.len() > Store::MAX_PAGES {
                    return Err(FormatError::TooManyLayerPages);
                }
            }
        }
        if self.layers.len() > Store::MAX_PAGES {
            Err(FormatError::TooManyLayerPages)
        } else {
            Ok(())
        }
    }

    fn into_grid(self) -> Result<Grid, FormatError> {
        self.check_pages()?;
        self.check_layers()?;
        let to_world = DAffine2::from_cols_array(&self.placement);
        Placement::check(to_world)?;
        let mut grid =
            Grid::empty(self.layout).with_diagonals(self.diagonals).with_plane(self.plane);
        grid.place(to_world);

        let mut states = vec![CellState::OUTSIDE];
        for kind in &self.kinds {
            states.push(kind.state()?);
        }
        let mut exits = Vec::new();
        for &(from, to) in &self.closed {
            exits.extend(NavFence::ledge(to, from).exits(&grid)?);
        }
        let mut links = Vec::new();
        for (from, to, cost) in self.portals {
            links.extend(NavPortal::one_way(from, to).with_cost(cost).links(&grid)?);
        }

        for (number, layer) in self.layers {
            if grid.layer(number).is_some() {
                return Err(FormatError::LayerTwice(number));
            }
            grid.set_layer(number, Some(CostLayer::from_saved(layer)?));
        }

        let mut batch = grid.batch();
        for (coord, kind) in self.pages.iter().flat_map(SavedPage::cells) {
            if self.layout.cell(coord).xy().abs().max_element() > LatticeCoord::LIMIT {
                return Err(GridError::TooFar.into());
            }
            batch.set(coord, states[kind]);
        }
        for (coord, step) in exits {
            let state = batch.base(coord);
            if !state.inside {
                return Err(GridError::OutsideMap { cell: self.layout.cell(coord) }.into());
            }
            batch.set(coord, CellState { closed: state.closed.with(step), ..state });
        }
        drop(batch);
        grid.relink(&[], &links);
        // The first search would otherwise label every page in one tick.
        grid.regions();
        Ok(grid)
    }
}

/// Saves all that has been set on the grid itself. What shapes and other components do to it is left to them.
impl Serialize for Grid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedGrid::of(self).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Grid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedGrid::deserialize(deserializer)?.into_grid().map_err(de::Error::custom)
    }
}
