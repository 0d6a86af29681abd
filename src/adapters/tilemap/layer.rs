//! One tilemap and its tiles, as last seen, and the claims that they have made.

use std::mem::Discriminant;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::editor_layers::TileProperties;
use super::geometry::{Geometry, Refusal, TileToCell};
use super::markers::TileRules;
use crate::grid::coordinates::cell::LatticeCoord;
use crate::grid::cost::{CellCost, LayeredCost};
use crate::grid::error::GridError;
use crate::map::sources::tiles::{Claim, Claims, Stake};

/// What matters of a tile. It is kept here because a despawned tile cannot be asked.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tile {
    pub(super) position: UVec2,
    pub(super) texture: Option<u32>,
    pub(super) facts: TileProperties,
}

/// A tilemap. It also exists for tiles whose tilemap has yet to come, or has gone.
#[derive(Default)]
pub(super) struct Layer {
    tiles: EntityHashMap<Tile>,
    /// The width and the tiles of a `TilemapChunk`, which are not entities.
    chunk: (u32, Vec<Option<u16>>),
    rules: TileRules,
    /// Set while the layer is part of the grid.
    fit: Option<TileToCell>,
    /// As of the last tick in which it was valid and not left out.
    pub(super) geometry: Option<Geometry>,
    pub(super) refusal: Option<Refusal>,
    /// Each is given once.
    warnings: Vec<Warning>,
}

/// A kind of fault in a tilemap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Warning {
    Misaligned,
    Invalid(Discriminant<GridError>),
    TileCost,
    RuleCost,
}

impl Layer {
    pub(super) fn fit(&self) -> Option<TileToCell> {
        self.fit
    }

    pub(super) fn rules(&self) -> &TileRules {
        &self.rules
    }

    /// Whether the game has yet to hear of this, which it is then taken to have.
    pub(super) fn is_news(&mut self, warning: Warning) -> bool {
        let is_news = !self.warnings.contains(&warning);
        self.warnings.extend(is_news.then_some(warning));
        is_news
    }

    pub(super) fn has_tiles(&self) -> bool {
        !self.tiles.is_empty()
    }

    /// Records a tile, or with `None` forgets it.
    pub(super) fn set_tile(&mut self, claims: &mut Claims, entity: Entity, tile: Option<Tile>) {
        let old = match &tile {
            Some(tile) => self.tiles.insert(entity, tile.clone()),
            None => self.tiles.remove(&entity),
        };
        self.replace(claims, old, tile);
    }

    pub(super) fn set_chunk(
        &mut self,
        claims: &mut Claims,
        width: u32,
        tiles: impl ExactSizeIterator<Item = Option<u16>>,
    ) {
        if (self.chunk.0, self.chunk.1.len()) != (width, tiles.len()) {
            return self.restake(claims, |layer| layer.chunk = (width, tiles.collect()));
        }
        for (index, texture) in tiles.enumerate() {
            if self.chunk.1[index] != texture {
                let old = self.chunk_tile(index);
                self.chunk.1[index] = texture;
                self.replace(claims, old, self.chunk_tile(index));
            }
        }
    }

    fn chunk_tile(&self, index: usize) -> Option<Tile> {
        let (width, texture) = (self.chunk.0, self.chunk.1[index]?);
        let position = UVec2::new((index as u32).checked_rem(width)?, index as u32 / width);
        Some(Tile { position, texture: Some(texture.into()), facts: default() })
    }

    fn replace(&self, claims: &mut Claims, old: Option<Tile>, new: Option<Tile>) {
        // A new texture that changes nothing must not undo a direct edit.
        if old
            .iter()
            .flat_map(|tile| self.claims(tile))
            .ne(new.iter().flat_map(|tile| self.claims(tile)))
        {
            for (stake, tile) in [(Stake::Remove, old), (Stake::Add, new)] {
                tile.iter().for_each(|tile| self.stake(claims, stake, tile));
            }
        }
    }

    pub(super) fn set_fit(&mut self, claims: &mut Claims, fit: Option<TileToCell>) {
        if self.fit != fit {
            self.restake(claims, |layer| layer.fit = fit);
        }
    }

    pub(super) fn forget_fit(&mut self) {
        self.fit = None;
    }

    pub(super) fn set_rules(&mut self, claims: &mut Claims, rules: TileRules) {
        if self.rules != rules {
            self.restake(claims, |layer| layer.rules = rules);
        }
    }

    fn restake(&mut self, claims: &mut Claims, change: impl FnOnce(&mut Self)) {
        self.stake_all(claims, Stake::Remove);
        change(self);
        self.stake_all(claims, Stake::Add);
    }

    fn stake_all(&self, claims: &mut Claims, stake: Stake) {
        let Some(fit) = self.fit else { return };
        for coord in fit.coords().take_while(|_| fit.is_ground) {
            claims.stake(stake, coord, Claim { covers: true, ..default() });
        }
        self.tiles.values().for_each(|tile| self.stake(claims, stake, tile));
        (0..self.chunk.1.len())
            .filter_map(|index| self.chunk_tile(index))
            .for_each(|tile| self.stake(claims, stake, &tile));
    }

    fn stake(&self, claims: &mut Claims, stake: Stake, tile: &Tile) {
        self.claims(tile).for_each(|(coord, claim)| claims.stake(stake, coord, claim));
    }

    fn claims(&self, tile: &Tile) -> impl Iterator<Item = (LatticeCoord, Claim)> {
        let placed = self.fit.and_then(|fit| Some((fit, fit.coord(tile.position)?)));
        placed.into_iter().flat_map(move |(fit, coord)| {
            let traits = tile.facts.traits;
            let cost = traits.cost.or_else(|| CellCost::new(self.rules.cost(tile.texture)?).ok());
            let own = Claim {
                covers: false,
                tile: true,
                solid: traits.solid || self.rules.is_solid(tile.texture),
                cost: cost.map(|cost| LayeredCost { height: fit.height, cost }),
                terrain: traits.terrain | self.rules.terrain(tile.texture),
            };
            let overhang = tile.facts.overhang.iter().flat_map(|offsets| offsets.iter());
            let others = overhang.map(move |&offset| {
                (coord.offset(fit.turn(offset)), Claim { solid: true, ..default() })
            });
            [(coord, own)].into_iter().chain(others)
        })
    }
}
