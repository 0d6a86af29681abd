//! Stepping agents keep their pace, and lose none of it to each other without need.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use crate::support::Seed;
use crate::support::game::{FRAME, Game};
use crate::support::scenes::ground;
use crate::support::sketch::Sketch;
use crate::support::stepping_crowd::SteppingCrowd;

fn open(width: u32, height: u32) -> Grid {
    Grid::from_fn(CellLayout::Square, uvec2(width, height), |_| Some(1.0)).unwrap()
}

#[test]
fn the_rate_holds_at_any_frame_rate_and_time_scale() {
    for (frames_a_second, scale) in
        [(144.0, 1.0), (60.0, 1.0), (30.0, 1.0), (9.0, 1.0), (5.0, 1.0), (60.0, 0.3), (60.0, 20.0)]
    {
        let mut game = Game::repeatable(open(200, 1));
        let agent = game.spawn_on((0, 0), (Stepping::new(8.0), PathRequest::to((199, 0))));
        game.plan();
        game.set_frame_length(1.0 / frames_a_second);
        game.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(scale);
        game.run_frames((20.0 * frames_a_second / scale).round() as usize);
        let steps = game.position(agent).x;
        assert!((steps - 160.0).abs() < 0.6, "{steps} steps at {frames_a_second} × {scale}");
    }
}

#[test]
fn a_fast_one_overtakes_a_slow_one() {
    for diagonals in [Diagonals::NoCornerCutting, Diagonals::Never] {
        let mut crowd = SteppingCrowd::on(open(50, 11).with_diagonals(diagonals));
        crowd.add((2, 5), (Stepping::new(1.0), PathRequest::to((49, 5))));
        let fast = crowd.add((0, 5), (Stepping::new(5.0), PathRequest::to((40, 5))));
        (0..9 * 60).for_each(|_| crowd.tick());
        assert_eq!(crowd.outcomes(fast), [Ok(())], "{diagonals:?}: {}", crowd.position(fast));
    }
}

#[test]
fn two_each_way_pass_on_a_stair() {
    let mut grid = open(7, 7);
    grid.set_floor(1, &grid.clone()).unwrap();
    grid.add_portal(NavPortal::between((3, 3), NavCell::new(3, 3).on_floor(1))).unwrap();
    let mut game = Game::repeatable(grid);
    for (floor, y) in [(0, 2), (0, 4), (1, 2), (1, 4)] {
        let goal = NavCell::new(6, y).on_floor(1 - floor);
        game.spawn_on((0, y), (NavFloor(floor), Stepping::new(6.0), PathRequest::to(goal)));
    }
    game.run_frames(180);
    assert_eq!(game.all_outcomes().iter().filter(|(_, outcome)| outcome.is_ok()).count(), 4);
}

#[test]
fn those_in_range_stay_when_they_get_the_same_order_again() {
    let mut crowd = SteppingCrowd::on(open(20, 20));
    let order = PathRequest::to((12, 10)).within(2.0);
    (0..10).for_each(|y| _ = crowd.add((0, 5 + y), (Stepping::new(6.0), order.clone())));
    (0..600).for_each(|_| crowd.tick());
    let resting = crowd.cells();
    assert!(resting.iter().all(|cell| cell.distance_squared(ivec2(12, 10)) <= 4), "{resting:?}");
    for agent in crowd.agents.clone() {
        crowd.agent(agent).insert(order.clone());
    }
    for _ in 0..120 {
        crowd.tick();
        assert_eq!(crowd.cells(), resting);
    }
    assert_eq!(crowd.all_outcomes().iter().filter(|(_, outcome)| outcome.is_ok()).count(), 20);
}

#[test]
fn a_turn_is_never_taken_on_a_path_that_the_target_has_outdated() {
    for (follows_field, frames_before) in
        (1..8).flat_map(|frames| [(false, frames), (true, frames)])
    {
        let mut crowd = SteppingCrowd::on(Sketch("......../.######./........").four_way());
        let player = crowd.spawn_on((4, 2), ());
        let field = crowd.world_mut().spawn(FieldRequest::to([player])).id();
        let request =
            if follows_field { PathRequest::along_field(field) } else { PathRequest::to(player) };
        let monster = crowd.add((4, 0), (Stepping::new(8.0).on_command(), request));
        crowd.run_frames(frames_before);
        crowd.agent(player).insert(Transform::from_xyz(2.0, 2.0, 0.0));
        crowd.turn();
        assert_eq!(crowd.cell(monster), ivec2(3, 0), "{follows_field}, {frames_before}");
    }
}

