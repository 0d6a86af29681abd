//! Agents with `Avoidance`.

mod fast_path;
mod giving_way;
mod mixed;
mod scenes;
mod stuck;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

fn field(width: u32, height: u32, is_wall: impl Fn(IVec2) -> bool) -> Grid {
    let cost = |cell: NavCell| (!is_wall(cell.xy())).then_some(1.0);
    Grid::from_fn(CellLayout::Square, UVec2::new(width, height), cost).unwrap()
}

/// Distinct cells of a box, each moved a little off its centre.
fn scatter(rng: &mut Rng, area: IRect, count: usize) -> Vec<Vec2> {
    let rows = (area.min.y..area.max.y)
        .flat_map(|y| (area.min.x..area.max.x).map(move |x| IVec2::new(x, y)));
    let mut cells: Vec<_> = rows.collect();
    rng.shuffle(&mut cells);
    cells[..count]
        .iter()
        .map(|cell| cell.as_vec2() + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 0.3)
        .collect()
}
