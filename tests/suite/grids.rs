//! A plain `Grid`: building, limits, editing, positions, sight and sliding.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::model::{LAYOUTS, Model};
use crate::support::sketch::Sketch;
use crate::support::walls::clearance;

fn open(layout: CellLayout, width: u32, height: u32) -> Result<Grid, GridError> {
    Grid::from_fn(layout, UVec2::new(width, height), |_| Some(1.0))
}

#[test]
fn a_size_out_of_range_is_refused_before_any_cell_is_read() {
    let build =
        |x, y| Grid::from_fn(CellLayout::Square, UVec2::new(x, y), |_| unreachable!()).unwrap_err();
    assert_eq!(build(0, 5), GridError::ZeroSize);
    for (x, y) in [(4097, 4096), (65_537, 1), (u32::MAX, u32::MAX)] {
        assert!(
            matches!(build(x, y), GridError::TooLarge { width, height, .. } if (width, height) == (x, y))
        );
    }
}

#[test]
fn the_largest_grid_can_be_crossed() {
    let grid = open(CellLayout::Square, 4096, 4096).unwrap();
    crate::support::assert_cost(
        grid.find_path((0, 0), (4095, 4095)).unwrap().cost(),
        4095.0 * 2f64.sqrt(),
    );
}

#[test]
fn a_new_diagonal_rule_is_reported_and_obeyed() {
    let mut grid = Sketch(".#/..").eight_way();
    for (rule, cost) in [
        (Diagonals::Always, 2f64.sqrt()),
        (Diagonals::Never, 2.0),
        (Diagonals::OneSideOpen, 2f64.sqrt()),
        (Diagonals::NoCornerCutting, 2.0),
    ] {
        grid.set_diagonals(rule);
        assert_eq!(grid.diagonals(), rule);
        crate::support::assert_cost(grid.find_path((0, 0), (1, 1)).unwrap().cost(), cost);
    }
}

#[test]
fn a_plane_lifts_a_position_to_a_height() {
    let lift =
        |plane| Sketch(".").four_way().with_plane(plane).plane().lift(Vec2::new(1.0, 2.0), 3.0);
    assert_eq!([NavPlane::XY, NavPlane::XZ].map(lift), [vec3(1.0, 2.0, 3.0), vec3(1.0, 3.0, 2.0)]);
}

#[test]
fn a_placement_that_is_flat_or_not_finite_is_refused() {
    for (origin, size) in
        [(Vec2::ZERO, Vec2::X), (Vec2::NAN, Vec2::ONE), (Vec2::ZERO, Vec2::INFINITY)]
    {
        let placed = open(CellLayout::Square, 2, 2).unwrap().with_placement(origin, size);
        assert_eq!(placed.unwrap_err(), GridError::InvalidPlacement);
    }
}

#[test]
fn a_bad_edit_names_its_cause_and_changes_nothing() {
    let mut grid = Sketch(".3").four_way();
    for cost in [-1.0, 0.0, 0.009, 10_001.0, f32::NAN, f32::INFINITY] {
        let error = grid.set_cost((1, 0), cost).unwrap_err();
        assert_eq!(error.to_string(), format!("the cost {cost} is not between 0.01 and 10000"));
    }
    assert_eq!(grid.cost((1, 0)), Some(3.0));
    for cell in
        [NavCell::new(2, 0), NavCell::new(i32::MIN, i32::MAX), NavCell::new(0, 0).on_floor(1)]
    {
        assert_eq!(
            grid.set_blocked(cell, true).unwrap_err().to_string(),
            format!("cell {cell} is outside the map")
        );
    }
}

#[test]
fn a_cell_keeps_three_decimals_of_its_cost_while_blocked() {
    let mut grid = Sketch("..").four_way();
    grid.set_cost((0, 0), 1.2346).unwrap();
    grid.set_blocked((0, 0), true).unwrap();
    assert_eq!(grid.cost((0, 0)), None);
    grid.set_blocked((0, 0), false).unwrap();
    assert_eq!(grid.cost((0, 0)), Some(1.235));
}

#[test]
fn a_drawing_reads_the_same_however_it_was_saved() {
    for drawing in [".#\n3.", "\u{feff}.#\r\n3.\r\n", "\n  .#  \n\n\t3.\n"] {
        let grid = Grid::from_drawing(CellLayout::Square, drawing).unwrap();
        assert_eq!(
            [(0, 1), (1, 1), (0, 0), (1, 0)].map(|cell| grid.cost(cell)),
            [Some(1.0), None, Some(3.0), Some(1.0)]
        );
        assert_eq!(grid.cells().count(), 4);
    }
    let ragged = Grid::from_drawing(CellLayout::Square, "..\n...").unwrap_err();
    assert_eq!(ragged.to_string(), "row 2 of the drawing has 3 cells, but the first has 2");
}

