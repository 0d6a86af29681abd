//! Walked lines that are pulled tight round corners.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::Game;
use crate::support::scenes::{ground, jitter};
use crate::support::sketch::Sketch;
use crate::support::visibility::{assert_taut, excess_lengths};
use crate::support::walls::clearance;

fn waypoints(grid: Grid, radius: f32, start: Vec2, goal: Vec2) -> Option<Vec<Vec2>> {
    let mut game = Game::repeatable(grid);
    let agent =
        game.spawn_at(start, (Steering::new(1.0), NavBody::new(radius), PathRequest::to(goal)));
    game.plan();
    game.path(agent).map(|path| path.waypoints().to_vec())
}

fn length(points: &[Vec2]) -> f32 {
    points.array_windows().map(|[a, b]| a.distance(*b)).sum()
}

#[test]
fn lines_among_buildings_are_about_as_short_as_any() {
    let excess = (0..4).flat_map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let house = |_| {
            let corner = IVec2::new(rng.i32(0..64), rng.i32(0..64));
            IRect::from_corners(corner, corner + IVec2::new(rng.i32(0..9), rng.i32(0..9)))
        };
        let houses: Vec<_> = (0..30).map(house).collect();
        excess_lengths(
            ground(64, 64, |cell| houses.iter().any(|house| house.contains(cell))),
            100,
            rng,
        )
    });
    assert_taut(excess.collect());
}

#[test]
fn a_clear_line_is_taken_although_pillars_hide_the_cells_of_the_route() {
    let pillars = [(1, 21), (7, 24), (3, 25)].map(IVec2::from);
    let grid = ground(30, 30, |cell| pillars.contains(&cell)).with_diagonals(Diagonals::Never);
    let ends = [Vec2::new(1.0, 12.0), Vec2::new(18.0, 27.0)];
    assert_eq!(waypoints(grid, 0.3, ends[0], ends[1]).unwrap(), ends);
}

#[test]
fn a_body_of_any_size_rounds_a_corner_as_closely_as_a_string_would() {
    for radius in [0.0, 0.1, 0.3, 0.5, 0.8, 1.0, 1.5] {
        let grid = ground(40, 40, |cell| cell.x >= 20 && cell.y <= 19);
        let [start, corner, goal] = [(12.0, 3.0), (19.5, 19.5), (36.0, 24.0)].map(Vec2::from);
        let [first, second] = [start, goal].map(|end| end.distance(corner));
        let turn = (corner - start).angle_to(goal - corner).abs();
        let arc = radius * (turn + (radius / first).asin() + (radius / second).asin());
        let string =
            [first, second].map(|side| (side * side - radius * radius).sqrt()).iter().sum::<f32>()
                + arc;
        let points = waypoints(grid, radius, start, goal).unwrap();
        assert!(
            (0.0..0.02 + 0.2 * radius).contains(&(length(&points) - string)),
            "{radius}: {points:?}"
        );
    }
}

#[test]
fn a_line_is_pulled_round_mud_and_the_end_of_a_fence() {
    let mud = Sketch("........./....9..../....9..../....9..../....9....").eight_way();
    let mut fenced = Sketch("........./........./........./........./.........").eight_way();
    for y in 1..5 {
        fenced.set_fence(NavFence::between((3, y), (4, y)), true).unwrap();
    }
    let [start, goal] = [Vec2::new(0.0, 4.0), Vec2::new(8.0, 4.0)];
    for (grid, corners) in [(mud, &[3.5, 4.5][..]), (fenced, &[3.5])] {
        let corners = corners.iter().map(|&x| Vec2::new(x, 0.5));
        let string: Vec<_> = [start].into_iter().chain(corners).chain([goal]).collect();
        let points = waypoints(grid, 0.01, start, goal).unwrap();
        assert!((0.0..0.08).contains(&(length(&points) - length(&string))), "{points:?}");
    }
}

#[test]
fn taut_lines_keep_every_body_clear_of_walls_on_every_layout() {
    let mut bends = 0;
    for seed in 0..240 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let layout =
            [CellLayout::Square, CellLayout::Diamond, CellLayout::HexRow][seed as usize % 3];
        let walls = rng.f32() * 0.15;
        let grid = Grid::from_fn(layout, UVec2::splat(24), |_| (rng.f32() > walls).then_some(1.0))
            .unwrap();
        // The gap between two hexes holds less than a cell does.
        let radius = grid.cell_width() * rng.f32() * [0.9, 0.5, 0.28][seed as usize % 3];
        let [start, goal] = [(); 2]
            .map(|()| grid.position_of((rng.i32(0..24), rng.i32(0..24))) + jitter(rng, 0.02));
        if !grid.query().with_body(NavBody::new(radius)).is_reachable(start, goal)
            || clearance(&grid, start) < radius
        {
            continue;
        }
        let points = waypoints(grid.clone(), radius, start, goal).unwrap();
        bends += points.len() - 2;
        for &[from, to] in points.array_windows() {
            for share in 0..=100 {
                let room = clearance(&grid, from.lerp(to, share as f32 / 100.0));
                assert!(room >= radius - 1e-3, "{room} for {radius} on {points:?}");
            }
        }
    }
    assert!(bends > 100, "{bends}");
}
