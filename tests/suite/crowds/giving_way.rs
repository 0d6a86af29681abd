//! Who gives way to whom, and what happens when nobody can.

use bevy::prelude::*;
use bevy_navgrid::prelude::*;
use fastrand::Rng;

use super::field;
use crate::support::Seed;
use crate::support::crowd::{Crowd, SPEED, seeds};
use crate::support::game::{FRAME, Game};
use crate::support::model::Model;
use crate::support::sketch::Sketch;
use crate::support::walls::clearance;

fn open() -> Crowd {
    Crowd::on(field(21, 11, |_| false))
}

/// Two agents swap the ends of a row. Returns how far each strayed from it.
fn meet_head_on(crowd: &mut Crowd, avoidance: [Avoidance; 2]) -> [f32; 2] {
    let ends = [Vec2::new(2.0, 5.0), Vec2::new(18.0, 5.0)];
    let agents = [0, 1]
        .map(|side| crowd.add(ends[side], (avoidance[side], PathRequest::to(ends[1 - side]))));
    let mut strayed = [0.0_f32; 2];
    for _ in 0..360 {
        crowd.tick();
        strayed =
            [0, 1].map(|side| strayed[side].max((crowd.position(agents[side]).y - 5.0).abs()));
    }
    assert_eq!(crowd.positions(), [ends[1], ends[0]]);
    strayed
}

#[test]
fn in_an_exactly_symmetric_meeting_both_step_aside() {
    let mut crowd = open();
    let strayed = meet_head_on(&mut crowd, default());
    assert!(strayed.iter().all(|aside| (0.25..0.5).contains(aside)), "{strayed:?}");
    crowd.assert_all_arrive_within(0.0);
}

#[test]
fn the_lower_priority_gives_way() {
    let [high, low] = meet_head_on(&mut open(), [Avoidance::default().with_priority(1), default()]);
    assert!(high < 0.1 && low > 0.5, "{high} and {low}");
}

#[test]
fn groups_that_ignore_each_other_pass_through() {
    let ghost = Avoidance::default().with_groups(0b10, 0b10);
    assert_eq!(meet_head_on(&mut open(), [ghost, default()]), [0.0; 2]);
    assert_ne!(meet_head_on(&mut open(), [ghost, ghost]), [0.0; 2]);
}

#[test]
fn agents_on_other_floors_are_not_avoided() {
    let mut grid = field(21, 11, |_| false);
    grid.set_floor(1, &grid.clone()).unwrap();
    let mut crowd = Crowd::on(grid);
    let upstairs = crowd.add(Vec2::new(5.0, 5.0), NavFloor(1));
    let walker = crowd.add(Vec2::new(2.0, 5.0), PathRequest::to((8, 5)));
    assert!(crowd.walk(walker).iter().all(|position| position.y == 5.0));
    assert_eq!(crowd.position(upstairs), Vec2::splat(5.0));
}

#[test]
fn agents_spawned_on_one_spot_spread_out_and_stand_still() {
    let mut crowd = Crowd::on(field(31, 31, |_| false));
    (0..100).for_each(|_| _ = crowd.add(Vec2::splat(15.0), ()));
    crowd.run_for(10.0);
    crowd.worst_overlap = 0.0;
    crowd.assert_still();
    assert!(crowd.worst_overlap < 0.05, "{}", crowd.worst_overlap);
}

#[test]
fn twenty_in_a_short_corridor_are_never_pushed_into_its_walls() {
    let sketch = Sketch("#######/S.....G/#######");
    let mut crowd = Crowd::on(sketch.four_way());
    (0..20)
        .for_each(|_| _ = crowd.add(sketch.find('S').as_vec2(), PathRequest::to(sketch.find('G'))));
    crowd.finish_within(60.0);
    assert_eq!(crowd.all_outcomes().len(), 20);
}

#[test]
fn a_group_gathers_just_beyond_a_door() {
    let scenes = [(9..11, 27), (10..11, 23), (10..11, 21)];
    for (seed, (door, goal)) in seeds().flat_map(|seed| scenes.clone().map(|scene| (seed, scene))) {
        let (_seed, mut rng) = (Seed(seed), Rng::with_seed(seed));
        let mut crowd =
            Crowd::on(super::field(40, 21, |cell| cell.x == 20 && !door.contains(&cell.y)));
        for index in 0..100 {
            let offset = Vec2::new(rng.f32() - 0.5, rng.f32() - 0.5) * 0.3 * seed.min(1) as f32;
            crowd.add(
                IVec2::new(5 + index % 10, 5 + index / 10).as_vec2() + offset,
                PathRequest::to((goal, 10)),
            );
        }
        crowd.assert_all_arrive_within(120.0);

        let left_behind = crowd.positions().iter().filter(|at| at.x < 19.5).count();
        // A goal in the mouth of the door plugs it, so there they gather on either side.
        assert!(
            left_behind == 0 || goal == 21,
            "{left_behind} did not pass the door to a goal at {goal}"
        );
    }
}

