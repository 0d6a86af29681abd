//! Measures how near a body is to the walls, from the drawn shapes of cells.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

/// A cell's corners about its centre, as shares of the box that it fills.
pub(crate) fn outline(layout: CellLayout) -> &'static [[f32; 2]] {
    match layout {
        CellLayout::Square => &[[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]],
        CellLayout::Diamond | CellLayout::Staggered => {
            &[[0.5, 0.0], [0.0, 0.5], [-0.5, 0.0], [0.0, -0.5]]
        }
        CellLayout::HexRow | CellLayout::HexRowEven | CellLayout::HexRowOdd => {
            &[[0.5, 0.25], [0.0, 0.5], [-0.5, 0.25], [-0.5, -0.25], [0.0, -0.5], [0.5, -0.25]]
        }
        _ => &[[0.5, 0.0], [0.25, 0.5], [-0.25, 0.5], [-0.5, 0.0], [-0.25, -0.5], [0.25, -0.5]],
    }
}

/// The distance from a position to the nearest wall within a few cells, or to the map's edge. It is
/// negative inside one. The grid's cells must have the default size.
pub(crate) fn clearance(grid: &Grid, position: Vec2) -> f32 {
    let Some(here) = grid.cell_at(position).filter(|&cell| grid.is_open(cell)) else { return -1.0 };
    let reach = if grid.layout() == CellLayout::Square { 2 } else { 4 };
    let nearby =
        (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| here.xy() + IVec2::new(x, y)));
    let corners = outline(grid.layout());
    let distances = nearby.filter(|&cell| !grid.is_open(cell)).flat_map(|cell| {
        let point = position - grid.position_of(cell);
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        edges.map(move |(&a, &b)| {
            Segment2d::new(a.into(), b.into()).closest_point(point).distance(point)
        })
    });
    distances.fold(f32::INFINITY, f32::min)
}

/// The least clearance of any of the positions.
pub(crate) fn least_clearance(grid: &Grid, positions: &[Vec2]) -> f32 {
    positions.iter().map(|&position| clearance(grid, position)).fold(f32::INFINITY, f32::min)
}
