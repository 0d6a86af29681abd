//! Merges the effects of obstacles and fences into one overlay for each cell.
//!
//! In each tick [`prepare_overlays`] runs first, then every source sets its effects, and then
//! [`write_overlays`] writes the cells that have changed.

use bevy::ecs::entity::EntityHashMap;
use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::NavGrid;
use super::snapshot::{Reader, Snapshot};
use crate::grid::cell_properties::{CellProperties, LayeredProperties};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::storage::cell_state::Overlay;
use crate::grid::storage::dirty_rect::DirtyRect;

/// What one source does to one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Effect {
    pub(crate) properties: LayeredProperties,
    pub(crate) closed: Directions,
}

/// The effects of one source, in order of cell and with none twice.
pub(crate) type Effects = SmallVec<[(LatticeCoord, Effect); 1]>;

/// The kinds of component that lay effects over cells. One entity may have all of them.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Source {
    Fence,
    Obstacle,
    #[cfg(feature = "avian2d")]
    Collider,
    #[cfg(feature = "tiled")]
    TiledObject,
}

/// The effects of all obstacles and fences on one grid.
#[derive(Component, Default)]
pub(crate) struct Overlays {
    /// Each entity's effects, by [`Source`].
    sources: [EntityHashMap<Effects>; 4],
    /// The same effects, by cell.
    cells: HashMap<LatticeCoord, SmallVec<[(Entity, Effect); 1]>>,
    /// The height of the highest bridge tile on each cell that has one. It hides the shapes beneath it.
    tile_bridges: HashMap<LatticeCoord, f32>,
    /// The cells whose overlay has to be written again.
    unwritten: Vec<LatticeCoord>,
    /// The grid's `overlay_revision` after the last write. Any other value means another grid.
    revision: u64,
    /// The grid has been replaced or moved in this tick, so every source must set its effects again.
    pub(crate) is_reset: bool,
    /// Bounds on the cells that have joined or left the map this tick.
    pub(crate) new_extent: Vec<DirtyRect>,
}

impl Overlays {
    /// The cells that an entity's `NavObstacle` covers.
    pub(crate) fn obstacle_cells(
        &self,
        entity: Entity,
    ) -> Option<impl Iterator<Item = LatticeCoord>> {
        Some(self.sources[Source::Obstacle as usize].get(&entity)?.iter().map(|&(coord, _)| coord))
    }

    /// A shape that blocks a cell: of several, the highest.
    pub(crate) fn blocker(&self, coord: LatticeCoord) -> Option<Entity> {
        let solid =
            self.cells.get(&coord)?.iter().filter(|(_, effect)| effect.properties.properties.solid);
        solid
            .max_by_key(|(_, effect)| FloatOrd(effect.properties.height))
            .map(|&(entity, _)| entity)
    }

    #[cfg(feature = "tilemap")]
    pub(crate) fn set_tile_bridges(&mut self, bridges: &HashMap<LatticeCoord, f32>) {
        if self.tile_bridges != *bridges {
            let old = std::mem::replace(&mut self.tile_bridges, bridges.clone());
            let coords = old.keys().chain(bridges.keys());
            self.unwritten.extend(coords.filter(|&coord| self.cells.contains_key(coord)));
        }
    }

    /// Replaces the effects of one source.
    pub(crate) fn set(&mut self, source: Source, entity: Entity, new: Effects) {
        let sources = &mut self.sources[source as usize];
        let old = sources.remove(&entity).unwrap_or_default();
        let lacks = |list: &Effects, entry: &(LatticeCoord, Effect)| {
            !list.binary_search_by_key(&entry.0, |other| other.0).is_ok_and(|at| list[at] == *entry)
        };
        for &(coord, effect) in old.iter().filter(|entry| lacks(&new, entry)) {
            let effects = self.cells.entry(coord).or_default();
            if let Some(index) = effects.iter().position(|&other| other == (entity, effect)) {
                effects.swap_remove(index);
            }
            self.unwritten.push(coord);
        }
        for &(coord, effect) in new.iter().filter(|entry| lacks(&old, entry)) {
            self.cells.entry(coord).or_default().push((entity, effect));
            self.unwritten.push(coord);
        }
        if !new.is_empty() {
            sources.insert(entity, new);
        }
    }
}

/// Notes how the grid has changed, before any source sets its effects.
pub(crate) fn prepare_overlays(
    mut overlays: Single<&mut Overlays>,
    mut snapshot: Single<&mut Snapshot>,
    grid: Res<NavGrid>,
) {
    let overlays = &mut **overlays;
    overlays.is_reset = grid.overlay_revision != overlays.revision;
    overlays.new_extent.clear();
    let Some(changes) = snapshot.catch_up(Reader::Overlays, &grid) else { return };
    overlays.is_reset |= changes.is_new_map || changes.moved.is_some();
    overlays.new_extent = changes
        .pages
        .iter()
        .filter_map(|(&key, page)| DirtyRect::around(key, &page.extent))
        .collect();
    if !overlays.cells.is_empty() {
        // A cell that has left the map, however briefly, has lost its overlay.
        let arrived = changes
            .pages
            .iter()
            .flat_map(|(key, page)| page.any.local_indices().map(|local| key.coord(local)));
        overlays.unwritten.extend(arrived.filter(|coord| overlays.cells.contains_key(coord)));
    }
}

/// Writes the overlays of the cells whose effects have changed.
pub(crate) fn write_overlays(mut overlays: Single<&mut Overlays>, mut grid: ResMut<NavGrid>) {
    let Overlays { cells, tile_bridges, unwritten, revision, is_reset, .. } = &mut **overlays;
    let is_another_grid = grid.overlay_revision != *revision;
    if *is_reset {
        unwritten.extend(cells.keys());
    }
    if unwritten.is_empty() && !is_another_grid {
        return;
    }
    let _span = info_span!("write_overlays").entered();
    *revision += 1;
    grid.overlay_revision = *revision;
    let mut batch = grid.batch();
    if is_another_grid {
        batch.clear_overlays();
    }
    for coord in unwritten.drain(..) {
        let effects = cells.get(&coord).map_or(&[][..], |effects| effects);
        let bridge = tile_bridges.get(&coord).copied();
        let shapes = effects.iter().map(|(_, effect)| effect.properties);
        let shapes = shapes.filter(|shape| bridge.is_none_or(|bridge| shape.height >= bridge));
        let overlay = Overlay {
            properties: CellProperties::merge(shapes.clone()),
            has_untagged_wall: LayeredProperties::above_bridges(shapes)
                .any(|shape| shape.properties.is_untagged_wall()),
            closed: effects.iter().fold(Directions::NONE, |all, (_, effect)| all.or(effect.closed)),
        };
        batch.set_overlay(coord, overlay);
        if effects.is_empty() {
            cells.remove(&coord);
        }
    }
}