#[test]
fn a_second_group_follows_the_first_through_the_door_long_after() {
    let mut crowd = Crowd::on(super::field(40, 21, |cell| cell.x == 20 && cell.y != 10));
    for (count, deadline) in [(80, 80.0), (40, 140.0)] {
        for index in 0..count {
            let start = IVec2::new(5 + index / 10, 5 + index % 10);
            crowd.add(start.as_vec2(), PathRequest::to((23, 10)));
        }
        crowd.assert_all_arrive_within(deadline);
        crowd.run_for(10.0);
    }
    assert_eq!(crowd.positions().iter().filter(|at| at.x < 19.5).count(), 0);
}

#[test]
fn an_arrival_says_whether_others_had_the_goal() {
    #[derive(Component)]
    struct Beside(bool);
    let mut crowd = open();
    crowd.add_observer(|arrived: On<Arrived>, mut commands: Commands| {
        commands.entity(arrived.entity).insert(Beside(arrived.is_beside_others));
    });
    let agents = [6.0, 1.0].map(|x| crowd.add(Vec2::new(x, 5.0), PathRequest::to((8, 5))));
    crowd.assert_all_arrive_within(10.0);
    assert_eq!(agents.map(|agent| crowd.world().get::<Beside>(agent).unwrap().0), [false, true]);
}

#[test]
fn a_row_of_bodies_that_never_move_is_gone_round() {
    for (length, start, radius) in (2..9).flat_map(|length| {
        [(length, 6.0, 0.31), (length, 5.4, 0.31), (length, 6.5, 0.45), (length, 4.7, 0.25)]
    }) {
        println!("{length} of radius {radius}, from {start}");
        let mut crowd = Crowd::on(super::field(20, 14, |_| false));
        for y in 0..length {
            crowd.spawn_on((7, 6 - length / 2 + y), NavBody::new(radius));
        }
        crowd.add(Vec2::Y * start, PathRequest::to((15, 6)));
        crowd.assert_all_arrive_within(30.0);
    }
}

#[test]
fn a_parked_agent_is_gone_round() {
    let sketch = Sketch("S.X.G/.###./.....");
    for offset in [0.0, 0.2, -0.3] {
        let mut crowd = Crowd::on(sketch.four_way());
        let spot = sketch.find('X').as_vec2() + Vec2::X * offset;
        let parked = crowd.add(spot, Avoidance::default().hold_ground());
        let walker = crowd.add(Vec2::ZERO, PathRequest::to(sketch.find('G')));
        crowd.assert_all_arrive_within(10.0);
        assert_eq!([crowd.position(parked), crowd.position(walker)], [spot, Vec2::new(4.0, 0.0)]);
    }
}

#[test]
fn an_agent_that_is_blocked_for_good_is_stuck_and_a_paused_one_is_not() {
    let mut crowd = Crowd::on(Sketch(".......").four_way());
    let mut stunned = Steering::new(SPEED);
    stunned.set_paused(true);
    let paused = crowd.add(Vec2::X * 3.0, (stunned, PathRequest::to((5, 0))));
    let walkers = [1.0, 0.0].map(|x| crowd.add(Vec2::X * x, PathRequest::to((6, 0))));
    crowd.run_for(45.0);
    assert_eq!(
        walkers.map(|walker| crowd.outcomes(walker)),
        [[Err(PathError::Stuck)], [Err(PathError::Stuck)]]
    );
    assert_eq!((crowd.outcomes(paused), crowd.position(paused)), (vec![], Vec2::X * 3.0));
}

#[test]
fn a_short_hold_up_is_waited_out() {
    let mut crowd = Crowd::on(Sketch(".......").four_way());
    let player = crowd.spawn_at(Vec2::X * 3.0, NavBody::new(0.3));
    crowd.add(Vec2::ZERO, PathRequest::to((6, 0)));
    crowd.run_for(5.0);
    crowd.agent(player).despawn();
    crowd.assert_all_arrive_within(8.0);
}

