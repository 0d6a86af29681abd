//! Checks the nearest cells against a scan of the whole map.

use std::cell::Cell;

use bevy::math::{DVec2, UVec2};
use fastrand::Rng;

use crate::grid::agent::step_rule::StepRule;
use crate::{CellLayout, Grid, NavBody, NavCell, NavProfile};

#[test]
fn the_exits_from_a_wall_are_all_the_nearest_cells_on_which_the_body_fits() {
    for seed in 0..32 {
        let mut rng = Rng::with_seed(seed);
        let layout = [CellLayout::Square, CellLayout::HexRow][seed as usize % 2];
        let size = UVec2::new(rng.u32(10..200), rng.u32(10..140));
        let (radius, open) =
            [(0.3, 0.5), (0.3, 0.0005), (0.9, 0.4), (2.2, 0.8)][seed as usize / 2 % 4];
        let grid = Grid::from_fn(layout, size, |_| (rng.f32() < open).then_some(1.0)).unwrap();
        let flier = NavProfile::flying();
        let profile = (seed % 7 == 6).then_some(&flier);
        let rule = StepRule::new(&grid, &NavBody::new(radius), profile).unwrap();
        let coords = grid.cells().map(|cell| layout.coord(cell));
        let mut fitting: Vec<_> = coords.filter(|&coord| rule.fits(coord)).collect();
        fitting.sort_unstable();
        for scale in [0.25, 0.5, 1.0, 50.0].repeat(5) {
            let position = DVec2::new(rng.i32(-50..400).into(), rng.i32(-50..300).into()) * scale;
            let point = rule.lattice_point(position);
            let distance =
                |index: usize| grid.lattice().distance(fitting[index].xy.as_dvec2() - point);
            let least = (0..fitting.len()).map(distance).fold(f64::INFINITY, f64::min);
            let nearest = (0..fitting.len()).filter(|&index| distance(index) <= least + super::TIE);
            let expected: Vec<_> = nearest.map(|index| fitting[index]).collect();
            assert_eq!(rule.exits_from_wall(position, 0), expected, "seed {seed} at {position}");
        }
    }
}

#[test]
fn the_rows_that_are_read_follow_the_distance_to_the_answer() {
    let mut grid = Grid::from_fn(CellLayout::Square, UVec2::splat(400), |_| Some(1.0)).unwrap();
    let building: Vec<_> = (0..121).map(|i| NavCell::new(123 + i % 11, 123 + i / 11)).collect();
    grid.block_all(&building);
    let rows = Cell::new(0);
    let open_row = |key, y| {
        rows.set(rows.get() + 1);
        grid.store.page_at(key).open.0[y]
    };
    assert_eq!(
        grid.nearest_coords(
            DVec2::splat(128.0),
            0,
            |page| !page.open.is_empty(),
            open_row,
            |_| true
        )
        .len(),
        4
    );
    // Thirteen rows are within six cells, and each crosses two pages.
    assert!(rows.get() <= 26, "{}", rows.get());
}