#[test]
fn a_query_tells_its_failures_apart() {
    let grid = Sketch("S.#.G").four_way();
    let error = |from, to| grid.find_path(from, to).unwrap_err().to_string();
    assert_eq!(error((0, 0), (4, 0)), "no route joins start and goal");
    assert_eq!(error((0, 0), (2, 0)), "goal (2, 0) is blocked");
    assert_eq!(error((2, 0), (0, 0)), "start (2, 0) is blocked");
    assert_eq!(grid.find_path((0, 0), (i32::MAX, i32::MIN)), Err(PathError::OutsideMap));
    assert_eq!(Grid::default().find_path((0, 0), (0, 0)), Err(PathError::OutsideMap));
}

#[test]
fn a_position_belongs_to_the_cell_with_the_nearest_centre() {
    let rng = &mut Rng::with_seed(1);
    for layout in LAYOUTS {
        // Sizes at which cells are regular.
        let size = match layout {
            CellLayout::HexRow | CellLayout::HexRowEven | CellLayout::HexRowOdd => {
                Vec2::new(3f32.sqrt(), 2.0)
            }
            CellLayout::Square | CellLayout::Diamond | CellLayout::Staggered => Vec2::ONE,
            _ => Vec2::new(2.0, 3f32.sqrt()),
        };
        let grid =
            open(layout, 7, 7).unwrap().with_placement(Vec2::new(-40.0, 9.0), size * 8.0).unwrap();
        for _ in 0..300 {
            let position =
                grid.position_of((3, 3)) + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 16.0;
            let distance = |cell: &NavCell| grid.position_of(*cell).distance(position);
            assert_eq!(
                grid.cell_at(position),
                grid.cells().min_by(|a, b| distance(a).total_cmp(&distance(b)))
            );
        }
        for position in [Vec2::NAN, Vec2::INFINITY, Vec2::MAX, Vec2::MIN] {
            assert_eq!(grid.cell_at(position), None);
        }
    }
}

#[test]
fn sight_grazes_a_corner_but_does_not_pass_between_two() {
    let sees = |sketch| {
        Sketch(sketch).eight_way().line_of_sight(Sketch(sketch).find('S'), Sketch(sketch).find('G'))
    };
    assert_eq!(
        ["S#/.G", "S#/#G", "S#G", "S..#/#..G", "S.#./.#.G"].map(sees),
        [true, false, false, true, false]
    );
    assert!(Sketch("S.#").eight_way().line_of_sight((0, 0), (2, 0)), "a wall can be seen");
}

#[test]
fn sight_is_mutual_and_agrees_with_a_finely_sampled_line() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let model = Model::random(rng, 12);
        let grid = model.grid();
        for _ in 0..30 {
            let (from, to) = (model.random_cell(rng), model.random_cell(rng));
            let (a, b) = (grid.position_of(from), grid.position_of(to));
            let is_clear = |aside: f32| {
                let samples = (0..=2000).map(|at| {
                    a.lerp(b, at as f32 / 2000.0) + (b - a).perp().normalize_or_zero() * aside
                });
                samples.map(|position| grid.cell_at(position)).all(|cell| {
                    cell.is_some_and(|cell| {
                        grid.is_open(cell) || cell.xy() == from || cell.xy() == to
                    })
                })
            };
            assert_eq!(
                grid.line_of_sight(from, to),
                is_clear(0.008) || is_clear(-0.008),
                "seed {seed}: {from} to {to}"
            );
            assert_eq!(grid.line_of_sight(from, to), grid.line_of_sight(to, from));
        }
    }
}

#[test]
fn a_body_slides_along_a_wall_and_stops_in_a_corner() {
    let (grid, body) = (Sketch("######/.....#/.....#").eight_way(), NavBody::new(0.25));
    let slide = |motion| grid.query().with_body(body).slide(Vec2::new(0.0, 1.0), motion);
    assert!(slide(Vec2::new(3.0, -2.0)).abs_diff_eq(Vec2::new(3.0, 0.75), 0.01));
    assert!(slide(Vec2::new(3e9, -1e9)).abs_diff_eq(Vec2::new(4.25, 0.75), 0.01));
    assert_eq!(slide(Vec2::NAN), Vec2::new(0.0, 1.0));
}

#[test]
fn a_sliding_body_never_enters_a_wall() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let model = Model::random(rng, 12);
        let grid = model.grid();
        let Some(start) = model.random_open_cell(rng) else { continue };
        let radius = grid.cell_width() * rng.f32() * if model.is_hex() { 0.24 } else { 0.5 };
        let mut position = grid.position_of(start);
        for _ in 0..100 {
            let motion =
                Vec2::from_angle(rng.f32() * 7.0) * rng.choice([0.05, 0.5, 5.0, 500.0]).unwrap();
            position = grid.query().with_body(NavBody::new(radius)).slide(position, motion);
            assert!(
                clearance(&grid, position) >= radius - 1e-4,
                "seed {seed}: in a wall at {position}"
            );
            assert!(
                grid.is_reachable(start, grid.cell_at(position).unwrap()),
                "seed {seed}: through a wall"
            );
        }
    }
}
