//! What each tile of a Tiled map means, as it is spawned and whenever it is changed.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::math::{DAffine2, DVec2};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Tile, Tileset};
use bevy_ecs_tiled::prelude::*;

use super::figures::{FLIP_Y, collision_shapes, drawing_offset};
use super::labels::label;
use crate::adapters::level_rules::{Label, LevelRules};
use crate::adapters::tilemap::editor_layers::{LayerGeometry, TileProperties};
use crate::grid::coordinates::placement::Placement;
use crate::map::rasterize::{Rasterizer, TOUCH};

/// Shapes are drawn by hand, so one blocks a neighbouring cell only if it reaches this share of the way
/// to its centre.
const STRAY: f64 = 0.2;
/// In cells.
const MAX_OVERHANG: i32 = 64;

/// On the tilemap of one layer and one tileset: all that its tiles are judged by.
#[derive(Component)]
pub(super) struct TileMeanings {
    pub(super) tileset: Arc<Tileset>,
    pub(super) layer: Vec<Label>,
    pub(super) rules: LevelRules,
}

impl TileMeanings {
    fn facts(&self, sheet: &LayerGeometry, tile: Option<Tile>, flip: TileFlip) -> TileProperties {
        let own = tile.as_ref().map(|tile| label([&tile.user_type], &tile.properties));
        let (mut traits, shapes_block) = self.rules.judge(own.iter().chain(&self.layer));
        // On a layer that the game has named as the only one, a tile blocks its own cell and no other.
        let tile = tile.filter(|_| shapes_block && self.rules.judge([]).1);
        let lattice = DAffine2::from_mat2(sheet.layout.basis(sheet.cell_size));
        let Some(tile) = tile.filter(|_| Placement::check(lattice).is_ok()) else {
            return TileProperties { traits, overhang: None };
        };

        let (placement, (size, shapes)) =
            (Placement::new(lattice, sheet.layout.is_hex()), collision_shapes(&tile, flip));
        // Tiled lines a picture up with the bottom left of its cell.
        let top_left = drawing_offset(&tile)
            + DVec2::new(-sheet.cell_size.x / 2.0, sheet.cell_size.y / 2.0 - size.y);
        let mut offsets = Vec::new();
        for (figure, placing) in &shapes {
            for (inset, reach) in [(TOUCH, 0), (STRAY, MAX_OVERHANG)] {
                let to_cell = FLIP_Y * DAffine2::from_translation(top_left) * *placing;
                if let Some(stencil) = Rasterizer::new(figure, to_cell, &placement, inset) {
                    stencil.trace(
                        IRect::from_center_half_size(IVec2::ZERO, IVec2::splat(reach)),
                        &mut |offset| offsets.push(offset),
                    );
                }
            }
        }
        offsets.sort_unstable_by_key(IVec2::to_array);
        offsets.dedup();
        traits.solid |= offsets.extract_if(.., |offset| *offset == IVec2::ZERO).count() > 0;
        TileProperties { traits, overhang: (!offsets.is_empty()).then(|| Arc::new(offsets)) }
    }
}

#[derive(QueryData)]
pub(super) struct TileParts {
    entity: Entity,
    tilemap: &'static TilemapId,
    texture: &'static TileTextureIndex,
    flip: &'static TileFlip,
    id: Option<&'static TiledTileId>,
    facts: Option<&'static TileProperties>,
}

pub(super) fn read_tiles(
    tilemaps: Query<(Ref<TileMeanings>, &LayerGeometry)>,
    retextured: Query<Entity, Changed<TileTextureIndex>>,
    flipped: Query<Entity, Changed<TileFlip>>,
    renumbered: Query<Entity, Changed<TiledTileId>>,
    tiles: Query<TileParts>,
    mut commands: Commands,
) {
    let mut known = HashMap::new();
    let mut read = |tile: TilePartsItem| {
        let Ok((legend, sheet)) = tilemaps.get(tile.tilemap.0) else { return };
        // In a tileset of one picture the texture is the tile, so a game need only change that.
        let id =
            tile.id.filter(|_| legend.tileset.image.is_none()).map_or(tile.texture.0, |id| id.0);
        let facts = known
            .entry((tile.tilemap.0, id, *tile.flip))
            .or_insert_with(|| legend.facts(sheet, legend.tileset.get_tile(id), *tile.flip));
        facts.replace(tile.facts, tile.entity, &mut commands);
    };
    if tilemaps.iter().any(|(legend, _)| legend.is_changed()) {
        tiles.iter().for_each(&mut read);
    } else if !tilemaps.is_empty() {
        // A loop for each component is far quicker than one `Or`.
        let others = flipped.iter().chain(&renumbered).filter(|&tile| !retextured.contains(tile));
        retextured.iter().chain(others).filter_map(|tile| tiles.get(tile).ok()).for_each(&mut read);
    }
}
