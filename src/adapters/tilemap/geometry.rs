//! Where a tilemap's tiles are in the world, and which cells of the grid they fall on.

use bevy::math::{Affine3A, DAffine2, DMat2, DVec2};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;

use super::editor_data::LayerGeometry;
use crate::grid::coordinates::cell::{LatticeCoord, NavCell};
use crate::grid::coordinates::placement::{NavPlane, Placement};
use crate::grid::coordinates::square_iso_hex::CellLayout;
use crate::grid::editing::build::check_size;
use crate::grid::error::GridError;
use crate::grid::storage::page::PageKey;

/// How far a tile's centre may be from its cell's, in cells.
const ALIGNMENT_TOLERANCE: f64 = 0.1;

/// Why a tilemap is left out of the grid.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(super) enum LayerError {
    #[error(transparent)]
    Invalid(#[from] GridError),
    #[error(
        "its tiles do not line up with the grid's cells; move it by whole cells, or add NavIgnore to it"
    )]
    Misaligned,
}

impl From<TilePos> for NavCell {
    fn from(tile: TilePos) -> Self {
        UVec2::from(tile).min(UVec2::splat(i32::MAX as u32)).as_ivec2().into()
    }
}

pub(crate) fn layout_of(kind: TilemapType) -> CellLayout {
    match kind {
        TilemapType::Square => CellLayout::Square,
        TilemapType::Isometric(IsoCoordSystem::Diamond) => CellLayout::Diamond,
        TilemapType::Isometric(IsoCoordSystem::Staggered) => CellLayout::Staggered,
        TilemapType::Hexagon(HexCoordSystem::Row) => CellLayout::HexRow,
        TilemapType::Hexagon(HexCoordSystem::RowEven) => CellLayout::HexRowEven,
        TilemapType::Hexagon(HexCoordSystem::RowOdd) => CellLayout::HexRowOdd,
        TilemapType::Hexagon(HexCoordSystem::Column) => CellLayout::HexColumn,
        TilemapType::Hexagon(HexCoordSystem::ColumnEven) => CellLayout::HexColumnEven,
        TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => CellLayout::HexColumnOdd,
    }
}

/// The components that give a tilemap its shape.
#[derive(bevy::ecs::query::QueryData)]
pub(super) struct TilemapShape {
    size: &'static TilemapSize,
    grid_size: &'static TilemapGridSize,
    kind: &'static TilemapType,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
}

/// The three sources of a geometry. Where an entity has several, the first counts.
pub(super) type AnyShape = AnyOf<(&'static LayerGeometry, TilemapShape, &'static TilemapChunk)>;

/// A tilemap's geometry in its own space, from whichever components it has.
pub(super) fn geometry_of(
    entity: Entity,
    shapes: &(Option<&LayerGeometry>, Option<TilemapShapeItem>, Option<&TilemapChunk>),
) -> LayerGeometry {
    let square = LayerGeometry {
        frame: entity,
        layout: CellLayout::Square,
        size: UVec2::ZERO,
        cell_size: DVec2::ZERO,
        origin: DVec2::ZERO,
        is_ground: true,
    };
    match shapes {
        (Some(layer), ..) => **layer,
        (_, Some(shape), _) => {
            let size = UVec2::from(*shape.size);
            let tile_size = shape.tile_size.copied().unwrap_or_default();
            // The anchor of a map with no tiles underflows.
            let origin = match shape.anchor {
                Some(anchor) if size.min_element() > 0 => {
                    anchor.as_offset(shape.size, shape.grid_size, &tile_size, shape.kind)
                }
                _ => Vec2::ZERO,
            };
            let cell_size = Vec2::from(*shape.grid_size).as_dvec2();
            LayerGeometry {
                layout: layout_of(*shape.kind),
                size,
                cell_size,
                origin: origin.as_dvec2(),
                ..square
            }
        }
        (.., Some(chunk)) => {
            let size = chunk.chunk_size;
            let cell_size = chunk.tile_display_size.as_dvec2();
            LayerGeometry {
                size,
                cell_size,
                origin: (1.0 - size.as_dvec2()) * cell_size / 2.0,
                ..square
            }
        }
        _ => square,
    }
}

/// A tilemap's own lattice, in the world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct WorldGeometry {
    pub(super) layout: CellLayout,
    size: UVec2,
    pub(super) to_world: DAffine2,
    height: f32,
    floor: i32,
    is_ground: bool,
}

