use bevy::math::{IVec2, UVec2};
use bevy::platform::collections::{HashMap, HashSet};

use crate::grid::Grid;
use crate::grid::coordinates::diagonals::Diagonals;
use crate::grid::coordinates::square_iso_hex::CellLayout;

const FOUR_WAY: &[[i32; 2]] = &[[1, 0], [0, 1], [-1, 0], [0, -1]];
const EIGHT_WAY: &[[i32; 2]] =
    &[[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
const AXIAL_HEX: &[[i32; 2]] = &[[1, 0], [0, 1], [-1, 0], [0, -1], [-1, 1], [1, -1]];

/// Floods each connected component of `open`, and checks that it has one label that no other has.
fn assert_labels_match_flood_fill(grid: &Grid, open: &HashSet<IVec2>, steps: &[[i32; 2]]) {
    let mut unvisited = open.clone();
    let mut first_cells = HashMap::new();
    for &start in open {
        if !unvisited.remove(&start) {
            continue;
        }
        let region = grid.region(grid.node(start.into())).expect("an open cell has a region");
        assert_eq!(first_cells.insert(region, start), None, "{start} shares a label, but no way");
        let mut stack = vec![start];
        while let Some(cell) = stack.pop() {
            assert_eq!(grid.region(grid.node(cell.into())), Some(region), "{cell} from {start}");
            let neighbors = steps.iter().map(|&step| cell + IVec2::from(step));
            stack.extend(neighbors.filter(|next| unvisited.remove(next)));
        }
    }
}

/// `density` is the share of open cells. Near the percolation threshold, many edits join or split regions.
fn check_random_edits(layout: CellLayout, diagonals: Diagonals, steps: &[[i32; 2]], density: f32) {
    let mut rng = fastrand::Rng::with_seed(7);
    // Within one page, across one seam each way, and round the corner where four pages meet.
    for (low, size) in
        [([0, 0], [12, 9]), ([56, 0], [72, 7]), ([0, 56], [7, 72]), ([57, 57], [71, 71])]
    {
        let low = IVec2::from(low);
        let size = IVec2::from(size);
        let mut open = HashSet::new();
        let mut grid = Grid::from_fn(layout, size.as_uvec2(), |cell| {
            let is_open = cell.xy().cmpge(low).all() && rng.f32() < density;
            if is_open {
                open.insert(cell.xy());
            }
            is_open.then_some(1.0)
        })
        .unwrap()
        .with_diagonals(diagonals);
        for _ in 0..250 {
            // The check also computes the labels that the next batch has to patch.
            assert_labels_match_flood_fill(&grid, &open, steps);
            let mut batch = grid.batch();
            for _ in 0..rng.usize(1..=3) {
                let cell = IVec2::new(rng.i32(low.x..size.x), rng.i32(low.y..size.y));
                let coord = layout.coord(cell.into());
                let mut state = batch.base(coord);
                state.properties.solid = rng.f32() >= density;
                batch.set(coord, state);
                if state.is_open() {
                    open.insert(cell);
                } else {
                    open.remove(&cell);
                }
            }
        }
        assert_labels_match_flood_fill(&grid, &open, steps);
    }
}

#[test]
fn labels_follow_edits_on_squares() {
    // A diagonal that needs an open side connects nothing that straight steps do not.
    for diagonals in [Diagonals::Never, Diagonals::NoCornerCutting, Diagonals::OneSideOpen] {
        check_random_edits(CellLayout::Square, diagonals, FOUR_WAY, 0.6);
    }
}

#[test]
fn labels_follow_edits_where_diagonals_pass_between_walls() {
    check_random_edits(CellLayout::Square, Diagonals::Always, EIGHT_WAY, 0.42);
}

#[test]
fn labels_follow_edits_on_hexes() {
    check_random_edits(CellLayout::HexRow, Diagonals::default(), AXIAL_HEX, 0.5);
}

#[test]
fn edit_that_joins_and_splits_nothing_keeps_the_labels() {
    for layout in [CellLayout::Square, CellLayout::HexRow] {
        let mut grid = Grid::from_fn(layout, UVec2::splat(9), |_| Some(1.0)).unwrap();
        grid.regions();
        for blocked in [true, false] {
            grid.set_blocked((4, 4), blocked).unwrap();
            assert!(grid.regions.get().is_some(), "{layout:?}, blocked: {blocked}");
        }
    }
}