#[test]
fn two_in_a_corridor_without_a_bay_both_come_to_an_end() {
    for (end, seed) in (3..12).flat_map(|end| seeds().map(move |seed| (end, seed))) {
        let (_seed, mut rng) = (Seed(seed), Rng::with_seed(seed));
        let mut crowd = Crowd::on(super::field(end as u32 + 1, 1, |_| false));
        let agents = [(0, end), (end, 0)].map(|(x, goal)| {
            let offset = Vec2::new(rng.f32() - 0.5, rng.f32() - 0.5) * 0.3 * seed.min(1) as f32;
            crowd.add(Vec2::X * x as f32 + offset, PathRequest::to((goal, 0)))
        });
        crowd.finish_within(60.0);
        assert!(
            agents.iter().any(|&agent| crowd.outcomes(agent) == [Err(PathError::Stuck)]),
            "{end}"
        );
    }
}

#[test]
fn an_idle_agent_steps_into_a_bay() {
    let mut crowd = Crowd::on(Sketch("#######.##/..........").four_way());
    let idler = crowd.add(Vec2::new(3.0, 1.0), ());
    let walker = crowd.add(Vec2::Y, PathRequest::to((9, 1)));
    crowd.assert_all_arrive_within(10.0);
    assert_eq!(crowd.position(walker), Vec2::new(9.0, 1.0));
    assert_eq!(crowd.grid().cell_at(crowd.position(idler)), Some(NavCell::new(7, 0)));
}

#[test]
fn a_body_that_the_game_moves_is_avoided_and_left_alone() {
    let mut crowd = open();
    let player = crowd.spawn_at(Vec2::new(18.0, 5.0), NavBody::new(0.5));
    let walker = crowd.add(Vec2::new(2.0, 5.0), PathRequest::to((19, 5)));
    let idler = crowd.add(Vec2::new(4.0, 5.0), ());
    for frame in 0..480 {
        let position = Vec2::new(18.0 - 2.0 * FRAME * frame as f32, 5.0);
        crowd.agent(player).insert(Transform::from_translation(position.extend(0.0)));
        crowd.tick();
        assert_eq!(crowd.position(player), position);
        assert!(
            [walker, idler].iter().all(|&agent| crowd.position(agent).distance(position) > 0.74)
        );
    }
    crowd.assert_all_arrive_within(0.0);
}

#[test]
fn chasers_arrive_on_touching_their_target() {
    let mut crowd = open();
    let player = crowd.spawn_at(Vec2::new(15.0, 5.0), NavBody::new(0.4));
    (0..10).for_each(|y| _ = crowd.add(Vec2::new(2.0, y as f32), PathRequest::to(player)));
    crowd.assert_all_arrive_within(12.0);
    assert!(
        crowd
            .positions()
            .iter()
            .all(|position| (0.68..2.2).contains(&position.distance(Vec2::new(15.0, 5.0))))
    );
}

#[test]
fn a_group_passes_checkpoints_and_portals() {
    let mut grid = field(21, 11, |cell| cell.x == 10);
    grid.add_portal(NavPortal::between((8, 5), (12, 5))).unwrap();
    let mut crowd = Crowd::on(grid);
    (0..11).for_each(|y| {
        _ = crowd.add(Vec2::new(0.0, y as f32), PathRequest::through([(4, 5), (19, y)]))
    });
    crowd.finish_within(30.0);
    assert!(crowd.all_outcomes().iter().all(|(_, outcome)| outcome.is_ok()));
    assert!(crowd.positions().iter().all(|position| position.x > 18.0));
}

#[test]
fn no_push_crosses_a_fence_in_open_ground() {
    let mut grid = field(16, 8, |_| false);
    for (x, y) in (0..16).flat_map(|x| [(x, 2), (x, 4)]) {
        grid.set_fence(NavFence::between((x, y), (x, y + 1)), true).unwrap();
    }
    let mut crowd = Crowd::on(grid);
    for (x, y) in (2..14).flat_map(|x| [(x, 3), (x, 4)]) {
        crowd.add(IVec2::new(x, y).as_vec2(), PathRequest::to((15 - x, y)));
    }
    for _ in 0..600 {
        crowd.tick();
        for position in crowd.positions() {
            assert!((2.799..4.201).contains(&position.y), "{position}");
        }
    }
}

