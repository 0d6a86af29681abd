//! The components with which a game describes its tiles and tilemaps.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;

/// The most texture indices in one list, so that an endless range ends.
const MAX_TEXTURES: usize = 1 << 16;

/// Makes a tile solid. A collider on any layer blocks the cell, unless a [`TileBridge`] lies over it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_navgrid::prelude::*;
/// fn build_wall(commands: &mut Commands, tile: Entity) {
///     commands.entity(tile).insert(TileCollider);
/// }
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct TileCollider;

/// Makes a tile a bridge. It hides the tiles and shapes with a lower global z: their colliders, costs, tags and sight.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct TileBridge;

/// The cost of entering a tile's cell, where plain ground costs 1.
///
/// Where several layers give a cell a cost, the highest global z decides, and on a tie the more expensive
/// cost. This overrides the [`TileRules`] of its own tilemap.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_navgrid"]
pub struct TileCost {
    cost: f32,
}

/// A cost of 1.
impl Default for TileCost {
    fn default() -> Self {
        Self::new(1.0)
    }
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
/// Texture indices past the first 65,536 of a list are ignored with a warning.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let walls = TileRules::solid_layer();
/// let ground = TileRules::default().with_solid(8..12).with_cost([3], 4.0);
/// ```
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct TileRules {
    all_solid: bool,
    textures: BTreeMap<u32, TextureRule>,
}

// Saved format: the type path and the names of the fields are frozen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Reflect)]
#[type_path = "bevy_navgrid::adapters::tilemap::markers"]
struct TextureRule {
    solid: bool,
    cost: Option<f32>,
    terrain: NavTerrain,
    #[reflect(default)]
    sight: Option<NavSight>,
    #[reflect(default)]
    is_bridge: bool,
}

impl TextureRule {
    fn properties(&self) -> CellProperties {
        let cost = self.cost.and_then(|cost| CellCost::new(cost).ok());
        let Self { solid, terrain, sight, is_bridge, .. } = *self;
        CellProperties { solid, cost, terrain, sight, is_bridge }
    }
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

    /// Gives the tiles with these texture indices a [`NavSight`].
    #[must_use]
    pub fn with_sight(self, textures: impl IntoIterator<Item = u32>, sight: NavSight) -> Self {
        self.with(textures, |rule| rule.sight = Some(sight))
    }

    /// Makes the tiles with these texture indices bridges, as [`TileBridge`] does. They are open even on a solid layer.
    #[must_use]
    pub fn with_bridge(self, textures: impl IntoIterator<Item = u32>) -> Self {
        self.with(textures, |rule| rule.is_bridge = true)
    }

    /// Whether the rules make a tile with this texture index solid.
    pub fn is_solid(&self, texture: u32) -> bool {
        self.properties(Some(texture)).solid
    }

    /// The cost that the rules give such a tile.
    pub fn cost(&self, texture: u32) -> Option<f32> {
        self.textures.get(&texture)?.cost
    }

    /// The tags that the rules give such a tile.
    pub fn terrain(&self, texture: u32) -> NavTerrain {
        self.properties(Some(texture)).terrain
    }

    /// The sight that the rules give such a tile.
    pub fn sight(&self, texture: u32) -> Option<NavSight> {
        self.properties(Some(texture)).sight
    }

    /// Whether the rules make such a tile a bridge.
    pub fn is_bridge(&self, texture: u32) -> bool {
        self.properties(Some(texture)).is_bridge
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

    /// What the rules give a tile with this texture. A cost that is out of range is left out.
    pub(super) fn properties(&self, texture: Option<u32>) -> CellProperties {
        let rule = texture.and_then(|texture| self.textures.get(&texture));
        let properties = rule.map_or(CellProperties::NONE, TextureRule::properties);
        CellProperties {
            solid: (self.all_solid && !properties.is_bridge) || properties.solid,
            ..properties
        }
    }

    pub(super) fn costs(&self) -> impl Iterator<Item = f32> {
        self.textures.values().filter_map(|rule| rule.cost)
    }
}

/// Names the tilemap whose `TilePos` are the grid's cells. Without it, that is the first one spawned.
///
/// Cells keep their numbers while any map remains, so put this on a tilemap of the first frame. One
/// that comes later and does not line up with the grid starts it afresh.
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Copy, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct NavOrigin;