impl WorldGeometry {
    /// `affine` is the world transform of `layer.frame`, and `height` is that of the tilemap itself.
    pub(super) fn new(
        layer: &LayerGeometry,
        affine: Affine3A,
        plane: NavPlane,
        floor: i32,
        height: f32,
    ) -> Result<Self, GridError> {
        let LayerGeometry { size, layout, is_ground, .. } = *layer;
        check_size(size)?;
        let local = DAffine2::from_mat2_translation(layout.basis(layer.cell_size), layer.origin);
        let [x, y, translation] = [affine.x_axis, affine.y_axis, affine.translation]
            .map(|column| plane.project(column.into()).as_dvec2());
        let to_world = DAffine2::from_cols(x, y, translation) * local;
        Placement::check(to_world)?;
        if !affine.is_finite() {
            return Err(GridError::InvalidPlacement);
        }
        // Adding zero turns -0 into 0, so that both are one height.
        Ok(Self { layout, size, to_world, floor, is_ground, height: height + 0.0 })
    }

    /// Lays this tilemap over the grid's lattice.
    pub(super) fn map_onto(
        &self,
        layout: CellLayout,
        placement: &Placement,
    ) -> Result<TileToCell, LayerError> {
        let exact = placement.to_lattice * self.to_world;
        let whole = DAffine2::from_cols_array(&exact.to_cols_array().map(f64::round));
        let lattice = layout.lattice(default());
        let x = whole.x_axis;
        let y = whole.y_axis;
        // Only a turn or a flip of the lattice keeps neighbours as neighbours.
        let is_symmetry = [lattice.dot(x, x), lattice.dot(y, y), lattice.dot(x, y)]
            == [1.0, 1.0, lattice.dot(DVec2::X, DVec2::Y)];
        let far = self.size.as_ivec2() - 1;
        let corners = [IVec2::ZERO, far.with_x(0), far.with_y(0), far]
            .map(|tile| self.layout.coord(tile.into()).xy.as_dvec2());
        let lines_up = |&corner: &DVec2| {
            exact
                .transform_point2(corner)
                .abs_diff_eq(whole.transform_point2(corner), ALIGNMENT_TOLERANCE)
        };
        if layout.is_hex() != self.layout.is_hex() || !is_symmetry || !corners.iter().all(lines_up)
        {
            return Err(LayerError::Misaligned);
        }
        if corners.iter().any(|&corner| {
            whole.transform_point2(corner).abs().max_element() > LatticeCoord::LIMIT.into()
        }) {
            return Err(GridError::TooFar.into());
        }
        let [x, y, origin] = [x, y, whole.translation].map(|column| column.as_ivec2());
        Ok(TileToCell {
            layout: self.layout,
            size: self.size,
            axes: [x, y],
            origin,
            height: self.height,
            is_ground: self.is_ground,
            floor: self.floor,
        })
    }
}

/// Which cell of the grid each tile of a tilemap falls on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct TileToCell {
    layout: CellLayout,
    size: UVec2,
    axes: [IVec2; 2],
    origin: IVec2,
    pub(super) height: f32,
    floor: i32,
    pub(super) is_ground: bool,
}

impl TileToCell {
    /// The cell of a tile, unless that is beyond the tilemap's size.
    #[inline]
    pub(super) fn coord(&self, tile: UVec2) -> Option<LatticeCoord> {
        tile.cmplt(self.size).all().then(|| {
            let own = self.layout.coord(tile.as_ivec2().into()).xy;
            LatticeCoord { xy: self.origin + self.map_offset(own), floor: self.floor }
        })
    }

    /// An offset on the tilemap's own lattice, as one on the grid's.
    pub(super) fn map_offset(&self, offset: IVec2) -> IVec2 {
        self.axes[0] * offset.x + self.axes[1] * offset.y
    }

    pub(super) fn coords(&self) -> impl Iterator<Item = LatticeCoord> {
        (0..self.size.y)
            .flat_map(move |y| (0..self.size.x).filter_map(move |x| self.coord(UVec2::new(x, y))))
    }

    /// The pages that the tilemap touches, from a sample that misses at most slivers.
    pub(super) fn pages(&self) -> HashSet<PageKey> {
        let samples = |side: u32| (0..side).step_by(16).chain([side - 1]);
        let tiles =
            samples(self.size.y).flat_map(|y| samples(self.size.x).map(move |x| UVec2::new(x, y)));
        tiles.filter_map(|tile| self.coord(tile)).map(PageKey::of).collect()
    }

    /// Where the grid must lie for this mapping to hold for a tilemap that has moved to `geometry`.
    pub(super) fn grid_to_world(&self, geometry: &WorldGeometry) -> DAffine2 {
        let axes = DMat2::from_cols(self.axes[0].as_dvec2(), self.axes[1].as_dvec2());
        geometry.to_world * DAffine2::from_mat2_translation(axes, self.origin.as_dvec2()).inverse()
    }
}
