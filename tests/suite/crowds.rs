//! Agents with `Avoidance`.

mod fast_path;
mod giving_way;
mod scenes;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

fn field(width: u32, height: u32, is_wall: impl Fn(IVec2) -> bool) -> Grid {
    let cost = |cell: NavCell| (!is_wall(cell.xy())).then_some(1.0);
    Grid::from_fn(CellLayout::Square, UVec2::new(width, height), cost).unwrap()
}