#[test]
fn no_push_crosses_a_fence_a_ledge_or_forbidden_ground() {
    const LAVA: NavTerrain = NavTerrain::from_bits(1);
    let mut grid = field(12, 5, |_| false);
    for x in 0..12 {
        let fence =
            if x < 6 { NavFence::between((x, 2), (x, 3)) } else { NavFence::ledge((x, 2), (x, 3)) };
        grid.set_fence(fence, true).unwrap();
        grid.set_terrain((x, 0), LAVA).unwrap();
    }
    let mut crowd = Crowd::on(grid);
    for (x, y) in (0..12).flat_map(|x| [(x, 1), (x, 2)]) {
        crowd.add(
            IVec2::new(x, y).as_vec2(),
            (NavProfile::default().forbid(LAVA), PathRequest::to((11 - x, y))),
        );
    }
    for _ in 0..1200 {
        crowd.tick();
        assert!(
            crowd.positions().iter().all(|position| (0.799..2.5).contains(&position.y)),
            "{:?}",
            crowd
                .positions()
                .iter()
                .map(|position| position.y)
                .filter(|y| !(0.799..2.5).contains(y))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn mixed_crowds_on_random_maps_keep_apart_and_all_come_to_an_end() {
    for seed in 0..24 {
        let (_seed, rng) = (Seed(seed), &mut Rng::with_seed(seed));
        let layout =
            [CellLayout::Square, CellLayout::Diamond, CellLayout::HexRowOdd][seed as usize % 3];
        let model =
            Model::new(layout, default(), IVec2::splat(20), |_| (rng.u8(..8) > 0).then_some(1.0));
        let mut game = Game::repeatable(model.grid());
        let (frame, width) = ([1.0 / 144.0, FRAME, 0.1][rng.usize(..3)], game.grid().cell_width());
        game.set_frame_length(frame);
        // A legal step between two hexes has room for less than one between two squares.
        let spread = if layout == CellLayout::HexRowOdd { 0.14 } else { 0.25 };
        let mut bodies: Vec<(Entity, f32)> = Vec::new();
        for _ in 0..40 {
            let ([start, goal], radius) = (
                [(); 2].map(|()| model.random_open_cell(rng).unwrap()),
                (0.1 + spread * rng.f32()) * width,
            );
            let steering = Steering::new((1.0 + 5.0 * rng.f32()) * width);
            let steering =
                if rng.bool() { steering } else { steering.with_acceleration(10.0 * width) };
            if bodies
                .iter()
                .all(|&(other, _)| game.position(other) != game.grid().position_of(start))
            {
                let avoidance = Avoidance::default().with_priority(rng.i32(0..3));
                bodies.push((
                    game.spawn_on(
                        start,
                        (steering, avoidance, NavBody::new(radius), PathRequest::to(goal)),
                    ),
                    radius,
                ));
            }
        }
        for _ in 0..(120.0 / frame) as u32 {
            game.update();
            for (index, &(agent, radius)) in bodies.iter().enumerate() {
                let position = game.position(agent);
                assert!(
                    clearance(game.grid(), position) > radius - 1e-3,
                    "in a wall at {position}"
                );
                let gaps = bodies[..index]
                    .iter()
                    .map(|&(other, its)| game.position(other).distance(position) - its - radius);
                assert!(gaps.fold(0.0, f32::min) > -0.02 * width, "overlap at {position}");
            }
            if game.all_outcomes().len() == bodies.len() {
                break;
            }
        }
        let stuck =
            game.all_outcomes().iter().filter(|(_, outcome)| *outcome == Err(PathError::Stuck));
        assert_eq!((game.all_outcomes().len(), stuck.count()), (bodies.len(), 0));
    }
}

#[test]
fn pushed_agents_keep_clear_of_walls_that_rise_beside_them() {
    for seed in 0..20 * seeds().end {
        let (_seed, mut rng) = (Seed(seed), Rng::with_seed(seed));
        let mut crowd = Crowd::on(super::field(16, 9, |_| false));
        for index in 0..36 {
            let start = IVec2::new([0, 1, 14, 15][index % 4], index as i32 / 4).as_vec2();
            let goal = Vec2::new(15.0 - start.x, 8.8 * rng.f32() - 0.4);
            crowd.add(start, (Steering::new(4.0 + 10.0 * rng.f32()), PathRequest::to(goal)));
        }
        for _ in 0..40 {
            // Each tick checks every body against the walls.
            crowd.run_for(0.06);
            let cell = IVec2::new(rng.i32(2..14), rng.i32(0..9));
            let is_free = |at: &Vec2| (at - cell.as_vec2()).abs().max_element() > 0.81;
            if crowd.positions().iter().all(is_free) {
                crowd.grid_mut().set_blocked(cell, true).unwrap();
            }
        }
    }
}
