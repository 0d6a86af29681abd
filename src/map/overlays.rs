//! What obstacles and fences say about cells, and the overlays that follow from all of it.

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::NavGrid;
use super::snapshot::{Reader, Snapshot};
use crate::grid::changes::DirtyRect;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::coordinates::direction::Directions;
use crate::grid::cost::LayeredCost;
use crate::grid::storage::cell_state::Overlay;
use crate::grid::terrain::NavTerrain;

/// What one source does to one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Effect {
    pub(crate) solid: bool,
    pub(crate) cost: Option<LayeredCost>,
    pub(crate) terrain: NavTerrain,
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

#[derive(Component, Default)]
pub(crate) struct Overlays {
    sources: [EntityHashMap<Effects>; 4],
    cells: HashMap<LatticeCoord, SmallVec<[Effect; 1]>>,
    unwritten: Vec<LatticeCoord>,
    revision: u64,
    /// The grid is another one this tick, or has moved, so every source must speak again.
    pub(crate) is_reset: bool,
    /// Bounds on the cells that have joined or left the map this tick.
    pub(crate) new_extent: Vec<DirtyRect>,
}

impl Overlays {
    /// Replaces the effects of one source.
    pub(crate) fn set(&mut self, source: Source, entity: Entity, new: Effects) {
        let sources = &mut self.sources[source as usize];
        let old = sources.remove(&entity).unwrap_or_default();
        let lacks = |list: &Effects, entry: &(LatticeCoord, Effect)| {
            !list.binary_search_by_key(&entry.0, |other| other.0).is_ok_and(|at| list[at] == *entry)
        };
        for &(coord, effect) in old.iter().filter(|entry| lacks(&new, entry)) {
            let stated = self.cells.entry(coord).or_default();
            if let Some(index) = stated.iter().position(|&other| other == effect) {
                stated.swap_remove(index);
            }
            self.unwritten.push(coord);
        }
        for &(coord, effect) in new.iter().filter(|entry| lacks(&old, entry)) {
            self.cells.entry(coord).or_default().push(effect);
            self.unwritten.push(coord);
        }
        if !new.is_empty() {
            sources.insert(entity, new);
        }
    }
}

/// Notices what has become of the grid, before any source speaks.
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

pub(crate) fn write_overlays(mut overlays: Single<&mut Overlays>, mut grid: ResMut<NavGrid>) {
    let Overlays { cells, unwritten, revision, is_reset, .. } = &mut **overlays;
    let is_foreign = grid.overlay_revision != *revision;
    if *is_reset {
        unwritten.extend(cells.keys());
    }
    if unwritten.is_empty() && !is_foreign {
        return;
    }
    let _span = info_span!("write_overlays").entered();
    *revision += 1;
    grid.overlay_revision = *revision;
    let mut editor = grid.edit();
    if is_foreign {
        editor.clear_overlays();
    }
    for coord in unwritten.drain(..) {
        let stated = cells.get(&coord).map_or(&[][..], |stated| stated);
        let cost = LayeredCost::top(stated.iter().filter_map(|effect| effect.cost));
        let overlay = stated.iter().fold(Overlay { cost, ..default() }, |all, effect| Overlay {
            solid: all.solid || effect.solid,
            is_plain_wall: all.is_plain_wall
                || (effect.solid && effect.terrain == NavTerrain::NONE),
            terrain: all.terrain | effect.terrain,
            closed: all.closed.or(effect.closed),
            cost,
        });
        editor.set_overlay(coord, overlay);
        if stated.is_empty() {
            cells.remove(&coord);
        }
    }
}
