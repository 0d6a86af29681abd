//! Merges the effects of obstacles and fences into one overlay for each cell.
//!
//! In each tick [`prepare_overlays`] runs first, then every source sets its effects, and then
//! [`write_overlays`] writes the cells that have changed.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::snapshot::{Reader, Snapshot};
use crate::grid::Grid;
use crate::grid::cell_properties::{CellProperties, LayeredProperties};
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::storage::cell_state::Overlay;
use crate::grid::storage::dirty_rect::DirtyRect;
use crate::map::by_grid::{GridStates, MainGrid};
use crate::map::grids::{Grids, GridsMut};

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
        let effects = self.cells.get(&coord)?;
        let bridge =
            LayeredProperties::top_bridge(effects.iter().map(|(_, effect)| effect.properties));
        let is_hidden = |height: f32| {
            bridge.iter().chain(self.tile_bridges.get(&coord)).any(|&bridge| height < bridge)
        };
        effects
            .iter()
            .filter(|(_, Effect { properties: shape, .. })| {
                shape.properties.solid && !is_hidden(shape.height)
            })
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

/// The overlays of every grid, by owner.
#[derive(SystemParam)]
pub(crate) struct AllOverlays<'w, 's> {
    main: Single<'w, 's, &'static mut Overlays, With<MainGrid>>,
    /// A grid that is disabled must still lose the effects of what leaves it.
    others: Query<'w, 's, &'static mut Overlays, (Without<MainGrid>, Allow<Disabled>)>,
}

impl AllOverlays<'_, '_> {
    #[inline]
    pub(crate) fn get(&mut self, owner: Option<Entity>) -> Option<&mut Overlays> {
        match owner {
            None => Some(&mut self.main),
            Some(owner) => self.others.get_mut(owner).ok().map(Mut::into_inner),
        }
    }

    pub(crate) fn clear(&mut self, owner: Option<Entity>, source: Source, entity: Entity) {
        if let Some(overlays) = self.get(owner) {
            overlays.set(source, entity, Effects::new());
        }
    }
}

/// Notes how each grid has changed, before any source sets its effects.
pub(crate) fn prepare_overlays(
    mut states: GridStates<(&'static mut Overlays, &'static mut Snapshot)>,
    grids: Grids,
) {
    for (owner, (overlays, mut snapshot)) in states.write_all().with_owners() {
        let Some(grid) = grids.get(owner) else { continue };
        let overlays = overlays.into_inner();
        overlays.is_reset = grid.overlay_revision != overlays.revision;
        overlays.new_extent.clear();
        let Some(changes) = snapshot.catch_up(Reader::Overlays, owner, &grids) else { continue };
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
}

/// Writes the overlays of the cells whose effects have changed.
pub(crate) fn write_overlays(mut overlays: GridStates<&'static mut Overlays>, mut grids: GridsMut) {
    for (owner, mut overlays) in overlays.write_all().with_owners() {
        if let Some(grid) = grids.get(owner) {
            write_to(grid, &mut overlays);
        }
    }
}

fn write_to(mut grid: Mut<Grid>, overlays: &mut Overlays) {
    let Overlays { cells, tile_bridges, unwritten, revision, is_reset, .. } = overlays;
    let is_another_grid = grid.overlay_revision != *revision;
    if *is_reset {
        unwritten.extend(cells.keys());
    }
    if unwritten.is_empty() && !is_another_grid {
        return;
    }
    let _span = info_span!("write_overlays").entered();
    // No two grids share one, so a clone of another is noticed too.
    static NEXT_REVISION: AtomicU64 = AtomicU64::new(1);
    *revision = NEXT_REVISION.fetch_add(1, Ordering::Relaxed);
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
