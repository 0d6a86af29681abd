//! The blocked cells of a TMX file, reckoned in Tiled's own pixels with `geo`'s overlap test.
//!
//! It shares no code with the plugin or with bevy_ecs_tiled. It knows no groups and no offsets.

use std::collections::BTreeMap;
use std::path::Path;

use bevy::math::{DVec2, IRect, IVec2, dvec2};
use bevy_ecs_tiled::prelude::geo::{Intersects, LineString, Polygon};
use bevy_ecs_tiled::prelude::tiled::*;

type Outline = Vec<DVec2>;

pub(super) struct Model {
    map: Map,
    /// In Tiled's cell numbers. Both corners are inside.
    bounds: IRect,
}

fn at(x: f32, y: f32) -> DVec2 {
    dvec2(x.into(), y.into())
}

fn rectangle(size: DVec2) -> Outline {
    vec![DVec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)]
}

fn outline(shape: &ObjectShape) -> Outline {
    match *shape {
        ObjectShape::Rect { width, height } => rectangle(at(width, height)),
        ObjectShape::Ellipse { width, height } => (0..720)
            .map(|step| DVec2::from_angle(f64::from(step).to_radians() / 2.0))
            .map(|point| (point + 1.0) * at(width, height) / 2.0)
            .collect(),
        ObjectShape::Polygon { ref points } => points.iter().map(|&(x, y)| at(x, y)).collect(),
        _ => Vec::new(),
    }
}

fn turned(object: &ObjectData, point: DVec2) -> DVec2 {
    DVec2::from_angle(f64::from(object.rotation).to_radians()).rotate(point)
}

/// The size of a tile's picture, and its shapes about the top left. All of these are square if swapped.
fn shapes(tile: &Tile, [swap, mirror_x, mirror_y]: [bool; 3]) -> (DVec2, Vec<Outline>) {
    let size = dvec2(tile.tileset().tile_width.into(), tile.tileset().tile_height.into());
    let place = |object: &ObjectData, point: DVec2| {
        let DVec2 { x, y } = at(object.x, object.y) + turned(object, point);
        let (x, y) = if swap { (y, x) } else { (x, y) };
        dvec2(if mirror_x { size.x - x } else { x }, if mirror_y { size.y - y } else { y })
    };
    let objects = tile.collision.iter().flat_map(|layer| layer.object_data());
    let placed = |object: &ObjectData| {
        outline(&object.shape).into_iter().map(|point| place(object, point)).collect()
    };
    (size, objects.map(placed).collect())
}

fn polygon(points: impl IntoIterator<Item = DVec2>) -> Polygon {
    Polygon::new(LineString::from_iter(points.into_iter().map(|point| (point.x, point.y))), vec![])
}

fn is_solid(properties: &Properties) -> bool {
    properties.get("solid") == Some(&PropertyValue::BoolValue(true))
}

impl Model {
    pub(super) fn read(file: &Path) -> Self {
        let map = Loader::new().load_tmx_map(file).unwrap();
        let mut bounds = IRect::new(0, 0, map.width as i32 - 1, map.height as i32 - 1);
        if map.infinite() {
            bounds = IRect::EMPTY;
            for layer in map.layers() {
                let Some(TileLayer::Infinite(layer)) = layer.as_tile_layer() else { continue };
                for corner in layer.chunks().map(|(chunk, _)| IVec2::from(chunk) * 16) {
                    bounds = bounds.union_point(corner).union_point(corner + 15);
                }
            }
        }
        Self { map, bounds }
    }

    pub(super) fn tile_layers(&self) -> Vec<String> {
        let layers = self.map.layers().filter(|layer| layer.as_tile_layer().is_some());
        layers.map(|layer| layer.name.clone()).collect()
    }

    fn cell_size(&self) -> DVec2 {
        dvec2(self.map.tile_width.into(), self.map.tile_height.into())
    }

    fn project(&self, point: DVec2) -> DVec2 {
        let cells = point / self.cell_size().y;
        match self.map.orientation {
            Orientation::Isometric => {
                dvec2(cells.x - cells.y, cells.x + cells.y) * self.cell_size() / 2.0
            }
            _ => point,
        }
    }

