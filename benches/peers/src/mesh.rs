//! A grid as landmass islands: shrunk by the radius, and merged into rectangles that share vertices.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bevy::math::{IRect, IVec2};
use landmass::{CoordinateSystem, Island, NavigationMesh, Transform, XY};

/// landmass has its own version of glam.
pub(crate) type Point = <XY as CoordinateSystem>::Coordinate;

/// The side of an island, in cells. Looking up a point scans all of an island's polygons.
const ISLAND: i32 = 32;

/// The lines at which walls, grown by the radius, begin and end cut each axis into strips: even ones
/// lie within a cell, and odd ones straddle two.
pub(crate) fn islands(side: i32, radius: f32, is_wall: impl Fn(IVec2) -> bool) -> Vec<Island<XY>> {
    let line =
        |strip: i32| (strip / 2) as f32 + (0.5 - radius) * if strip % 2 == 0 { -1.0 } else { 1.0 };
    let strips = 2 * side - 1;
    let is_open = |strip: IVec2| {
        let (low, high) = (strip / 2, (strip + 1) / 2);
        ![low, low.with_x(high.x), low.with_y(high.y), high].into_iter().any(&is_wall)
    };
    let has_walls = (0..side * side).any(|index| is_wall(IVec2::new(index % side, index / side)));
    let span = if has_walls { 2 * ISLAND } else { strips };
    let origins = (0..strips).step_by(span as usize);
    let areas = origins.clone().flat_map(|y| {
        origins.clone().map(move |x| IRect::new(x, y, strips.min(x + span), strips.min(y + span)))
    });
    let island = |area| {
        let (corners, polygons) = polygons(&rectangles(area, is_open));
        let mesh = NavigationMesh {
            vertices: corners
                .into_iter()
                .map(|corner| Point::new(line(corner.x), line(corner.y)))
                .collect(),
            polygon_type_indices: vec![0; polygons.len()],
            polygons,
            height_mesh: None,
        };
        let mesh = mesh.validate().expect("the rectangles are convex and share their vertices");
        Island::new(Transform { translation: Point::ZERO, rotation: 0.0 }, Arc::new(mesh))
    };
    areas.map(island).collect()
}

/// Covers the open strips of an area, greedily.
fn rectangles(area: IRect, is_open: impl Fn(IVec2) -> bool) -> Vec<IRect> {
    let (mut covered, mut rectangles) = (HashSet::new(), Vec::new());
    for min in (area.min.y..area.max.y)
        .flat_map(|y| (area.min.x..area.max.x).map(move |x| IVec2::new(x, y)))
    {
        let is_free = |x, y| is_open(IVec2::new(x, y)) && !covered.contains(&(x, y));
        let right = (min.x..area.max.x).find(|&x| !is_free(x, min.y)).unwrap_or(area.max.x);
        if right > min.x {
            let top = (min.y..area.max.y)
                .find(|&y| !(min.x..right).all(|x| is_free(x, y)))
                .unwrap_or(area.max.y);
            covered.extend((min.y..top).flat_map(|y| (min.x..right).map(move |x| (x, y))));
            rectangles.push(IRect::new(min.x, min.y, right, top));
        }
    }
    rectangles
}

/// The vertices, and each rectangle anticlockwise through every vertex on its outline.
fn polygons(rectangles: &[IRect]) -> (Vec<IVec2>, Vec<Vec<usize>>) {
    let corners = |rect: &IRect| {
        [rect.min, rect.min.with_x(rect.max.x), rect.max, rect.min.with_y(rect.max.y)]
    };
    let (mut vertices, mut numbers) = (Vec::new(), HashMap::new());
    for corner in rectangles.iter().flat_map(corners) {
        numbers.entry(corner).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() - 1
        });
    }
    let outline = |rect| {
        let corners = corners(rect);
        let points = (0..4).flat_map(|side| {
            let (from, line) = (corners[side], corners[(side + 1) % 4] - corners[side]);
            (0..line.abs().max_element()).map(move |along| from + line.signum() * along)
        });
        points.filter_map(|point| numbers.get(&point).copied()).collect()
    };
    let polygons = rectangles.iter().map(outline).collect();
    (vertices, polygons)
}
