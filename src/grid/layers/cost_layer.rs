//! The [`CostLayer`] that a game fills.

use std::fmt;
use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::page::{ALL_BANNED, BANNED, FREE, LayerPage};
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::grid::cost::CellCost;
use crate::grid::error::GridError;
use crate::grid::storage::page::{LocalIndex, PageKey};
use crate::grid::storage::store::Store;

/// An extra cost or a ban for any cell, which holds for the agents that [heed](crate::NavProfile::heed) it.
///
/// Extra costs add to the terrain's, up to 10,000 in all, and open no wall. As a component, a layer holds while its entity
/// lives. It may name cells that are not on the map. A clone is cheap, and each 64 × 64 cells in use take 17 kB.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn spawn(mut commands: Commands) -> Result {
///     let mut danger = CostLayer::default();
///     danger.set_cost((4, 2), 30.0)?;
///     danger.ban((5, 2))?;
///     let danger = commands.spawn(danger).id();
///     commands.spawn((Steering::new(90.0), NavProfile::default().heed(danger)));
///     Ok(())
/// }
/// ```
// Saved format: the type path and `SavedLayer` are frozen.
#[derive(Component, Clone, Default, Reflect)]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_navgrid"]
pub struct CostLayer {
    pages: Arc<HashMap<PageKey, Arc<LayerPage>>>,
    bans_the_rest: bool,
}

/// Whether the layer bans the rest, and then each cell that is set: its x, y and floor, and its extra cost unless it is banned.
pub(crate) type SavedLayer = (bool, Vec<(i32, i32, i32, Option<f32>)>);

/// A layer knows no layout, so it files cells as if they were squares.
fn address(cell: NavCell) -> LatticeCoord {
    LatticeCoord { xy: cell.xy(), floor: cell.floor }
}

fn extra_cost(extra: u32) -> Option<f32> {
    (extra != BANNED).then(|| extra as f32 / 1000.0)
}

impl CostLayer {
    /// A layer that bans every cell until it is given a cost, such as zero: an allowed zone.
    pub fn banning_all() -> Self {
        Self { bans_the_rest: true, ..default() }
    }

    /// Sets what is added to a cell's cost, to three decimals, and lifts any ban.
    ///
    /// # Errors
    ///
    /// The cost is not from 0 to 10,000, or the layer would touch over 8,192 pages of 64 × 64 cells.
    pub fn set_cost(&mut self, cell: impl Into<NavCell>, cost: f32) -> Result<(), GridError> {
        if !(0.0..=CellCost::MAX.to_f32()).contains(&cost) {
            return Err(GridError::InvalidExtraCost { cost });
        }
        self.set(address(cell.into()), (f64::from(cost) * 1000.0 + 0.5) as u32)
    }

    /// Keeps agents off a cell. One that stands there leaves, as it would a wall.
    ///
    /// # Errors
    ///
    /// The layer would touch over 8,192 pages of 64 × 64 cells.
    pub fn ban(&mut self, cell: impl Into<NavCell>) -> Result<(), GridError> {
        self.set(address(cell.into()), BANNED)
    }

    /// Forgets every cell that has been set.
    pub fn clear(&mut self) {
        self.pages = default();
    }

    /// What is added to a cell's cost, or `None` if it is banned.
    pub fn cost(&self, cell: impl Into<NavCell>) -> Option<f32> {
        let address = address(cell.into());
        let page = self.page(PageKey::of(address)).unwrap_or(&FREE);
        extra_cost(page.extra[LocalIndex::of(address.xy).index()])
    }

    /// Whether the cells that have not been set are banned.
    pub fn bans_by_default(&self) -> bool {
        self.bans_the_rest
    }

    /// Each cell that differs from the rest, with its [cost](Self::cost), in a fixed order.
    pub fn cells(&self) -> impl Iterator<Item = (NavCell, Option<f32>)> {
        self.entries().map(|(cell, extra)| (cell, extra_cost(extra)))
    }

    fn entries(&self) -> impl Iterator<Item = (NavCell, u32)> {
        let mut pages: Vec<_> = self.pages.iter().collect();
        pages.sort_unstable_by_key(|(key, _)| key.0);
        let cells = pages.into_iter().flat_map(|(key, page)| {
            LocalIndex::all()
                .map(|local| (CellLayout::Square.cell(key.coord(local)), page.extra[local.index()]))
        });
        cells.filter(|&(_, extra)| extra != self.blank().extra[0])
    }

    fn blank(&self) -> &'static LayerPage {
        if self.bans_the_rest { &ALL_BANNED } else { &FREE }
    }

    fn set(&mut self, address: LatticeCoord, extra: u32) -> Result<(), GridError> {
        let key = PageKey::of(address);
        let page = self.pages.get(&key).map(Arc::as_ref);
        // A layer that is set to what it holds stays the same layer, and disturbs nothing.
        if page.unwrap_or(self.blank()).extra[LocalIndex::of(address.xy).index()] == extra {
            return Ok(());
        }
        if page.is_none() && self.pages.len() >= Store::MAX_PAGES {
            return Err(GridError::LayerFull);
        }
        self.write(address, extra);
        Ok(())
    }

    fn write(&mut self, address: LatticeCoord, extra: u32) {
        let blank = self.blank();
        let page = Arc::make_mut(&mut self.pages).entry(PageKey::of(address));
        Arc::make_mut(page.or_insert_with(|| Arc::new(blank.clone())))
            .set(LocalIndex::of(address.xy), extra);
    }

    /// `None` if the layer does nothing on that page.
    pub(super) fn page(&self, key: PageKey) -> Option<&LayerPage> {
        self.pages.get(&key).map(Arc::as_ref).or(self.bans_the_rest.then_some(&ALL_BANNED))
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pages, &other.pages) && self.bans_the_rest == other.bans_the_rest
    }

    /// The same layer, filed by the lattice coordinates that a layout gives its cells.
    pub(super) fn on_lattice(&self, layout: CellLayout) -> Self {
        if !layout.is_sheared() {
            return self.clone();
        }
        let mut sheared = Self { pages: default(), ..*self };
        self.entries().for_each(|(cell, extra)| sheared.write(layout.coord(cell), extra));
        sheared
    }
}

impl PartialEq for CostLayer {
    fn eq(&self, other: &Self) -> bool {
        self.is_clone_of(other)
            || (self.bans_the_rest == other.bans_the_rest && self.entries().eq(other.entries()))
    }
}

impl fmt::Debug for CostLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CostLayer")
            .field("bans_the_rest", &self.bans_the_rest)
            .field("pages", &self.pages.len())
            .finish_non_exhaustive()
    }
}

impl CostLayer {
    pub(crate) fn to_saved(&self) -> SavedLayer {
        let cells = self.cells().map(|(cell, cost)| (cell.x, cell.y, cell.floor, cost));
        (self.bans_the_rest, cells.collect())
    }

    pub(crate) fn from_saved((bans_the_rest, cells): SavedLayer) -> Result<Self, GridError> {
        let mut layer = Self { bans_the_rest, ..default() };
        for (x, y, floor, cost) in cells {
            let cell = NavCell::new(x, y).on_floor(floor);
            match cost {
                Some(cost) => layer.set_cost(cell, cost)?,
                None => layer.ban(cell)?,
            }
        }
        Ok(layer)
    }
}

impl Serialize for CostLayer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_saved().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CostLayer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_saved(SavedLayer::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
