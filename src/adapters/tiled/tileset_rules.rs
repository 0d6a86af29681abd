//! What each tile of a Tiled map means, as it is spawned and whenever it is changed.

use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::math::{DAffine2, DVec2};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Tile, Tileset};
use bevy_ecs_tiled::prelude::*;

use super::labels::label;
use super::polygons::{FLIP_Y, TileShapes, collision_shapes, drawing_offset};
use crate::adapters::level_rules::{Label, LevelRules, RuleMatch};
use crate::adapters::tilemap::editor_data::{LayerGeometry, TileProperties};
use crate::grid::coordinates::placement::Placement;
use crate::map::rasterize::{Rasterizer, TOUCH};

/// Shapes are drawn by hand, so a shape blocks a neighbouring cell only if it reaches this share of the
/// way to that cell's centre.
const OVERHANG_INSET: f64 = 0.2;
/// How many cells from its tile a collision shape can block.
const MAX_OVERHANG: i32 = 64;

/// On the tilemap of one layer and one tileset: all that decides the properties of its tiles.
#[derive(Component)]
pub(super) struct TilesetRules {
    pub(super) tileset: Arc<Tileset>,
    /// The size of the tileset's isometric grid, if it has one.
    pub(super) diamond: Option<DVec2>,
    pub(super) layer: Vec<Label>,
    pub(super) rules: LevelRules,
}

impl TilesetRules {
    fn tile_properties(
        &self,
        geometry: &LayerGeometry,
        tile: Option<Tile>,
        flip: TileFlip,
    ) -> TileProperties {
        let own = tile.as_ref().map(|tile| label([&tile.user_type], &tile.properties));
        let RuleMatch { properties: mut cell, shapes_block } =
            self.rules.apply(own.iter().chain(&self.layer));
        // On a layer that the game has named as the only one, a tile blocks its own cell and no other.
        let shapes_block = shapes_block && self.rules.apply([]).shapes_block;
        let mut offsets = match tile {
            Some(tile) if shapes_block => {
                blocked_offsets(geometry, &tile, collision_shapes(&tile, flip, self.diamond))
            }
            _ => Vec::new(),
        };
        cell.solid |= offsets.contains(&IVec2::ZERO);
        offsets.retain(|&offset| offset != IVec2::ZERO);
        let overhang = if offsets.is_empty() { None } else { Some(Arc::new(offsets)) };
        TileProperties { cell, overhang }
    }
}

/// The cells that a tile's collision shapes block, as sorted offsets from the tile's own cell.
fn blocked_offsets(geometry: &LayerGeometry, tile: &Tile, shapes: TileShapes) -> Vec<IVec2> {
    let lattice = DAffine2::from_mat2(geometry.layout.basis(geometry.cell_size));
    if Placement::check(lattice).is_err() {
        return Vec::new();
    }
    let placement = Placement::new(lattice, geometry.layout.is_hex());
    let TileShapes { size, polygons } = shapes;
    // Tiled lines a picture up with the bottom left of its cell.
    let top_left = drawing_offset(tile)
        + DVec2::new(-geometry.cell_size.x / 2.0, geometry.cell_size.y / 2.0 - size.y);
    let mut offsets = Vec::new();
    for placed in &polygons {
        let to_cell = FLIP_Y * DAffine2::from_translation(top_left) * placed.transform;
        for (inset, reach) in [(TOUCH, 0), (OVERHANG_INSET, MAX_OVERHANG)] {
            if let Some(rasterizer) = Rasterizer::new(&placed.polygon, to_cell, &placement, inset) {
                let area = IRect::from_center_half_size(IVec2::ZERO, IVec2::splat(reach));
                rasterizer.for_each_cell(area, &mut |offset| offsets.push(offset));
            }
        }
    }
    offsets.sort_unstable_by_key(IVec2::to_array);
    offsets.dedup();
    offsets
}

#[derive(QueryData)]
pub(super) struct TiledTileParts {
    entity: Entity,
    tilemap: &'static TilemapId,
    texture: &'static TileTextureIndex,
    flip: &'static TileFlip,
    id: Option<&'static TiledTileId>,
    properties: Option<&'static TileProperties>,
}

/// A change shows for one tick only, so one to a disabled tile cannot wait.
type ChangedTiles<'w, 's, C> = Query<'w, 's, Entity, (Changed<C>, Allow<Disabled>)>;

pub(super) fn read_tiles(
    tilemaps: Query<(Ref<TilesetRules>, &LayerGeometry), Allow<Disabled>>,
    retextured: ChangedTiles<TileTextureIndex>,
    flipped: ChangedTiles<TileFlip>,
    renumbered: ChangedTiles<TiledTileId>,
    tiles: Query<TiledTileParts, Allow<Disabled>>,
    mut commands: Commands,
) {
    let mut known = HashMap::new();
    let mut read = |tile: TiledTilePartsItem| {
        let Ok((rules, geometry)) = tilemaps.get(tile.tilemap.0) else { return };
        // In a tileset of one picture the texture is the tile, so a game need only change that.
        let id = match tile.id {
            Some(id) if rules.tileset.image.is_none() => id.0,
            _ => tile.texture.0,
        };
        let properties = known.entry((tile.tilemap.0, id, *tile.flip)).or_insert_with(|| {
            rules.tile_properties(geometry, rules.tileset.get_tile(id), *tile.flip)
        });
        properties.insert_if_changed(tile.properties, tile.entity, &mut commands);
    };
    if tilemaps.iter().any(|(rules, _)| rules.is_changed()) {
        tiles.iter().for_each(&mut read);
    } else if !tilemaps.is_empty() {
        // A loop for each component is far quicker than one `Or`.
        let others = flipped.iter().chain(&renumbered).filter(|&tile| !retextured.contains(tile));
        retextured.iter().chain(others).filter_map(|tile| tiles.get(tile).ok()).for_each(&mut read);
    }
}
