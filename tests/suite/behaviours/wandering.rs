//! A random cell nearby.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_navgrid::prelude::*;

use crate::support::sketch::Sketch;

#[test]
fn each_cell_that_can_be_walked_to_nearby_is_as_likely_as_the_next() {
    // `x` is near, but only by a long way round.
    let sketch = Sketch(".a#x../aS#.../aa#.../.a#.../......");
    let grid = sketch.eight_way();
    let mut counts = HashMap::<IVec2, u32>::new();
    for seed in 0..6000 {
        let cell = grid.query().random_cell_within(sketch.find('S'), 2.3, seed).unwrap();
        *counts.entry(cell.xy()).or_default() += 1;
    }
    let mut cells: Vec<_> = counts.keys().map(|cell| (cell.x, cell.y)).collect();
    cells.sort_unstable();
    assert_eq!(cells, [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 2), (1, 3)]);
    assert!(counts.values().all(|count| (750..970).contains(count)), "{counts:?}");
}

#[test]
fn a_wide_body_stays_where_it_fits_and_bad_input_is_refused() {
    let grid = Sketch("..#.../....../..#...").eight_way();
    let wide = grid.query().with_body(NavBody::new(1.0));
    assert!(
        (0..20)
            .all(|seed| wide.random_cell_within((0, 0), f32::INFINITY, seed)
                == Ok(NavCell::new(0, 1)))
    );
    assert_eq!(grid.query().random_cell_within((0, 0), 0.0, 1), Ok(NavCell::new(0, 0)));
    assert!(matches!(
        grid.query().random_cell_within((2, 0), 3.0, 1),
        Err(PathError::StartBlocked { .. })
    ));
    assert!(matches!(
        grid.query().random_cell_within((0, 0), f32::NAN, 1),
        Err(PathError::Invalid { .. })
    ));
}
