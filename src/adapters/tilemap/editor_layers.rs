//! What the adapter of a level editor says of its tilemaps and tiles, in place of their own components.

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::coordinates::layout::CellLayout;
use crate::map::sources::shapes::Traits;

/// Where a tilemap's cells are. An editor's loader shifts its tilemaps to suit their art.
#[derive(Component, Debug, Clone, Copy, PartialEq)]
pub(crate) struct LayerGeometry {
    /// The entity in whose space the rest is given.
    pub(crate) frame: Entity,
    pub(crate) layout: CellLayout,
    pub(crate) size: UVec2,
    pub(crate) cell_size: DVec2,
    /// The centre of the first cell.
    pub(crate) origin: DVec2,
    /// Whether its cells are part of the map. If not, its tiles only count where another's are.
    pub(crate) is_ground: bool,
}

impl LayerGeometry {
    /// A layer over this ground, whose offset is rounded to whole cells.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub(crate) fn layer_at(self, offset: DVec2) -> Self {
        let basis = self.layout.basis(self.cell_size);
        let cells = self.layout.lattice(default()).round(basis.inverse() * offset);
        Self { origin: self.origin + basis * cells.as_dvec2(), is_ground: false, ..self }
    }
}

/// Leaves a tilemap out of the grid, or takes that back. The game's own `NavIgnore` always stays.
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) fn set_aside(tilemap: &mut EntityCommands, is_aside: bool) {
    use crate::map::NavIgnore;

    #[derive(Component)]
    struct SetAside;

    tilemap.queue_silenced(move |mut tilemap: EntityWorldMut| {
        if is_aside && !tilemap.contains::<NavIgnore>() {
            tilemap.insert((SetAside, NavIgnore));
        } else if !is_aside && tilemap.contains::<SetAside>() {
            tilemap.remove::<(SetAside, NavIgnore)>();
        }
    });
}

#[derive(Component, Debug, Clone, Default, PartialEq)]
pub(crate) struct TileProperties {
    pub(crate) traits: Traits,
    /// The other cells that it blocks, as offsets on its own lattice.
    pub(crate) overhang: Option<Arc<Vec<IVec2>>>,
}

impl TileProperties {
    /// Gives them to a tile that has `old`. Most tiles have none, and are left alone.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub(crate) fn replace(&self, old: Option<&Self>, tile: Entity, commands: &mut Commands) {
        if old.map_or(*self != Self::default(), |old| old != self) {
            commands.entity(tile).try_insert(self.clone());
        }
    }
}
