//! The shortest line through open space, from a visibility graph of the corners of walls.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::game::Game;

/// Walls are taken to be this much larger, so that no line passes between two that touch.
const GROWTH: f64 = 1e-5;

/// Whether a line misses every wall of a square grid with cells of the default size.
fn is_visible(grid: &Grid, a: DVec2, b: DVec2) -> bool {
    let (a, b) = if a.x <= b.x { (a, b) } else { (b, a) };
    let half = 0.5 + GROWTH;
    let cells = |low: f64, high: f64| (low - half).ceil() as i32..=(high + half).floor() as i32;
    cells(a.x, b.x).all(|x| {
        let at = |edge: f64| a.y + (b.y - a.y) * ((edge - a.x) / (b.x - a.x)).clamp(0.0, 1.0);
        let [enters, leaves] = [at(f64::from(x) - half), at(f64::from(x) + half)];
        cells(enters.min(leaves), enters.max(leaves)).all(|y| grid.is_open((x, y)))
    })
}

/// The length of the shortest line between two points, given that one of length `bound` exists.
fn shortest_line(grid: &Grid, start: DVec2, goal: DVec2, bound: f64) -> f64 {
    let mut points = vec![goal];
    let middle = start.midpoint(goal).as_ivec2();
    let reach = bound as i32 / 2 + 2;
    for offset in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y))) {
        let cell = middle + offset;
        for side in [(1, 1), (1, -1), (-1, 1), (-1, -1)].map(IVec2::from) {
            let corner = cell.as_dvec2() + side.as_dvec2() * (0.5 + 2.0 * GROWTH);
            let is_free = |by: IVec2| grid.is_open(cell + by);
            if corner.distance(start) + corner.distance(goal) <= bound + 0.01
                && !is_free(IVec2::ZERO)
                && [side, side.with_x(0), side.with_y(0)].into_iter().all(is_free)
            {
                points.push(corner);
            }
        }
    }
    let mut open: Vec<_> = points.into_iter().map(|point| (point, f64::INFINITY)).collect();
    let (mut here, mut length) = (start, 0.0);
    while here != goal {
        for (point, best) in &mut open {
            let by_here = length + here.distance(*point);
            if by_here < *best && is_visible(grid, here, *point) {
                *best = by_here;
            }
        }
        let estimate = |&index: &usize| open[index].1 + open[index].0.distance(goal);
        let next = (0..open.len()).min_by(|a, b| estimate(a).total_cmp(&estimate(b))).unwrap();
        (here, length) = open.swap_remove(next);
    }
    length
}

/// For trips of 8 to 55 cells by a body of next to no size: the share by which each walked line is longer than the shortest.
pub(crate) fn excess_lengths(grid: Grid, trips: usize, rng: &mut Rng) -> Vec<f64> {
    let cells: Vec<_> = grid.cells().filter(|&cell| grid.is_open(cell)).collect();
    let mut game = Game::repeatable(grid);
    let mut excess = Vec::new();
    while excess.len() < trips {
        let start = cells[rng.usize(..cells.len())].xy();
        let goal = start + IVec2::new(rng.i32(-55..=55), rng.i32(-55..=55));
        if !game
            .grid()
            .find_path(start, goal)
            .is_ok_and(|route| (8.0..=55.0).contains(&route.cost()))
        {
            continue;
        }
        let [start, goal] = [start, goal]
            .map(|cell| cell.as_vec2() + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 0.9);
        let agent =
            game.spawn_at(start, (Steering::new(1.0), NavBody::new(0.001), PathRequest::to(goal)));
        game.plan();
        let points: Vec<_> =
            game.path(agent).unwrap().waypoints().iter().map(|point| point.as_dvec2()).collect();
        assert!(
            points.array_windows().all(|&[a, b]| is_visible(game.grid(), a, b)),
            "{points:?} crosses a wall"
        );
        let walked = points.array_windows().map(|[a, b]| a.distance(*b)).sum();
        let shortest = shortest_line(game.grid(), start.as_dvec2(), goal.as_dvec2(), walked);
        assert!(shortest <= walked + 1e-3, "{points:?} is shorter than {shortest}");
        excess.push(walked / shortest - 1.0);
        game.agent(agent).despawn();
    }
    excess
}

/// Asserts the limits that the manual gives.
#[track_caller]
pub(crate) fn assert_taut(mut excess: Vec<f64>) {
    excess.sort_by(f64::total_cmp);
    let mean = excess.iter().sum::<f64>() / excess.len() as f64;
    let tail = excess[excess.len() * 99 / 100];
    println!(
        "{:.2}% longer on average, {:.2}% at the 99th percentile, {:.2}% at most",
        100.0 * mean,
        100.0 * tail,
        100.0 * excess[excess.len() - 1]
    );
    assert!(mean <= 0.006 && tail <= 0.05);
}