    /// The centre of a cell, and its corners about that.
    fn cell(&self, cell: IVec2) -> (DVec2, Outline) {
        let (size, half) = (self.cell_size(), self.cell_size() / 2.0);
        match self.map.orientation {
            Orientation::Isometric => (
                self.project((cell.as_dvec2() + 0.5) * size.y),
                [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].map(|way| way * half).into(),
            ),
            Orientation::Hexagonal => {
                // Reckoned for pointy tops, and swapped for flat ones.
                let is_flat = self.map.stagger_axis == StaggerAxis::X;
                let swap = |point: DVec2| if is_flat { dvec2(point.y, point.x) } else { point };
                let (cell, DVec2 { x, y }) = (swap(cell.as_dvec2()), swap(half));
                let side = f64::from(self.map.hex_side_length.unwrap()) / 2.0;
                let is_shifted =
                    (cell.y % 2.0 == 0.0) == (self.map.stagger_index == StaggerIndex::Even);
                let centre = dvec2(
                    (2.0 * cell.x + 1.0 + f64::from(is_shifted)) * x,
                    cell.y * (y + side) + y,
                );
                let corners = [(0.0, y), (x, side), (x, -side), (0.0, -y), (-x, -side), (-x, side)];
                (swap(centre), corners.map(|corner| swap(corner.into())).into())
            }
            _ => (
                cell.as_dvec2() * size + half,
                rectangle(size).iter().map(|at| at - half).collect(),
            ),
        }
    }

    /// As `Game::drawing` gives it, without costs. With `only`, just the tiles of that layer block.
    pub(super) fn drawing(&self, only: Option<&str>) -> String {
        let IRect { min, max } = self.bounds;
        let cells = (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (y, x)));
        let mut blocked = BTreeMap::from_iter(cells.map(|cell| (cell, false)));
        // Each shape, and the cell of its tile.
        let mut all: Vec<(Polygon, Option<IVec2>)> = Vec::new();
        for layer in self.map.layers().filter(|layer| only.is_none_or(|only| only == layer.name)) {
            let blocks = only.is_some()
                || is_solid(&layer.properties)
                || ["Collisions", "Walls"].contains(&layer.name.as_str());
            for (&(y, x), is_blocked) in &mut blocked {
                let Some(placed) = layer.as_tile_layer().and_then(|tiles| tiles.get_tile(x, y))
                else {
                    continue;
                };
                let (tile, cell) = (placed.get_tile().unwrap(), IVec2::new(x, y));
                *is_blocked |= blocks || is_solid(&tile.properties);
                let (size, shapes) = shapes(&tile, [placed.flip_d, placed.flip_h, placed.flip_v]);
                let corner =
                    self.cell(cell).0 + self.cell_size() * dvec2(-0.5, 0.5) - size.with_x(0.0);
                for shape in shapes.into_iter().filter(|_| only.is_none()) {
                    all.push((polygon(shape.into_iter().map(|point| corner + point)), Some(cell)));
                }
            }
            for object in layer.as_object_layer().iter().flat_map(|layer| layer.objects()) {
                let origin = self.project(at(object.x, object.y));
                for shape in self.object_shapes(&object, blocks) {
                    all.push((polygon(shape.iter().map(|&at| origin + turned(&object, at))), None));
                }
            }
        }
        for (&(y, x), is_blocked) in &mut blocked {
            let (centre, corners) = self.cell(IVec2::new(x, y));
            let [whole, core] =
                [0.998, 0.8].map(|scale| polygon(corners.iter().map(|at| centre + at * scale)));
            *is_blocked |= all.iter().any(|(shape, home)| {
                shape.intersects(if home.is_some_and(|home| home != IVec2::new(x, y)) {
                    &core
                } else {
                    &whole
                })
            });
        }
        let symbols =
            Vec::from_iter(blocked.values().map(|&is_blocked| if is_blocked { '#' } else { '.' }));
        Vec::from_iter(symbols.chunks((max.x - min.x + 1) as usize).map(String::from_iter))
            .join("/")
    }

    /// About the object's origin, before it is turned.
    fn object_shapes(&self, object: &Object, layer_blocks: bool) -> Vec<Outline> {
        let (Some(placed), &ObjectShape::Rect { width, height }) =
            (object.get_tile(), &object.shape)
        else {
            let shape =
                Vec::from_iter(outline(&object.shape).into_iter().map(|at| self.project(at)));
            return Vec::from_iter((layer_blocks && !shape.is_empty()).then_some(shape));
        };
        let (size, mut shapes) =
            shapes(&placed.get_tile().unwrap(), [false, placed.flip_h, placed.flip_v]);
        if shapes.is_empty() && layer_blocks {
            shapes.push(rectangle(size));
        }
        let foot =
            dvec2(if self.map.orientation == Orientation::Isometric { 0.5 } else { 0.0 }, 1.0);
        shapes
            .iter_mut()
            .flatten()
            .for_each(|point| *point = (*point / size - foot) * at(width, height));
        shapes
    }
}
