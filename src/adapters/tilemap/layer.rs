//! One tilemap and its tiles as last seen, and what they contribute to cells.

use std::fmt::Display;
use std::mem::Discriminant;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::editor_data::TileProperties;
use super::geometry::{LayerError, TileToCell, WorldGeometry};
use super::markers::TileRules;
use crate::grid::cell_properties::CellProperties;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::error::GridError;
use crate::map::sources::contributions::{Contribution, Contributions, Operation};
use crate::warn_once::WarnOnce;

/// A copy of a tile's components, from which its contributions can be removed after it is despawned.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tile {
    pub(super) position: UVec2,
    pub(super) texture: Option<u32>,
    pub(super) properties: TileProperties,
}

/// The tiles of a `TilemapChunk`, which are not entities.
#[derive(Default)]
struct Chunk {
    width: u32,
    /// The texture of each tile, row by row.
    textures: Vec<Option<u16>>,
}

/// A tilemap. A layer also exists for tiles whose tilemap has yet to come, or has gone.
#[derive(Default)]
pub(super) struct Layer {
    tiles: EntityHashMap<Tile>,
    chunk: Chunk,
    rules: TileRules,
    /// Of the grid that the tilemap belongs to.
    pub(super) owner: Option<Entity>,
    /// Set while the layer is part of the grid.
    mapping: Option<TileToCell>,
    /// The tilemap's geometry in the last tick, unless it was invalid or the tilemap was ignored.
    pub(super) geometry: Option<WorldGeometry>,
    /// Why the layer is left out of the grid, if it is.
    pub(super) error: Option<LayerError>,
    warnings: HashMap<Warning, WarnOnce>,
}

/// A kind of fault in a tilemap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Warning {
    Misaligned,
    Invalid(Discriminant<GridError>),
    TileCost,
    RuleCost,
}

impl Layer {
    pub(super) fn mapping(&self) -> Option<TileToCell> {
        self.mapping
    }

    pub(super) fn rules(&self) -> &TileRules {
        &self.rules
    }

    /// Logs `message`, unless this layer has had a warning of the same kind.
    pub(super) fn warn_once(&mut self, kind: Warning, message: impl Display) {
        self.warnings.entry(kind).or_default().warn(message);
    }

    pub(super) fn has_tiles(&self) -> bool {
        !self.tiles.is_empty()
    }

    /// Records a tile, or with `None` forgets it.
    pub(super) fn set_tile(
        &mut self,
        contributions: &mut Contributions,
        entity: Entity,
        tile: Option<Tile>,
    ) {
        let old = match &tile {
            Some(tile) => self.tiles.insert(entity, tile.clone()),
            None => self.tiles.remove(&entity),
        };
        self.replace_tile(contributions, old, tile);
    }

    pub(super) fn set_chunk(
        &mut self,
        contributions: &mut Contributions,
        width: u32,
        tiles: impl ExactSizeIterator<Item = Option<u16>>,
    ) {
        if self.chunk.width != width || self.chunk.textures.len() != tiles.len() {
            return self.reapply(contributions, |layer| {
                layer.chunk = Chunk { width, textures: tiles.collect() }
            });
        }
        for (index, texture) in tiles.enumerate() {
            if self.chunk.textures[index] != texture {
                let old = self.chunk_tile(index);
                self.chunk.textures[index] = texture;
                self.replace_tile(contributions, old, self.chunk_tile(index));
            }
        }
    }

    fn chunk_tile(&self, index: usize) -> Option<Tile> {
        let width = self.chunk.width;
        let texture = self.chunk.textures[index]?;
        let position = UVec2::new((index as u32).checked_rem(width)?, index as u32 / width);
        Some(Tile { position, texture: Some(texture.into()), properties: default() })
    }

    fn replace_tile(
        &self,
        contributions: &mut Contributions,
        old: Option<Tile>,
        new: Option<Tile>,
    ) {
        // A new texture that changes nothing must not undo a direct edit.
        let before = old.iter().flat_map(|tile| self.contributions_of(tile));
        let after = new.iter().flat_map(|tile| self.contributions_of(tile));
        if before.eq(after) {
            return;
        }
        if let Some(old) = &old {
            self.apply_tile(contributions, Operation::Remove, old);
        }
        if let Some(new) = &new {
            self.apply_tile(contributions, Operation::Add, new);
        }
    }

    pub(super) fn set_mapping(
        &mut self,
        contributions: &mut Contributions,
        mapping: Option<TileToCell>,
    ) {
        if self.mapping != mapping {
            self.reapply(contributions, |layer| layer.mapping = mapping);
        }
    }

    pub(super) fn forget_mapping(&mut self) {
        self.mapping = None;
    }

    pub(super) fn set_rules(&mut self, contributions: &mut Contributions, rules: TileRules) {
        if self.rules != rules {
            self.reapply(contributions, |layer| layer.rules = rules);
        }
    }

    /// Removes all contributions, makes a change, and adds the contributions that follow from it.
    fn reapply(&mut self, contributions: &mut Contributions, change: impl FnOnce(&mut Self)) {
        self.apply_all(contributions, Operation::Remove);
        change(self);
        self.apply_all(contributions, Operation::Add);
    }

    fn apply_all(&self, contributions: &mut Contributions, operation: Operation) {
        let Some(mapping) = self.mapping else { return };
        if mapping.is_ground {
            for coord in mapping.coords() {
                contributions.apply(operation, coord, Contribution { covers: true, ..default() });
            }
        }
        for tile in self.tiles.values() {
            self.apply_tile(contributions, operation, tile);
        }
        for tile in (0..self.chunk.textures.len()).filter_map(|index| self.chunk_tile(index)) {
            self.apply_tile(contributions, operation, &tile);
        }
    }

    fn apply_tile(&self, contributions: &mut Contributions, operation: Operation, tile: &Tile) {
        self.contributions_of(tile)
            .for_each(|(coord, contribution)| contributions.apply(operation, coord, contribution));
    }

    /// What a tile contributes to its own cell, and to those that it overhangs.
    fn contributions_of(&self, tile: &Tile) -> impl Iterator<Item = (LatticeCoord, Contribution)> {
        let placed =
            self.mapping.and_then(|mapping| Some((mapping, mapping.coord(tile.position)?)));
        placed.into_iter().flat_map(move |(mapping, coord)| {
            let properties = tile.properties.cell.or(self.rules.properties(tile.texture));
            let own = Contribution {
                covers: false,
                tile: true,
                properties: properties.at_height(mapping.height),
            };
            let wall = Contribution {
                properties: CellProperties { sight: properties.sight, ..CellProperties::WALL }
                    .at_height(mapping.height),
                ..default()
            };
            let overhang = tile.properties.overhang.iter().flat_map(|offsets| offsets.iter());
            let others =
                overhang.map(move |&offset| (coord.offset(mapping.map_offset(offset)), wall));
            [(coord, own)].into_iter().chain(others)
        })
    }
}
