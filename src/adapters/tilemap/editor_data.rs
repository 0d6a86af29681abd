//! The components that a level editor's adapter puts on its tilemaps and tiles.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;

use crate::grid::cell_properties::CellProperties;
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::transforms::MAX_DEPTH;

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
    /// Whether the layer's cells are part of the map. If not, its tiles count only over another's cells.
    pub(crate) is_ground: bool,
}

impl LayerGeometry {
    /// A layer over this ground, whose offset is rounded to whole cells.
    pub(crate) fn layer_at(self, offset: DVec2) -> Self {
        let basis = self.layout.basis(self.cell_size);
        let cells = self.layout.lattice(default()).round(basis.inverse() * offset);
        Self { origin: self.origin + basis * cells.as_dvec2(), is_ground: false, ..self }
    }
}

/// Where the loader put a layer, in its parent's space.
#[derive(Component)]
pub(crate) struct SpawnPosition(Vec2);

/// An observer, since the game may move a layer before the plugin's systems first see it.
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) fn note_spawn_position<Layer: Component>(
    added: crate::compat::OnAdd<Layer>,
    transforms: Query<&Transform>,
    mut commands: Commands,
) {
    if let Ok(transform) = transforms.get(added.entity) {
        commands.entity(added.entity).try_insert(SpawnPosition(transform.translation.xy()));
    }
}

/// Measures how far the game has moved an editor's layers.
#[derive(SystemParam)]
pub(crate) struct LayerMoves<'w, 's> {
    layers: Query<'w, 's, (&'static Transform, &'static SpawnPosition)>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl LayerMoves<'_, '_> {
    /// The sum of the moves of a tilemap's layer, and of the groups that hold it.
    pub(crate) fn of(&self, tilemap: Entity) -> DVec2 {
        let holders =
            [tilemap].into_iter().chain(self.parents.iter_ancestors(tilemap).take(MAX_DEPTH));
        holders
            .filter_map(|holder| self.layers.get(holder).ok())
            .map(|(transform, spawned)| (transform.translation.xy() - spawned.0).as_dvec2())
            .sum()
    }
}

/// Leaves a tilemap out of the grid, or takes that back. The game's own `NavIgnore` always stays.
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) fn set_ignored(tilemap: &mut EntityCommands, is_ignored: bool) {
    use crate::map::NavIgnore;

    #[derive(Component)]
    struct IgnoredByAdapter;

    tilemap.queue_silenced(move |mut tilemap: EntityWorldMut| {
        if is_ignored && !tilemap.contains::<NavIgnore>() {
            tilemap.insert((IgnoredByAdapter, NavIgnore));
        } else if !is_ignored && tilemap.contains::<IgnoredByAdapter>() {
            tilemap.remove::<(IgnoredByAdapter, NavIgnore)>();
        }
    });
}

/// What a tile does to the grid.
#[derive(Component, Debug, Clone, Default, PartialEq)]
pub(crate) struct TileProperties {
    pub(crate) cell: CellProperties,
    /// The other cells that the tile blocks, as offsets on its tilemap's lattice.
    pub(crate) overhang: Option<Arc<Vec<IVec2>>>,
}

impl TileProperties {
    /// Puts these properties on a tile, unless they equal `old`. Most tiles have none, and
    /// get no component.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub(crate) fn insert_if_changed(
        &self,
        old: Option<&Self>,
        tile: Entity,
        commands: &mut Commands,
    ) {
        if old.map_or(*self != Self::default(), |old| old != self) {
            commands.entity(tile).try_insert(self.clone());
        }
    }
}
