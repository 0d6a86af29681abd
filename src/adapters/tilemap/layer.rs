//! One tilemap and its tiles, as last seen, and the claims that they have made.

use std::mem::Discriminant;

use crate::grid::error::GridError;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::geometry::{Fit, Geometry, Refusal};
use super::markers::TileRules;
use crate::grid::cell::Site;
use crate::grid::cost::{CellCost, LayeredCost};
use crate::grid::terrain::NavTerrain;
use crate::map::claims::{Claim, Claims, Stake};

/// What matters of a tile. It is kept here because a despawned tile cannot be asked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Tile {
    pub(super) position: UVec2,
    pub(super) texture: Option<u32>,
    pub(super) solid: bool,
    pub(super) cost: Option<CellCost>,
    pub(super) terrain: NavTerrain,
}

/// A tilemap. It also exists for tiles whose tilemap has yet to come, or has gone.
#[derive(Default)]
pub(super) struct Layer {
    tiles: EntityHashMap<Tile>,
    rules: TileRules,
    /// Set while the layer is part of the grid.
    fit: Option<Fit>,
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
    pub(super) fn fit(&self) -> Option<Fit> {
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
        let old = match tile {
            Some(tile) => self.tiles.insert(entity, tile),
            None => self.tiles.remove(&entity),
        };
        let [old, new] = [old, tile].map(|tile| self.claim(&tile?));
        // A new texture that changes nothing must not undo a direct edit.
        if old != new {
            for (stake, claim) in [(Stake::Remove, old), (Stake::Add, new)] {
                if let Some((site, claim)) = claim {
                    claims.stake(stake, site, claim);
                }
            }
        }
    }

    pub(super) fn set_fit(&mut self, claims: &mut Claims, fit: Option<Fit>) {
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
        for site in fit.sites() {
            claims.stake(stake, site, Claim { covers: true, ..default() });
        }
        for (site, claim) in self.tiles.values().filter_map(|tile| self.claim(tile)) {
            claims.stake(stake, site, claim);
        }
    }

    fn claim(&self, tile: &Tile) -> Option<(Site, Claim)> {
        let fit = self.fit?;
        let cost = tile.cost.or_else(|| CellCost::new(self.rules.cost(tile.texture)?).ok());
        let claim = Claim {
            covers: false,
            tile: true,
            solid: tile.solid || self.rules.is_solid(tile.texture),
            cost: cost.map(|cost| LayeredCost { height: fit.height, cost }),
            terrain: tile.terrain | self.rules.terrain(tile.texture),
        };
        Some((fit.site(tile.position)?, claim))
    }
}
