//! Goals that have a size.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::Game;
use crate::support::scenes::{jitter, open_ground};
use crate::support::walls::clearance;

const SIDES: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];

#[test]
fn a_building_is_approached_from_its_nearest_side() {
    for side in SIDES {
        let mut game = Game::on(open_ground(20, 20));
        let middle = Vec2::splat(9.5);
        let house = game.spawn_at(middle, NavObstacle::rectangle(Vec2::splat(4.0)));
        let start = middle + side * 5.5 + side.perp() * 0.5;
        let agent =
            game.spawn_at(start, (Steering::new(5.0), PathRequest::to(house).allow_partial()));
        assert_eq!(game.planned_cost(agent), 3.0, "from {side}");
        game.walk(agent);
        assert_eq!(game.position(agent), start - side * 3.0);
    }
}

#[test]
fn an_agent_stops_in_reach_of_any_edge_and_walks_little_farther_than_it_must() {
    for seed in 0..120 {
        let _seed = Seed(seed);
        let rng = &mut Rng::with_seed(seed);
        let width = [1.0, 16.0][rng.usize(..2)];
        let mut game =
            Game::on(open_ground(40, 40).with_placement(Vec2::ZERO, Vec2::splat(width)).unwrap());
        game.set_frame_length([0.1, 1.0 / 60.0][rng.usize(..2)]);
        let radius = [0.1, 0.3, 0.5, 0.8, 1.3][rng.usize(..5)];
        let reach = [0.0, 0.1, 0.7, 4.0][rng.usize(..4)];
        // In cells: a box with rounded corners.
        let (goal, middle, half_size, rounding): (NavPlace, _, _, _) = match seed % 4 {
            0 => {
                let middle = Vec2::new(19.5, 20.0);
                let house = game
                    .spawn_at(middle * width, NavObstacle::rectangle(Vec2::new(6.0, 3.0) * width));
                (house.into(), middle, Vec2::new(3.0, 1.5), 0.0)
            }
            1 => {
                let (middle, size) = (20.0 + jitter(rng, 0.5), 2.0 * rng.f32());
                (
                    game.spawn_at(middle * width, NavBody::new(size * width)).into(),
                    middle,
                    Vec2::ZERO,
                    size,
                )
            }
            2 => {
                game.grid_mut().set_blocked((20, 20), true).unwrap();
                ((20, 20).into(), Vec2::splat(20.0), Vec2::splat(0.5), 0.0)
            }
            _ => ((Vec2::splat(20.3) * width).into(), Vec2::splat(20.3), Vec2::ZERO, 0.0),
        };
        let gap = |position: Vec2| {
            ((position / width - middle).abs() - half_size).max(Vec2::ZERO).length()
                - rounding
                - radius
        };
        let start = (middle + Vec2::from_angle(7.0 * rng.f32()) * 14.0) * width;
        let request = PathRequest::to(goal).within_reach(reach * width);
        let agent = game
            .spawn_at(start, (Steering::new(9.0 * width), NavBody::new(radius * width), request));
        let trail = game.walk(agent);
        assert_eq!(game.outcomes(agent), [Ok(())]);
        let end = gap(game.position(agent));
        assert!((reach - 1.0..=reach + 0.005).contains(&end), "{end} for a reach of {reach}");
        let walked = trail.array_windows().map(|[a, b]| a.distance(*b)).sum::<f32>() / width;
        assert!(walked <= 1.09 * (gap(start) - reach) + 1.5, "{walked} from {}", gap(start));
    }
}

#[test]
fn a_wall_is_reached_on_every_layout() {
    for layout in [
        CellLayout::Square,
        CellLayout::Diamond,
        CellLayout::Staggered,
        CellLayout::HexRow,
        CellLayout::HexColumnOdd,
    ] {
        for start in [(5, 5), (24, 7), (14, 25)] {
            let cost = |cell: NavCell| (cell.xy() != IVec2::splat(15)).then_some(1.0);
            let mut game = Game::on(Grid::from_fn(layout, UVec2::splat(31), cost).unwrap());
            let request = PathRequest::to((15, 15)).within_reach(0.05);
            let agent = game.spawn_on(start, (Steering::new(9.0), NavBody::new(0.1), request));
            game.walk(agent);
            let room = clearance(game.grid(), game.position(agent));
            assert!((0.099..0.155).contains(&room), "{layout:?} from {start:?}: {room}");
        }
    }
}

#[test]
fn a_reach_that_is_out_of_range_fails() {
    let find = |reach| {
        open_ground(9, 9).query().find_path((0, 0), &PathRequest::to((8, 8)).within_reach(reach))
    };
    assert!(
        [-1.0, f32::NAN]
            .into_iter()
            .all(|reach| matches!(find(reach), Err(PathError::Invalid { .. })))
    );
    assert!([1e30, f32::INFINITY].into_iter().all(|reach| find(reach).unwrap().cost() == 0.0));
}