#[test]
fn one_that_is_off_the_map_does_not_hold_up_the_turn() {
    let mut game = Game::repeatable(open(4, 4));
    let mut stepping = Stepping::new(8.0).on_command();
    stepping.step();
    let agent = game.spawn_at(vec2(-9.0, 0.0), stepping);
    game.update();
    assert!(!game.world().get::<Stepping>(agent).unwrap().is_busy());
}

#[test]
fn a_fast_wide_one_does_not_run_into_a_slow_small_one() {
    for (start, goal) in [((4, 0), (4, 4)), ((4, 1), (4, 4)), ((3, 1), (11, 1)), ((6, 1), (0, 4))] {
        let mut game = Game::repeatable(open(12, 5));
        let ogre = game.spawn_at(
            Vec2::splat(0.5),
            (NavBody::new(1.0), Stepping::new(12.0), PathRequest::to((9, 0))),
        );
        let snail = game.spawn_on(start, (Stepping::new(1.0), PathRequest::to(goal)));
        game.run_until(|game| {
            assert!(game.position(ogre).distance(game.position(snail)) > 1.3, "from {start:?}");
            game.all_outcomes().len() == 2
        });
        assert_eq!([game.outcomes(ogre), game.outcomes(snail)], [[Ok(())], [Ok(())]]);
    }
}

#[test]
fn one_that_starts_off_centre_does_not_step_back() {
    let mut game = Game::repeatable(open(6, 1));
    let agent = game.spawn_at(vec2(2.4, 0.1), (Stepping::new(4.0), PathRequest::to((5, 0))));
    assert!(game.walk(agent).is_sorted_by(|a, b| a.x <= b.x));
}

#[test]
fn two_pass_at_a_junction_that_an_idle_one_stands_on() {
    let rows = ".........##/#.######.../#.########./#.########./#.###....../......#####";
    for diagonals in [Diagonals::NoCornerCutting, Diagonals::Never] {
        let mut crowd = SteppingCrowd::on(Sketch(rows).grid(diagonals));
        crowd.add((1, 1), (Stepping::new(8.0), PathRequest::to((8, 0))));
        crowd.add((8, 1), (Stepping::new(8.0), PathRequest::to((1, 3))));
        crowd.add((1, 0), Stepping::new(8.0));
        (0..(20.0 / FRAME) as usize).for_each(|_| crowd.tick());
        assert_eq!([0, 1].map(|index| crowd.outcomes(crowd.agents[index])), [[Ok(())], [Ok(())]]);
    }
}

#[test]
fn a_detour_waits_its_turn_and_lapses() {
    let cost = |cell: NavCell| (cell.x != 5 || [0, 60].contains(&cell.y)).then_some(1.0);
    let mut crowd =
        SteppingCrowd::on(Grid::from_fn(CellLayout::Square, uvec2(11, 61), cost).unwrap());
    let sentry = crowd.spawn_on((5, 0), Stepping::new(4.0).hold_ground());
    let agent = crowd.add((4, 0), (Stepping::new(4.0), PathRequest::to((8, 0))));
    crowd.run_frames(120);
    assert_eq!(crowd.cell(agent), ivec2(4, 0));
    crowd.run_frames(240);
    assert!(crowd.cell(agent).y > 2);
    crowd.agent(sentry).despawn();
    crowd.run_to(&[ivec2(8, 0)], 300);
}

#[test]
fn mixed_rates_that_meet_in_a_corridor_take_no_longer_than_one_at_a_time() {
    const SLOWEST: f32 = 2.0;
    for seed in 0..20 {
        let _seed = Seed(seed);
        let mut rng = Rng::with_seed(seed);
        let length = rng.i32(1..7);
        let is_wall = |cell: IVec2| (8..8 + length).contains(&cell.x) && cell.y != 5;
        let mut crowd = SteppingCrowd::on(ground(21, 11, is_wall));
        let rate = 10.0 + 30.0 * rng.f32();
        crowd.set_frame_length(rate.recip());
        let mut goals = Vec::new();
        for y in [1, 3, 5, 7, 9] {
            for (from, to) in [(4, 18), (16, 2)] {
                let stepping = Stepping::new(SLOWEST * (1.0 + rng.f32()));
                crowd.add((from, y), (stepping, PathRequest::to((to, y))));
                goals.push(IVec2::new(to, y));
            }
        }
        // One whole trip, and for each agent the steps from before the corridor to beside its other end.
        let steps = 20 + 10 * (length + 2);
        crowd.run_to(&goals, (steps as f32 / SLOWEST * rate) as usize);
    }
}
