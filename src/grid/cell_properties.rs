//! Whether a cell is solid, what it costs, which terrain it has, and whether it stops sight.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::cost::CellCost;
use super::terrain::NavTerrain;

/// Sets whether a cell blocks sight, whether or not it blocks movement. Without it, what is solid is opaque and nothing else is.
///
/// On a tile or a physics collider, it holds for that alone: a wall that stands in water is still opaque.
// Saved format: the type path and the names of the variants are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
#[non_exhaustive]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum NavSight {
    /// Sight passes, even if feet do not: water, or a pit.
    #[default]
    SeeThrough,
    /// Sight stops, even if feet do not: smoke.
    Opaque,
}

impl NavSight {
    /// The exception that a cell needs, if any, to be so opaque and so solid.
    pub(crate) fn exception(is_opaque: bool, is_solid: bool) -> Option<Self> {
        (is_opaque != is_solid).then_some(if is_opaque { Self::Opaque } else { Self::SeeThrough })
    }
}

/// The properties of a cell, or those that a tile or an obstacle gives to one.
///
/// A tile or an obstacle may leave the cost open, which is the default. A cell of the grid always has a `CellCost`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CellProperties<Cost = Option<CellCost>> {
    pub(crate) solid: bool,
    pub(crate) cost: Cost,
    pub(crate) terrain: NavTerrain,
    pub(crate) sight: Option<NavSight>,
    /// Whether this hides all that is beneath it. A cell of the grid has nothing beneath it.
    pub(crate) is_bridge: bool,
}

/// The properties from one of several sources on a cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct LayeredProperties {
    pub(crate) properties: CellProperties,
    /// Above the grid's plane. It decides whose cost counts, and what a bridge hides.
    pub(crate) height: f32,
}

impl CellProperties {
    /// Changes nothing about a cell.
    pub(crate) const NONE: Self =
        Self { solid: false, cost: None, terrain: NavTerrain::NONE, sight: None, is_bridge: false };
    /// Blocks a cell, and does nothing else.
    pub(crate) const WALL: Self = Self { solid: true, ..Self::NONE };

    /// Adds the properties of a source that counts for less: its cost and sight apply only if `self` has none.
    #[cfg(feature = "tilemap")]
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            solid: self.solid || other.solid,
            cost: self.cost.or(other.cost),
            terrain: self.terrain | other.terrain,
            sight: self.sight.or(other.sight),
            is_bridge: self.is_bridge || other.is_bridge,
        }
    }

    pub(crate) fn at_height(self, height: f32) -> LayeredProperties {
        LayeredProperties { properties: self, height }
    }

    /// The same, for a cell of the grid. It costs 1 unless this has a cost.
    pub(crate) const fn of_cell(self) -> CellProperties<CellCost> {
        let Self { solid, cost, terrain, sight, .. } = self;
        let cost = if let Some(cost) = cost { cost } else { CellCost::ONE };
        CellProperties { solid, cost, terrain, sight, is_bridge: false }
    }

    /// Merges the sources on one cell that no bridge hides: solid or opaque if any is, with every tag, and with the cost
    /// of the highest. On a tie the more expensive cost counts.
    pub(crate) fn merge(sources: impl Iterator<Item = LayeredProperties> + Clone) -> Self {
        let sources = LayeredProperties::above_bridges(sources);
        let all = sources.clone().map(|source| source.properties);
        let costs =
            sources.filter_map(|source| Some((FloatOrd(source.height), source.properties.cost?)));
        let solid = all.clone().any(|source| source.solid);
        Self {
            solid,
            cost: costs.max().map(|(_, cost)| cost),
            sight: NavSight::exception(all.clone().any(|source| source.is_opaque()), solid),
            is_bridge: all.clone().any(|source| source.is_bridge),
            terrain: all.fold(NavTerrain::NONE, |terrain, source| terrain | source.terrain),
        }
    }
}

impl<Cost> CellProperties<Cost> {
    /// Whether this blocks a cell and has no tag by which a profile could allow it.
    pub(crate) fn is_untagged_wall(&self) -> bool {
        self.solid && self.terrain == NavTerrain::NONE
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.sight.map_or(self.solid, |sight| sight == NavSight::Opaque)
    }
}

impl LayeredProperties {
    /// The height of the highest bridge among the sources on one cell.
    pub(crate) fn top_bridge(sources: impl Iterator<Item = Self>) -> Option<f32> {
        sources
            .filter(|source| source.properties.is_bridge)
            .map(|source| source.height)
            .reduce(f32::max)
    }

    /// The sources on one cell that are beneath no bridge.
    pub(crate) fn above_bridges(
        sources: impl Iterator<Item = Self> + Clone,
    ) -> impl Iterator<Item = Self> + Clone {
        let bridge = Self::top_bridge(sources.clone());
        sources.filter(move |source| bridge.is_none_or(|bridge| source.height >= bridge))
    }
}
