//! Whether a cell is solid, what it costs, and which terrain it has.

use super::cost::{CellCost, LayeredCost};
use super::terrain::NavTerrain;

/// The properties of a cell, or those that a tile or an obstacle gives to one.
///
/// Only the cost differs between uses. A tile or an obstacle may leave the cost open, which is the
/// default. [`LayeredProperties`] adds a height to it, and a cell of the grid always has a `CellCost`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CellProperties<Cost = Option<CellCost>> {
    pub(crate) solid: bool,
    pub(crate) cost: Cost,
    pub(crate) terrain: NavTerrain,
}

/// The properties from one of several sources on a cell. Heights decide whose cost counts.
pub(crate) type LayeredProperties = CellProperties<Option<LayeredCost>>;

impl CellProperties {
    /// Changes nothing about a cell.
    #[cfg(feature = "tilemap")]
    pub(crate) const NONE: Self = Self { solid: false, cost: None, terrain: NavTerrain::NONE };

    /// Adds the properties of a source that counts for less: its cost applies only if `self` has none.
    #[cfg(feature = "tilemap")]
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            solid: self.solid || other.solid,
            cost: self.cost.or(other.cost),
            terrain: self.terrain | other.terrain,
        }
    }

    /// The same properties, from a source at `height` above the grid's plane.
    pub(crate) fn at_height(self, height: f32) -> LayeredProperties {
        CellProperties {
            solid: self.solid,
            cost: self.cost.map(|cost| LayeredCost { height, cost }),
            terrain: self.terrain,
        }
    }

    /// Merges the sources on one cell: solid if any is, with every tag, and the cost of the highest.
    pub(crate) fn merge(sources: impl Iterator<Item = LayeredProperties> + Clone) -> Self {
        Self {
            solid: sources.clone().any(|source| source.solid),
            cost: LayeredCost::top(sources.clone().filter_map(|source| source.cost)),
            terrain: sources.fold(NavTerrain::NONE, |all, source| all | source.terrain),
        }
    }
}

impl<Cost> CellProperties<Cost> {
    /// Whether this blocks a cell and has no tag by which a profile could allow it.
    pub(crate) fn is_untagged_wall(&self) -> bool {
        self.solid && self.terrain == NavTerrain::NONE
    }
}
