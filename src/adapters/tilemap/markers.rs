//! The components with which a game describes its tiles and tilemaps.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::grid::terrain::NavTerrain;

/// The most texture indices in one list, so that an endless range ends.
const MAX_TEXTURES: usize = 1 << 16;

/// Makes a tile solid. A collider on any layer blocks the cell.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct TileCollider;

/// The cost of entering a tile's cell, where plain ground costs 1.
///
/// Of the layers that state a cost for a cell, the highest global z decides, and on a tie the more expensive
/// cost. It overrides the [`TileRules`] of its own tilemap.
#[derive(Component, Debug, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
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
/// Of a list with over 65,536 texture indices, the rest are ignored with a warning.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let walls = TileRules::solid_layer();
/// let ground = TileRules::default().with_solid(8..12).with_cost([3], 4.0);
/// ```
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct TileRules {
    all_solid: bool,
    textures: BTreeMap<u32, TextureRule>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::adapters::tilemap::markers"]
struct TextureRule {
    solid: bool,
    cost: Option<f32>,
    terrain: NavTerrain,
}

impl TileRules {
    /// Makes every tile of the tilemap solid. Cells without a tile stay open.
    pub fn solid_layer() -> Self {
        Self { all_solid: true, ..default() }
    }

    /// Makes the tiles with these texture indices solid.
    #[must_use]
    pub fn with_solid(self, textures: impl IntoIterator<Item = u32>) -> Self {
        self.with(textures, |rule| rule.solid = true)
    }

    /// Gives the tiles with these texture indices a cost, as [`TileCost::new`] does.
    #[must_use]
    pub fn with_cost(self, textures: impl IntoIterator<Item = u32>, cost: f32) -> Self {
        self.with(textures, |rule| rule.cost = Some(cost))
    }

    /// Adds terrain tags to the tiles with these texture indices.
    #[must_use]
    pub fn with_terrain(
        self,
        textures: impl IntoIterator<Item = u32>,
        terrain: NavTerrain,
    ) -> Self {
        self.with(textures, |rule| rule.terrain = rule.terrain | terrain)
    }

    fn with(
        mut self,
        textures: impl IntoIterator<Item = u32>,
        change: impl Fn(&mut TextureRule),
    ) -> Self {
        let mut textures = textures.into_iter().fuse();
        for texture in textures.by_ref().take(MAX_TEXTURES) {
            change(self.textures.entry(texture).or_default());
        }
        if let Some(next) = textures.next() {
            warn!(
                "TileRules take {MAX_TEXTURES} texture indices at a time, and ignore those from {next} on"
            );
        }
        self
    }

    fn rule(&self, texture: Option<u32>) -> TextureRule {
        texture.and_then(|texture| self.textures.get(&texture).copied()).unwrap_or_default()
    }

    pub(super) fn terrain(&self, texture: Option<u32>) -> NavTerrain {
        self.rule(texture).terrain
    }

    pub(super) fn is_solid(&self, texture: Option<u32>) -> bool {
        self.all_solid || self.rule(texture).solid
    }

    pub(super) fn cost(&self, texture: Option<u32>) -> Option<f32> {
        self.rule(texture).cost
    }

    pub(super) fn costs(&self) -> impl Iterator<Item = f32> {
        self.textures.values().filter_map(|rule| rule.cost)
    }
}

/// Names the tilemap whose `TilePos` are the grid's cells. Without it, that is the first one spawned.
///
/// Cells keep their numbers while any map remains, so put this on a tilemap of the first frame. One
/// that comes later and does not line up with the grid starts it afresh.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavOrigin;
