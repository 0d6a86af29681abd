//! The components with which a game describes its tiles and tilemaps.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;

use crate::grid::terrain::NavTerrain;

/// Makes a tile solid. A collider on any layer blocks the cell.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
pub struct TileCollider;

/// The cost of entering a tile's cell, where plain ground costs 1.
///
/// Of the layers that state a cost for a cell, the highest global z decides, and on a tie the dearer
/// cost. It overrides the [`TileRules`] of its own tilemap.
#[derive(Component, Debug, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
pub struct TileCost {
    cost: f32,
}

impl TileCost {
    /// A cost from 0.01 to 10,000, kept to three decimals. Any other gets a warning and is ignored.
    pub const fn new(cost: f32) -> Self {
        Self { cost }
    }

    /// The cost as it was given.
    pub const fn get(&self) -> f32 {
        self.cost
    }
}

/// Put on a tilemap, gives its tiles colliders, costs and terrain without a component on each.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let walls = TileRules::solid_layer();
/// let ground = TileRules::default().with_solid(8..12).with_cost([3], 4.0);
/// ```
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct TileRules {
    all_solid: bool,
    solid: BTreeSet<u32>,
    costs: BTreeMap<u32, f32>,
    terrain: BTreeMap<u32, NavTerrain>,
}

impl TileRules {
    /// Makes every tile of the tilemap solid. Cells without a tile stay open.
    pub fn solid_layer() -> Self {
        Self { all_solid: true, ..default() }
    }

    /// Makes the tiles with these texture indices solid.
    #[must_use]
    pub fn with_solid(mut self, textures: impl IntoIterator<Item = u32>) -> Self {
        self.solid.extend(textures);
        self
    }

    /// Gives the tiles with these texture indices a cost, as [`TileCost::new`] does.
    #[must_use]
    pub fn with_cost(mut self, textures: impl IntoIterator<Item = u32>, cost: f32) -> Self {
        self.costs.extend(textures.into_iter().map(|texture| (texture, cost)));
        self
    }

    /// Adds terrain tags to the tiles with these texture indices.
    #[must_use]
    pub fn with_terrain(
        mut self,
        textures: impl IntoIterator<Item = u32>,
        terrain: NavTerrain,
    ) -> Self {
        for texture in textures {
            self.terrain.insert(texture, self.terrain(Some(texture)) | terrain);
        }
        self
    }

    pub(super) fn terrain(&self, texture: Option<u32>) -> NavTerrain {
        texture.and_then(|texture| self.terrain.get(&texture).copied()).unwrap_or_default()
    }

    pub(super) fn is_solid(&self, texture: Option<u32>) -> bool {
        self.all_solid || texture.is_some_and(|texture| self.solid.contains(&texture))
    }

    pub(super) fn cost(&self, texture: Option<u32>) -> Option<f32> {
        self.costs.get(&texture?).copied()
    }

    pub(super) fn costs(&self) -> impl Iterator<Item = f32> {
        self.costs.values().copied()
    }
}

/// Names the tilemap whose `TilePos` are the grid's cells. Without it, that is the first one spawned.
///
/// Cells keep their numbers while any map remains, so put this on a tilemap of the first frame. One
/// that comes later and does not line up with the grid starts it afresh.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
pub struct NavOrigin;
